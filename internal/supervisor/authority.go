package supervisor

// Authority bounds the learner. The command is plain LQR's plus Fraction times the learned
// difference, and Fraction follows from what is known about the cost of each.
//
// The residual tells what plain LQR would have cost only if the model is right; otherwise the
// learner causes part of it. Only a change of the command from outside the loop tells the two apart.
// So when the measured cost exceeds what plain LQR is known to have, the learned command is reduced
// for one step: a probe. If the plant follows that, the residual is a disturbance. Otherwise the
// learner is withdrawn for a trial. If the cost stays, the disturbance had grown. If it falls, the
// learner was the cause, and is suspended until its excess cost is a small part of the whole cost,
// or a timeout ends. A gust may also have ended by chance: see reviewTrial.
//
// In a dead zone LQR leaves the plant at rest, and a learner would move it at a cost. So the learner
// is not engaged while a command without effect explains the residual: see [SectorTest].
//
// Times are in closed-loop time constants. The zero value applies plain LQR.
type Authority struct {
	Fraction float64
	// NeedsCheck asks for a test of the model, whose success can spare a trial.
	NeedsCheck bool

	state    authorityState
	elapsed  float64 // in this state
	rampTime float64
	budget   costBudget

	steadyTime, initialCostToGo float64 // since the cost-to-go last fell, and its value then
	isProvisional               bool    // the learner was engaged at the onset of a disturbance
	onsetSampleCount            int     // for which it has been
	doubtTime                   float64 // for which the model is still doubted
	failedTestCount             float64 // of the weakening state
	hasFaulted, hasPassedCheck  bool
	retryCount                  int
	trial                       trial
	backoff                     Backoff
}

type authorityState int

const (
	observing authorityState = iota // plain LQR, until there is something to learn
	engaged                         // Fraction rises to 1 over rampTime
	weakening                       // Fraction is negative, to see whether a load acts against the command
	onTrial
	suspended
	probing // plain LQR after an ignored command, to see whether the plant follows that step
)

const (
	// observationTime is how long plain LQR is measured at the start, unless a disturbance is evident.
	// Without a probe, the cost-to-go must also stay above decayedRatio times its initial value that long.
	observationTime, decayedRatio = 1.5, 0.95
	// An onset is taken for noise if the residual's persistence is below minPersistence within provisionalTime.
	provisionalTime, minPersistence = 0.5, 0.3
	// The first onset is probed on this sample, unless its noise calls for a probe below minOnsetProbeSize. An actuator that
	// lags far behind the first step leaves the same residual as a lasting load, though that was one sample of noise.
	onsetProbeSample, minOnsetProbeSize, onsetProbeRatio = 2, 0.3, 1.5
	// The times over which Fraction rises: for an instant model without evidence or after a suspension,
	// for any other start, after a test or a trial, and where the model is assumed or the cost keeps rising without it.
	slowRampTime, retryRampTime, cautiousRampTime, quickRampTime = 8, 3, 2, 0.3
	// A plant that has not followed a probe is left to plain LQR for recoveryTime.
	// An inconclusive probe is repeated after reprobeTime.
	recoveryTime, reprobeTime = 3, 0.2

	// The residual counts as a disturbance above this [Observation.ExogenousRatio].
	minExogenousRatio = 0.05
	// Otherwise, once the cost-to-go has not fallen for restTime, Fraction is weakenedFraction for
	// weakeningTime. The interval grows with the square of the number of failures.
	restTime, weakenedFraction, weakeningTime = 5, -0.4, 0.5
	// It falls to that over weakeningRampTime. Behind a slew limit, a step could lose an unstable plant.
	weakeningRampTime = 0.25

	grownCostRatio = 4

	// maxRetryCount bounds the corrections of the model that bring the learner in again.
	maxRetryCount = 2

	// For this long after stiction or a lost trial the model is doubted, whatever its tests say.
	doubtMemory = 300
)

