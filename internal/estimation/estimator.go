package estimation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// Estimator turns measurements y = C x + noise into a state estimate and a disturbance residual.
//
// Each subsystem that does not interact with the others has a Kalman filter, whose noise
// variances are fitted online. With the whole state measured, a filter runs only while its
// sensors show noise or quantisation. Otherwise the estimate is the measurement, and the residual
// is exactly the paper's, w[t−1] = x[t] − A x[t−1] − B u[t−1].
type Estimator struct {
	State []float64
	// Unfiltered is the measurement if that is the whole state, and otherwise State.
	Unfiltered []float64
	// Residual is State minus the prediction, per step. RawResidual is the same for Unfiltered.
	Residual, RawResidual []float64
	// Change is that of Unfiltered, per step.
	Change   []float64
	Response Response
	// Rejected says that the last sample was an outlier or an announced jump. WasRejected says
	// the same of the one before.
	Rejected, WasRejected bool
	// Resolution is the quantisation step of each state that an output shows, and otherwise zero.
	Resolution []float64
	Gate       InnovationGate

	a, b, c        linalg.Sparse
	pseudoInverse  linalg.Sparse // of C
	restingInverse linalg.Sparse // see computeRestingInverse
	inputInverse   linalg.Sparse // the pseudo-inverse of B
	scales         responseScales
	fullState      bool
	filters        []*kalmanFilter
	runningCount   int
	sensors        []sensor
	sampleCount    int
	settledCount   int // of samples since the start or a reset: see settlingSamples
	burst          outlierBurst
	skippedSteps   float64 // for which the filters have coasted
	quantized      bool

	disturbance  []float64 // the filters' estimate, by input
	forcedChange []float64 // the part of Change that A does not explain
	meanResidual []float64 // replaces the residual of a rejected sample

	offset, forcing, workspace         []float64 // by state
	inputs                             []float64
	outputInnovation, outputResolution []float64
}

// Sample is one measurement, and what is known about it.
type Sample struct {
	Measurement []float64
	Steps       float64 // since the last sample
	MeanSteps   float64 // the running mean of Steps
	Gap         bool    // samples were lost, so the residual is not to be learned
	Jumped      bool    // the source announced a discontinuity
	Filtered    bool    // the source has filtered it already
	// Coast says to replace the first of a run of outliers by the prediction. Without the whole state that is always done.
	Coast bool
}

const (
	// maxFilterSize is the largest subsystem, in states and inputs, that is filtered although its
	// whole state is measured.
	maxFilterSize = 16
	// maxCorrection bounds the distance of a filtered state from its measurement, in standard
	// deviations of the noise. A wrong model therefore cannot make the estimate diverge.
	maxCorrection = 4
	// sensorCheckInterval is the number of samples between decisions on whether to filter.
	sensorCheckInterval = 8
	// negligibleNoise, relative to the whole residual, is rounding error.
	negligibleNoise = 1e-6
)

