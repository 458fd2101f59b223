package controller

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/estimation"
	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/regulator"
)

// Controller plays u = −K (z − r) − q within the limits, where z is the state with those of the
// actuator model, r the reference and q the feed-forward.
//
// Each step passes through the estimator, the adaptation, the supervisor and the learner, and ends
// in the command: plain LQR's, plus the fraction of the learned difference that the supervisor allows.
type Controller struct {
	plan  *Plan // as configured
	gains gains // in use

	estimator   *estimation.Estimator
	reference   *feedforward.Reference
	external    *feedforward.External
	adaptation  adaptationStage
	supervision supervisionStage
	slew        *regulator.SlewSchedule // nil unless the plant is a quadrotor

	command            []float64 // the last that was applied
	hasState           bool      // the estimator holds a state to predict from
	missedSteps        float64   // since that state
	meanSampleInterval float64   // steps
	q                  []float64 // the feed-forward of the last step
	load               []float64 // the slow mean of the residual

	disabled, standby, grounded, saturated bool
	events                                 eventQueue
	counts                                 Counts

	measurement, output, learnedCommand, noise []float64 // workspace
}

// Input is what a step takes. Only State is needed.
type Input struct {
	// State is the measured state, or under model.c the measured outputs.
	State []float64
	// Reference is the desired state. While it is nil or invalid the last valid one holds.
	// Before the first, the state is regulated to zero.
	Reference []float64
	// Future is the reference at each following step, as far as it is known.
	Future [][]float64
	// Hint is an external estimate of the disturbance over the coming step, in the input's
	// units. See [Controller.Estimate].
	Hint []float64
	// Steps is the time since the last call, in model steps. Zero means one.
	Steps float64
	// Jumped says that the source's estimator was reset since the last state.
	Jumped bool
	// Grounded says that the plant is known not to be free to move.
	Grounded bool
	// Filtered says that State needs no further filtering.
	Filtered bool
}

const (
	// loadTime is the time constant of the mean load, in those of the closed loop.
	// Where the input that holds a load far exceeds the best feed-forward, the mean is slower, up to maxLoadTime. Following
	// a load that varies would cost more than the error does.
	loadTime, maxLoadTime = 2, 30
	// A sample follows a gap if it is later than both of these.
	gapSteps, gapIntervals = 6, 3
	// maxEstimate is the largest plausible disturbance estimate, in half-ranges of its input.
	maxEstimate = 10
)

// New returns a controller that is enabled and waits for its first state.
func New(cfg Config) (*Controller, error) {
	plan, err := NewPlan(cfg)
	if err != nil {
		return nil, err
	}
	d := plan.design
	newVector := func(n int) []float64 { return make([]float64, n) }
	c := &Controller{
		plan:      plan,
		estimator: estimation.New(d.Problem.Plant, d.OutputMatrix, d.Dominant.TimeConstant, d.Limiter.HalfRange),
		reference: feedforward.NewReference(d.Design, d.Config.Model.angleIndices()), external: feedforward.NewExternal(d.Design),
		adaptation: newAdaptationStage(d), supervision: newSupervisionStage(d),
		command: newVector(d.Inputs), q: newVector(d.Inputs), load: newVector(d.States),
		measurement: newVector(d.Outputs), noise: newVector(d.Outputs), output: newVector(d.Inputs), learnedCommand: newVector(d.Inputs),
	}
	if d.Config.Model.Kind == KindQuadrotor {
		c.slew = regulator.NewSlewSchedule()
	}
	c.switchGains(plan.gains)
	c.initActuatorStates(plan.failsafeCommand)
	c.events.current = c.getEvent()
	return c, nil
}

