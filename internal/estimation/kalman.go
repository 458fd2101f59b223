package estimation

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// kalmanFilter estimates one subsystem's states, and a random-walk disturbance at each of its
// inputs. Its vectors are [states, disturbances]. All noise is uncorrelated, so outputs are
// processed one at a time and nothing is inverted.
//
// After each block of samples [kalmanFilter.adapt] refits the noise variances. For a measured state, the gains are
// constant in between.
type kalmanFilter struct {
	states, inputs, outputs []int // indices in the whole model
	size                    int
	timeConstant            float64 // the closed loop's, in steps
	isBounded               bool    // every state is measured, and its correction is bounded by the noise

	stepTransition []float64   // size×size, over one model step
	transition     []float64   // over sampleSteps
	sampleSteps    int         // the nominal number of steps between samples
	outputRows     [][]float64 // C

	processVariance []float64 // by entry
	outputVariance  []float64
	// correlatedVariance is, by output, the variance of white noise that has the quantisation error's power at low frequencies.
	// Without it the filter would follow a slow staircase, and see a velocity only at its steps.
	correlatedVariance []float64

	steady, transient   kalmanGains // for samples at the nominal interval, and for those since one that was not, or since a reset
	transientSamples    int         // for which transient is still used
	transientTransition []float64

	running               bool
	samplesSinceIteration int // of the steady gains
	block                 innovationBlock

	innovations           []float64 // by output, each after the update for those before
	correction, workspace []float64
	product, power        []float64 // size×size workspace
}

const (
	// An interval that differs from the nominal one by more than the fraction intervalTolerance has its own gains, and so
	// have the next transientLength samples.
	intervalTolerance, transientLength = 0.15, 8
	// maxInflation bounds an added uncertainty relative to the innovations. More would be lost to rounding error.
	maxInflation = 1e5
	// maxIterationWork bounds the cube of the size of a filter whose steady gains advance with every sample.
	maxIterationWork = 32 * 32 * 32
)

// newKalmanFilter takes the whole model, and the closed loop's time constant in steps.
func newKalmanFilter(a, b, c mat.Matrix, states, inputs, outputs []int, timeConstant float64, isBounded bool) *kalmanFilter {
	n, size := len(states), len(states)+len(inputs)
	newVector := func() []float64 { return make([]float64, size) }
	transition := linalg.Identity(size)
	transition.Copy(linalg.Pick(a, states, states))
	if len(inputs) > 0 {
		linalg.Block(transition, 0, n, n, len(inputs)).Copy(linalg.Pick(b, states, inputs))
	}
	f := &kalmanFilter{
		states: states, inputs: inputs, outputs: outputs, size: size, timeConstant: timeConstant, isBounded: isBounded,
		stepTransition: transition.RawMatrix().Data, transition: make([]float64, size*size),
		processVariance: newVector(), outputVariance: make([]float64, len(outputs)),
		correlatedVariance: make([]float64, len(outputs)),
		steady:             newKalmanGains(size, len(outputs)), transient: newKalmanGains(size, len(outputs)), transientTransition: make([]float64, size*size),
		power: make([]float64, size*size), product: make([]float64, size*size), correction: newVector(),
		innovations: make([]float64, len(outputs)), workspace: newVector(),
		block: newInnovationBlock(size, len(outputs), getBlockLength(timeConstant)),
	}
	for _, output := range outputs {
		row := newVector()
		for i, state := range states {
			row[i] = c.At(output, state)
		}
		f.outputRows = append(f.outputRows, row)
	}
	f.setSampleSteps(1)
	return f
}

// setSampleSteps makes the covariance follow samples that are this many model steps apart.
func (f *kalmanFilter) setSampleSteps(steps int) {
	if steps == f.sampleSteps {
		return
	}
	f.sampleSteps = steps
	f.computeTransition(f.transition, float64(steps))
}

// computeTransition sets transition to that over a number of steps, of which a fraction is interpolated linearly.
func (f *kalmanFilter) computeTransition(transition []float64, steps float64) {
	whole, fraction := math.Modf(steps)
	floats.ScaleTo(transition, fraction, f.stepTransition)
	for i := range f.size {
		transition[i*f.size+i] += 1 - fraction
	}
	copy(f.power, f.stepTransition)
	for remaining := int(whole); remaining > 0; remaining /= 2 {
		if remaining%2 == 1 {
			linalg.MulSquare(f.product, f.power, transition, f.size)
			copy(transition, f.product)
		}
		if remaining > 1 {
			linalg.MulSquare(f.product, f.power, f.power, f.size)
			copy(f.power, f.product)
		}
	}
}