// New returns an estimator for a plant. c is nil if the whole state is measured. timeConstant is
// the closed loop's, in steps, and inputHalfRange the scale of each input.
func New(plant lti.StateSpace, c *mat.Dense, timeConstant float64, inputHalfRange []float64) *Estimator {
	stateCount, inputCount := plant.Dims()
	newVector := func() []float64 { return make([]float64, stateCount) }
	e := &Estimator{
		State: newVector(), Unfiltered: newVector(), Residual: newVector(), RawResidual: newVector(), Response: newResponse(stateCount, inputCount), Resolution: newVector(), Change: newVector(), forcedChange: newVector(), Gate: newInnovationGate(stateCount),
		a: linalg.NewSparse(plant.A), b: linalg.NewSparse(plant.B), fullState: c == nil, inputInverse: linalg.NewSparse(linalg.PseudoInverse(plant.B)),
		inputs: make([]float64, inputCount), disturbance: make([]float64, inputCount), meanResidual: newVector(), offset: newVector(), forcing: newVector(), workspace: newVector(),
	}
	if c == nil {
		c = linalg.Identity(stateCount)
	} else {
		e.pseudoInverse, e.restingInverse = linalg.NewSparse(linalg.PseudoInverse(c)), linalg.NewSparse(computeRestingInverse(plant, c))
	}
	outputCount, _ := c.Dims()
	e.c, e.sensors = linalg.NewSparse(c), make([]sensor, outputCount)
	e.outputInnovation, e.outputResolution = make([]float64, outputCount), make([]float64, outputCount)
	for _, s := range lti.SplitSubsystems(plant, c) {
		if len(s.Outputs) > 0 && (!e.fullState || len(s.States)+len(s.Inputs) <= maxFilterSize) {
			e.filters = append(e.filters, newKalmanFilter(plant.A, plant.B, c, s.States, s.Inputs, s.Outputs, timeConstant, e.fullState))
		}
	}
	if !e.fullState {
		e.scales = newResponseScales(plant, c, slices.Clone(inputHalfRange), getBlockLength(timeConstant))
		e.burst, e.Gate.maxGrowth = newOutlierBurst(plant, c, e.scales), maxOutputGrowth
	}
	return e
}

// SetPlant replaces the matrices that predict. The filters' gains keep the first model's.
func (e *Estimator) SetPlant(a, b linalg.Sparse) { e.a, e.b = a, b }

// Initialize takes the first measurement, or the first after a timeout.
func (e *Estimator) Initialize(measurement []float64) {
	if e.fullState {
		copy(e.State, measurement)
	} else {
		e.restingInverse.Mul(e.State, measurement)
	}
	copy(e.Unfiltered, e.State)
	for _, vector := range [...][]float64{e.Residual, e.RawResidual, e.meanResidual, e.disturbance} {
		clear(vector)
	}
	e.Rejected, e.WasRejected, e.runningCount, e.settledCount, e.burst.length, e.skippedSteps = false, false, 0, untestedSamples, 0, 0
	e.Gate.reset()
	for o, y := range measurement {
		e.sensors[o] = sensor{lastValue: y}
	}
	for _, f := range e.filters {
		if f.running = false; !e.fullState {
			clear(f.outputVariance)
			e.startOutputFilter(f, initialNoiseRatio, measurement)
			e.runningCount++
		}
	}
}

// Update takes the model's prediction from State under the applied command, and a sample. weights
// converts each entry of a residual to half-ranges of an input.
func (e *Estimator) Update(prediction []float64, s *Sample, weights []float64) {
	e.computeRawResidual(prediction, s)
	isStateWrong := e.testOutlier(s, weights)
	switch {
	case e.Rejected:
		e.handleOutlier(prediction, s, isStateWrong)
	case s.Gap && e.fullState:
		copy(e.State, s.Measurement)
		copy(e.Unfiltered, s.Measurement)
	case s.Gap:
		e.filter(prediction, s, weights)
	default:
		copy(e.Change, e.Unfiltered)
		e.filter(prediction, s, weights)
		e.computeChange(s.Steps)
		linalg.UpdateMeans(e.meanResidual, e.Residual, e.Gate.meanGain)
		return
	}
	copy(e.Residual, e.meanResidual)
	copy(e.RawResidual, e.meanResidual)
}

// computeChange takes the last Unfiltered in Change.
func (e *Estimator) computeChange(steps float64) {
	e.a.Mul(e.forcedChange, e.Change)
	change, forced := e.Change[:len(e.Unfiltered)], e.forcedChange[:len(e.Unfiltered)]
	if steps == 1 {
		for i, x := range e.Unfiltered {
			change[i], forced[i] = x-change[i], x-forced[i]
		}
		return
	}
	for i, x := range e.Unfiltered {
		change[i], forced[i] = x-change[i], change[i]-forced[i]
	}
	e.scaleToOneStep(change, steps)
	floats.Add(forced, change)
}

