package runner_test

import (
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

// lastRowRecorder keeps the last row, which stays valid until the next step.
type lastRowRecorder struct{ row flightlog.Row }

func (r *lastRowRecorder) Record(row flightlog.Row) { r.row = row }

func TestRecordQuadrotorDetails(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", map[string]any{"cost.stiffness": 5000.0}, sim.Airframe{})
	var recorder lastRowRecorder
	f.runner.SetRecorder(&recorder)
	f.fly(0.1, nil)
	d := recorder.row.Details
	if d.Phase != controller.PhaseFlight.String() || d.Stiffness[0] != 5000 || len(d.Lag) != 3 || len(d.IMU) != 0 {
		t.Errorf("the details are %+v", d)
	}
	testutil.AssertNear(t, "estimated height", d.Estimate[2], 2, 0.05)
	testutil.AssertNear(t, "vertical gain", d.Gain[2], 1, 0.3)

	f.quadrotor.UpdateIMU(controller.IMU{SpecificForce: r3.Vec{Z: 9}, AngularVelocity: r3.Vec{X: 1}})
	if imu := f.runner.GetLogDetails().IMU; !slices.Equal(imu, []float64{0, 0, 9, 1, 0, 0}) {
		t.Errorf("the IMU is recorded as %v", imu)
	}
	if count := testing.AllocsPerRun(10, func() { f.runner.GetLogDetails() }); count != 0 {
		t.Errorf("GetLogDetails allocates %g times", count)
	}
}

func TestRecordOutputsOfPartlyMeasuredPlant(t *testing.T) {
	cfg := testutil.Must(controller.Parse(map[string]any{
		"rate": 10.0, "model.a": []float64{1, 0.1, 0, 1}, "model.b": []float64{0, 0.1}, "model.c": []float64{2, 0},
		"cost.state": []float64{1, 1}, "cost.input": []float64{1}, "limits.min": []float64{-9}, "limits.max": []float64{9},
	}))
	r := testutil.Must(runner.New(cfg, runner.Options{Clock: &runner.ManualClock{}, Log: &fixture{t: t}}))
	var recorder lastRowRecorder
	r.SetRecorder(&recorder)
	r.Loop().SetReference([]float64{3, 0})
	r.UpdateState(time.Second, []float64{1})
	row := recorder.row
	if layout := r.LogLayout(); layout != (flightlog.Layout{States: 1, Inputs: 1, UnmeasuredStates: 1}) ||
		!slices.Equal(row.State, []float64{1}) || !slices.Equal(row.Reference, []float64{6}) || len(row.Details.Estimate) != 2 {
		t.Errorf("recorded %+v in the layout %+v", row, layout)
	}
}