// Update sets Fraction, and reports whether it has just suspended the learner.
func (a *Authority) Update(o *Observation) (suspendedNow bool) {
	a.elapsed, a.NeedsCheck = a.elapsed+o.Interval, false
	a.budget.observe(o)
	a.hasPassedCheck = a.hasPassedCheck || o.PassedCheck
	if o.IsStuck {
		a.doubtTime = doubtMemory
	}
	if a.doubtTime -= o.Interval; a.doubtTime > 0 && o.Model != ModelAssumed {
		o.Model = ModelDoubted
	}
	switch a.state {
	case observing:
		a.updateObserving(o)
	case engaged:
		a.updateEngaged(o)
	case weakening:
		a.updateWeakening(o)
	case onTrial:
		a.updateTrial(o)
	case probing:
		a.updateProbing(o)
	case suspended:
		a.updateSuspended(o)
		return false
	}
	return a.state == suspended
}

func (a *Authority) updateObserving(o *Observation) {
	a.budget.measureBaseline(o)
	if a.steadyTime += o.Interval; a.initialCostToGo == 0 || o.CostToGo < decayedRatio*a.initialCostToGo {
		// Nothing has moved yet, or plain LQR is still converging.
		a.steadyTime, a.initialCostToGo = 0, o.CostToGo
		a.budget.measuredTime = 0
	}
	isProbe := a.Fraction > 0
	a.Fraction = 0
	switch {
	case o.Model == ModelAssumed:
		a.engage(quickRampTime)
	case o.IsFutile:
		a.elapsed, a.steadyTime = 0, 0
	case o.ExogenousCost > 0:
		a.engage(0)
		a.budget.setOnset(o.ExogenousCost)
		a.isProvisional = true
	case isProbe && o.Response == Followed:
		a.engage(cautiousRampTime) // A slew limit follows a small step, and not the whole one.
	case isProbe && o.Response == Inconclusive:
		a.elapsed = observationTime - reprobeTime
	case isProbe:
		a.elapsed, a.NeedsCheck = observationTime-recoveryTime, true
	case a.mayBeDeadZone(o):
		a.awaitRest(o)
	case a.elapsed > observationTime && o.IsInstant && o.ProbeSize < 1 && o.Model != ModelDoubted:
		a.Fraction = o.ProbeSize
	case a.steadyTime > observationTime:
		if a.engage(retryRampTime); o.IsInstant {
			a.rampTime = slowRampTime
		}
	}
}

// mayBeDeadZone reports whether a command without effect explains the residual.
func (a *Authority) mayBeDeadZone(o *Observation) bool {
	return !o.HasSetpoint && o.ExogenousRatio < minExogenousRatio
}

// awaitRest tests a plant inside the sector once plain LQR has stopped converging. One that sticks is not
// weakened, since it would slip further from its setpoint, nor one after a fault, which may be near an
// undeclared limit.
func (a *Authority) awaitRest(o *Observation) {
	switch {
	case a.steadyTime < restTime*(1+square(a.failedTestCount)):
	case o.IsDriven:
		a.engage(retryRampTime)
	case !a.HasFaulted():
		a.withdraw(weakening)
	}
}

// updateWeakening moves the command away from the edge of any dead zone, which only a loaded plant follows.
func (a *Authority) updateWeakening(o *Observation) {
	if a.Fraction = weakenedFraction * min(1, a.elapsed/weakeningRampTime); a.elapsed < weakeningTime {
		return
	}
	if a.withdraw(observing); o.IsResponsive {
		a.engage(cautiousRampTime)
	} else {
		a.failedTestCount++
	}
}