// Step returns the command for a state. The first is plain LQR's. If the state is invalid, the last
// command holds until the timeout, and then the failsafe's.
func (c *Controller) Step(in Input) []float64 {
	steps := 1.0
	if in.Steps > 0 {
		steps = in.Steps
	}
	if in.Reference != nil {
		c.SetReference(in.Reference)
	}
	if in.Hint != nil {
		c.Estimate(0, in.Hint)
	}
	if !linalg.IsValid(in.State, len(c.measurement)) {
		c.counts.Invalid++
		return c.skipStep(steps)
	}
	c.counts.Steps++
	c.grounded = in.Grounded
	sample := c.estimateState(&in, steps)
	c.adapt(&sample)
	c.supervise(&sample)
	c.updateLearner(&sample)
	c.external.Advance(sample.steps)
	c.reference.Advance(sample.steps)
	c.supervision.skipNextResidual = false
	return c.computeCommand(c.checkFuture(in.Future), steps)
}

// sample is what the later stages need to know about a step's measurement.
type sample struct {
	steps       float64 // since the last valid one
	hasResidual bool    // false for the first, and after a timeout
	continuous  bool    // it follows from the last one: there was no gap, jump or outlier
}

// estimateState predicts over the time since the last state, and updates the estimator.
func (c *Controller) estimateState(in *Input, steps float64) sample {
	e, d := c.estimator, c.plan.design
	s := estimation.Sample{
		Measurement: c.measurement, Steps: c.missedSteps + steps,
		Filtered: in.Filtered || !c.plan.isAdaptive,
		Gap:      c.missedSteps > 0 || (steps > gapSteps && steps > gapIntervals*c.meanSampleInterval && c.meanSampleInterval > 0),
	}
	s.Coast = c.gains.adapted.HasRateCost()
	s.Jumped = d.angles.Unwrap(c.measurement, in.State, c.reference.State) || in.Jumped
	c.missedSteps = 0
	if c.hasState && (s.Gap || s.Steps > c.plan.timeoutSteps) {
		c.counts.Gaps++
		if s.Steps > c.plan.timeoutSteps {
			c.resetAfterGap(s.Steps)
		}
	}
	if !c.hasState {
		e.Initialize(c.measurement)
		c.hasState = true
		c.holdInitialEquilibrium()
		return sample{steps: min(s.Steps, c.plan.timeoutSteps)}
	}
	if c.meanSampleInterval == 0 {
		c.meanSampleInterval = steps
	}
	c.meanSampleInterval += 0.1 * (min(steps, 2*c.meanSampleInterval) - c.meanSampleInterval)
	s.MeanSteps = c.meanSampleInterval
	if c.gains.isIdentified() {
		c.gains.baseline.Predict(e.Unfiltered, c.command, s.Steps)
	}
	e.Update(c.gains.adapted.Predict(e.State, c.command, s.Steps), &s, c.gains.adapted.Weights)
	if e.Rejected && !e.WasRejected {
		c.counts.Jumps++
	}
	return sample{steps: s.Steps, hasResidual: true, continuous: !e.Rejected && !s.Gap}
}

// holdInitialEquilibrium gives joints that have no reference yet the equilibrium nearest to their state.
func (c *Controller) holdInitialEquilibrium() {
	if d := c.plan.design; len(d.Config.Wiring.Joints) > 0 && !c.reference.IsGiven {
		c.plan.equilibriumProjector.Mul(c.reference.State, c.estimator.State)
		c.reference.IsGiven = true
	}
}

// updateLearner passes the residual on. The learner goes on learning while it is suspended.
func (c *Controller) updateLearner(s *sample) {
	learner := c.gains.learner
	if !s.hasResidual || !c.supervision.mayLearn() {
		return
	}
	learner.Update(c.estimator.Residual, s.steps, c.external)
	if learner.WasProjected() {
		c.counts.Projected++
	}
	floats.ScaleTo(c.q, c.supervision.authority.Fraction, learner.Q)
	filterGain := min(1, s.steps/c.gains.loadSteps)
	if c.slew != nil {
		c.slew.UpdateLoad(c.load, c.estimator.Residual, c.estimator.State, filterGain, c.supervision.learnedSampleCount)
	} else {
		linalg.UpdateMeans(c.load, c.estimator.Residual, filterGain)
	}
}

