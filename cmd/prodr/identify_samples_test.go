package main

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/replay"
)

// findSampleLog returns the path of a log that is kept outside the repository, or skips the test.
func findSampleLog(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join("..", "..", "..", "shared", "logs", name)
	if _, err := os.Stat(path); err != nil || testing.Short() {
		t.Skipf("the sample %s is absent, or -short is set", name)
	}
	return path
}

func identifySample(t *testing.T, name string) identify.Result {
	t.Helper()
	return runAndDecodeJSON[identify.Result](t, "identify", findSampleLog(t, name), "--out", filepath.Join(t.TempDir(), "robot.yaml"))
}

func TestIdentifyPX4Sample(t *testing.T) {
	for axis, in := range identifySample(t, "px4-1.17-sih-quadx-steps.ulg").Inputs {
		if !in.IsAccepted() {
			t.Errorf("axis %d: %s", axis, in.RejectionReason)
		}
		testutil.AssertNear(t, "gain", in.Gain, 0.99, 0.099)
		testutil.AssertNear(t, "lag plus delay", in.Lag+in.Delay, []float64{0.25, 0.25, 0.05}[axis], 0.03)
	}
}

func TestIdentifyHeaterSamples(t *testing.T) {
	for _, name := range []string{"heater_delay60.csv", "heater_quantised.csv"} {
		r := identifySample(t, name)
		testutil.AssertNear(t, name+": rate", r.Rate, 1, 1e-9)
		testutil.AssertNear(t, name+": time constant", -1/math.Log(r.A[0]), 200, 20)
		testutil.AssertNear(t, name+": static gain", r.B[0]/(1-r.A[0]), 0.8, 0.08)
		testutil.AssertNear(t, name+": lag", r.Inputs[0].Lag, 20, 2)
		testutil.AssertNear(t, name+": dead time", r.Inputs[0].Delay, 60, 6)
	}
	if r := identifySample(t, "tclab_siso.csv"); r.Rate != 1 || r.Fitted+r.HeldOut < 800 || len(r.A) != 1 {
		t.Errorf("expected a first-order fit to 800 s at 1 Hz, got %+v", r)
	}
}

// A reference velocity of zero would give 0.135 m.
func TestReplayCrazyflieSample(t *testing.T) {
	args := []string{"replay", findSampleLog(t, "crazyflie_circle.csv"), "--quadrotor", "--from", "10", "--to", "32"}
	testutil.AssertAtMost(t, "self-tuned RMS error", runAndDecodeJSON[replay.Prediction](t, args...).ProDR.RMSError, 0.021)
	params := writeTempFile(t, "robot.yaml", "/**: {ros__parameters: {rate: 50.0, model: {kind: quadrotor, mass: 2.0}, cost: {stiffness: 40000.0}, limits: {tilt: 0.6, thrust: 48.0}}}")
	testutil.AssertNear(t, "RMS error at a fixed stiffness", runAndDecodeJSON[replay.Prediction](t, append(args, "--params", params)...).ProDR.RMSError, 0.021, 0.0021)
}

func TestReplayOmitsGroundRowsOfPX4Sample(t *testing.T) {
	args := []string{
		"replay", findSampleLog(t, "px4_events_merged.csv"), "--quadrotor", "--time", "timestamp*1e-6", "--state", "y,x,z*-1,vy,vx,vz*-1",
		"--controller-rate", "50", "--command", "sp_acceleration[1],sp_acceleration[0],sp_acceleration[2]*-1",
		"--reference", "sp_y,sp_x,sp_z*-1,sp_vy,sp_vx,sp_vz*-1",
	}
	p := runAndDecodeJSON[replay.Prediction](t, args...)
	testutil.AssertAtMost(t, "seconds replayed", p.Duration, 12)
	testutil.AssertAtMost(t, "predicted RMS error in flight", p.Range.High, 1)
}
