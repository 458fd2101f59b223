package controller

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestBlockedPlantStopsLearningUntilReset(t *testing.T) {
	c, blocked := must(New(axis())), Input{State: []float64{0, 0}, Reference: []float64{2, 0}}
	for range 500 {
		c.Step(blocked)
	}
	if reason := c.Status().Reason; reason != ReasonGrounded {
		t.Errorf("after 10 s at the limit without motion, the reason is %q", reason)
	}
	c.Reset()
	if c.Step(blocked); c.Mode() != Learning {
		t.Errorf("after Reset the mode is %v", c.Mode())
	}
}

func TestLateStateResetsLearner(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 10, steady(3), nil)
	x := []float64{0.1, 0}
	assertNear(t, "the command after a gap of 2 s", c.Step(Input{State: x, Steps: 100})[0], plainLQR(x), 1e-9)
}

func TestInvalidPreviewIgnored(t *testing.T) {
	x := []float64{0.1, 0}
	u := must(New(axis())).Step(Input{State: x, Reference: []float64{0, 0}, Future: [][]float64{{0, 0}, {math.NaN(), 0}}})
	assertNear(t, "the command", u[0], plainLQR(x), 1e-9)
}

func TestImplausibleInputsRefused(t *testing.T) {
	if c := must(New(axis())); !c.Estimate(0, []float64{10}) || c.Estimate(0, []float64{100}) {
		t.Error("expected an estimate of 10 to be accepted, and one of 100 to be refused, at limits of ±6")
	}
	q := must(NewQuadrotor(preset()))
	if !q.UpdateIMU(IMU{SpecificForce: r3.Vec{Z: Gravity}}) || q.UpdateIMU(IMU{SpecificForce: r3.Vec{Z: 40 * Gravity}}) {
		t.Error("expected an IMU sample of 1 g to be accepted, and one of 40 g to be refused")
	}
}

func TestHeldCommandRespectsNewLimits(t *testing.T) {
	narrow := with(axis(), func(c *Config) { c.Limits = Limits{Min: []float64{-1}, Max: []float64{1}} })
	loop, x := must(NewLoop(axis())), []float64{1, 0}
	loop.Update(time.Second, Input{State: x})
	if err := loop.Apply(must(NewPlan(narrow))); err != nil {
		t.Fatal(err)
	}
	u, _ := loop.Update(time.Second+time.Millisecond, Input{State: x})
	assertNear(t, "the command between steps", u[0], -1, 0)
	assertNear(t, "the command for an invalid state", loop.controller.Step(Input{})[0], -1, 0)
}

// From rest, one exact residual is enough to start the feed-forward.
func TestResetDiscardsResidualAndEstimates(t *testing.T) {
	flyAfterReset := func(estimate []float64) float64 {
		c, plant := must(New(with(axis(), func(c *Config) { c.Disturbance.Use = UseTruth }))), newCart()
		plant.fly(c, dt, steady(3), func(in *Input) { in.Hint = estimate })
		c.Reset()
		u := c.Step(Input{State: plant.state()})[0]
		assertNear(t, "the first command", u, plainLQR(plant.state()), 1e-9)
		plant.force = u
		plant.push(u, 3)
		return plant.fly(c, 1, steady(3), nil)
	}
	assertNear(t, "the error after an earlier estimate", flyAfterReset([]float64{2.9}), flyAfterReset(nil), 0)
}

func TestExcitationRespectsTiltLimit(t *testing.T) {
	q, m := must(NewQuadrotor(preset())), &mass{}
	maxTilt := 0.0
	m.fly(q, 3*time.Second, r3.Vec{X: 8}, func() {
		a := q.last.Acceleration
		maxTilt = max(maxTilt, math.Atan2(math.Hypot(a.X, a.Y), a.Z+Gravity))
	})
	assertNear(t, "the largest tilt in a wind beyond the limit", maxTilt, preset().Limits.Tilt, 1e-9)
}

func TestOscillationSelectsSoftDesign(t *testing.T) {
	q, m := must(NewQuadrotor(preset())), &mass{}
	if m.fly(q, 5*time.Second, r3.Vec{}, nil); q.Tuning().FallingBack {
		t.Fatal("a calm hover is on the soft design")
	}
	q.controller.counts.Oscillations++
	if m.fly(q, 40*ms, r3.Vec{}, nil); !q.Tuning().FallingBack {
		t.Error("an oscillation left the tuned stiffness in use")
	}
}
