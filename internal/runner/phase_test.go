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

var armOnStart = map[string]any{"arm_on_start": true}

func TestMissionFromDisarmedToDisarmed(t *testing.T) {
	for _, learner := range []string{controller.Fast, controller.None} {
		for _, massError := range []float64{-0.3, 0, 0.3} {
			f := newFixture(t, "quadrotor", map[string]any{"learner": learner, "takeoff.height": 1.5}, sim.Airframe{MassError: massError})
			f.wind = r3.Vec{X: 4}
			f.runner.SetPose(r3.Vec{Z: 5}, level)
			f.fly(1, f.expectRotorsStopped)
			f.expectError(f.runner.TakeOff(), "disarmed")
			f.requireNoError(f.runner.Arm(true))
			f.fly(1, f.expectRotorsStopped)

			f.requireNoError(f.runner.TakeOff())
			f.fly(5, nil)
			testutil.AssertNear(t, "the height after the take-off", f.getPosition().Z, 1.5, 0.2)
			f.expectError(f.runner.Arm(false), "in the air")

			f.requireNoError(f.runner.Land())
			f.fly(8, func(s sim.State) {
				f.runner.SetPose(r3.Vec{Z: 2}, level)
				testutil.AssertAtMost(t, "the sink rate", -s.Velocity.Z, 0.8)
			})
			f.expectPhase(controller.PhaseDisarmed)
			f.fly(1, f.expectRotorsStopped)
			f.expectLog("landed\nflight phase: spool_up\nflight phase: takeoff\nflight phase: flight\nflight phase: landing\n")
		}
	}
}

func TestTakeOffAbortsLanding(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.requireNoError(f.runner.Land())
	f.fly(2, nil)
	expected := f.getPosition().Z + 1
	f.requireNoError(f.runner.TakeOff())
	f.fly(4, nil)
	f.expectPhase(controller.PhaseFlight)
	testutil.AssertNear(t, "the height", f.getPosition().Z, expected, 0.02)
}

func TestTakeOffWithWeakFeedback(t *testing.T) {
	f := newFixture(t, "quadrotor", map[string]any{"arm_on_start": true, "cost.stiffness": 100.0}, sim.Airframe{MassError: 0.3, ThrustError: -0.1})
	f.runner.SetPose(r3.Vec{Z: 0.4}, level)
	f.fly(15, nil)
	testutil.AssertNear(t, "the height", f.getPosition().Z, 0.4, 0.05)
}

func TestEstimatorFixWithoutReferenceKeepsRotorsStopped(t *testing.T) {
	f := newFixture(t, "quadrotor", armOnStart, sim.Airframe{})
	f.fly(0.5, f.expectRotorsStopped)
	f.corrupt = func(o *controller.Odometry) { o.Position = r3.Add(o.Position, r3.Vec{X: 3, Y: 4, Z: -2}) }
	f.fly(5, f.expectRotorsStopped)
}

func TestParkedVehicleIgnoresDrift(t *testing.T) {
	for _, output := range []string{controller.OutputRotorSpeeds, controller.OutputAcceleration} {
		for _, drift := range []r3.Vec{{X: 0.02, Z: -0.02}, {Y: 0.3, Z: -0.3}} {
			f := newFixture(t, "quadrotor", map[string]any{"arm_on_start": true, "output": output}, sim.Airframe{MassError: 0.1})
			f.corrupt = func(o *controller.Odometry) { o.Position = r3.Add(o.Position, r3.Scale(min(f.getTime()/5, 1), drift)) }
			f.fly(10, func(s sim.State) {
				f.runner.SetPose(r3.Vec{}, level)
				if a := f.command.Acceleration; s.Position.Z > 0.002 || a.X != 0 || a.Y != 0 || f.quadrotor.Mode() == controller.Learning {
					t.Fatalf("%s, at %.2f s: height %.3f m, command %.2f, mode %v", output, f.getTime(), s.Position.Z, a, f.quadrotor.Mode())
				}
			})
			f.runner.Stop()
			f.expectRotorsStopped(sim.State{})
		}
	}
}

func TestReferenceOnOrBelowGroundLandsOnce(t *testing.T) {
	for _, learner := range []string{controller.Fast, controller.None} {
		for _, height := range []float64{-0.05, 0, -1} {
			airframe := sim.Airframe{MassError: -0.15}
			if learner == controller.None { // Plain LQR would hover above such a reference.
				airframe.MassError = 0
			}
			f := newHoveringFixture(t, "quadrotor", map[string]any{"learner": learner}, airframe)
			f.runner.SetPose(r3.Vec{Z: height}, level)
			touched := false
			f.fly(8, func(s sim.State) {
				if touched = touched || f.surroundings.OnGround; touched && s.Position.Z > 0.02 {
					t.Fatalf("%s, reference at %v m: a hop to %.3f m", learner, height, s.Position.Z)
				}
			})
			f.expectPhase(controller.PhaseLanded)
			f.fly(2, f.expectRotorsStopped)
			f.runner.SetPose(r3.Vec{Z: 1}, level)
			f.fly(4, nil)
			testutil.AssertNear(t, "the height after a second take-off", f.getPosition().Z, 1, 0.02)
		}
	}
}

