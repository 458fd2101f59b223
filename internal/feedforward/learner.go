// Package feedforward computes the q of u = −K x − q: the part that ProDR learns from past
// disturbances, and the part that follows from a known reference.
package feedforward

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/prodr"
)

// Options configure a [Learner].
type Options struct {
	Paper   bool // use the paper's algorithm in place of the fast one
	SafeSet prodr.SafeSet
	// WarmUp makes the fast algorithm bring its predictors in gradually.
	WarmUp bool
	// RevisionSteps is how old a disturbance may be when [Learner.Revise] replaces it.
	RevisionSteps int
	// OnLoss receives the loss of each round that gets a target, the loss that q = 0 would
	// have had, and the time between such rounds in closed-loop time constants.
	OnLoss func(learned, baseline, interval float64)
}

// Learner is ProDR, fed with disturbances and, a horizon later, with their targets.
type Learner struct {
	Q []float64 // the feed-forward of the latest step

	wrapper   *prodr.ProDR
	fast      *prodr.Fast // nil under the paper's algorithm
	targets   *targets
	nextRound int
	running   bool

	// The part of the residual's sum, and of the elapsed steps, that no round has taken yet.
	residualAccumulator []float64
	stepAccumulator     float64
	mean                []float64 // workspace
}

// GetTimeScale returns that on which a learner works. The paper's bound needs the slowest pole's.
func GetTimeScale(d *lqr.Design, paper bool) lqr.TimeScale {
	if paper {
		return d.TimeScale
	}
	return d.Dominant
}

// NewLearner returns a learner for a design and its kernel, which it shares if it has the design's horizon.
func NewLearner(d *lqr.Design, kernel Kernel, o Options) (*Learner, error) {
	scale, stride := GetTimeScale(d, o.Paper), 1
	if !o.Paper {
		stride = int(math.Ceil(scale.TimeConstant / 3))
	}
	if scale.Horizon != d.Horizon {
		kernel = NewKernel(d.ComputeTaps(scale.Horizon))
	}
	l := &Learner{
		Q: make([]float64, d.Inputs), targets: newTargets(kernel, d, scale.Horizon, stride, o.RevisionSteps),
		residualAccumulator: make([]float64, d.States), mean: make([]float64, d.States),
	}
	cfg := prodr.Config{Dx: d.States, Sigma: d.Sigma, SafeSet: o.SafeSet, Window: l.targets.size}
	reporter := &lossReporter{onLoss: o.OnLoss, interval: float64(stride) / max(scale.TimeConstant, 8), zero: make([]float64, d.Inputs)}
	var err error
	if o.Paper {
		reporter.Learner, err = prodr.NewPaper(cfg, prodr.PaperOptions{})
	} else {
		l.fast, err = prodr.NewFast(cfg, prodr.FastOptions{
			Readout: d.Readout, Transition: mat.DenseCopyOf(d.Acl.T()), Entry: d.Entry(), Directions: d.Problem.Plant.B,
			TimeConstant: scale.TimeConstant, Stride: stride, SkipWarmUp: !o.WarmUp,
		})
		reporter.Learner = l.fast
	}
	if err != nil {
		return nil, fmt.Errorf("learner, safe_set.memory: %w", err)
	}
	if l.wrapper, err = prodr.New(cfg, reporter); err != nil {
		return nil, fmt.Errorf("cost.input: %w", err)
	}
	reporter.metric = l.wrapper.Metric()
	return l, nil
}

// lossReporter decorates a learner, to report each loss that it is charged.
type lossReporter struct {
	prodr.Learner
	onLoss   func(learned, baseline, interval float64)
	metric   *prodr.Metric
	interval float64
	zero     []float64
}

// Learn implements [prodr.Learner].
func (r *lossReporter) Learn(loss *prodr.Loss) {
	r.Learner.Learn(loss)
	r.onLoss(r.metric.Distance(loss.Played, loss.Target), r.metric.Distance(r.zero, loss.Target), r.interval)
}

// Update takes the mean residual per step over the elapsed steps, and sets Q. It plays one
// round for each whole model step, so that the learner's clock is the model's at any
// sample rate. external may be nil.
func (l *Learner) Update(residual []float64, elapsed float64, external *External) {
	if elapsed == 1 && l.stepAccumulator == 0 {
		l.playRound(residual, external)
		return
	}
	// The sum is preserved, because sensor noise cancels between consecutive residuals.
	floats.AddScaled(l.residualAccumulator, elapsed, residual)
	l.stepAccumulator += elapsed
	if rounds := math.Round(l.stepAccumulator); rounds >= 1 {
		floats.ScaleTo(l.mean, 1/l.stepAccumulator, l.residualAccumulator)
		floats.AddScaled(l.residualAccumulator, -rounds, l.mean)
		l.stepAccumulator -= rounds
		for range int(rounds) {
			l.playRound(l.mean, external)
		}
	}
}

// playRound takes w[t−1] and leaves q[t] in Q.
func (l *Learner) playRound(residual []float64, external *External) {
	if hint := external.getHint(); hint != nil && l.fast != nil {
		l.fast.Hint(hint)
	}
	w, revisableCount := external.selectDisturbance(residual)
	l.wrapper.Observe(w)
	if l.running {
		l.targets.push(w)
		l.targets.deliver(l.wrapper, revisableCount)
	} else {
		l.targets.restart(l.nextRound)
		l.running = true
	}
	round := l.wrapper.Play(l.Q)
	if round%l.targets.stride != 0 {
		l.wrapper.Drop(round)
	}
	l.nextRound = round + 1
}

// WasProjected reports whether the safe set changed the latest Q.
func (l *Learner) WasProjected() bool { return l.wrapper.Barrier() > 0 }

// Radius returns ρ: a feed-forward q is safe when ‖q‖ ≤ ρ.
func (l *Learner) Radius() float64 { return l.wrapper.History().Radius() }

// Reset discards all that was learned.
func (l *Learner) Reset() {
	if l.running {
		l.wrapper.Reset()
		clear(l.Q)
		l.running = false
	}
	clear(l.residualAccumulator)
	l.stepAccumulator = 0
}
