// Package forecast implements the fast learner: it forecasts the disturbance w and sums
// the forecast through the G_i of the target y[t] = Σ_{i≥0} G_i w[t+i], G_i = C Fⁱ P.
//
// It splits the problem into groups that do not interact, and each group's w into scalar
// channels. Each channel runs disturbance observers, forecasters, a sinusoid tracker and the
// zero predictor, and blends them by their one-step prediction errors. Each group then mixes
// these and their blend by their delayed ProDR losses. Nothing depends on the scale of w or
// of the loss.
package forecast

import (
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Config holds the fields of prodr.Config that the learner uses.
type Config struct {
	Dx, Window int
	Sigma      mat.Matrix
}

// Options has the fields of prodr.FastOptions, which documents them.
type Options struct {
	Readout, Transition, Entry, Directions mat.Matrix

	TimeConstant float64
	Stride       int
	SkipWarmUp   bool
}

// Learner predicts the target. Its methods do not allocate.
type Learner struct {
	groups   []*group
	channels []*channel // of all groups
	bank     *filterBank
	hint     []float64
	hasHint  bool
	schedule schedule
}

// minTimeConstant, in rounds, leaves the forecasters enough samples to fit.
const minTimeConstant = 8

// New returns a learner. The caller has validated cfg and o.
func New(cfg Config, o Options) (*Learner, error) {
	o.TimeConstant = max(o.TimeConstant, minTimeConstant)
	l := &Learner{bank: newFilterBank(o.TimeConstant, o.Stride), hint: make([]float64, cfg.Dx)}
	l.bank.skipWarmUp = o.SkipWarmUp
	maxStateCount := 0
	for _, p := range o.splitSubsystems(cfg) {
		g, err := newGroup(cfg, o, p, l.bank)
		if err != nil {
			return nil, err
		}
		l.groups = append(l.groups, g)
		for i := range g.components {
			s := &g.components[i]
			l.channels = append(l.channels, &s.whole, &s.hint, &s.residual)
		}
		maxStateCount = max(maxStateCount, len(p.states))
	}
	l.schedule = newSchedule(o.TimeConstant, maxStateCount)
	return l, nil
}

// subsystem is entries of F's state, of q and of w that interact with no others.
type subsystem struct{ states, inputs, disturbances []int }

func (o Options) splitSubsystems(cfg Config) []subsystem {
	du, n := o.Readout.Dims()
	links := linalg.Identity(n + du + cfg.Dx)
	linalg.MarkNonzero(links, 0, 0, o.Transition)
	linalg.MarkNonzero(links, n, 0, o.Readout)
	linalg.MarkNonzero(links, 0, n+du, o.Entry)
	linalg.MarkNonzero(links, n, n, cfg.Sigma)
	var subsystems []subsystem
	for _, component := range linalg.Components(links) {
		var p subsystem
		p.states, p.inputs, p.disturbances = linalg.PartitionIndices(component.Rows, n, du)
		if len(p.inputs) > 0 && len(p.disturbances) > 0 {
			subsystems = append(subsystems, p)
		}
	}
	return subsystems
}

// SetHint sets an external estimate of the disturbance of the next round.
func (l *Learner) SetHint(w []float64) {
	copy(l.hint, w)
	l.hasHint = linalg.AllFinite(w)
}

// Propose takes the newest disturbance w and writes the prediction into q. The slot indexes
// what is stored until Learn is called for this round.
func (l *Learner) Propose(round, slot int, w, q []float64) {
	clear(q)
	var hint []float64
	if l.hasHint {
		hint, l.hasHint = l.hint, false
	}
	if round%l.bank.stride != 0 {
		slot = -1
	}
	activeCount := 0
	for _, g := range l.groups {
		activeCount += g.propose(q, w, hint, slot)
	}
	l.schedule.run(l.channels, activeCount)
}

// Learn updates the mixing weights with a round's target. barrierGradient is nil if the
// proposal was inside the safe set.
func (l *Learner) Learn(round, slot int, target, played, barrierGradient []float64) {
	if round%l.bank.stride != 0 {
		return
	}
	for _, g := range l.groups {
		g.learn(slot, target, played, barrierGradient)
	}
}

// Reset returns to the state before the first round.
func (l *Learner) Reset() {
	for _, g := range l.groups {
		g.reset()
	}
	for _, c := range l.channels {
		c.sampleCount = 0
	}
	l.hasHint = false
	l.schedule.reset()
}
