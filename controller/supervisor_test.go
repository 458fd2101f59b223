package controller

import (
	"math"
	"slices"
	"testing"
)

func getReasons(c *Controller) (reasons []string) {
	for _, e := range drain(c) {
		reasons = append(reasons, e.Reason)
	}
	return reasons
}

func assertReasons(t *testing.T, c *Controller, expected ...string) {
	t.Helper()
	if got := getReasons(c); !slices.Equal(got, expected) {
		t.Errorf("the changes were %q, expected %q", got, expected)
	}
}

func TestEnableResetsLearner(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 10, steady(3), nil)
	c.Enable(false)
	plant.fly(c, 1, steady(0), nil)
	c.Enable(true)
	assertNear(t, "the first command", c.Step(Input{State: plant.state()})[0], plainLQR(plant.state()), 1e-9)
	assertReasons(t, c, ReasonNominal, ReasonDisabled, ReasonNominal)
}

func TestInvalidStatesHoldThenFailsafe(t *testing.T) {
	c, plant := must(New(with(axis(), func(c *Config) { c.Failsafe.Command = []float64{-0.5} }))), newCart()
	plant.fly(c, 10, steady(2), nil)
	bad := Input{State: []float64{math.NaN(), 0}}
	for range 12 {
		assertNear(t, "the held command", c.Step(bad)[0], -2, 1e-3)
	}
	assertNear(t, "the failsafe's command", c.Step(bad)[0], -0.5, 0)
	x := []float64{0.4, 0.2}
	assertNear(t, "the command after the gap", c.Step(Input{State: x})[0], plainLQR(x), 1e-9)
	assertReasons(t, c, ReasonNominal, ReasonSilence, ReasonNominal)
	if s := c.Status(); s.Invalid != 13 || s.Gaps != 1 {
		t.Errorf("counted %+v", s.Counts)
	}
}

func TestShortGapNotLearned(t *testing.T) {
	c := must(New(axis()))
	newCart().fly(c, 1, steady(0), nil)
	c.Step(Input{})
	x := []float64{0.01, 0.02}
	assertNear(t, "the command", c.Step(Input{State: x})[0], plainLQR(x), 1e-9)
}

func TestEstimatorJumpNotLearned(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 10, steady(1), nil)
	plant.x += 2
	plant.fly(c, 5, steady(1), func(*Input) { assertNear(t, "the feed-forward", c.Status().Feedforward[0], 1, 1e-3) })
	if got := c.Status().Jumps; got != 1 {
		t.Errorf("counted %d jumps, expected 1", got)
	}
}

func TestOutlierRecoveryTime(t *testing.T) {
	for name, cfg := range map[string]Config{"plain": axis(), "stiff": stiffAxis()} {
		for _, spike := range []float64{0.03, 0.5, 100, 1e9} {
			for state := range 2 {
				after := func(size float64) float64 {
					c, plant, noise := must(New(cfg)), newCart(), turbulence(2, 0.2)
					plant.lag = c.Design().Problem.Actuators[0].Lag
					wind := func(t float64) float64 { return gust(0.43)(t) + noise(t) }
					plant.fly(c, 30, wind, nil)
					plant.fly(c, dt, wind, func(in *Input) { in.State[state] += size })
					plant.fly(c, 2, wind, nil)
					return plant.fly(c, 5, wind, nil)
				}
				if got, clean := after(spike), after(0); got > 1.5*clean {
					t.Errorf("%s: after %g on state %d the error is %.3g, and %.3g without", name, spike, state, got, clean)
				}
			}
		}
	}
}

func TestDisturbanceStepAccepted(t *testing.T) {
	for _, before := range []float64{0, 1} {
		c, plant := must(New(axis())), newCart()
		plant.fly(c, 20, steady(before), nil)
		plant.fly(c, 4*dt, steady(-4), nil)
		assertNear(t, "the feed-forward", c.Status().Feedforward[0], -4, 1)
		plant.fly(c, 20, steady(-4), nil)
		assertReasons(t, c, ReasonNominal)
		if got := c.Status().Jumps; got != 0 {
			t.Errorf("counted %d jumps", got)
		}
	}
}

func TestDisturbanceStepAfterCalmAccepted(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 20, turbulence(1, 1e-8), nil)
	plant.fly(c, 5*dt, steady(2), nil)
	assertNear(t, "the feed-forward", c.Status().Feedforward[0], 2, 0.5)
}

func TestOutlierRejectedUnderWideLimits(t *testing.T) {
	c, plant := must(New(with(axis(), func(c *Config) { c.Limits = Limits{Min: []float64{-1e9}, Max: []float64{1e9}} }))), newCart()
	plant.fly(c, 20, steady(1), nil)
	plant.fly(c, dt, steady(1), func(in *Input) { in.State[0] += 100 })
	plant.fly(c, 1, steady(1), func(*Input) { assertNear(t, "the feed-forward", c.Status().Feedforward[0], 1, 0.01) })
}

