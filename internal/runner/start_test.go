package runner_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

// corruptStart adds offsets to count samples of the odometry, from the index first.
func (f *fixture) corruptStart(first, count int, position, velocity r3.Vec) {
	index := -1
	f.corrupt = func(o *controller.Odometry) {
		if index++; index >= first && index < first+count {
			o.Position, o.Velocity = r3.Add(o.Position, position), r3.Add(o.Velocity, velocity)
		}
	}
}

// The first samples have no history to be tested against, and the filters' noise levels start from them.
func TestOutlierAmongFirstSamplesLeavesNoTrace(t *testing.T) {
	testutil.SkipIfShort(t, "flies 100 take-offs")
	rapid.Check(t, func(r *rapid.T) {
		f := newFixture(t, "quadrotor", map[string]any{"arm_on_start": false}, sim.Airframe{})
		f.ticksPerSample = rapid.IntRange(1, 5).Draw(r, "ticksPerSample")
		var offsets [2]r3.Vec
		offsets[rapid.IntRange(0, 1).Draw(r, "field")] = r3.Scale(math.Pow(10, rapid.Float64Range(-1, 6).Draw(r, "exponent")), r3.Vec{X: 0.6, Z: -0.8})
		f.corruptStart(rapid.IntRange(0, 3).Draw(r, "first"), rapid.IntRange(1, 3).Draw(r, "count"), offsets[0], offsets[1])
		f.fly(0.3, nil)
		f.requireNoError(f.runner.Arm(true))
		f.fly(0.3, f.expectRotorsStopped)
		f.runner.SetPose(r3.Vec{Z: 0.5}, level)
		f.fly(2.5, nil)
		testutil.AssertAtMost(t, "error after the take-off", f.measureMaxError(0.2, r3.Vec{Z: 0.5}), 0.02)
	})
}

func TestHeldPoseIsNotAnOutlier(t *testing.T) {
	f := newFixture(t, "quadrotor", map[string]any{"output": "acceleration"}, sim.Airframe{})
	f.vehicle.StartInHover(r3.Vec{Z: 2})
	f.corruptStart(0, 1, r3.Vec{X: 100}, r3.Vec{})
	testutil.AssertAtMost(t, "distance from the start", f.measureMaxError(2, r3.Vec{Z: 2}), 0.05)
}

func TestOutlierInFirstSampleDoesNotTakeOff(t *testing.T) {
	f := newFixture(t, "quadrotor", map[string]any{"arm_on_start": true}, sim.Airframe{})
	f.corruptStart(0, 1, r3.Vec{}, r3.Vec{Z: -20})
	f.fly(0.05, nil)
	f.fly(1, f.expectRotorsStopped)
}

func TestReferenceDoesNotStartAtOutlierVelocity(t *testing.T) {
	f := newFixture(t, "quadrotor", map[string]any{"output": "acceleration"}, sim.Airframe{})
	f.vehicle.StartInHover(r3.Vec{Z: 2})
	f.corruptStart(0, 1, r3.Vec{}, r3.Vec{X: 100})
	f.runner.SetPose(r3.Vec{Z: 2}, level)
	testutil.AssertAtMost(t, "distance from the goal", f.measureMaxError(5, r3.Vec{Z: 2}), 0.2)
}
