package runner_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

// A vehicle with much drag touches down tilted, and rocks onto its feet during the probe.
func TestLandingInStrongWind(t *testing.T) {
	model := testutil.Must(sim.FindModel("agile"))
	f := newFixtureFromConfig(t, model.Config(), sim.Airframe{Model: model})
	f.wind = r3.Vec{X: 5, Y: 5}
	f.requireNoError(f.runner.Arm(true))
	f.runner.SetPose(r3.Vec{Z: 1}, level)
	f.fly(8, nil)
	f.requireNoError(f.runner.Land())
	f.fly(4, func(s sim.State) { testutil.AssertAtMost(t, "the tilt", s.Tilt(), 0.6) })
	f.expectPhase(controller.PhaseDisarmed)
}

func TestDroppedPayloadIsNoGroundContact(t *testing.T) {
	for _, output := range []string{controller.OutputRotorSpeeds, controller.OutputAcceleration} {
		values := map[string]any{"output": output, "cost.stiffness": 3000.0}
		f := newHoveringFixture(t, "quadrotor", values, sim.Airframe{Fault: sim.Fault{Time: 10, Payload: -0.3}})
		lowest := 2.0
		f.fly(4, func(s sim.State) { lowest = min(lowest, s.Position.Z) })
		testutil.AssertAtMost(t, output+": the loss of height", 2-lowest, 0.1)
	}
}

func TestLandingWaitsForAGustButNotIndefinitely(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.wind = r3.Vec{X: 24}
	f.fly(3, nil)
	f.requireNoError(f.runner.Land())
	f.fly(9, nil)
	testutil.AssertNear(t, "the height in the gust", f.getPosition().Z, 2.1, 0.05)
	f.fly(3, nil)
	testutil.AssertAtMost(t, "the height after the wait", f.getPosition().Z, 1.3)
}

// This airframe has ten times its weight in thrust.
func TestLandingFromTautTether(t *testing.T) {
	model := testutil.Must(sim.FindModel("agile"))
	cfg := model.Config()
	cfg.Wiring.Output = controller.OutputAcceleration
	f := newFixtureFromConfig(t, cfg, sim.Airframe{Model: model})
	f.surroundings.TetherLength = 3
	f.runner.SetPose(r3.Vec{Z: 5}, level)
	f.fly(10, nil)
	testutil.AssertAtMost(t, "the lift on the tether", f.command.Acceleration.Z+controller.Gravity, 3*controller.Gravity)
	if !f.quadrotor.Tuning().FallingBack {
		t.Error("self-tuning continues on the tether")
	}
	f.requireNoError(f.runner.Land())
	maxSinkRate := 0.0
	f.fly(15, func(s sim.State) { maxSinkRate = max(maxSinkRate, -s.Velocity.Z) })
	testutil.AssertAtMost(t, "the sink rate", maxSinkRate, 1.5)
	f.expectPhase(controller.PhaseDisarmed)
}

// bounceAt holds the vehicle level about a position for a time, with a vertical motion that ends every probe.
func (f *fixture) bounceAt(position r3.Vec, seconds float64, onTick func()) {
	const frequency, speed = 20, 0.8 // rad/s, m/s
	start := f.getTime()
	f.fly(seconds, func(s sim.State) {
		sin, cos := math.Sincos(frequency * (f.getTime() - start))
		s.Position, s.Velocity = r3.Add(position, r3.Vec{Z: speed / frequency * (1 - cos)}), r3.Vec{Z: speed * sin}
		s.Orientation, s.AngularVelocity = level, r3.Vec{}
		f.vehicle.SetState(s)
		onTick()
	})
}

func TestLandingThatWasHeldUpDoesNotDive(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"output": "acceleration"}, sim.Airframe{})
	f.requireNoError(f.runner.Land())
	f.bounceAt(f.getPosition(), 4, func() {})
	f.fly(1, nil)
	testutil.AssertAtMost(t, "the descent in 1 s", 2-f.getPosition().Z, 1.2)
}

func TestTiltFallsWithLiftAtTouchDown(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"output": "acceleration"}, sim.Airframe{})
	f.wind = r3.Vec{X: 15}
	f.fly(3, nil)
	f.requireNoError(f.runner.Land())
	position, sum, count := r3.Add(f.getPosition(), r3.Vec{X: 0.03}), 0.0, 0.0
	f.bounceAt(position, 2, func() {})
	f.bounceAt(position, 1, func() {
		a := f.command.Acceleration
		sum, count = sum+math.Atan2(math.Hypot(a.X, a.Y), a.Z+controller.Gravity), count+1
	})
	testutil.AssertAtMost(t, "the mean commanded tilt", sum/count, 0.45)
}
