package runner_test

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

// getWave returns the point at t seconds of a path that starts at rest, 2 m up.
func getWave(t float64) controller.Waypoint {
	sin, cos := math.Sincos(t)
	return controller.Waypoint{Stamp: sim.Stamp(t), Position: r3.Vec{X: 1 - cos, Z: 2}, Velocity: r3.Vec{X: sin}, Acceleration: r3.Vec{X: cos}}
}

func sampleWave(seconds float64) (points []controller.Waypoint) {
	for t := 0.0; t <= seconds; t += 0.1 {
		points = append(points, getWave(t))
	}
	return points
}

// measureWaveError flies, and returns the largest distance from the wave that began at start.
func (f *fixture) measureWaveError(seconds, start float64) (maxError float64) {
	f.fly(seconds, func(s sim.State) {
		maxError = max(maxError, r3.Norm(r3.Sub(s.Position, getWave(f.getTime()-start).Position)))
	})
	return maxError
}

func TestTrajectoryAndLearningSurviveStampFaults(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		offset      time.Duration
		lasting     bool
		clockResets int64
	}{
		"one late stamp":     {-120 * time.Millisecond, false, 0},
		"one early stamp":    {150 * time.Millisecond, false, 0},
		"one distant stamp":  {day, false, 0},
		"one zero stamp":     {-15 * time.Second, false, 0},
		"clock step back":    {-day, true, 1},
		"clock step forward": {day, true, 1},
		"short step back":    {-80 * time.Millisecond, true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{MassError: 0.3})
			f.wind = r3.Vec{Y: 6}
			start := f.getTime()
			f.runner.SetTrajectory(sampleWave(20), 0)
			f.fly(5, nil)
			f.corrupt = func(o *controller.Odometry) { o.Stamp += c.offset }
			if f.fly(sim.Tick, nil); !c.lasting {
				f.corrupt = nil
			}
			testutil.AssertAtMost(t, "the tracking error", f.measureWaveError(5, start), 0.02)
			if s := f.quadrotor.Status(); s.ClockResets != c.clockResets || s.Stale == 0 || s.Gaps != 0 {
				t.Errorf("the counts are %+v", s.Counts)
			}
		})
	}
}

func TestSecondOdometrySourceIsDropped(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.fly(2, func(s sim.State) {
		s.Position.X++
		f.runner.UpdateOdometry(s.Odometry(f.getTime() - 0.3))
	})
	testutil.AssertAtMost(t, "the error", r3.Norm(r3.Sub(f.getPosition(), r3.Vec{Z: 2})), 0.01)
	if s := f.quadrotor.Status(); s.ClockResets != 0 || s.Stale != 500 {
		t.Errorf("the counts are %+v", s.Counts)
	}
}

func TestSlowOdometryHolds(t *testing.T) {
	for name, c := range map[string]struct {
		preset         string
		values         map[string]any
		ticksPerSample int
	}{
		"PX4 preset at 7.8 Hz":           {"px4", nil, 32},
		"PX4 preset at the minimum":      {"px4", nil, 41},
		"acceleration at the minimum":    {"quadrotor", map[string]any{"output": controller.OutputAcceleration}, 41},
		"rotors at 31 Hz, with rate 200": {"quadrotor", map[string]any{"rate": 200.0, "arm_on_start": true}, 8},
		"rotors at the minimum":          {"quadrotor", armOnStart, 10},
	} {
		t.Run(name, func(t *testing.T) {
			f, goal := newFixture(t, c.preset, c.values, sim.Airframe{}), r3.Vec{X: 1, Z: 2}
			f.ticksPerSample, f.wind = c.ticksPerSample, r3.Vec{Y: 3}
			f.runner.SetPose(goal, level)
			f.fly(20, nil)
			testutil.AssertAtMost(t, "the error", f.measureMaxError(10, goal), 0.05)
		})
	}
}

func TestTooSlowOdometryIsRefused(t *testing.T) {
	f := newFixture(t, "quadrotor", nil, sim.Airframe{})
	f.ticksPerSample = 25
	f.fly(1, nil)
	f.expectError(f.runner.Arm(true), "10 Hz, expected at least 25 Hz")

	f = newFixture(t, "quadrotor", armOnStart, sim.Airframe{})
	f.ticksPerSample = 15
	f.fly(1, nil)
	f.runner.SetPose(r3.Vec{Z: 2}, level)
	f.fly(2, f.expectRotorsStopped)

	for _, ticksPerSample := range []int{62, 250} {
		f = newFixture(t, "px4", nil, sim.Airframe{})
		f.ticksPerSample = ticksPerSample
		f.fly(10, nil)
		if f.expectError(f.quadrotor.CheckOdometryRate(), "expected at least 6 Hz"); f.commandCount > 2 {
			t.Errorf("%d commands", f.commandCount)
		}
	}
}

func TestMistimedTrajectoryIsRefused(t *testing.T) {
	for start, expected := range map[time.Duration]string{
		time.Second:                 "it ends at 2.500 s, and the odometry is at 9.996 s",
		1_700_000_000 * time.Second: "it starts at 1700000000.000 s, and the odometry is at 9.996 s",
	} {
		f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
		f.runner.SetTrajectory(sampleWave(1.55), start)
		f.expectLog(expected)
		testutil.AssertAtMost(t, "the motion", f.measureMaxError(2, r3.Vec{Z: 2}), 0.01)
	}
}

func TestSinglePointStreamIsTracked(t *testing.T) {
	for _, stamped := range []bool{false, true} {
		f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
		start, maxError := f.getTime(), 0.0
		for i := range 500 {
			var stamp time.Duration
			if stamped {
				stamp = sim.Stamp(f.getTime())
			}
			f.runner.SetTrajectory([]controller.Waypoint{getWave(f.getTime() - start)}, stamp)
			if trackingError := f.measureWaveError(0.02, start); i > 200 {
				maxError = max(maxError, trackingError)
			}
		}
		testutil.AssertAtMost(t, "the tracking error", maxError, 0.02)
	}
}

func TestSpikesAreReplacedAndCounted(t *testing.T) {
	for _, corrupt := range []func(*controller.Odometry){
		func(o *controller.Odometry) { o.Position.Z += 0.3 }, func(o *controller.Odometry) { o.Position.X -= 1e6 }, func(o *controller.Odometry) { o.Velocity.Z += 5 },
	} {
		f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
		before := f.quadrotor.Status().Jumps
		f.corrupt = corrupt
		f.fly(5*sim.Tick, nil)
		f.corrupt = nil
		testutil.AssertAtMost(t, "the error", f.measureMaxError(2, r3.Vec{Z: 2}), 0.005)
		testutil.AssertNear(t, "the count of jumps", float64(f.quadrotor.Status().Jumps-before), 1, 0)
	}
}
