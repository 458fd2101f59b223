package supervisor

import (
	"cmp"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

const stepInterval = 0.05

// simulateAuthority runs for a duration, with a cost that depends on the time and on Fraction. It
// returns the mean cost and the mean Fraction. An unset ExogenousRatio counts as 1, and an unset
// DifferenceSize as large.
func simulateAuthority(a *Authority, duration float64, o Observation, cost func(time, fraction float64) float64) (meanCost, meanFraction float64) {
	for time := 0.0; time < duration; time += stepInterval {
		step := o
		step.ExogenousRatio, step.DifferenceSize = cmp.Or(o.ExogenousRatio, 1), cmp.Or(o.DifferenceSize, 1e9)
		step.Interval, step.Cost, step.CostToGo = stepInterval, cost(time, a.Fraction), 1
		meanCost, meanFraction = meanCost+step.Cost*stepInterval/duration, meanFraction+a.Fraction*stepInterval/duration
		a.Update(&step)
	}
	return meanCost, meanFraction
}

func helpfulCost(_, fraction float64) float64 { return 1 - 0.6*fraction }

func TestAuthorityLimitsHarmfulLearner(t *testing.T) {
	for _, excessFraction := range []float64{1, 10, 1000} {
		cost, _ := simulateAuthority(&Authority{}, 1000, Observation{Model: ModelDoubted}, func(_, fraction float64) float64 {
			return 1 + excessFraction*max(0, fraction-0.5)
		})
		testutil.AssertAtMost(t, "the cost relative to LQR", cost, 1.25)
	}
}

func TestAuthorityNoTrialForNegligibleDifference(t *testing.T) {
	for size, expectsTrial := range map[float64]bool{0.01: false, 1: true} {
		var a Authority
		o := Observation{Model: ModelDoubted, DifferenceSize: size}
		simulateAuthority(&a, 8, o, func(_, _ float64) float64 { return 1 })
		if _, fraction := simulateAuthority(&a, 20, o, func(_, _ float64) float64 { return 10 }); (fraction < 0.99) != expectsTrial {
			t.Errorf("DifferenceSize %g: the mean authority is %.3f, expectsTrial is %v", size, fraction, expectsTrial)
		}
	}
}

func TestAuthorityKeepsHelpfulLearner(t *testing.T) {
	_, fraction := simulateAuthority(&Authority{}, 500, Observation{Model: ModelDoubted}, helpfulCost)
	testutil.AssertNear(t, "the mean authority", fraction, 1, 0.06)
}

func TestAuthorityTrialSparedByConfirmedModel(t *testing.T) {
	grown := func(time, fraction float64) float64 { return 10 * helpfulCost(time, fraction) }
	for status, expectsTrial := range map[ModelStatus]bool{ModelConfirmed: false, ModelAssumed: false, ModelUntested: true} {
		var a Authority
		simulateAuthority(&a, 20, Observation{Model: status}, helpfulCost)
		_, fraction := simulateAuthority(&a, 20, Observation{Model: status}, grown)
		if hadTrial := fraction < 0.99; hadTrial != expectsTrial || a.Fraction != 1 {
			t.Errorf("status %d: the mean authority is %.3f and the last %g", status, fraction, a.Fraction)
		}
	}
}

func TestAuthorityTrialEndsEarlyIfCostKeepsRising(t *testing.T) {
	for exogenousRatio, expected := range map[float64]bool{1: true, 0.2: false} {
		var a Authority
		o := Observation{IsInstant: true, ProbeSize: 2, ExogenousRatio: exogenousRatio}
		a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousCost: 1})
		simulateAuthority(&a, 2, Observation{IsInstant: true, Persistence: 1}, helpfulCost)
		testutil.AssertAtMost(t, "the time to a trial", measureTimeToTrial(&a, o, 10), 1000*stepInterval)
		if simulateAuthority(&a, 0.4, o, func(_, _ float64) float64 { return 100 }); (a.Fraction > 0) != expected {
			t.Errorf("ExogenousRatio %g: the authority is %g, expected it to be positive: %v", exogenousRatio, a.Fraction, expected)
		}
	}
}

func TestAuthorityEngagesAtOnceOnExogenousResidual(t *testing.T) {
	for cost, expected := range map[float64]float64{0.1: 1, -0.1: 0} { // Friction has a negative cost.
		var a Authority
		a.Update(&Observation{Interval: stepInterval, Cost: cost, ExogenousCost: 1})
		testutil.AssertNear(t, "the authority", a.Fraction, expected, 0)
	}
}