func TestSaturatedStablePlantNotStalled(t *testing.T) {
	cfg := Config{
		Rate: 50, Model: Model{A: []float64{0.95}, B: []float64{0.05}},
		Cost: Cost{State: []float64{10}, Input: []float64{1}}, Limits: Limits{Min: []float64{-1}, Max: []float64{1}},
	}
	c, x := must(New(cfg)), []float64{0}
	for range 1000 {
		x[0] = 0.95*x[0] + 0.05*(c.Step(Input{State: x})[0]+1.3)
	}
	assertNear(t, "the state", x[0], 0.3, 1e-6)
	assertReasons(t, c, ReasonNominal)
}

func TestStallNotLearned(t *testing.T) {
	for _, cfg := range []Config{axis(), withLearner(axis(), Paper)} {
		takeOff := func(pinned float64) float64 {
			c, plant := must(New(cfg)), newCart()
			aim := func(in *Input) { in.Reference = []float64{1, 0} }
			for range int(pinned / dt) {
				c.Step(Input{State: plant.state(), Reference: []float64{1, 0}})
			}
			plant.fly(c, 8, steady(0), aim)
			return plant.peak
		}
		assertNear(t, cfg.Learner+": the highest point after 30 s on the ground", takeOff(30), takeOff(0), 0.01)
	}
}

func TestSaturationWithoutWindup(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 30, steady(6.02), nil)
	assertAtMost(t, "the feed-forward", c.Status().Feedforward[0], 6.1)
	lowest := 0.0
	plant.fly(c, 15, steady(0), func(*Input) { lowest = min(lowest, plant.x) })
	assertAtMost(t, "the overshoot", -lowest, 0.2)
	assertAtMost(t, "the final position", math.Abs(plant.x), 1e-3)
}

func TestModelMismatchCostAtMostLQR(t *testing.T) {
	for _, mismatch := range []struct {
		gain, noise float64
		delay       int
	}{{0.65, 0, 0}, {1.7, 0, 0}, {1, 0.02, 0}, {1, 0, 5}, {1.3, 0, 7}, {1.3, 0.02, 7}, {1, 0, 11}} {
		for name, wind := range map[string]func(float64) float64{"light turbulence": turbulence(1, 0.02), "turbulence": turbulence(1, 1), "gust": gust(0.8)} {
			cost := func(learner string) float64 {
				plant := newCart()
				plant.gain, plant.noise, plant.lag, plant.queue = mismatch.gain, mismatch.noise, 0.08, make([]float64, mismatch.delay)
				plant.fly(must(New(withLearner(axis(), learner))), 120, wind, nil)
				return plant.cost
			}
			if ratio := cost(Fast) / cost(None); ratio > 1.05 {
				t.Errorf("%+v in %s: the cost is %.3g times LQR's", mismatch, name, ratio)
			}
		}
	}
}

func TestHarmfulLearningSuspendedAndRetried(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 10, gust(0.3), nil)
	for c.Mode() == Learning {
		plant.fly(c, dt, gust(0.3), func(*Input) { c.gains.regret.Observe(10, 1, 1) })
	}
	plant.fly(c, 3, gust(0.3), func(*Input) { assertNear(t, "the feed-forward", c.Status().Feedforward[0], 0, 0) })
	assertReasons(t, c, ReasonNominal, ReasonWorse)
	plant.fly(c, 8, gust(0.3), nil)
	assertReasons(t, c, ReasonNominal)
}

func TestOscillationDetunesGains(t *testing.T) {
	for _, learner := range []string{Fast, None} {
		c, plant := must(New(withLearner(stiffAxis(), learner))), newCart()
		plant.gain, plant.lag, plant.queue = 2, 0.12, make([]float64, 7)
		if c.Design().IsStable(7*dt, 2) {
			t.Fatal("plain LQR is stable on this plant, expected it unstable")
		}
		plant.fly(c, 20, steady(0.3), nil)
		if learner == None && c.Status().Softening == 0 { // The learner may steady the loop by itself.
			t.Errorf("%s: the gains were not detuned", learner)
		}
		plant.fly(c, 400, steady(0.3), nil)
		assertAtMost(t, learner+": the farthest position", plant.peak, 2)
		assertAtMost(t, learner+": the final speed", math.Abs(plant.v), 0.05)
	}
}

func TestSquareWaveReferenceKeepsGains(t *testing.T) {
	c, plant := must(New(stiffAxis())), newCart()
	plant.lag = 0.12
	plant.fly(c, 30, steady(0), func(in *Input) { in.Reference = []float64{float64(plant.step / 50 % 2), 0} })
	assertReasons(t, c, ReasonNominal)
}

func TestStandbyLearnsNothing(t *testing.T) {
	c, x := must(New(axis())), []float64{0.5, 0}
	c.Standby(true)
	for range 500 {
		c.Step(Input{State: x})
	}
	c.Standby(false)
	assertNear(t, "the command at the hand-over", c.Step(Input{State: x})[0], plainLQR(x), 1e-9)
	assertReasons(t, c, ReasonStandby, ReasonNominal)
}

func TestOscillationSuspendsLearner(t *testing.T) {
	c := must(New(axis()))
	newCart().fly(c, 5, steady(1), nil)
	c.updateAuthority(&sample{steps: 1}, true)
	if s := c.Status(); s.Fallbacks != 1 || s.Authority != 0 {
		t.Errorf("got %d fallbacks and an authority of %g, expected 1 and 0", s.Fallbacks, s.Authority)
	}
}
