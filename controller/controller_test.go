package controller

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestStepFeedsForwardOnceDisturbanceIsCertain(t *testing.T) {
	// An exact residual lies along the input. With a sensor error it takes a second one to exclude noise.
	for sensorError, lqrSteps := range map[float64]int{0: 1, 1e-6: 2} {
		c, plant := must(New(axis())), newCart()
		plant.x = 0.03
		for range lqrSteps {
			u := c.Step(Input{State: plant.state()})[0]
			assertNear(t, "an initial command", u, plainLQR(plant.state()), 1e-9)
			plant.force = u
			plant.push(u, 1)
			plant.x += sensorError
		}
		assertNear(t, "the next, less LQR's", c.Step(Input{State: plant.state()})[0]-plainLQR(plant.state()), -1, 0.6)
	}
}

func TestStepWithoutLearnerIsLQR(t *testing.T) {
	c, plant := must(New(withLearner(axis(), None))), newCart()
	plant.noise = 0.5
	for range 5000 {
		x := plant.state()
		assertNear(t, "the command", c.Step(Input{State: x})[0], plainLQR(x), 1e-9)
	}
}

func TestLearnerCostBelowLQR(t *testing.T) {
	cost := func(learner string) float64 {
		plant := newCart()
		plant.fly(must(New(withLearner(axis(), learner))), 120, gust(0.37), nil)
		return plant.cost
	}
	assertAtMost(t, "fast's share of LQR's cost", cost(Fast)/cost(None), 0.5)
	assertAtMost(t, "paper's share of LQR's cost", cost(Paper)/cost(None), 0.85)
}

func TestStepScaleInvariance(t *testing.T) {
	const unit, weight = 1024, 1.0 / 4096
	scaled := axis()
	scaled.Cost = Cost{State: []float64{16 * weight, 2 * weight}, Input: []float64{weight}}
	scaled.Limits = Limits{Min: []float64{-6 * unit}, Max: []float64{6 * unit}}
	wind := turbulence(3, 1)
	expected := newCart().fly(must(New(axis())), 30, wind, nil)
	got := newCart().fly(must(New(scaled)), 30, func(t float64) float64 { return unit * wind(t) }, nil)
	assertNear(t, "the error in other units", got/unit, expected, 1e-6*expected)
}

// The residuals and the feed-forward are worked out from the states and commands alone.
func TestSafeSetBoundsFeedforward(t *testing.T) {
	for _, lag := range []float64{0, 0.08} {
		c, plant := must(New(with(axis(), func(c *Config) { c.SafeSet = SafeSet{Memory: 4, Radius: 12, Decay: 0.5} }))), newCart()
		plant.lag = lag
		var sizes []float64
		bound := 0
		for range 500 {
			x, radius := plant.state(), 0.0
			for i := range min(4, len(sizes)) {
				radius += 12 * math.Pow(0.5, float64(i)) * sizes[len(sizes)-1-i]
			}
			u := c.Step(Input{State: x})[0]
			q := math.Abs(u - plainLQR(x))
			if assertAtMost(t, "the feed-forward", q, radius+1e-9); q > 0.99*radius {
				bound++
			}
			if lag == 0 {
				plant.force = u
			}
			plant.push(u, gust(0.5)(plant.time()))
			sizes = append(sizes, math.Hypot(plant.x-x[0]-dt*x[1]-dt*dt/2*u, plant.v-x[1]-dt*u))
		}
		if bound < 100 || c.Status().Identified {
			t.Errorf("lag %g: the safe set bound %d steps, in %v", lag, bound, c.Status().Event)
		}
	}
}

func TestStepCommandFiniteAndWithinLimits(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-2, 2), rapid.Float64Range(-0.01, 0.01), rapid.Float64(),
		rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), -1e15, 1e300, 5e-324}))
	configs := []Config{
		axis(), stiffAxis(), preset(), withLearner(axis(), Paper),
		with(stiffAxis(), func(c *Config) { c.Disturbance.Use, c.Limits.Min, c.Limits.Rate = UseTruth, []float64{1}, []float64{9} }),
	}
	rapid.Check(t, func(t *rapid.T) {
		c := must(New(rapid.SampledFrom(configs).Draw(t, "config")))
		d, l := c.Design(), c.Design().Limiter
		vector := func(n int) []float64 {
			return rapid.OneOf(rapid.SliceOfN(number, n, n), rapid.SliceOfN(rapid.Float64Range(-1, 1), n, n), rapid.SliceOfN(number, 0, 2)).Draw(t, "vector")
		}
		check := func(u []float64) {
			for j, x := range u {
				if !(x >= l.Low[j] && x <= l.High[j]) {
					t.Fatalf("command %v is outside %v to %v", u, l.Low, l.High)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"step": func(t *rapid.T) {
				in := Input{State: vector(d.States), Reference: vector(d.States), Hint: vector(d.Inputs), Steps: number.Draw(t, "steps")}
				in.Future = [][]float64{vector(d.States)}
				for range rapid.IntRange(1, 60).Draw(t, "repeats") {
					check(c.Step(in))
				}
			},
			"estimate": func(t *rapid.T) { c.Estimate(rapid.IntRange(-2, 40).Draw(t, "age"), vector(d.Inputs)) },
			"applied":  func(*rapid.T) { c.SetApplied(vector(d.Inputs)) },
			"enable":   func(t *rapid.T) { c.Enable(rapid.Bool().Draw(t, "on")) },
			"failsafe": func(*rapid.T) { check(c.Failsafe()) },
		})
	})
}