func TestAuthorityWhereLearningIsFutile(t *testing.T) {
	_, fraction := simulateAuthority(&Authority{}, 50, Observation{IsFutile: true}, helpfulCost)
	testutil.AssertNear(t, "the mean authority", fraction, 0, 0)
}

func TestAuthorityAfterIgnoredCommand(t *testing.T) {
	for second, expected := range map[Response]float64{Followed: 1, NotFollowed: 0} {
		var a Authority
		simulateAuthority(&a, 10, Observation{}, helpfulCost)
		a.Update(&Observation{Interval: stepInterval, Response: Ignored})
		testutil.AssertNear(t, "the authority after an ignored command", a.Fraction, 0, 0)
		a.Update(&Observation{Interval: stepInterval, Response: second, ExogenousRatio: 1})
		_, fraction := simulateAuthority(&a, 2, Observation{}, helpfulCost)
		testutil.AssertNear(t, "the mean authority after the probe", fraction, expected, 0.03)
	}
}

// The cost grows tenfold after an onset, whatever the authority.
func TestAuthorityProbeOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		observation Observation
		hasTrial    bool
	}{
		"followed":                    {Observation{Response: Followed}, false},
		"inconclusive":                {Observation{}, true},
		"stiction":                    {Observation{Response: Followed, IsStuck: true}, true},
		"not followed behind a delay": {Observation{Response: NotFollowed}, true},
	} {
		var a Authority
		a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousCost: 1})
		o := c.observation
		o.IsInstant, o.ProbeSize, o.Persistence = true, 0.1, 1
		_, fraction := simulateAuthority(&a, 10, o, func(float64, float64) float64 { return 10 })
		if hasTrial := fraction < 0.9; hasTrial != c.hasTrial || a.IsSuspended() {
			t.Errorf("%s: the mean authority is %.2f and IsSuspended %v, expected %+v", name, fraction, a.IsSuspended(), c)
		}
	}
}

func TestAuthorityWaitsForInitialTransient(t *testing.T) {
	var a Authority
	for time := 0.0; time < 20; time += stepInterval {
		a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousRatio: 1, CostToGo: math.Exp(-time / 5)})
		testutil.AssertNear(t, "the authority while plain LQR converges", a.Fraction, 0, 0)
	}
}

func TestAuthorityRetractsOnsetOfNoise(t *testing.T) {
	for persistence, expected := range map[float64]float64{0.05: 0, 0.9: 1} {
		var a Authority
		a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousCost: 1})
		a.Update(&Observation{Interval: stepInterval, Persistence: persistence})
		testutil.AssertNear(t, "the authority", a.Fraction, expected, 0)
	}
}

func TestStictionDetector(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		sample  func() (residual, change float64)
		isStuck bool
	}{
		"stuck":          {func() (float64, float64) { return random.NormFloat64(), 0 }, true},
		"moving":         {func() (float64, float64) { return random.NormFloat64(), random.NormFloat64() }, false},
		"rounding error": {func() (float64, float64) { return 1 + 1e-15*random.NormFloat64(), 0 }, false},
	} {
		d, isStuck := NewStictionDetector(1), false
		for range 100_000 {
			residual, change := c.sample()
			isStuck = d.Update([]float64{residual}, []float64{change}, []float64{1}) || isStuck
		}
		if isStuck != c.isStuck {
			t.Errorf("%s: got %v, expected %v", name, isStuck, c.isStuck)
		}
	}
}

func newEngagedAuthority() *Authority {
	a := &Authority{}
	simulateAuthority(a, 20, Observation{}, helpfulCost)
	return a
}

func TestAuthorityWithdrawnWhenLearningBecomesFutile(t *testing.T) {
	_, fraction := simulateAuthority(newEngagedAuthority(), 5, Observation{IsFutile: true}, helpfulCost)
	testutil.AssertAtMost(t, "the mean authority", fraction, 0.02)
}

// The learner costs a hundred times LQR's, so its first trial is lost.
func loseTrial(a *Authority, o Observation) {
	for !a.IsSuspended() {
		simulateAuthority(a, stepInterval, o, func(_, fraction float64) float64 { return 1 + 100*fraction })
	}
}

