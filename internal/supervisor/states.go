// Package supervisor decides when the controller learns, and when it detunes its feedback.
package supervisor

import "math/bits"

// Mode is what the controller commands.
type Mode int

// The modes.
const (
	Waiting  Mode = iota // no valid state yet
	Learning             // LQR plus the learned feed-forward
	LQROnly              // nothing is learned or fed forward
	Failsafe             // state timeout
)

func (m Mode) String() string {
	return [...]string{"waiting", "learning", "lqr_only", "failsafe"}[m]
}

// The reasons for a mode.
const (
	ReasonNoState   = "no state has arrived yet"
	ReasonNominal   = "states are arriving"
	ReasonNoLearner = "the learner is none"
	ReasonDisabled  = "learning is disabled"
	ReasonStandby   = "another controller is in charge"
	ReasonGrounded  = "the plant does not respond, as on the ground"
	ReasonWorse     = "learning made things worse; it will be tried again"
	ReasonSilence   = "states have stopped"
)

// Conditions is a set of facts about the controller and its plant.
type Conditions uint8

// The conditions.
const (
	NoStateYet Conditions = 1 << iota
	TimedOut
	InStandby
	Disabled
	NoLearner
	Grounded
	Suspended // see [Authority.IsSuspended]
)

// Actions is a set of things that the controller must do.
type Actions uint8

// The actions.
const (
	ResetLearner   Actions = 1 << iota // discard what was learned
	ResetEstimator                     // discard the state, so that no residual spans the gap
	ResetDetectors                     // restart the oscillation and stall detectors
)

// TimeoutActions are those that a break in the states needs.
const TimeoutActions = ResetLearner | ResetEstimator | ResetDetectors

// state is one row of the transition table.
type state struct {
	when    Conditions
	mode    Mode
	reason  string
	onEntry Actions
}

// transitions is the whole state machine. From any state, the next is the first row whose
// condition holds; the last row has none. The rows are in the order of the conditions' bits.
var transitions = [...]state{
	{NoStateYet, Waiting, ReasonNoState, 0},
	{TimedOut, Failsafe, ReasonSilence, TimeoutActions},
	{InStandby, LQROnly, ReasonStandby, ResetLearner},
	{Disabled, LQROnly, ReasonDisabled, ResetLearner},
	{NoLearner, LQROnly, ReasonNoLearner, ResetLearner},
	{Grounded, LQROnly, ReasonGrounded, ResetLearner},
	{Suspended, LQROnly, ReasonWorse, 0},
	{0, Learning, ReasonNominal, 0},
}

// Machine is the supervisor's state. The zero value waits for the first state.
type Machine struct{ index int }

// Update moves to the state for these conditions, and returns its entry actions if it is
// a different one.
func (m *Machine) Update(conditions Conditions) Actions {
	next := min(bits.TrailingZeros8(uint8(conditions)), len(transitions)-1)
	if next == m.index {
		return 0
	}
	m.index = next
	return transitions[next].onEntry
}

// MayLearn reports whether the residual is to be learned from. That goes on during a suspension.
func (m *Machine) MayLearn() bool { return transitions[m.index].when&^Suspended == 0 }

// Mode returns the current mode.
func (m *Machine) Mode() Mode { return transitions[m.index].mode }

// Reason returns why the controller is in that mode.
func (m *Machine) Reason() string { return transitions[m.index].reason }