// ComputeResidual sets w to the disturbance per step that takes prediction to state.
func (e *Estimator) ComputeResidual(w, state, prediction []float64, steps float64) {
	linalg.Subtract(w, state, prediction)
	e.scaleToOneStep(w, steps)
}

func (e *Estimator) setUnfiltered(measurement []float64) {
	if e.fullState {
		copy(e.Unfiltered, measurement)
	} else {
		copy(e.Unfiltered, e.State)
	}
}

// computeRawResidual sets RawResidual to the change of the prediction, per step, that explains the measurement. For a
// measured state that is as if the last one had not been filtered.
func (e *Estimator) computeRawResidual(prediction []float64, s *Sample) {
	if e.fullState {
		linalg.Subtract(e.RawResidual, s.Measurement, prediction)
	} else {
		e.computeImpliedChange(e.RawResidual, prediction, s)
	}
	if e.fullState && e.runningCount > 0 {
		linalg.Subtract(e.offset, e.Unfiltered, e.State)
		e.a.Mul(e.workspace, e.offset)
		for i, offset := range e.offset {
			e.RawResidual[i] -= offset + s.Steps*(e.workspace[i]-offset)
		}
	}
	e.scaleToOneStep(e.RawResidual, s.Steps)
}

// scaleToSteps replaces w by the change of state that it causes if it acts at each of a number of steps. Whole steps are
// exact, because a series in A − I diverges for a pole that is faster than the samples.
func (e *Estimator) scaleToSteps(w []float64, steps float64) {
	if steps == 1 {
		return
	}
	whole, fraction := math.Modf(steps)
	copy(e.forcing, w)
	e.scale(w, fraction, (fraction-1)/2)
	for range int(whole) {
		e.a.Mul(e.workspace, w)
		floats.AddTo(w, e.workspace, e.forcing)
	}
}

// scaleToOneStep inverts [Estimator.scaleToSteps] to first order in A − I, which is exact for a double integrator.
func (e *Estimator) scaleToOneStep(w []float64, steps float64) { e.scale(w, 1/steps, (1-steps)/2) }

// scale replaces w by factor·(w + curvature·(A − I)w).
func (e *Estimator) scale(w []float64, factor, curvature float64) {
	if factor == 1 {
		return
	}
	e.a.Mul(e.workspace, w)
	for i, x := range w {
		w[i] = factor * (x + curvature*(e.workspace[i]-x))
	}
}

// filter sets State and Residual from an accepted sample.
func (e *Estimator) filter(prediction []float64, s *Sample, weights []float64) {
	if !e.fullState {
		e.restartOnFirstChange(s.Measurement)
	}
	sensors := e.sensors[:len(s.Measurement)]
	for o, y := range s.Measurement {
		sensor := &sensors[o]
		if sensor.observeValue(y); e.fullState {
			sensor.observeResidual(e.RawResidual[o])
		}
	}
	if e.sampleCount++; e.sampleCount%sensorCheckInterval == 0 {
		e.updateResolution()
		e.Gate.setResolution(e.Resolution, weights)
		e.selectFilters(s, weights)
	}
	if e.runningCount == 0 {
		copy(e.State, s.Measurement)
		copy(e.Unfiltered, s.Measurement)
		copy(e.Residual, e.RawResidual)
		return
	}
	if e.fullState { // Otherwise computeImpliedChange has done so.
		e.predictWithDisturbance(prediction, s)
	}
	for _, f := range e.filters {
		if f.running {
			f.correct(e.State, e.disturbance, e.outputInnovation, s.Steps+e.skippedSteps)
			f.adapt(e.sensors, &e.scales)
		}
	}
	e.skippedSteps = 0
	// Rounding can make a covariance overflow, where some outputs rest at almost exactly zero and others move.
	if !linalg.AllFinite(e.State) {
		e.Initialize(s.Measurement)
		return
	}
	if e.fullState {
		e.boundCorrection(s.Measurement)
	}
	e.setUnfiltered(s.Measurement)
	e.ComputeResidual(e.Residual, e.State, prediction, s.Steps)
	if !e.fullState {
		copy(e.RawResidual, e.Residual)
	}
}