// start begins filtering from the variances in outputVariance. Each entry's process noise is
// set so that it adds processRatio times the measurement noise to the outputs within a time constant,
// or a block if that is shorter. The initial covariance is priorRatio times as much.
func (f *kalmanFilter) start(processRatio, priorRatio float64) {
	clear(f.correlatedVariance)
	steady := &f.steady
	for o := range steady.gains {
		clear(steady.gains[o])
	}
	copy(steady.innovationVariance, f.outputVariance)
	length := int(linalg.Clamp(f.timeConstant/float64(f.sampleSteps), minBlockLength, float64(f.block.capacity)))
	f.block.computeExpectedScores(f, length)
	clear(steady.covariance)
	for i := range f.size {
		f.processVariance[i] = 0
		if information := f.block.expected[i]; information > 0 {
			f.processVariance[i] = processRatio / information
		}
		steady.covariance[i*f.size+i] = priorRatio * float64(length) * f.processVariance[i]
	}
	for i := range f.states {
		steady.covariance[i*f.size+i] *= priorRatio
	}
	f.running, f.transientSamples = true, 0
	f.block.reset()
}

// iterateRiccati advances the steady gains by one sample. It returns the largest relative change of an innovation variance.
func (f *kalmanFilter) iterateRiccati() (change float64) {
	f.steady.predict(f, f.transition, 1)
	return f.steady.update(f)
}

// selectGains returns the gains for a sample that follows the last by a number of steps. Those of a fast filter are
// unstable at another interval, so after one the covariance is propagated with every sample.
func (f *kalmanFilter) selectGains(steps float64) *kalmanGains {
	// Behind an unstable zero, a covariance that lags the samples lets the unmeasured states diverge.
	if f.samplesSinceIteration++; f.block.startupSamples > 0 || (!f.isBounded && f.samplesSinceIteration*maxIterationWork >= f.size*f.size*f.size) {
		f.block.startupSamples, f.samplesSinceIteration = max(0, f.block.startupSamples-1), 0
		f.iterateRiccati()
	}
	intervalRatio := steps / float64(f.sampleSteps)
	if !f.isBounded && math.Abs(intervalRatio-1) > intervalTolerance {
		if f.transientSamples == 0 {
			copy(f.transient.covariance, f.steady.covariance)
		}
		f.transientSamples = max(f.transientSamples, transientLength)
	}
	if f.transientSamples == 0 {
		return &f.steady
	}
	f.transientSamples--
	f.computeTransition(f.transientTransition, steps)
	f.transient.predict(f, f.transientTransition, intervalRatio)
	f.transient.update(f)
	return &f.transient
}

// inflateCovariance adds size times its scale to each entry's uncertainty, given the last sample. The next block has its own gains.
func (f *kalmanFilter) inflateCovariance(scales *responseScales, size float64) {
	for o, output := range f.outputs {
		size = min(size, maxInflation*math.Sqrt(f.steady.innovationVariance[o])/scales.outputs[output])
	}
	g := &f.transient
	copy(g.covariance, f.steady.covariance)
	for i, index := range f.states {
		g.covariance[i*f.size+i] += size * size * scales.states[index] * scales.states[index]
	}
	for j, index := range f.inputs {
		i := len(f.states) + j
		g.covariance[i*f.size+i] += size * size * scales.inputs[index] * scales.inputs[index]
	}
	g.update(f)
	f.transientSamples = f.block.capacity
}

// computeCorrection sets correction to the measurement update under g. innovations is the measurement minus the
// prediction, for every output of the whole model.
func (f *kalmanFilter) computeCorrection(g *kalmanGains, innovations []float64) {
	correction := f.correction
	clear(correction)
	for o, output := range f.outputs {
		innovation := innovations[output] - linalg.Dot(f.outputRows[o], correction)
		f.innovations[o] = innovation
		for i, gain := range g.gains[o][:len(correction)] {
			correction[i] += gain * innovation
		}
	}
}

// correct adds the measurement update to the whole model's state and disturbance, a number of steps after the last.
func (f *kalmanFilter) correct(state, disturbance, innovations []float64, steps float64) {
	g := f.selectGains(steps)
	f.computeCorrection(g, innovations)
	for o, innovation := range f.innovations {
		variance := f.steady.innovationVariance[o]
		if g != &f.steady { // The fit assumes the steady gains.
			innovation *= math.Sqrt(variance / g.innovationVariance[o])
		}
		f.block.add(innovation, variance)
	}
	for i, index := range f.states {
		state[index] += f.correction[i]
	}
	for j, index := range f.inputs {
		disturbance[index] += f.correction[len(f.states)+j] + linalg.SubnormalGuard
	}
}