// computeCommand computes the command, limits it and remembers it.
func (c *Controller) computeCommand(future [][]float64, steps float64) []float64 {
	u, fraction := c.output, c.supervision.authority.Fraction
	request := regulator.Request{LastCommand: c.command, Reference: c.reference, Future: future, HoldSteps: c.meanSampleInterval}
	if request.HoldSteps == 0 {
		request.HoldSteps = 1
	}
	if request.Slew = c.slew; c.slew != nil {
		c.slew.Update(c.estimator.State, c.reference.State, c.plan.design.Stiffness, c.plan.design.Limiter)
	}
	isBounded := c.plan.allowsTrials && c.plan.isAdaptive
	hasSlewLimit := isBounded && c.updateSlewLimits()
	needsPlain := fraction < 1 || isBounded
	if needsPlain {
		c.gains.baseline.ComputeFeedback(c.estimator.Unfiltered, &request)
		c.gains.baseline.ComputeCommand(u, &request)
	}
	if fraction == 0 {
		clear(c.gains.counterfactual.Correction)
	} else {
		if sharesFeedback := needsPlain && !c.gains.isIdentified() && !c.estimator.IsFiltering(); !sharesFeedback {
			c.gains.adapted.ComputeFeedback(c.estimator.State, &request)
		}
		request.Feedforward, request.Load = c.gains.learner.Q, c.load
		c.gains.adapted.ComputeCommand(c.learnedCommand, &request)
		if isBounded {
			c.limitLearnedCommand(u, steps)
		}
		for j, learned := range c.learnedCommand {
			if fraction < 1 {
				learned = u[j] + fraction*(learned-u[j])
			}
			u[j] = learned
		}
	}
	if hasSlewLimit {
		c.addPhaseLead(u, steps)
	}
	if c.saturated = c.plan.design.Limiter.Apply(u, c.command, steps); c.saturated {
		c.counts.Saturated++
	}
	if hasSlewLimit {
		c.measureSlew(u, steps)
	}
	if !c.standby {
		copy(c.command, u)
	}
	return u
}

// checkFuture returns future, or nil if it is empty or invalid.
func (c *Controller) checkFuture(future [][]float64) [][]float64 {
	for _, r := range future {
		if !linalg.IsValid(r, len(c.load)) {
			c.counts.BadInputs++
			return nil
		}
	}
	if len(future) == 0 {
		return nil
	}
	return future
}

// skipStep lets time pass without a state, and repeats the last command.
func (c *Controller) skipStep(steps float64) []float64 {
	if c.hasState {
		if c.missedSteps += steps; c.missedSteps >= c.plan.timeoutSteps {
			return c.Failsafe()
		}
	}
	copy(c.output, c.command)
	c.plan.design.Limiter.Apply(c.output, c.command, steps)
	return c.output
}

// SetReference takes a reference that arrives between steps. It returns false, and changes
// nothing, if r is invalid.
func (c *Controller) SetReference(r []float64) bool {
	if !linalg.IsValid(r, len(c.load)) {
		c.counts.BadInputs++
		return false
	}
	c.reference.Set(r)
	return true
}

// Estimate takes an external estimate d of the disturbance, in the input's units, for the step that
// lies age steps back; age 0 is the coming step. Estimates may be late, out of order or missing. It
// returns false for one that is invalid.
func (c *Controller) Estimate(age int, d []float64) bool {
	plausible := age >= 0 && linalg.IsValid(d, len(c.command))
	for j := 0; plausible && j < len(d); j++ {
		plausible = math.Abs(d[j]) <= maxEstimate*c.plan.design.Limiter.HalfRange[j]
	}
	if !plausible {
		c.counts.BadInputs++
		return false
	}
	c.external.Add(age, d, c.gains.learner)
	return true
}

// SetApplied says that the plant was given u in place of the last command. It returns false, and
// changes nothing, if u is invalid.
func (c *Controller) SetApplied(u []float64) bool {
	valid := linalg.IsValid(u, len(c.command))
	if valid {
		copy(c.command, u)
	}
	return valid
}

// initActuatorStates makes u the last command, and puts the actuator models at rest under it.
func (c *Controller) initActuatorStates(u []float64) {
	copy(c.command, u)
	c.gains.baseline.InitActuatorStates(u)
	c.gains.adapted.InitActuatorStates(u)
}
