package runner_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

var (
	heavyAirframe = sim.Airframe{MassError: 0.25, ThrustError: -0.22}
	lightAirframe = sim.Airframe{MassError: -0.25, ThrustError: 0.25}
)

func TestRateLimitSustainsNoOscillation(t *testing.T) {
	for _, stiffness := range []float64{30, 3000, 40000} {
		for name, disturb := range map[string]func(*fixture) r3.Vec{
			"climb": func(f *fixture) r3.Vec {
				goal := r3.Vec{X: 2, Z: 14}
				f.runner.SetPose(goal, level)
				return goal
			},
			"impact": func(f *fixture) r3.Vec {
				s := f.vehicle.State()
				s.Velocity = r3.Vec{X: 2.5, Z: -2.5}
				f.vehicle.SetState(s)
				return r3.Vec{Z: 10}
			},
		} {
			f := newFixture(t, "mavros_ardupilot", map[string]any{"cost.stiffness": stiffness}, sim.Airframe{})
			f.vehicle.StartInHover(r3.Vec{Z: 10})
			f.fly(3, nil)
			goal := disturb(f)
			f.fly(15, nil)
			testutil.AssertAtMost(t, fmt.Sprint(name, " at stiffness ", stiffness, ": the error"), f.measureMaxError(5, goal), 0.05)
		}
	}
}

// The learner makes up the gain that a heavy vehicle lacks, which must not undo the scheduling of the feedback.
func TestRateLimitSustainsNoOscillationOnHeavyVehicle(t *testing.T) {
	values := map[string]any{"cost.stiffness": 40000.0, "limits.rate": []float64{15, 15, 0}}
	f := newHoveringFixture(t, "quadrotor", values, heavyAirframe)
	f.surroundings.WallX = 0.5
	f.runner.SetPose(r3.Vec{X: 2, Z: 2}, level)
	f.fly(5, nil)
	f.surroundings.WallX = 0
	f.fly(20, nil)
	testutil.AssertAtMost(t, "the error", f.measureMaxError(2, r3.Vec{X: 2, Z: 2}), 0.05)
}

// The wall's reaction is no load: a command that had wound up against it would take seconds to remove.
func TestRateLimitedVehicleReleasedFromWallDoesNotOvershoot(t *testing.T) {
	values, goal := map[string]any{"cost.stiffness": 40000.0, "limits.rate": []float64{5, 5, 5}}, r3.Vec{X: 2, Z: 2}
	f := newHoveringFixture(t, "quadrotor", values, heavyAirframe)
	f.surroundings.WallX = 0.5
	f.runner.SetPose(goal, level)
	f.fly(5, nil)
	f.surroundings.WallX = 0
	maxX := 0.0
	f.fly(10, func(s sim.State) { maxX = max(maxX, s.Position.X) })
	testutil.AssertAtMost(t, "the overshoot", maxX-goal.X, 1)
	testutil.AssertAtMost(t, "the error", f.measureMaxError(1, goal), 0.05)
}

func TestLowRateLimitSustainsNoOscillationAfterWindStep(t *testing.T) {
	values := map[string]any{"cost.stiffness": 40000.0, "limits.rate": []float64{1, 1, 0}}
	f := newHoveringFixture(t, "quadrotor", values, heavyAirframe)
	f.wind = r3.Vec{X: 10}
	f.fly(60, nil)
	testutil.AssertAtMost(t, "the error", f.measureMaxError(10, r3.Vec{Z: 2}), 0.05)
}

// The wind drags the reference along, and its return must not be taken for a measurement of drag.
func TestSelfTunedVehicleSettlesUnderLowRateLimit(t *testing.T) {
	testutil.SkipIfShort(t, "flies 9 minutes")
	for _, c := range []struct {
		output    string
		rate      float64
		airframe  sim.Airframe
		windSpeed float64
	}{
		{"rotor_speeds", 0.3, lightAirframe, 15}, {"rotor_speeds", 0.5, sim.Airframe{}, 15},
		{"rotor_speeds", 1, sim.Airframe{}, 15}, {"acceleration", 1, heavyAirframe, 15},
	} {
		f := newHoveringFixture(t, "quadrotor", map[string]any{"output": c.output, "limits.rate": []float64{c.rate, c.rate, 0}}, c.airframe)
		f.wind = r3.Scale(c.windSpeed, r3.Vec{X: 0.9, Y: 0.436})
		f.fly(85, nil)
		testutil.AssertAtMost(t, fmt.Sprint("the error of ", c), f.measureMaxError(40, r3.Vec{Z: 2}), 0.05)
		testutil.AssertAtMost(t, fmt.Sprint("the drag of ", c), f.quadrotor.Tuning().Drag, 0.5)
	}
}

func TestTakeOffUnderRateLimit(t *testing.T) {
	for name, c := range map[string]struct {
		output   string
		rates    []float64
		airframe sim.Airframe
	}{
		"a light vehicle starts from the least lift":   {"rotor_speeds", []float64{2}, lightAirframe},
		"a heavy vehicle keeps the lift-off's trim":    {"rotor_speeds", []float64{2}, heavyAirframe},
		"the spool-up is no stall":                     {"acceleration", []float64{10}, heavyAirframe},
		"a horizontal limit leaves the vertical gains": {"acceleration", []float64{0.3, 0.3, 0}, lightAirframe},
	} {
		f := newFixture(t, "quadrotor", map[string]any{"output": c.output, "limits.rate": c.rates, "model.lag": []float64{0.12, 0.12, 0.03}}, c.airframe)
		f.requireNoError(f.runner.Arm(false))
		f.fly(1, nil)
		f.requireNoError(f.runner.Arm(true))
		f.fly(0.1, nil)
		f.runner.SetPose(r3.Vec{Z: 2}, level)
		maxHeight := 0.0
		f.fly(20, func(s sim.State) { maxHeight = max(maxHeight, s.Position.Z) })
		testutil.AssertAtMost(t, name+": the height", maxHeight, 2.5)
		testutil.AssertNear(t, name+": the final height", f.getPosition().Z, 2, 0.05)
	}
}
