package controller

import (
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/supervisor"
)

// supervisionStage holds the state machine and the monitors that feed it.
type supervisionStage struct {
	machine         supervisor.Machine
	authority       supervisor.Authority
	evidence        supervisor.ModelEvidence
	stiction        supervisor.StictionDetector
	sector          supervisor.SectorTest
	correctionBound supervisor.CorrectionBound
	detuning        supervisor.Detuning
	// toInputs projects a change of state on the inputs, in half-ranges. fromInputs is its right inverse.
	toInputs, fromInputs linalg.Sparse

	stall        supervisor.StallDetector
	oscillations []supervisor.OscillationDetector // by input
	slewGuards   []slewGuard                      // by input

	learnedSampleCount int  // since the learner was last reset
	isApproaching      bool // the feedback has been limited ever since the start, a step in the reference or a jump
	skipNextResidual   bool // it spans a reset

	// approachCostToGo is the largest that a start has had, and +Inf once the reference has moved.
	approachCostToGo float64
	errorCounts      float64 // the mean error while plain LQR runs, in steps of the sensors' resolution

	// At the last step.
	differenceSize                                float64 // see [supervisor.Observation]
	costToGo                                      float64
	hasCostToGo                                   bool
	lastReferenceDemand, lastCommand, meanCommand []float64

	stateDemand, referenceDemand, residual, motion, difference []float64 // workspace, by input
	matched                                                    []float64 // the part of the residual along the inputs, by state
}

func newSupervisionStage(d *Design) supervisionStage {
	newInputs := func() []float64 { return make([]float64, d.Inputs) }
	toInputs := linalg.PseudoInverse(d.Problem.Plant.B)
	toInputs.Apply(func(j, _ int, x float64) float64 { return x / d.Limiter.HalfRange[j] }, toInputs)
	return supervisionStage{
		sector: supervisor.NewSectorTest(d.Inputs), slewGuards: make([]slewGuard, d.Inputs),
		fromInputs: linalg.NewSparse(linalg.Product(d.Problem.Plant.B, mat.NewDiagDense(d.Inputs, d.Limiter.HalfRange))), matched: make([]float64, d.States),
		evidence: supervisor.NewModelEvidence(d.Inputs), stiction: supervisor.NewStictionDetector(d.States), stall: supervisor.NewStallDetector(d.Inputs),
		oscillations: make([]supervisor.OscillationDetector, d.Inputs), residual: newInputs(), motion: newInputs(), difference: newInputs(), toInputs: linalg.NewSparse(toInputs),
		lastReferenceDemand: newInputs(), lastCommand: newInputs(), meanCommand: newInputs(), stateDemand: newInputs(), referenceDemand: newInputs(),
	}
}

func (s *supervisionStage) mayLearn() bool { return s.machine.MayLearn() && !s.skipNextResidual }

// restartForNewGains discards what the monitors knew of the old gains.
func (s *supervisionStage) restartForNewGains() {
	s.hasCostToGo = false
	clear(s.oscillations)
}

// Enable turns learning on or off. While it is off the controller is plain LQR. Either way what was
// learned about the disturbance is discarded, and the next command is plain LQR's.
func (c *Controller) Enable(on bool) {
	if c.disabled == on {
		c.disabled = !on
		c.perform(supervisor.ResetLearner)
	}
}

// Enabled reports whether learning is on.
func (c *Controller) Enabled() bool { return !c.disabled }

// Standby says whether another controller is in charge. Meanwhile nothing is learned, and the plant
// is taken to be at rest under the failsafe command.
func (c *Controller) Standby(on bool) {
	if c.standby != on {
		c.standby = on
		c.perform(supervisor.ResetLearner | supervisor.ResetDetectors)
		c.initActuatorStates(c.plan.failsafeCommand)
	}
}

// Reset discards all that was learned or identified, and returns to the designed gains. The next
// command is plain LQR's.
func (c *Controller) Reset() {
	c.perform(supervisor.ResetLearner | supervisor.ResetDetectors)
	c.swapPlan(c.plan)
}

// Failsafe enters the failsafe and returns its command, which is also the one to leave behind at
// shutdown. The next valid state ends it.
func (c *Controller) Failsafe() []float64 {
	if c.hasState {
		c.counts.Gaps++
		c.perform(c.supervision.machine.Update(supervisor.TimedOut) &^ c.plan.skippedOnTimeout)
		c.events.set(c.getEvent())
	}
	c.initActuatorStates(c.plan.failsafeCommand)
	copy(c.output, c.command)
	return c.output
}

// resetAfterGap does what a timeout does, without entering the failsafe. The last command has therefore held for this many
// steps, and within the horizon that still predicts the unmeasured states.
func (c *Controller) resetAfterGap(steps float64) {
	actions := supervisor.TimeoutActions &^ c.plan.skippedOnTimeout
	if d := c.plan.design; d.OutputMatrix != nil && steps < float64(d.Horizon) {
		actions &^= supervisor.ResetEstimator
	}
	c.perform(actions)
}

// perform carries out the supervisor's actions. Nothing else resets a stage.
func (c *Controller) perform(actions supervisor.Actions) {
	s := &c.supervision
	if actions&supervisor.ResetLearner != 0 {
		if c.gains.learner != nil {
			c.gains.learner.Reset()
			*c.gains.regret = supervisor.RegretMonitor{}
		}
		clear(c.q)
		clear(c.load)
		c.external.Reset()
		c.adaptation.actuators.DiscardSamples()
		s.evidence.Reset()
		s.sector.Reset()
		s.stiction.Reset()
		clear(s.slewGuards)
		s.correctionBound = supervisor.CorrectionBound{}
		c.gains.counterfactual.Reset()
		s.authority, s.learnedSampleCount, s.hasCostToGo, s.skipNextResidual = supervisor.Authority{}, 0, false, true
	}
	if actions&supervisor.ResetDetectors != 0 {
		s.stall.Reset()
		clear(s.oscillations)
	}
	if actions&supervisor.ResetEstimator != 0 {
		c.hasState, c.missedSteps = false, 0
		c.adaptation.history.Clear()
		c.reference.ResetDrift()
		c.initActuatorStates(c.command)
	}
}

// supervise runs the monitors, and chooses the mode and the learner's authority.
func (c *Controller) supervise(sample *sample) {
	s := &c.supervision
	oscillating := c.detectOscillation(sample)
	if oscillating {
		c.counts.Oscillations++
		clear(s.oscillations)
	}
	// Gains that are on their way may end the oscillation.
	detuned := !c.adaptation.redesign.IsRunning() && s.detuning.Update(oscillating, sample.steps/max(c.plan.design.Dominant.TimeConstant, minTimeConstant))
	if detuned {
		c.requestRedesign()
	}
	if s.mayLearn() && sample.hasResidual {
		s.learnedSampleCount++
		c.updateAuthority(sample, oscillating && !c.adaptation.redesign.IsRunning())
	}
	c.perform(s.machine.Update(c.getConditions()))
	c.events.set(c.getEvent())
}

func (c *Controller) getConditions() (conditions supervisor.Conditions) {
	setIf := func(holds bool, condition supervisor.Conditions) {
		if holds {
			conditions |= condition
		}
	}
	setIf(c.standby, supervisor.InStandby)
	setIf(c.disabled, supervisor.Disabled)
	setIf(c.gains.learner == nil, supervisor.NoLearner)
	setIf(c.grounded || c.supervision.stall.Stalled, supervisor.Grounded)
	setIf(c.supervision.authority.IsSuspended(), supervisor.Suspended)
	return conditions
}
