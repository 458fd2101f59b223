package feedforward

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
)

const (
	// externalLifetime is how late an external estimate may be, and how long one is used, in seconds.
	externalLifetime = 0.5
	// truthTolerance is the largest relative difference between an estimate and the
	// residual, both smoothed, at which the estimate still replaces the residual.
	truthTolerance = 0.1

	expiredAge = 1 << 30
)

// ExternalLifetimeSteps returns how many steps an external estimate may be late at a rate in Hz.
func ExternalLifetimeSteps(rate float64) int { return int(math.Ceil(externalLifetime * rate)) }

// External holds the disturbance estimates of an outside source, as w. An age counts the
// rounds from an estimate's own to the next one.
type External struct {
	// IsTruth says that an estimate replaces the residual while the two agree.
	IsTruth bool
	// Weights and TimeConstant scale and smooth that comparison.
	Weights      []float64
	TimeConstant float64
	// Anticipated is the estimate, in the input's units, that the last command had for its own step.
	// It keeps its value over steps that have none.
	Anticipated []float64

	upcoming []float64 // the next value of Anticipated
	b        linalg.Sparse
	lifetime int // steps

	newest, newestPast estimate // newestPast is the newest that belongs to a past round
	latency            int      // the age of newest when it arrived

	mismatch, residual         [2][]float64 // each low-pass filtered once and twice
	mismatchPower, signalPower float64
	w, recalled                []float64 // workspace
}

type estimate struct {
	w   []float64
	age int
}

// NewExternal returns an empty store for a design's plant.
func NewExternal(d *lqr.Design) *External {
	newVector := func() []float64 { return make([]float64, d.States) }
	return &External{
		Anticipated: make([]float64, d.Inputs), upcoming: make([]float64, d.Inputs),
		b: linalg.NewSparse(d.Problem.Plant.B), lifetime: ExternalLifetimeSteps(d.Problem.Rate),
		newest: estimate{newVector(), expiredAge}, newestPast: estimate{newVector(), expiredAge}, w: newVector(), recalled: newVector(),
		mismatch: [2][]float64{newVector(), newVector()}, residual: [2][]float64{newVector(), newVector()},
	}
}

// Add takes an estimate d, in the input's units, for the step that lies age steps back. A
// late truth also revises the pending targets of learner, which may be nil.
func (e *External) Add(age int, d []float64, learner *Learner) {
	if age > e.lifetime {
		return
	}
	e.b.Mul(e.w, d)
	if age == 0 {
		copy(e.upcoming, d)
	}
	if age <= e.newest.age {
		copy(e.newest.w, e.w)
		e.newest.age, e.latency = age, age
	}
	if age >= 1 && age <= e.newestPast.age {
		copy(e.newestPast.w, e.w)
		e.newestPast.age = age
	}
	if age >= 2 && e.IsTruth && learner != nil && learner.running {
		if learner.targets.recall(age-1, e.recalled) && e.checkAgreement(e.w, e.recalled) {
			learner.targets.revise(age-1, e.w)
		}
	}
}

// checkAgreement tracks the difference between an estimate and the residual of the same
// step, and reports whether it has recently been small.
func (e *External) checkAgreement(truth, residual []float64) bool {
	filterGain := min(1, 2/e.TimeConstant)
	mismatchPower, signalPower := 0.0, 0.0
	filterPower := func(stages [2][]float64, i int, x float64) float64 {
		stages[0][i] += filterGain*(x-stages[0][i]) + linalg.SubnormalGuard
		stages[1][i] += filterGain * (stages[0][i] - stages[1][i])
		return e.Weights[i] * e.Weights[i] * stages[1][i] * stages[1][i]
	}
	for i, x := range residual {
		mismatchPower += filterPower(e.mismatch, i, truth[i]-x)
		signalPower += filterPower(e.residual, i, x)
	}
	e.mismatchPower = max(mismatchPower, e.mismatchPower*(1-filterGain/8)) + linalg.SubnormalGuard
	e.signalPower += (signalPower-e.signalPower)*filterGain/8 + linalg.SubnormalGuard
	return e.mismatchPower <= truthTolerance*truthTolerance*max(signalPower, e.signalPower)
}

// getHint returns the newest estimate, or nil if it has expired.
func (e *External) getHint() []float64 {
	if e == nil || e.newest.age > e.lifetime {
		return nil
	}
	return e.newest.w
}

// selectDisturbance returns what the learner takes as w[t−1], and how many of the newest
// disturbances may still be revised.
func (e *External) selectDisturbance(residual []float64) (w []float64, revisableCount int) {
	switch {
	case e == nil || !e.IsTruth || e.newestPast.age > e.lifetime:
		return residual, 0
	case e.latency > 1:
		return residual, e.latency - 1
	case e.newestPast.age <= 1+e.lifetime/5 && e.checkAgreement(e.newestPast.w, residual):
		return e.newestPast.w, 0
	}
	return residual, 0
}

// Advance ages the estimates by a number of steps.
func (e *External) Advance(elapsed float64) {
	steps := int(min(elapsed+0.5, expiredAge))
	if e.newest.age == expiredAge || steps == 0 {
		return
	}
	if e.newest.age == 0 {
		copy(e.newestPast.w, e.newest.w)
		copy(e.Anticipated, e.upcoming)
		e.newestPast.age = 0
	}
	e.newest.age, e.newestPast.age = min(e.newest.age+steps, expiredAge), min(e.newestPast.age+steps, expiredAge)
}

// Reset discards every estimate.
func (e *External) Reset() {
	e.newest.age, e.newestPast.age, e.mismatchPower, e.signalPower = expiredAge, expiredAge, 0, 0
	for i := range 2 {
		clear(e.mismatch[i])
		clear(e.residual[i])
	}
}