func TestStepAllocations(t *testing.T) {
	for name, cfg := range map[string]Config{
		"fast": axes(3, 50), "quadrotor": preset(), "paper": withLearner(axis(), Paper),
		"truth": with(axis(), func(c *Config) { c.Disturbance.Use = UseTruth }),
	} {
		r := newFixture(cfg, true)
		reference, hint := make([]float64, r.c.Design().States), make([]float64, r.c.Design().Inputs)
		allocations := testing.AllocsPerRun(3, func() { // The mean is rounded down, which hides a stray allocation by the runtime.
			for range 1000 {
				in := r.input()
				reference[0], hint[0] = reference[0]+1e-4, math.Cos(float64(r.step)/9)
				in.Reference, in.Hint = reference, hint
				r.push(r.c.Step(in))
				r.c.Status()
			}
		})
		if allocations > 0 || r.c.Mode() != Learning {
			t.Errorf("%s: 1000 steps made %g allocations, and ended in %v", name, allocations, r.c.Mode())
		}
	}
}

func TestMovingReferenceLeavesNoResidual(t *testing.T) {
	at := func(t float64) []float64 { return []float64{math.Sin(t), math.Cos(t)} }
	track := func(preview bool) (worst float64) {
		c, plant := must(New(stiffAxis())), newCart()
		plant.lag, plant.v = 0.12, 1
		plant.fly(c, 15, steady(0), func(in *Input) {
			in.Reference = at(plant.time())
			for i := 1; preview && i < 60; i++ {
				in.Future = append(in.Future, at(plant.time()+float64(i)*dt))
			}
			if plant.time() > 5 {
				worst = max(worst, math.Abs(plant.x-in.Reference[0]))
				assertAtMost(t, "the residual in m/s²", math.Abs(c.Status().Residual[1])/dt, 0.005)
			}
		})
		return worst
	}
	assertAtMost(t, "the error without the future", track(false), 0.03)
	assertAtMost(t, "the error with it", track(true), 0.003)
}

func TestReferenceWithNonzeroHoldingInput(t *testing.T) {
	cfg := Config{
		Rate: 50, Learner: None, Model: Model{A: []float64{0.9}, B: []float64{0.1}},
		Cost: Cost{State: []float64{100}, InputRate: []float64{0.01}}, Limits: Limits{Min: []float64{0}, Max: []float64{10}},
	}
	c, x := must(New(cfg)), []float64{0}
	for range 500 {
		x[0] = 0.9*x[0] + 0.1*c.Step(Input{State: x, Reference: []float64{4}})[0]
	}
	assertNear(t, "the state", x[0], 4, 1e-6)
}

func TestReferenceStepHasNoDrift(t *testing.T) {
	c := must(New(axis()))
	newCart().fly(c, 1, steady(0), nil)
	assertNear(t, "the command", c.Step(Input{State: []float64{0, 0}, Reference: []float64{0.1, 0}})[0], plainLQR([]float64{-0.1, 0}), 1e-9)
}

func TestDistantReferenceSpeedBound(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	fastest := 0.0
	plant.fly(c, 40, steady(0.5), func(in *Input) {
		in.Reference, fastest = []float64{100, 0}, max(fastest, plant.v)
	})
	assertAtMost(t, "the speed", fastest, 4)
	assertAtMost(t, "the farthest position", plant.peak, 100.2)
	assertNear(t, "the final position", plant.x, 100, 1e-3)
}

func TestInvalidReferenceIgnored(t *testing.T) {
	c, x := must(New(withLearner(axis(), None))), []float64{0, 0}
	expected := slices.Clone(c.Step(Input{State: x, Reference: []float64{0.5, 0}}))
	if got := c.Step(Input{State: x, Reference: []float64{math.NaN(), 0}}); !slices.Equal(got, expected) || c.Status().BadInputs != 1 {
		t.Errorf("got %v and %d bad inputs, expected %v and 1", got, c.Status().BadInputs, expected)
	}
}

func TestRateLimit(t *testing.T) {
	c := must(New(with(axis(), func(c *Config) { c.Limits.Rate = []float64{5} })))
	for step := 1.0; step < 10; step++ {
		assertNear(t, "the command", c.Step(Input{State: []float64{-1, 0}})[0], 5*dt*step, 1e-12)
	}
}

func TestReconfigure(t *testing.T) {
	c, plant := must(New(stiffAxis())), newCart()
	plant.lag = 0.12
	plant.fly(c, 10, steady(2), nil)
	for _, bad := range []Config{
		with(stiffAxis(), func(c *Config) { c.Rate = 100 }), with(stiffAxis(), func(c *Config) { c.Cost.State = []float64{-1, 0} }),
	} {
		if c.Reconfigure(bad) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	assertAtMost(t, "the error after refusals", plant.fly(c, 1, steady(2), nil), 1e-4)
	for _, next := range []Config{
		with(stiffAxis(), func(c *Config) { c.Cost.State = []float64{1e4, 0} }), with(stiffAxis(), func(c *Config) { c.Cost = axis().Cost }),
	} {
		if err := c.Reconfigure(next); err != nil {
			t.Fatal(err)
		}
		assertAtMost(t, "the error after a change of gains", plant.fly(c, 5, steady(2), nil), 0.01)
	}
}
