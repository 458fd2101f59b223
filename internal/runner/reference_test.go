package runner_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

func TestSpeedLimitOnEveryAxis(t *testing.T) {
	const speed = 1.5
	for _, stiffness := range []float64{30, 3000, 40000} {
		f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.speed": speed, "cost.stiffness": stiffness}, sim.Airframe{})
		for _, goal := range []r3.Vec{{Z: 15}, {X: 10, Y: -10, Z: 15}, {X: 10, Y: -10, Z: 7}} {
			f.runner.SetPose(goal, level)
			var horizontal, vertical float64
			f.fly(16, func(s sim.State) {
				horizontal, vertical = max(horizontal, math.Hypot(s.Velocity.X, s.Velocity.Y)), max(vertical, math.Abs(s.Velocity.Z))
			})
			testutil.AssertAtMost(t, fmt.Sprint("at stiffness ", stiffness, " the speed"), max(horizontal, vertical), 1.1*speed)
			testutil.AssertAtMost(t, "the final error", r3.Norm(r3.Sub(f.getPosition(), goal)), 0.03)
		}
	}
}

func TestSpeedLimitBoundsTrajectoriesAndPoseStreams(t *testing.T) {
	const speed = 1.0
	goal := r3.Vec{X: 6, Z: 2}
	for name, send := range map[string]func(f *fixture, t float64){
		"trajectory": func(f *fixture, t float64) {
			if t == 0 {
				f.runner.SetTrajectory([]controller.Waypoint{{Position: r3.Vec{Z: 2}}, {Stamp: sim.Stamp(3), Position: goal}}, 0)
			}
		},
		"poses": func(f *fixture, t float64) { f.runner.SetPose(r3.Vec{X: min(3*t, goal.X), Z: 2}, level) },
	} {
		f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.speed": speed}, sim.Airframe{})
		maxSpeed := 0.0
		for i := range 500 {
			send(f, 0.02*float64(i))
			previous := f.quadrotor.Status().Reference[0]
			f.fly(0.02, nil)
			maxSpeed = max(maxSpeed, (f.quadrotor.Status().Reference[0]-previous)/0.02)
		}
		testutil.AssertAtMost(t, name+": the speed of the reference", maxSpeed, 1.05*speed)
		testutil.AssertAtMost(t, name+": the final error", r3.Norm(r3.Sub(f.getPosition(), goal)), 0.02)
	}
}

func TestSpeedLimitLeavesWindRejection(t *testing.T) {
	measureError := func(speed float64) float64 {
		f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.speed": speed, "learner": controller.None, "cost.stiffness": 3000.0}, sim.Airframe{})
		f.wind = r3.Vec{X: 12}
		return f.measureMaxError(10, r3.Vec{Z: 2})
	}
	testutil.AssertNear(t, "the error in wind", measureError(0.3), measureError(20), 0.005)
}

// Without its payload this vehicle has three times the modelled gain.
func TestVeryLightVehicleDoesNotOscillate(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{MassError: -0.25, ThrustError: 0.3, Fault: sim.Fault{Time: 10, Payload: -0.32}})
	f.wind = r3.Vec{X: 2}
	f.fly(1.5, nil)
	maxTilt := 0.0
	f.fly(3, func(s sim.State) { maxTilt = max(maxTilt, s.Tilt()) })
	testutil.AssertAtMost(t, "the tilt", maxTilt, 0.15)
}

func TestZeroQuaternionKeepsHeading(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.runner.SetPose(r3.Vec{Z: 2}, quat.Number(r3.NewRotation(2.5, r3.Vec{Z: 1})))
	f.fly(4, nil)
	f.runner.SetPose(r3.Vec{X: 1, Z: 2}, quat.Number{})
	f.fly(4, nil)
	testutil.AssertNear(t, "the heading", f.vehicle.State().Yaw(), 2.5, 0.02)
	testutil.AssertNear(t, "x", f.getPosition().X, 1, 0.01)
}

func TestReleasedVehicleReturnsAtApproachSpeed(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.speed": 1.0}, sim.Airframe{})
	f.surroundings.WallX = 0.5
	f.runner.SetPose(r3.Vec{X: 15, Z: 2}, level)
	f.fly(20, nil)
	f.surroundings.WallX = 0
	f.fly(3, nil)
	f.fly(5, func(s sim.State) { testutil.AssertNear(t, "the speed", s.Velocity.X, 1, 0.1) })
}

// A light vehicle's commands are scaled down, which must not withhold the lift for a load that it picks up.
func TestLightVehicleCarriesAnAddedLoad(t *testing.T) {
	values := map[string]any{"output": "acceleration", "limits.thrust": 30.0}
	f := newHoveringFixture(t, "quadrotor", values, sim.Airframe{MassError: -0.3, ThrustError: 0.3, Fault: sim.Fault{Time: 10, Payload: 1}})
	f.fly(10, nil)
	testutil.AssertAtMost(t, "the error", f.measureMaxError(1, r3.Vec{Z: 2}), 0.05)
}

// With 1.3 times its weight in thrust, the vehicle needs three times as long to stop a free fall as to start it.
func TestWeakVehicleFallsNoFasterThanItCanStop(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"limits.thrust": 1.3 * sim.Mass * controller.Gravity}, sim.Airframe{})
	s := f.vehicle.State()
	s.Velocity.Z = 3
	f.vehicle.SetState(s)
	minAcceleration := 0.0
	f.fly(4, func(sim.State) { minAcceleration = min(minAcceleration, f.command.Acceleration.Z) })
	testutil.AssertAtMost(t, "the downward acceleration", -minAcceleration, 0.4*controller.Gravity)
	testutil.AssertAtMost(t, "the error", f.measureMaxError(1, r3.Vec{Z: 2}), 0.05)
}

func TestReferenceWaitsForVehicleAtFullThrust(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"output": "acceleration"}, sim.Airframe{MassError: 0.3, ThrustError: -0.3})
	f.surroundings.TetherLength = 2.5
	f.runner.SetPose(r3.Vec{Z: 6}, level)
	f.fly(4, nil)
	testutil.AssertAtMost(t, "the reference's lead", f.runner.Controller().Status().Reference[2]-f.getPosition().Z, 1)
}
