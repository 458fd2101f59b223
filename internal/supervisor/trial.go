package supervisor

// trial is a withdrawal of the learner, which measures plain LQR's cost.
type trial struct {
	costBefore   float64 // per step
	costSum      float64 // times the duration
	requiredCost float64 // the same: what plain LQR must accumulate before a retry, if the trial is lost

	mayConfirm    bool // a followed probe ends the trial
	isGradual     bool // after its first step, Fraction falls over settlingTime
	isWithdrawing bool // the last step was a probe

	// From before the trial, for reviewTrial to restore.
	hadFaulted    bool
	decaySlowdown float64
}

const (
	// The excess cost that the budget allows, in time constants of plain LQR's. It is lower where a probe
	// costs little, and lowest until the first probe after an onset.
	maxExcess, maxProbedExcess, maxProvisionalExcess = 3, 1.5, 0.6
	// Where a probe would exceed turbulentProbeSize, every gust would cause a trial. So once the model has passed a
	// check, passed trials raise the limit, by at most maxAddedExcess.
	turbulentProbeSize, maxAddedExcess = 0.5, 7

	// A trial is measured after settlingTime. It is passed as soon as its cost, averaged over at
	// least minTrialTime, is passingRatio times that before, and lost after maxTrialTime. It is not
	// passed while a command without effect explains the residual.
	settlingTime, minTrialTime, maxTrialTime = 1, 2, 8
	passingRatio, minTrialExogenousRatio     = 0.8, 0.02
	// The first trial after an onset is also passed by a cost of urgentRatio times that before, after
	// minWithdrawalTime, if the residual is mostly a disturbance.
	minWithdrawalTime, evidentExogenousRatio = 0.15, 0.5

	// An abrupt withdrawal is a step of the disturbance to plain LQR, whose overshoot may saturate. So it is
	// gradual if a probe below maxGradualProbeSize is conclusive, until the cost grows by urgentRatio.
	maxGradualProbeSize, urgentRatio = 0.1, 3
	secondProbeRatio                 = 3

	// Both double with each recent suspension. Without the second, a calm after a gust would never outweigh its cost.
	minSuspensionTime, maxSuspensionTime = 6, 100
	// maxExcessFraction is the excess before a lost trial, relative to the cost of the suspension after it.
	maxExcessFraction = 0.2
)

// compareCost asks for a test of the model when the budget is first exceeded, and starts a trial
// unless that confirms it.
func (a *Authority) compareCost(o *Observation) {
	// Sliding friction follows every probe, so a disturbance must also account for the cost.
	mayConfirm, wasExceeded := o.IsInstant && o.Model != ModelDoubted && a.budget.isCostExplained(), a.budget.isExceeded
	limit := float64(maxExcess)
	switch {
	case mayConfirm && a.isProvisional:
		limit = maxProvisionalExcess
	case mayConfirm && o.ProbeSize < 1:
		limit = maxProbedExcess
	}
	if a.hasPassedCheck && o.ProbeSize > turbulentProbeSize && o.Model != ModelDoubted {
		limit += min(a.budget.decaySlowdown, maxAddedExcess)
	}
	a.budget.charge(o, limit)
	a.NeedsCheck = a.budget.isExceeded && !wasExceeded && !mayConfirm
	if !a.budget.isExceeded || o.Model == ModelPlausible {
		return
	}
	fraction := a.Fraction
	a.trial = trial{costBefore: a.budget.getExceededCost(), requiredCost: a.budget.excess / maxExcessFraction, mayConfirm: mayConfirm, isWithdrawing: true}
	a.trial.isGradual, a.trial.hadFaulted, a.trial.decaySlowdown = o.ProbeSize < maxGradualProbeSize, a.hasFaulted, a.budget.decaySlowdown
	if a.withdraw(onTrial); mayConfirm || a.trial.isGradual {
		a.Fraction = max(0, fraction-o.ProbeSize)
	}
}

func (a *Authority) updateTrial(o *Observation) {
	t := &a.trial
	if t.isWithdrawing {
		if t.mayConfirm && o.Response == Followed {
			a.budget.confirm(t.costBefore)
			a.engage(0)
			return
		}
		// An inconclusive probe is repeated once, larger.
		if t.isWithdrawing, a.NeedsCheck = a.Fraction > 0 && a.elapsed == o.Interval, t.mayConfirm; t.isWithdrawing {
			a.Fraction -= secondProbeRatio * o.ProbeSize
		}
	}
	if a.Fraction = max(0, a.Fraction-o.Interval/settlingTime); !t.isGradual || o.Cost > urgentRatio*t.costBefore {
		a.Fraction = 0
	}
	isStillRising := a.Fraction == 0 && a.elapsed > minWithdrawalTime && o.Cost > urgentRatio*t.costBefore
	if isStillRising && t.mayConfirm && a.budget.isAtOnset() && !a.hasFaulted && o.ExogenousRatio > evidentExogenousRatio {
		a.budget.confirm(t.costBefore)
		a.engage(quickRampTime)
		return
	}
	measuredTime := a.elapsed - settlingTime
	if measuredTime <= 0 {
		return
	}
	a.budget.measureBaseline(o)
	t.costSum += o.Cost * o.Interval
	cost := t.costSum / max(measuredTime, minTrialTime)
	switch {
	case cost > passingRatio*t.costBefore && (o.ExogenousRatio >= minTrialExogenousRatio || o.IsResponsive || o.IsDriven || o.HasSetpoint):
		a.budget.passTrial(t.costSum / max(measuredTime, minTrialTime/2))
		a.engage(cautiousRampTime)
	case a.elapsed > maxTrialTime:
		a.budget.loseTrial(cost)
		a.doubtTime = doubtMemory
		a.suspend()
	}
}

// reviewTrial reverses a lost trial once plain LQR has reached the cost for which the learner was suspended. Otherwise
// each trial that is lost by chance would make the next more likely, and its suspension longer. In a dead zone plain
// LQR's cost wanders too, so the model must have passed a check.
func (a *Authority) reviewTrial() {
	t, b := &a.trial, &a.budget
	if a.hasPassedCheck && t.costBefore > 0 && b.recentCost > t.costBefore && a.elapsed > recentCostTime {
		a.backoff, a.doubtTime, a.hasFaulted, b.decaySlowdown, t.costBefore = Backoff{}, 0, t.hadFaulted, t.decaySlowdown, 0
		b.passTrial(b.recentCost)
	}
}
