package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/replay"
	"github.com/prodr/prodr/sim"
)

// recordPID flies the PID and returns its log.
func recordPID(t *testing.T, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "flight.csv")
	requireSuccess(t, "", append([]string{"fly", "--pilots", "pid", "--record", path}, args...)...)
	return path
}

// runAndDecodeJSON runs a command with --json.
func runAndDecodeJSON[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(requireSuccess(t, "", append(args, "--json")...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

func assertPNG(t *testing.T, path string) {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(data), "\x89PNG") {
		t.Errorf("%s is no PNG: %v", path, err)
	}
}

// convertToNED rewrites a log as PX4 would: microseconds, north-east-down, and no mark for the ground.
func convertToNED(t *testing.T, path string) (log string, mapping []string) {
	own, err := flightlog.Read(path, flightlog.Mapping{})
	if err != nil {
		t.Fatal(err)
	}
	text := []byte("timestamp,x,y,z,vx,vy,vz,ax,ay,az\n")
	for _, r := range own.Rows {
		text = fmt.Appendf(text, "%.0f", 1e6*(r.Time+1.7e9))
		for _, v := range [][]float64{r.State[:3], r.State[3:], r.Command} {
			text = fmt.Appendf(text, ",%.6f,%.6f,%.6f", v[1], v[0], -v[2])
		}
		text = append(text, '\n')
	}
	return writeTempFile(t, "px4.csv", string(text)),
		[]string{"--quadrotor", "--time", "timestamp*1e-6", "--state", "y,x,z*-1,vy,vx,vz*-1", "--command", "ay,ax,az*-1"}
}

func TestIdentifyOutputFlies(t *testing.T) {
	testutil.SkipIfShort(t, "fits two flights and flies six")
	own := recordPID(t, "--trajectory", "steps", "--wind", "turbulence")
	converted, mapping := convertToNED(t, own)
	out, plot := filepath.Join(t.TempDir(), "robot.yaml"), filepath.Join(t.TempDir(), "fit.png")
	for _, args := range [][]string{{own, "--plot", plot}, append(mapping, converted)} {
		result := runAndDecodeJSON[identify.Result](t, append([]string{"identify", "--out", out}, args...)...)
		cfg, err := controller.Load(out)
		if err != nil {
			t.Fatal(err)
		}
		for axis, response := range []float64{0.133, 0.133, 0.02} {
			if m := cfg.Model; !result.Inputs[axis].IsAccepted() || math.Abs(m.Gain[axis]-1) > 0.1 || math.Abs(m.Lag[axis]+m.Delay[axis]-response) > 0.02 {
				t.Errorf("%v, axis %d: %+v", args, axis, result.Inputs[axis])
			}
		}
	}
	assertPNG(t, plot)
	scores := runAndDecodeJSON[map[string]sim.Score](t, "fly", "--pilots", "prodr,lqr,pid", "--wind", "turbulence", "--params", out)
	if rmsError := scores["prodr"].RMSError; !(rmsError < scores["lqr"].RMSError/3 && rmsError < scores["pid"].RMSError/2) {
		t.Errorf("expected at most a third of LQR's error and half of PID's, got %+v", scores)
	}

	// The range of a replay must hold the self-tuned flight with the same sensors, which are without an IMU.
	scores = runAndDecodeJSON[map[string]sim.Score](t, "fly", "--pilots", "prodr", "--no-imu", "--wind", "turbulence", "--params", out)
	p := runAndDecodeJSON[replay.Prediction](t, "replay", recordPID(t, "--wind", "turbulence"), "--params", out, "--from", "5")
	if rmsError := scores["prodr"].RMSError; !(rmsError > p.Range.Low && rmsError < p.Range.High) {
		t.Errorf("the RMS error in flight is %g, and the replay gives %+v", rmsError, p.Range)
	}
}

func TestIdentifyRefusesHover(t *testing.T) {
	testutil.SkipIfShort(t, "fits a flight")
	out := filepath.Join(t.TempDir(), "robot.yaml")
	assertFailure(t, "too little excitation", "", "identify", recordPID(t, "--wind", "gust", "--duration", "30"), "--out", out)
	if _, err := os.Stat(out); err == nil {
		t.Error("a file was written")
	}
}

// writeSpringLog records a mass on a spring, pushed at random and by a slow wave that is not logged.
func writeSpringLog(t *testing.T) (log string, mapping []string) {
	random := rand.New(rand.NewPCG(1, 1))
	text := []byte("t,force,pos,vel\n")
	var p, v, push float64
	for k := range 3000 {
		if k%15 == 0 {
			push = random.NormFloat64()
		}
		u := push - v
		text = fmt.Appendf(text, "%.2f,%.6f,%.6f,%.6f\n", 0.02*float64(k), u, p+1e-3*random.NormFloat64(), v+1e-3*random.NormFloat64())
		p, v = p+0.02*v, v+0.02*(2*u-4*p+math.Sin(0.03*float64(k)))
	}
	return writeTempFile(t, "spring.csv", string(text)), []string{"--time", "t", "--state", "pos,vel", "--command", "force"}
}

func TestIdentifyAndReplayLinearPlant(t *testing.T) {
	testutil.SkipIfShort(t, "fits and replays a log several times")
	log, mapping := writeSpringLog(t)
	t.Chdir(t.TempDir())
	if got := requireSuccess(t, "", append([]string{"identify", log}, mapping...)...); !strings.Contains(got, "A =") || !strings.Contains(got, "held out") {
		t.Errorf("printed %s", got)
	}
	cfg, err := controller.Load("identified.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if m := cfg.Model; cfg.Rate != 50 || math.Abs(m.A[2]/-0.08-1) > 0.05 || math.Abs(m.B[1]/0.04-1) > 0.05 {
		t.Errorf("rate %g and model %+v", cfg.Rate, m)
	}
	slower := runAndDecodeJSON[identify.Result](t, append([]string{"identify", log, "--rate", "25", "--params", "identified.yaml", "-o", "slow.yaml"}, mapping...)...)
	if math.Abs(slower.Rate-25) > 1e-6 || math.Abs(slower.B[1]/0.08-1) > 0.05 {
		t.Errorf("at 25 Hz: %+v", slower)
	}
	report := runAndDecodeJSON[replay.Prediction](t, append([]string{"replay", log, "--params", "identified.yaml", "--plot", "r.png"}, mapping...)...)
	if !(report.ProDR.RMSError < report.Flown.RMSError/2) || !strings.Contains(strings.Join(report.Notes, ""), "no reference") {
		t.Errorf("got %+v", report)
	}
	assertPNG(t, "r.png")
	for expected, args := range map[string][]string{
		"identified.yaml exists": {"identify", log},
		"also an input":          {"identify", log, "--out", log},
		"same file":              {"identify", log, "--out", "a.png", "--plot", "a.png"},
		"--rate":                 {"identify", log, "--out", "a.yaml", "--rate", "-1"},
		"expected a log":         {"identify"},
		"no row lies":            {"identify", log, "--out", "a.yaml", "--from", "100"},
		"give --params":          {"replay", log},
		"nothing to compare":     {"replay", log, "--params", "identified.yaml", "--to", "0.05"},
	} {
		assertFailure(t, expected, "", append(args, mapping...)...)
	}
	assertFailure(t, "6 states and 3 inputs", "", "replay", recordPID(t, "--duration", "5"), "--params", "identified.yaml")
}