func TestAuthorityNotConfirmedAfterLostTrial(t *testing.T) {
	a := newEngagedAuthority()
	loseTrial(a, Observation{})
	cost, _ := simulateAuthority(a, 100, Observation{Model: ModelConfirmed}, func(_, fraction float64) float64 { return 1 + 100*fraction })
	testutil.AssertAtMost(t, "the cost relative to LQR", cost, 2)
}

func TestAuthoritySuspendedUntilExcessIsSmall(t *testing.T) {
	a := newEngagedAuthority()
	a.Update(&Observation{Interval: stepInterval, Cost: 20 / stepInterval})
	loseTrial(a, Observation{})
	_, fraction := simulateAuthority(a, 80, Observation{}, helpfulCost)
	testutil.AssertNear(t, "the mean authority while LQR costs under five times the excess", fraction, 0, 0)
	_, fraction = simulateAuthority(a, 60, Observation{}, helpfulCost)
	testutil.AssertNear(t, "the mean authority after that", fraction, 0.75, 0.25)
}

func TestAuthorityRetriesLimited(t *testing.T) {
	a := newEngagedAuthority()
	for count := 1; count <= maxRetryCount+1; count++ {
		loseTrial(a, Observation{})
		if a.Retry(); a.IsSuspended() != (count > maxRetryCount) {
			t.Errorf("after retry %d, IsSuspended is %v", count, a.IsSuspended())
		}
	}
}

// On an unstable plant the command can balance the state, so that no motion is predicted.
func TestIgnoredCommandNotExogenous(t *testing.T) {
	for command, expected := range map[float64]float64{0: 1, 1: 0} {
		m := NewModelEvidence(1)
		m.Update([]float64{1}, []float64{1}, command, 0, 0, stepInterval)
		m.TestFirstResidual(func() bool { return true })
		testutil.AssertNear(t, "the exogenous fraction", m.ExogenousFraction, expected, 0)
	}
}

func TestUnresolvedOrUnchangedCommandNotIgnored(t *testing.T) {
	for _, c := range []struct {
		commandStep, resolution float64
		expected                Response
	}{{1, 0.5, Ignored}, {1, 2, Inconclusive}, {0.1, 0.5, Inconclusive}} {
		m := NewModelEvidence(1)
		m.Update([]float64{0}, []float64{0}, 0, 0, c.resolution, stepInterval)
		if m.Update([]float64{-1}, []float64{0}, 1, c.commandStep, c.resolution, stepInterval); m.Response != c.expected {
			t.Errorf("%+v: the response is %d", c, m.Response)
		}
	}
}

func TestAuthorityWaitsForResolutionBeforeProbing(t *testing.T) {
	var a Authority
	simulateAuthority(&a, 10, Observation{IsFutile: true, IsInstant: true, ProbeSize: 0.1}, func(_, fraction float64) float64 {
		testutil.AssertNear(t, "the authority", fraction, 0, 0)
		return 1
	})
}

// countProbes returns the number of one-step probes in four time constants of a decaying state.
func countProbes(response Response) (count int) {
	var a Authority
	for time := 0.0; time < 4; time += stepInterval {
		a.Update(&Observation{Interval: stepInterval, CostToGo: math.Exp(-time), ExogenousRatio: 1, IsInstant: true, ProbeSize: 0.1, Response: response})
		if a.Fraction > 0 {
			count++
		}
	}
	return count
}

func TestInconclusiveProbeRepeatedSooner(t *testing.T) {
	if inconclusive, notFollowed := countProbes(Inconclusive), countProbes(NotFollowed); inconclusive <= notFollowed {
		t.Errorf("got %d inconclusive probes, expected more than the %d that are not followed", inconclusive, notFollowed)
	}
}

func newAuthorityAfterOnset() *Authority {
	a := &Authority{}
	a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousCost: 1})
	return a
}

func TestAuthorityRetractsOnsetOfIgnoredCommand(t *testing.T) {
	a := newAuthorityAfterOnset()
	for _, response := range []Response{Ignored, Followed} {
		a.Update(&Observation{Interval: stepInterval, Persistence: 1, Response: response})
	}
	testutil.AssertNear(t, "the authority", a.Fraction, 0, 0)
}

func TestAuthorityRampEndedByOnset(t *testing.T) {
	var a Authority
	simulateAuthority(&a, 2, Observation{}, helpfulCost)
	a.Update(&Observation{Interval: stepInterval, Cost: 1, ExogenousCost: 1})
	testutil.AssertNear(t, "the authority", a.Fraction, 1, 0)
}

