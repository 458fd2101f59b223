package controller

import (
	"fmt"

	"github.com/prodr/prodr/internal/adaptation"
	"github.com/prodr/prodr/internal/supervisor"
)

// Mode is the supervisor's state.
type Mode = supervisor.Mode

// The modes. docs/safety.md draws the transitions between them.
const (
	Waiting      = supervisor.Waiting  // no valid state yet
	Learning     = supervisor.Learning // LQR plus the learned feed-forward
	LQROnly      = supervisor.LQROnly  // nothing is fed forward
	FailsafeMode = supervisor.Failsafe // state timeout
)

// The reasons for a mode.
const (
	ReasonNoState   = supervisor.ReasonNoState
	ReasonNominal   = supervisor.ReasonNominal
	ReasonNoLearner = supervisor.ReasonNoLearner
	ReasonDisabled  = supervisor.ReasonDisabled
	ReasonStandby   = supervisor.ReasonStandby
	ReasonGrounded  = supervisor.ReasonGrounded
	ReasonWorse     = supervisor.ReasonWorse
	ReasonSilence   = supervisor.ReasonSilence
)

// Event is a change of mode, of the reason for it, or of the gains.
type Event struct {
	Mode       Mode
	Reason     string
	Softening  int  // the detuning level: 0 for the designed gains
	Identified bool // the gains are designed for identified actuators, not for the configured ones
}

func (e Event) String() string {
	text := e.Mode.String() + ": " + e.Reason
	if e.Softening > 0 {
		text += fmt.Sprintf("; the feedback was oscillating, so its gains are detuned to level %d", e.Softening)
	}
	if e.Identified {
		text += "; the actuators differ from model.gain, model.lag and model.delay, so the gains are designed for the identified values"
	}
	return text
}

// Counts are totals since the controller was built.
type Counts struct {
	Steps           int64
	Saturated       int64 // steps on which the limits changed the command
	Projected       int64 // steps on which the safe set changed the feed-forward
	Invalid         int64 // invalid states
	BadInputs       int64 // invalid references and disturbance estimates
	Jumps           int64 // samples too abrupt to be a disturbance: spikes and estimator resets
	Gaps            int64 // breaks in the states, across which nothing was learned
	Stale           int64 // states whose stamp repeated or came out of order
	ClockResets     int64
	Fallbacks       int64 // times that learning was found to raise the cost
	Oscillations    int64 // times that the feedback was found to oscillate
	Identifications int64 // times that the identified actuators changed
}

// ActuatorEstimate is an input's gain, lag and delay as identified, with their standard errors.
type ActuatorEstimate = adaptation.Estimate

// Status is what the controller did on its latest step.
type Status struct {
	Event
	Counts
	Saturated bool

	State       []float64 // the estimate
	Reference   []float64
	Feedforward []float64 // q, in the model's input: the command's rate under cost.input_rate
	Radius      float64   // ρ: q is safe when ‖q‖ ≤ ρ
	Authority   float64   // the fraction of the learned command that is applied
	Residual    []float64 // w[t−1], in the state's units
	Actuators   []ActuatorEstimate
}

// eventQueue keeps the newest changes.
type eventQueue struct {
	current     Event
	ring        [16]Event
	first, next int
}

func (e *eventQueue) set(event Event) {
	if e.current == event {
		return
	}
	e.current = event
	e.ring[e.next%len(e.ring)] = e.current
	e.next++
	e.first = max(e.first, e.next-len(e.ring))
}

func (c *Controller) getEvent() Event {
	machine := &c.supervision.machine
	return Event{machine.Mode(), machine.Reason(), c.gains.detuningLevel, c.gains.isIdentified()}
}

// NextEvent returns the oldest change of mode that has not been returned yet, so that each is
// logged once.
func (c *Controller) NextEvent() (Event, bool) {
	e := &c.events
	if e.first == e.next {
		return Event{}, false
	}
	e.first++
	return e.ring[(e.first-1)%len(e.ring)], true
}

// Mode returns the supervisor's state.
func (c *Controller) Mode() Mode { return c.supervision.machine.Mode() }

// Status reports on the latest step.
func (c *Controller) Status() Status {
	s := Status{
		Event: c.events.current, Counts: c.counts, Saturated: c.saturated, State: c.estimator.State, Reference: c.reference.State,
		Feedforward: c.q, Authority: max(0, c.supervision.authority.Fraction), Residual: c.estimator.Residual, Actuators: c.adaptation.actuators.Estimates,
	}
	if c.gains.learner != nil {
		s.Radius = c.gains.learner.Radius()
	}
	return s
}

// GetSensorNoise returns the estimated standard deviation of each measurement's noise. It is zero
// for one that is taken as exact.
func (c *Controller) GetSensorNoise() []float64 { return c.estimator.GetNoise(c.noise) }
