package prodr

// Round identifies one prediction.
type Round struct {
	// Number counts the rounds from 0, and is not restarted by a reset.
	Number int
	// Slot is Number modulo [Config.Window]. No two outstanding rounds share
	// one, so it indexes whatever a learner keeps until the target arrives.
	Slot int
}

// Loss is what a learner is charged for a round:
//
//	ℓ(q) = ‖q − Target‖²_Σ + Weight·S(q)
//
// where S is the barrier that [Metric.Project] returns at Radius. A learner must
// neither change a Loss nor keep it.
type Loss struct {
	Round
	Target   []float64 // y
	Proposal []float64 // q, as the learner proposed it
	Played   []float64 // q̂; equal to Proposal unless Active
	Radius   float64   // ρ in that round

	// Active says that the proposal lay outside the ball. Otherwise the fields
	// below are zero.
	Active   bool
	Barrier  float64   // S at the proposal
	Weight   float64   // G_t
	Gradient []float64 // G_t·∂S/∂q at the proposal
}

// Learner is the algorithm 𝒜 that [ProDR] keeps safe. Each Propose is followed,
// after any delay and in any order, by one Learn or one Forget for that round,
// unless a Reset comes first.
type Learner interface {
	// Propose writes the round's proposal into q. It need not be safe.
	Propose(round Round, history *History, q []float64)
	// Learn takes the loss of an outstanding round.
	Learn(loss *Loss)
	// Forget releases an outstanding round whose target will never come.
	Forget(round Round)
	// Reset returns to the state before the first round.
	Reset()
}

// SafeSetFollower is a [Learner] that depends on the safe set.
// [ProDR.SetSafeSet] tells it of a change, which it may refuse.
type SafeSetFollower interface {
	SetSafeSet(set SafeSet) error
}