// measureTimeToTrial returns how long a constant cost takes to start a trial, or 1000.
func measureTimeToTrial(a *Authority, o Observation, cost float64) (time float64) {
	for ; a.state != onTrial && time < 1000; time += stepInterval {
		simulateAuthority(a, stepInterval, o, func(float64, float64) float64 { return cost })
	}
	return time
}

func TestOnsetProbedEarly(t *testing.T) {
	o := Observation{IsInstant: true, ProbeSize: 0.1, Persistence: 1}
	testutil.AssertAtMost(t, "the time to a probe at thrice the onset's cost", measureTimeToTrial(newAuthorityAfterOnset(), o, 3), 0.5)
}

func TestBaselineMeasuredDuringRecovery(t *testing.T) {
	a := newEngagedAuthority()
	simulateAuthority(a, 2*stepInterval, Observation{Response: Ignored}, helpfulCost)
	simulateAuthority(a, recoveryTime, Observation{}, func(float64, float64) float64 { return 10 })
	if time := measureTimeToTrial(a, Observation{}, 3); time < 5 {
		t.Errorf("a cost below plain LQR's latest started a trial after %.1f, expected 5 or more", time)
	}
}

func TestBaselineExpiresSoonerWhenStaleOrDoubted(t *testing.T) {
	a := newEngagedAuthority()
	simulateAuthority(a, 150, Observation{}, func(float64, float64) float64 { return 1e-6 })
	testutil.AssertAtMost(t, "the baseline after a cost far below it", a.budget.bound, 1e-3)
	trusted := measureTimeToTrial(newEngagedAuthority(), Observation{}, 0.1)
	testutil.AssertAtMost(t, "the time to a trial under a doubted model", measureTimeToTrial(newEngagedAuthority(), Observation{Model: ModelDoubted}, 0.1), trusted/2)
}

func TestNoisyOnsetProbed(t *testing.T) {
	for response, expected := range map[Response]float64{Followed: 1, NotFollowed: 0, Inconclusive: 0} {
		a, o := newAuthorityAfterOnset(), Observation{IsInstant: true, ProbeSize: 0.4, Persistence: 1}
		simulateAuthority(a, 2*stepInterval, o, helpfulCost)
		testutil.AssertNear(t, "the authority during the probe", a.Fraction, 0.4, 1e-12)
		o.Response = response
		simulateAuthority(a, stepInterval, o, helpfulCost)
		testutil.AssertNear(t, "the authority after it", a.Fraction, expected, 0)
	}
}

func TestAuthorityWeakensGradually(t *testing.T) {
	var a Authority
	var least, largestFall float64
	for time := 0.0; time < restTime+2*weakeningTime; time += stepInterval {
		previous := a.Fraction
		a.Update(&Observation{Interval: stepInterval, Cost: 1, CostToGo: 1})
		least, largestFall = min(least, a.Fraction), max(largestFall, previous-a.Fraction)
	}
	testutil.AssertNear(t, "the least fraction", least, weakenedFraction, 1e-9)
	testutil.AssertAtMost(t, "its largest fall in one step", largestFall, -weakenedFraction/4)
}

func TestLostTrialReversedByCostOfPlainLQR(t *testing.T) {
	for _, c := range []struct {
		cost                    float64
		passedCheck, isReversed bool
	}{{1, true, false}, {200, false, false}, {200, true, true}} {
		a := newEngagedAuthority()
		loseTrial(a, Observation{PassedCheck: c.passedCheck})
		if simulateAuthority(a, 4, Observation{}, func(float64, float64) float64 { return c.cost }); a.HasFaulted() == c.isReversed {
			t.Errorf("%+v: HasFaulted is %v", c, a.HasFaulted())
		}
	}
}

func TestPassedTrialsPostponeNextInTurbulence(t *testing.T) {
	measureTime := func(o Observation) float64 {
		a := newEngagedAuthority()
		a.budget.passTrial(1)
		a.budget.passTrial(1)
		return measureTimeToTrial(a, o, 3)
	}
	nominalTime := measureTime(Observation{ProbeSize: 1})
	testutil.AssertNear(t, "the time to a trial where a probe is small", measureTime(Observation{ProbeSize: 0.1, PassedCheck: true}), nominalTime, 0)
	testutil.AssertAtMost(t, "the time to a trial without a passed check", nominalTime, 0.7*measureTime(Observation{ProbeSize: 1, PassedCheck: true}))
}
