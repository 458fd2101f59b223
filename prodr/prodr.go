package prodr

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// MaxWindow is the largest [Config.Window].
const MaxWindow = 1 << 20

// Config describes a regression problem. The wrapper and its learner are built
// from the same one.
type Config struct {
	Dx      int        // length of a disturbance w
	Sigma   mat.Matrix // du×du weight of the loss: symmetric, positive definite
	SafeSet SafeSet
	// Window bounds the rounds outstanding: round t is dropped if it still
	// has no target when round t+Window is played. Targets that arrive after d
	// further rounds need a window of d+1.
	Window int
}

// metric checks the configuration and factors its Σ.
func (c Config) metric() (*Metric, error) {
	if c.Dx < 1 {
		return nil, fmt.Errorf("a disturbance has %d entries, expected at least 1", c.Dx)
	}
	if c.Window < 1 || c.Window > MaxWindow {
		return nil, fmt.Errorf("the window is %d rounds, expected 1 to %d", c.Window, MaxWindow)
	}
	if c.Sigma == nil {
		return nil, errors.New("sigma is missing")
	}
	if err := c.SafeSet.Validate(); err != nil {
		return nil, err
	}
	return NewMetric(c.Sigma)
}

// ProDR plays a learner's proposals, projected on a safe set, and charges the
// learner for the projection (Baby and Wang 2022, ProDR.control). Whatever the
// learner proposes, every command is finite and safe.
type ProDR struct {
	learner Learner
	metric  *Metric
	history *History

	next        Round
	outstanding int
	rounds      []record  // by slot
	vectors     []float64 // by slot: proposal, played, ∂S/∂q
	barrier     float64   // S of the latest round
	zero        []float64
	loss        Loss
}

// record is what is kept of a round beside its vectors.
type record struct {
	isPending       bool
	radius, barrier float64
}

// New wraps a learner that was built for the same configuration.
func New(cfg Config, learner Learner) (*ProDR, error) {
	metric, err := cfg.metric()
	if err != nil {
		return nil, err
	}
	history, err := NewHistory(cfg.Dx, cfg.SafeSet)
	if err != nil {
		return nil, err
	}
	return &ProDR{
		learner: learner, metric: metric, history: history,
		rounds:  make([]record, cfg.Window),
		vectors: make([]float64, cfg.Window*3*metric.du),
		zero:    make([]float64, metric.du),
	}, nil
}

// Observe adds the newest disturbance to the history. One that is not finite
// counts as zero, and Observe returns false.
func (p *ProDR) Observe(w []float64) bool { return p.history.Push(w) }

// Play writes a safe command into q and returns the round's number, which
// Feedback and Drop take. If the proposal is not finite, or so large that its
// projection overflows, the command is zero and the round is dropped.
func (p *ProDR) Play(q []float64) int {
	round := p.next
	p.next.Number++
	if p.next.Slot++; p.next.Slot == len(p.rounds) {
		p.next.Slot = 0
	}
	r := &p.rounds[round.Slot]
	if r.isPending {
		p.dropRound(Round{round.Number - len(p.rounds), round.Slot})
	}
	proposal, played, gradient := p.getVectors(round.Slot)
	p.learner.Propose(round, p.history, proposal)
	p.outstanding++
	*r = record{isPending: true, radius: p.history.radius}
	p.barrier = 0
	if computeNorm(proposal) <= r.radius {
		copy(q, proposal)
		return round.Number
	}
	r.barrier = p.metric.Project(played, gradient, proposal, r.radius)
	if !linalg.IsFinite(r.barrier) || !linalg.AllFinite(played) {
		clear(q)
		p.dropRound(round)
		return round.Number
	}
	p.barrier = r.barrier
	copy(q, played)
	return round.Number
}

// Feedback gives a round its target, and the learner its loss. Rounds may
// receive it in any order. It returns false, and nothing is learned, if the round
// is not outstanding or the target is not finite; the latter drops the round.
func (p *ProDR) Feedback(number int, target []float64) bool {
	round, ok := p.findRound(number)
	if !ok {
		return false
	}
	if !linalg.AllFinite(target) {
		p.dropRound(round)
		return false
	}
	r := &p.rounds[round.Slot]
	r.isPending = false
	p.outstanding--
	proposal, played, gradient := p.getVectors(round.Slot)
	l := &p.loss
	l.Round, l.Target, l.Proposal, l.Radius = round, target, proposal, r.radius
	l.Active, l.Barrier = r.barrier > 0, r.barrier
	if l.Active {
		l.Played, l.Gradient = played, gradient
		l.Weight = p.metric.BarrierWeight(played, proposal, target)
		for i := range gradient {
			gradient[i] *= l.Weight
		}
	} else {
		l.Played, l.Gradient, l.Weight = proposal, p.zero, 0
	}
	p.learner.Learn(l)
	return true
}

// Drop discards a round whose target will never come, and reports whether it
// was outstanding.
func (p *ProDR) Drop(number int) bool {
	round, ok := p.findRound(number)
	if ok {
		p.dropRound(round)
	}
	return ok
}

// DropAll discards every outstanding round, oldest first. What was learned stays.
func (p *ProDR) DropAll() {
	for number := p.next.Number - len(p.rounds); p.outstanding > 0; number++ {
		p.Drop(number)
	}
}

// Reset forgets the history, the outstanding rounds and all that was learned.
// Round numbers keep counting, so a target from before the reset is refused.
func (p *ProDR) Reset() {
	clear(p.rounds)
	p.outstanding, p.barrier = 0, 0
	p.history.Reset()
	p.learner.Reset()
}

// SetSafeSet changes the safe set from the next round on, and keeps as much of
// the history as the new memory holds. On an error nothing changes. It allocates.
func (p *ProDR) SetSafeSet(set SafeSet) error {
	history, err := NewHistory(p.history.dx, set)
	if err != nil {
		return err
	}
	if follower, ok := p.learner.(SafeSetFollower); ok {
		if err := follower.SetSafeSet(set); err != nil {
			return err
		}
	}
	for i := min(set.Memory, p.history.set.Memory); i >= 1; i-- {
		history.Push(p.history.At(i))
	}
	*p.history = *history
	return nil
}

// History returns the disturbances observed, and with them the safe radius.
func (p *ProDR) History() *History { return p.history }

// Metric returns the weight of the loss.
func (p *ProDR) Metric() *Metric { return p.metric }

// Barrier returns S of the latest round: positive if the safe set changed the
// proposal.
func (p *ProDR) Barrier() float64 { return p.barrier }

// Outstanding returns how many rounds await their target.
func (p *ProDR) Outstanding() int { return p.outstanding }

func (p *ProDR) findRound(number int) (Round, bool) {
	age := p.next.Number - number
	if age < 1 || age > len(p.rounds) {
		return Round{}, false
	}
	slot := p.next.Slot - age
	if slot < 0 {
		slot += len(p.rounds)
	}
	return Round{number, slot}, p.rounds[slot].isPending
}

func (p *ProDR) dropRound(round Round) {
	p.rounds[round.Slot].isPending = false
	p.outstanding--
	p.learner.Forget(round)
}

func (p *ProDR) getVectors(slot int) (proposal, played, gradient []float64) {
	du := p.metric.du
	v := p.vectors[3*du*slot:][:3*du]
	return v[:du:du], v[du : 2*du : 2*du], v[2*du:]
}
