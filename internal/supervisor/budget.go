package supervisor

import "github.com/prodr/prodr/internal/linalg"

// costBudget compares the measured cost with what plain LQR is known to have. Costs are per step,
// and sums of them are over time in closed-loop time constants.
type costBudget struct {
	recentCost, slowCost, differenceSize float64 // running means

	// The estimates of plain LQR's cost. They decay, so that they are verified again.
	measuredCost  float64 // its mean over the last measuredTime for which it ran
	trialCost     float64 // in the last trial
	exogenousCost float64 // under a residual that was certainly a disturbance, if that persists
	confirmedCost float64 // the learner's, while the model was confirmed

	hasOnset                    bool
	measuredTime, peakKnownCost float64
	decaySlowdown               float64 // of measuredCost; grows with each trial that is passed

	bound              float64 // the largest of the estimates
	excess, excessTime float64 // the sum of the cost above bound, and for how long it has been positive
	allowance          float64 // the excess that transients and the cost so far justify
	isExceeded         bool
}

const (
	recentCostTime, slowCostTime, maxMeasuredTime, allowanceTime = 2, 12, 10, 100

	// The budget is exceeded once the cost above costMargin times the bound adds up to a limit, plus
	// these fractions of the transients and of all cost.
	costMargin                        = 1.1
	transientAllowance, costAllowance = 0.15, 0.01

	// The rates at which measuredCost decays. It is stale if the cost is below staleRatio times it.
	trustedDecay, doubtedDecay, staleDecay = 0.02, 0.06, 0.4
	staleRatio                             = 0.03
	// The rates of the other estimates.
	trialDecay, exogenousDecay, confirmedDecay = 0.15, 0.3, 0.05

	// A learned difference whose size is below this fraction of the cost has not caused an excess.
	negligibleDifferenceRatio = 0.05

	// confirmedMargin is confirmedCost relative to the cost at which a probe confirms the model.
	confirmedMargin = 2
)

// observe updates the means. It discards o's exogenous cost if the residual lowers the cost, as
// friction does.
func (b *costBudget) observe(o *Observation) {
	updateMean(&b.recentCost, o.Cost, o.Interval/recentCostTime)
	updateMean(&b.slowCost, o.Cost, o.Interval/slowCostTime)
	updateMean(&b.allowance, costAllowance*allowanceTime*o.Cost, o.Interval/allowanceTime)
	b.allowance += transientAllowance * o.Transient
	if o.Cost < 0 || b.recentCost < 0 {
		o.ExogenousCost = 0
	}
}

// measureBaseline takes a step of plain LQR.
func (b *costBudget) measureBaseline(o *Observation) {
	b.measuredTime = min(b.measuredTime+o.Interval, maxMeasuredTime)
	updateMean(&b.measuredCost, o.Cost, o.Interval/b.measuredTime)
}

// isCostExplained reports whether, since the last lost trial, an onset or a passed trial has shown a
// disturbance, or plain LQR has had the present cost.
func (b *costBudget) isCostExplained() bool {
	return b.hasOnset || b.decaySlowdown > 0 || b.recentCost < b.peakKnownCost
}

// isAtOnset reports whether a disturbance has been evident, and no trial has been passed since.
func (b *costBudget) isAtOnset() bool { return b.hasOnset && b.decaySlowdown == 0 }

func (b *costBudget) confirm(cost float64) {
	b.confirmedCost = confirmedMargin * max(cost, b.recentCost)
}

func (b *costBudget) passTrial(cost float64) {
	b.trialCost, b.decaySlowdown = cost, 2*b.decaySlowdown+1
}

func (b *costBudget) loseTrial(cost float64) {
	b.measuredCost, b.trialCost, b.exogenousCost, b.confirmedCost = cost, 0, 0, 0
	b.peakKnownCost, b.decaySlowdown, b.hasOnset = 0, 0, false
}

// setOnset replaces exogenousCost. Zero retracts an onset.
func (b *costBudget) setOnset(cost float64) { b.exogenousCost, b.hasOnset = cost, cost > 0 }

// charge takes a step with the learner engaged. limit is the excess that is allowed, relative to the bound.
func (b *costBudget) charge(o *Observation, limit float64) {
	decay := b.getDecayRate(o.Model) * o.Interval
	updateMean(&b.measuredCost, 0, decay)
	updateMean(&b.measuredTime, 0, decay)
	updatePeak(&b.differenceSize, o.DifferenceSize, o.Interval/recentCostTime)
	updateMean(&b.trialCost, 0, trialDecay*o.Interval)
	updateMean(&b.exogenousCost, 0, exogenousDecay*o.Interval)
	if o.ExogenousCost > b.exogenousCost && o.Model != ModelDoubted {
		b.setOnset(o.ExogenousCost)
	}
	if o.Model == ModelConfirmed {
		b.confirmedCost, b.excess = max(b.confirmedCost, b.recentCost), 0
	}
	if o.IsInstant {
		updateMean(&b.confirmedCost, 0, confirmedDecay*o.Interval)
	}
	b.bound = max(b.measuredCost, b.trialCost, o.Persistence*b.exogenousCost, linalg.SubnormalGuard)
	if updatePeak(&b.peakKnownCost, b.bound, 0); o.Model != ModelDoubted {
		b.bound = max(b.bound, b.confirmedCost)
	}
	b.excess, b.excessTime = b.excess+(o.Cost-costMargin*b.bound)*o.Interval, b.excessTime+o.Interval
	if b.excess <= 0 || b.differenceSize < negligibleDifferenceRatio*b.recentCost {
		b.clearExcess()
	}
	b.isExceeded = b.excess > limit*b.bound+max(b.allowance, 0)
}

func (b *costBudget) getDecayRate(status ModelStatus) float64 {
	switch stale := staleRatio * b.measuredCost; {
	case b.slowCost < stale && b.recentCost < stale:
		return staleDecay
	case status == ModelDoubted:
		return doubtedDecay / (1 + b.decaySlowdown)
	}
	return trustedDecay / (1 + b.decaySlowdown)
}

// getExceededCost returns the cost that has exceeded the budget.
func (b *costBudget) getExceededCost() float64 {
	return min(b.recentCost, costMargin*b.bound+b.excess/b.excessTime)
}

func (b *costBudget) clearExcess() { b.excess, b.excessTime, b.isExceeded = 0, 0, false }