// predictWithDisturbance sets State to the prediction under the estimated disturbance, and outputInnovation to its error.
func (e *Estimator) predictWithDisturbance(prediction []float64, s *Sample) {
	e.b.Mul(e.State, e.disturbance)
	e.scaleToSteps(e.State, s.Steps)
	floats.Add(e.State, prediction)
	e.computeOutputInnovation(e.State, s.Measurement)
}

// computeOutputInnovation sets outputInnovation to the measurement minus the outputs of state.
func (e *Estimator) computeOutputInnovation(state, measurement []float64) {
	e.c.Mul(e.outputInnovation, state)
	linalg.Subtract(e.outputInnovation, measurement, e.outputInnovation)
}

// boundCorrection moves each state to within maxCorrection of its measurement.
func (e *Estimator) boundCorrection(measurement []float64) {
	bounds := e.GetNoise(e.workspace)
	for i, y := range measurement {
		e.State[i] = y + linalg.Clamp(e.State[i]-y, -maxCorrection*bounds[i], maxCorrection*bounds[i])
	}
}

func (e *Estimator) updateResolution() {
	for o := range e.sensors {
		e.outputResolution[o] = e.sensors[o].getResolution()
	}
	// A turning encoder shows its steps only in the differenced velocity, which is far coarser.
	e.quantized = floats.Max(e.outputResolution) > 0
	for o := 0; e.quantized && o < len(e.sensors); o++ {
		if e.outputResolution[o] == 0 {
			e.outputResolution[o] = e.sensors[o].getMovingResolution()
		}
	}
	if copy(e.Resolution, e.outputResolution); !e.fullState {
		e.pseudoInverse.Mul(e.Resolution, e.outputResolution)
	}
}

// selectFilters starts and stops the filters of a measured state.
func (e *Estimator) selectFilters(s *Sample, weights []float64) {
	e.runningCount = 0
	for _, f := range e.filters {
		needed := !e.fullState
		for i := 0; !needed && !s.Filtered && i < len(f.outputs); i++ {
			sensor, weight := &e.sensors[f.outputs[i]], weights[f.outputs[i]]
			needed = sensor.getResolution() > 0 || sensor.isNoisy(negligibleNoise*negligibleNoise*max(e.Gate.Power, 1e-12)/(weight*weight), f.running)
		}
		if !needed {
			f.running = false
			continue
		}
		e.runningCount++
		f.setSampleSteps(int(linalg.Clamp(math.Round(s.MeanSteps), 1, 64)))
		if !f.running {
			e.startFilter(f)
		}
	}
}

// startFilter starts a filter on a measured state, from the statistics of its sensors.
func (e *Estimator) startFilter(f *kalmanFilter) {
	for o, output := range f.outputs {
		sensor := &e.sensors[output]
		f.outputVariance[o] = max(sensor.getNoiseVariance(), 0.01*sensor.variance, minVariance)
	}
	f.start(1, 1)
	e.inputInverse.Mul(e.inputs, e.meanResidual)
	for _, input := range f.inputs {
		e.disturbance[input] = e.inputs[input]
	}
}

// IsFiltering reports whether any Kalman filter is running.
func (e *Estimator) IsFiltering() bool { return e.runningCount > 0 }

// IsQuantized reports whether any output has been seen to move in steps.
func (e *Estimator) IsQuantized() bool { return e.quantized }

// GetNoise writes the standard deviation of each output's noise into noise, and returns that. It
// is zero for an output that is taken as exact.
func (e *Estimator) GetNoise(noise []float64) []float64 {
	clear(noise)
	for _, f := range e.filters {
		for o := 0; f.running && o < len(f.outputs); o++ {
			noise[f.outputs[o]] = math.Sqrt(f.outputVariance[o])
		}
	}
	return noise
}