func TestPayloadDropIsNoLanding(t *testing.T) {
	for _, learner := range []string{controller.Fast, controller.None} {
		f := newHoveringFixture(t, "quadrotor", map[string]any{"learner": learner}, sim.Airframe{Fault: sim.Fault{Time: 11, Payload: -0.45}})
		f.fly(10, func(s sim.State) {
			f.expectPhase(controller.PhaseFlight)
			testutil.AssertAtMost(t, "the loss of height", 2-s.Position.Z, 0.15)
		})
	}
}

func TestStartInAirIsCaught(t *testing.T) {
	for name, c := range map[string]struct {
		height       float64
		hasReference bool
		maxDrop      float64
	}{
		"with a reference":                 {2, true, 0.01},
		"with a reference at the origin":   {0.25, true, 0.1},
		"without a reference":              {2, false, 0.1},
		"without a reference, near origin": {0.29, false, 0.2},
	} {
		f, start := newFixture(t, "quadrotor", armOnStart, sim.Airframe{}), r3.Vec{Z: c.height}
		f.vehicle.StartInHover(start)
		if c.hasReference {
			f.runner.SetPose(start, level)
		}
		testutil.AssertAtMost(t, name+": the drop", f.measureMaxError(3, start), c.maxDrop)
		f.expectPhase(controller.PhaseFlight)
	}
}

func TestInvertedVehicleDisarms(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.corrupt = func(o *controller.Odometry) {
		o.Position, o.Velocity, o.Orientation = r3.Vec{Z: 0.1}, r3.Vec{}, quat.Number(r3.NewRotation(math.Pi, r3.Vec{X: 1}))
	}
	f.fly(1, nil)
	f.expectPhase(controller.PhaseDisarmed)
}

func TestLandingStaysOnSpotAcrossEstimatorJump(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.requireNoError(f.runner.Land())
	f.fly(2, nil)
	f.corrupt = func(o *controller.Odometry) { o.Position.Y += 2 }
	f.fly(6, func(s sim.State) { testutil.AssertAtMost(t, "the horizontal motion", math.Abs(s.Position.Y), 0.02) })
	f.expectPhase(controller.PhaseDisarmed)
}

func TestLandingWithPoorOdometry(t *testing.T) {
	for name, prepare := range map[string]func(*fixture){
		"noise": func(f *fixture) {
			f.sensor, f.ticksPerSample = sim.NewSensor(sim.Noise{Position: 0.01, Velocity: 0.05, PositionDrift: 0.1, VelocityDrift: 0.05}, 1), 4
		},
		"30 Hz": func(f *fixture) { f.ticksPerSample = 8 },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "quadrotor", armOnStart, sim.Airframe{})
			prepare(f)
			f.runner.SetPose(r3.Vec{Z: 2}, level)
			f.fly(5, nil)
			f.fly(10, func(sim.State) { f.expectPhase(controller.PhaseFlight) })
			f.requireNoError(f.runner.Land())
			f.fly(8, func(s sim.State) {
				if s.Position.Z > 0.05 {
					f.expectPhase(controller.PhaseLanding)
				}
			})
			f.expectPhase(controller.PhaseDisarmed)
		})
	}
}

func TestRestartInAirStopsNoRotor(t *testing.T) {
	f := newFixture(t, "quadrotor", nil, sim.Airframe{})
	f.vehicle.StartInHover(r3.Vec{Z: 5})
	f.vehicle.SetState(sim.State{Position: r3.Vec{Z: 5}, Velocity: r3.Vec{Z: -1}, Orientation: level})
	speed := 0.95 * sim.DefaultModel.HoverSpeed()
	f.command.Rotors = []float64{speed, speed, speed, speed} // the failsafe of the previous run
	if f.fly(0.5, nil); f.commandCount > 0 {
		t.Fatalf("%d commands", f.commandCount)
	}
	f.requireNoError(f.runner.Arm(true))
	f.fly(3, func(s sim.State) { testutil.AssertAtMost(t, "the loss of height", 5-s.Position.Z, 2) })
	f.expectPhase(controller.PhaseFlight)
}

// This vehicle hovers at 90% of its thrust, and has little torque.
func TestVehicleNearFullThrustIsNotExcited(t *testing.T) {
	model := testutil.Must(sim.FindModel("heavy"))
	f := newFixtureFromConfig(t, model.Config(), sim.Airframe{Model: model, MassError: 0.4, ThrustError: -0.3})
	f.requireNoError(f.runner.Arm(true))
	f.runner.SetPose(r3.Vec{Z: 1}, level)
	f.fly(2.5, func(s sim.State) { testutil.AssertAtMost(t, "the body rate", r3.Norm(s.AngularVelocity), 0.05) })
	if f.quadrotor.Grounded() {
		t.Error("the vehicle has not lifted off")
	}
}
