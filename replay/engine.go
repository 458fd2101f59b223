package replay

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/linalg"
)

// An interval between states is a gap when it is longer than both of these.
const (
	gapSeconds = 0.5
	gapSteps   = 5
)

// tuningSeconds is the flight time after which a multirotor's self-tuning has settled.
const tuningSeconds = 10

// stampTolerance is the fraction of a step by which a stamp may precede a step and count as on it.
const stampTolerance = 1e-3

// Sample is one moment of the flight that was flown. A slice that is nil, of the
// wrong length or not finite is taken as absent.
type Sample struct {
	Time  float64   // s
	State []float64 // under model.c, the outputs or the whole state; so is Reference
	// Reference holds until the next is given. Before the first it is zero, or
	// for a quadrotor the position at the start.
	Reference []float64
	// Command is what the flying controller applied from Time on. It holds
	// until the next is given, and nothing is compared before the first.
	Command []float64
	// Grounded says that the model does not hold now.
	Grounded bool
}

// Step is one model step of both flights. Its slices are valid during the call.
type Step struct {
	Time         float64 // s
	Scored       bool    // false while ProDR converges after taking over
	Flown, ProDR Side
	Disturbance  []float64 // w, in the units and the layout of Sample.State

	FlownState, Reference []float64 // under model.c, their outputs
}

// Side is one controller's part of a [Step].
type Side struct {
	Error   float64 // see [Score]
	Command []float64
}

// Engine flies ProDR beside a flight, one sample at a time. Samples may come at
// any rate, and are interpolated to the model's. After a gap, a reset of the
// clock or time on the ground, ProDR takes over afresh from the flown state.
//
// Its memory is constant, and Add allocates only for a redesign. It is not safe for
// concurrent use.
type Engine struct {
	// Watch, if set, is called on every model step.
	Watch func(Step)

	design      *controller.Design
	simulation  simulation
	preview     func(time float64) [][]float64 // the reference over the horizon, or nil
	outputs     outputMap
	timeline    timeline
	scoring     scoring
	period      float64 // s
	maxInterval float64 // s, between states that are not a gap
	isQuadrotor bool

	isRunning   bool
	stepCount   int // since ProDR took over
	tuningSteps int // that self-tuning still needs, which are not scored

	// The latest sample that had a state, and the newest values, which may have come after it. A
	// measurement has the length of the model's outputs, and a reference that of its state.
	stamp                           float64
	measurement, newestMeasurement  []float64
	reference, newestReference      []float64
	hasReference, isReferenceMoving bool
	hasWholeStates                  bool // the samples hold more than the outputs

	// At a step.
	stepMeasurement                []float64 // y
	stepReference, outputReference []float64 // r and C r
	outputDisturbance              []float64 // C w
}

// New returns an engine that flies the controller of cfg on the model of cfg.
func New(cfg controller.Config) (*Engine, error) {
	d, err := controller.NewDesign(cfg)
	if err != nil {
		return nil, err
	}
	return newEngine(d, getModel(d))
}

// newEngine returns an engine that flies the controller of a design on a plant.
func newEngine(d *controller.Design, plant identify.Model) (*Engine, error) {
	simulation, err := newSimulation(d, plant)
	if err != nil {
		return nil, err
	}
	period := d.Problem.Period()
	maxInterval := max(gapSeconds, gapSteps*period)
	newState := func() []float64 { return make([]float64, d.States) }
	newOutputs := func() []float64 { return make([]float64, d.Outputs) }
	outputs := newOutputMap(d)
	e := &Engine{
		design: d, simulation: simulation, outputs: outputs, timeline: newTimeline(d.Inputs, period, maxInterval),
		scoring: newScoring(d, outputs.equilibrium), period: period, maxInterval: maxInterval,
		isQuadrotor: d.Config.Model.Kind == controller.KindQuadrotor,
		reference:   newState(), newestReference: newState(), stepReference: newState(),
		measurement: newOutputs(), newestMeasurement: newOutputs(), stepMeasurement: newOutputs(),
		outputReference: newOutputs(), outputDisturbance: newOutputs(),
	}
	if e.isQuadrotor && d.Config.Cost.Stiffness == 0 {
		e.tuningSteps = int(tuningSeconds / period)
	}
	return e, nil
}