func (a *Authority) updateEngaged(o *Observation) {
	a.backoff.Advance(o.Interval)
	if a.elapsed < 0 {
		if a.elapsed > settlingTime-recoveryTime {
			a.budget.measureBaseline(o)
		}
		return
	}
	isOnsetProbe := a.isProvisional && a.Fraction < 1
	if a.isProvisional {
		a.onsetSampleCount++
	}
	if a.Fraction = min(1, a.Fraction+o.Interval/a.rampTime); !a.hasFaulted && o.ExogenousCost > 0 {
		a.Fraction = 1
	}
	switch {
	case o.Harmful:
		a.trial = trial{}
		a.suspend()
	case o.Model == ModelAssumed:
	case o.IsFutile:
		a.withdraw(observing)
	case a.isOnsetRefuted(o) || (isOnsetProbe && o.Response != Followed):
		a.budget.setOnset(0)
		a.withdraw(observing)
	case o.Response == Ignored:
		a.budget.confirmedCost = 0
		a.withdraw(probing)
	case a.isProvisional && a.onsetSampleCount == onsetProbeSample && o.IsInstant && o.ProbeSize > minOnsetProbeSize:
		a.Fraction = max(0, 1-onsetProbeRatio*o.ProbeSize)
	default:
		a.compareCost(o)
	}
}

// isOnsetRefuted reports whether the start at an onset was a mistake. Its first step comes from outside the loop, like a probe.
func (a *Authority) isOnsetRefuted(o *Observation) bool {
	isIgnored := o.Response == Ignored || (o.Response == NotFollowed && a.elapsed == o.Interval)
	return a.isProvisional && a.elapsed < provisionalTime && (o.Persistence < minPersistence || isIgnored)
}

func (a *Authority) updateProbing(o *Observation) {
	if o.Response == Followed {
		a.engage(0)
		return
	}
	a.hasFaulted, a.NeedsCheck = true, true
	if a.mayBeDeadZone(o) {
		a.withdraw(observing)
		return
	}
	a.engage(retryRampTime)
	a.elapsed = -recoveryTime
}

func (a *Authority) updateSuspended(o *Observation) {
	a.budget.measureBaseline(o)
	a.trial.requiredCost -= o.Cost * o.Interval
	a.reviewTrial()
	switch {
	case a.backoff.IsWaiting():
		a.backoff.Advance(o.Interval)
	case a.trial.requiredCost > 0 && a.elapsed < maxSuspensionTime*a.backoff.getFactor():
	case a.mayBeDeadZone(o):
		a.withdraw(observing)
	default:
		a.engage(slowRampTime)
	}
}

func (a *Authority) engage(rampTime float64) {
	a.state, a.elapsed, a.rampTime, a.isProvisional = engaged, 0, rampTime, false
	if rampTime == 0 {
		a.Fraction = 1
	}
}

func (a *Authority) withdraw(state authorityState) {
	a.state, a.elapsed, a.steadyTime, a.Fraction = state, 0, 0, 0
	if state != probing {
		a.budget.clearExcess()
	}
}

func (a *Authority) suspend() {
	a.hasFaulted = true
	a.backoff.Start(minSuspensionTime)
	a.withdraw(suspended)
}

// Retry tells the supervisor that the model has been corrected. The first few times, that ends the
// doubt and brings the learner in again.
func (a *Authority) Retry() {
	if a.retryCount++; a.retryCount <= maxRetryCount && a.state != observing && a.state != weakening {
		a.doubtTime, a.Fraction = 0, 0
		a.engage(retryRampTime)
	}
}

// IsSuspended reports whether the learner was found to raise the cost, and awaits a retry.
func (a *Authority) IsSuspended() bool { return a.state == suspended }

// HasFaulted reports whether the plant has ever ignored the learned command or had a higher cost under
// it, or has recently stuck.
func (a *Authority) HasFaulted() bool { return a.hasFaulted || a.doubtTime > 0 }

// HasCostGrown reports whether the cost is far above any that plain LQR is known to have had.
func (a *Authority) HasCostGrown() bool {
	return a.budget.recentCost > grownCostRatio*a.budget.peakKnownCost
}

// IsBenefitCredible takes the cost per step that the learner saves if the model is right. A learner that
// causes its own residual also seems to save much. So the cost that remains must be below both that
// benefit and a cost that plain LQR is known to have had.
func (a *Authority) IsBenefitCredible(benefit float64) bool {
	return max(a.budget.slowCost, a.budget.recentCost) < min(benefit, a.budget.peakKnownCost)
}
