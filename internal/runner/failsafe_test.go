package runner_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

func TestFailsafeAgainstWall(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.surroundings.WallX = 0.5
	f.runner.SetPose(r3.Vec{X: 2, Z: 2}, level)
	checkHeight := func(s sim.State) { testutil.AssertAtMost(t, "the loss of height", 2-s.Position.Z, 0.6) }
	f.fly(10, checkHeight)
	f.outage = true
	f.fly(0.5, checkHeight)
	f.expectDescendingThrust(0.6)
	f.outage = false
	f.fly(3, checkHeight)
	f.runner.Stop()
	f.expectDescendingThrust(0.6)
}

func TestFailsafeAtHighRateAfterGoal(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"rate": 250.0, "cost.stiffness": 3000.0}, sim.Airframe{})
	f.runner.SetPose(r3.Vec{X: 0.3, Z: 2}, level)
	f.fly(0.5, nil)
	f.runner.Stop()
	f.expectDescendingThrust(0.8)
}

func TestFailsafeDescends(t *testing.T) {
	for name, c := range map[string]struct {
		airframe sim.Airframe
		tether   float64 // m; the reference is at 3 m
	}{
		"light and strong":   {airframe: sim.Airframe{MassError: -0.3, ThrustError: 0.3}},
		"heavy and weak":     {airframe: sim.Airframe{MassError: 0.3, ThrustError: -0.2}},
		"payload dropped":    {airframe: sim.Airframe{Fault: sim.Fault{Time: 29.5, Payload: -0.4}}},
		"taut tether":        {tether: 2.5},
		"barely taut tether": {tether: 2.995},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHoveringFixture(t, "quadrotor", nil, c.airframe)
			f.surroundings.TetherLength = c.tether
			f.runner.SetPose(r3.Vec{Z: 3}, level)
			f.fly(20, nil)
			f.outage = true
			f.fly(0.2, nil)
			f.expectDescendingThrust(0.75)
		})
	}
}

func TestFailsafeDescendsThroughoutTakeOff(t *testing.T) {
	for seconds := 0.1; seconds < 1.5; seconds += 0.1 {
		f := newFixture(t, "quadrotor", nil, sim.Airframe{MassError: -0.3, ThrustError: 0.3})
		f.requireNoError(f.runner.Arm(true))
		f.runner.SetPose(r3.Vec{Z: 2}, level)
		f.fly(seconds, nil)
		f.runner.Stop()
		if f.getPosition().Z > 0.2 {
			f.expectDescendingThrust(0.7)
		} else {
			f.expectDescendingThrust(0.1)
		}
	}
}

func TestFailsafeSendsNothingToInnerLoop(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"output": controller.OutputAcceleration}, sim.Airframe{})
	before := f.commandCount
	f.outage = true
	f.fly(1, nil)
	f.runner.Stop()
	if f.quadrotor.Mode() != controller.FailsafeMode || f.commandCount != before {
		t.Errorf("mode %v, and %d commands", f.quadrotor.Mode(), f.commandCount-before)
	}
}

func TestLargeAccelerationIsNotLeftInForce(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"output": controller.OutputAcceleration}, sim.Airframe{MassError: 0.2})
	s := f.vehicle.State()
	s.Velocity = r3.Vec{X: 1, Z: 1}
	f.vehicle.SetState(s)
	f.fly(0.2, nil)
	before := f.commandCount
	f.outage = true
	f.fly(1, nil)
	f.runner.Stop()
	if f.commandCount != before+1 {
		t.Errorf("got %d commands without odometry, expected 1", f.commandCount-before)
	}
	testutil.AssertAtMost(t, "the distance from a hover's command", r3.Norm(r3.Sub(f.command.Acceleration, r3.Vec{Z: 0.2 * controller.Gravity})), 0.8)
}

func TestFailsafeLevelsRotatingVehicle(t *testing.T) {
	for _, airframe := range []sim.Airframe{{}, {MassError: 0.2, ThrustError: -0.1}, {Fault: sim.Fault{RotorLoss: 0.15}}} {
		f := newHoveringFixture(t, "quadrotor", nil, airframe)
		s := f.vehicle.State()
		s.AngularVelocity.X = 2
		f.vehicle.SetState(s)
		f.fly(0.012, nil)
		f.outage = true
		f.fly(0.6, nil)
		testutil.AssertAtMost(t, "the tilt", f.vehicle.State().Tilt(), 0.6)
		f.outage = false
		testutil.AssertAtMost(t, "the error", f.measureMaxError(3, r3.Vec{Z: 2}), 1.5)
	}
}

// This vehicle hovers on less thrust than the allocator may add for a torque.
func TestLevellingDoesNotRaiseFailsafeThrust(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.thrust": 200.0}, sim.Airframe{MassError: -0.3, ThrustError: 0.3, Fault: sim.Fault{Time: 8, Payload: -0.35}})
	s := f.vehicle.State()
	s.AngularVelocity = r3.Vec{X: 8, Y: 8}
	f.vehicle.SetState(s)
	f.fly(sim.Tick, nil)
	f.outage = true
	f.fly(0.028, nil)
	f.fly(0.3, func(sim.State) { f.expectDescendingThrust(0.4) })
}

func TestFailsafeEndsAtIdleOnGround(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.outage = true
	f.fly(10, nil)
	testutil.AssertAtMost(t, "the height", f.getPosition().Z, 0.01)
	testutil.AssertNear(t, "the thrust over the weight", f.getThrustToWeight(), 0.2, 0.01)
}

func TestLargeTorqueIsNotHeldThroughOutage(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.ticksPerSample = 5
	f.fly(5, nil)
	s := f.vehicle.State()
	s.Orientation = quat.Number{Real: math.Cos(0.3), Imag: math.Sin(0.3)}
	f.vehicle.SetState(s)
	f.fly(0.02, nil)
	f.outage = true
	f.fly(0.4, func(s sim.State) { testutil.AssertAtMost(t, "the tilt", s.Tilt(), 0.8) })
}

func TestOutagesAtTouchDownDoNotTipTheVehicle(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.wind, f.ticksPerSample = r3.Vec{X: 7}, 4
	f.requireNoError(f.runner.Land())
	for f.getPosition().Z > 0.05 {
		f.fly(sim.Tick, nil)
	}
	for _, seconds := range []float64{0.45, 0.1, 0.5, 1.5} {
		f.outage = !f.outage
		f.fly(seconds, func(s sim.State) { testutil.AssertAtMost(t, "the tilt", s.Tilt(), 0.4) })
	}
	f.expectPhase(controller.PhaseDisarmed)
}

func TestFastRotationShortensHoldTime(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	s := f.vehicle.State()
	s.Orientation = quat.Number{Real: math.Cos(0.4), Imag: math.Sin(0.4)}
	f.vehicle.SetState(s)
	f.fly(0.5, func(s sim.State) {
		holdTime, _ := f.quadrotor.GetHoldTime()
		testutil.AssertAtMost(t, "the rotation within the hold time", holdTime.Seconds()*math.Abs(s.AngularVelocity.X), 0.25)
	})
}