// Add takes the next sample. One that is slightly older than the last is dropped.
func (e *Engine) Add(s Sample) {
	if !linalg.IsFinite(s.Time) {
		return
	}
	if e.isRunning {
		if s.Grounded || math.Abs(s.Time-e.stamp) > e.maxInterval {
			e.isRunning = false
		} else if !e.timeline.advance(s.Time) {
			return
		}
	}
	if linalg.IsValid(s.Command, e.design.Inputs) {
		e.timeline.setCommand(s.Command)
	}
	e.hasReference = e.outputs.readReference(e.newestReference, s.Reference) || e.hasReference
	if !e.outputs.readOutputs(e.newestMeasurement, s.State) || s.Grounded || !e.timeline.hasCommand {
		return
	}
	e.hasWholeStates = len(s.State) != len(e.measurement)
	e.outputs.unwrapAngles(e.newestMeasurement, e.measurement, e.newestReference)
	switch {
	case !e.isRunning:
		e.takeOver(s.Time)
	case s.Time > e.stamp:
		e.runPendingSteps(s.Time)
	default:
		return
	}
	e.stamp = s.Time
	copy(e.measurement, e.newestMeasurement)
	copy(e.reference, e.newestReference)
}

// takeOver starts ProDR from the flown state and command.
func (e *Engine) takeOver(stamp float64) {
	if e.isQuadrotor && !e.hasReference {
		copy(e.newestReference, e.newestMeasurement[:e.design.Inputs])
	}
	e.simulation.takeOver(flownStep{command: e.timeline.command, measurement: e.newestMeasurement, reference: e.newestReference})
	e.timeline.start(stamp)
	e.isRunning, e.isReferenceMoving, e.stepCount = true, false, 0
	e.scoring.counts.Starts++
}

// runPendingSteps runs the model steps between the last state and the newest, at stamp.
func (e *Engine) runPendingSteps(stamp float64) {
	e.scoring.addStateInterval(stamp - e.stamp)
	for k := 0; k < e.timeline.pendingCount && e.isRunning; k++ {
		time, meanCommand, lastCommand := e.timeline.getPendingStep(k)
		fraction := min(1, (time-e.stamp)/(stamp-e.stamp))
		interpolate(e.stepMeasurement, e.measurement, e.newestMeasurement, fraction)
		// A reference that was at rest has stepped, not ramped.
		if isOnSample := stamp-time < stampTolerance*e.period; !e.isReferenceMoving && !isOnSample {
			fraction = 0
		}
		interpolate(e.stepReference, e.reference, e.newestReference, fraction)
		e.runStep(time, meanCommand, lastCommand)
	}
	e.timeline.pendingCount, e.isReferenceMoving = 0, !floats.Equal(e.newestReference, e.reference)
}

// runStep simulates and scores a step in which the flown command had the given mean and last value.
func (e *Engine) runStep(time float64, meanCommand, lastCommand []float64) {
	flown := flownStep{command: meanCommand, measurement: e.stepMeasurement, reference: e.stepReference}
	if e.preview != nil {
		flown.future = e.preview(time)
	}
	predicted := e.simulation.runStep(flown)
	if !linalg.IsValid(predicted.measurement, len(predicted.measurement)) {
		e.scoring.counts.Lost++
		e.isRunning = false
		return
	}
	e.stepCount, e.tuningSteps = e.stepCount+1, max(e.tuningSteps-1, 0)
	e.outputs.output.Mul(e.outputReference, e.stepReference)
	step := Step{Time: time, Scored: e.stepCount > e.scoring.unscoredSteps && e.tuningSteps == 0, Disturbance: predicted.disturbance}
	step.Flown = e.scoring.addSide(&e.scoring.flown, e.stepMeasurement, e.outputReference, lastCommand, step.Scored)
	step.ProDR = e.scoring.addSide(&e.scoring.predicted, predicted.measurement, e.outputReference, predicted.command, step.Scored)
	if step.Scored {
		e.scoring.addStatus(predicted.status)
	}
	if e.Watch == nil {
		return
	}
	if !e.hasWholeStates {
		e.outputs.output.Mul(e.outputDisturbance, predicted.disturbance)
		step.Disturbance = e.outputDisturbance
	}
	step.FlownState, step.Reference = e.stepMeasurement, e.outputReference
	e.Watch(step)
}

func interpolate(dst, from, to []float64, fraction float64) {
	for i := range dst {
		dst[i] = from[i] + fraction*(to[i]-from[i])
	}
}
