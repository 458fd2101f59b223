package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"image/png"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/internal/testutil"
)

type flightScores map[string]struct {
	Error     float64 `json:"rms_error"`
	Roughness float64 `json:"roughness"`
	Crashed   bool    `json:"crashed"`
}

func flyScores(t *testing.T, args ...string) (scores flightScores) {
	t.Helper()
	if err := json.Unmarshal([]byte(requireSuccess(t, "", append([]string{"fly", "--json"}, args...)...)), &scores); err != nil {
		t.Fatal(err)
	}
	for name, s := range scores {
		if s.Error <= 0 || s.Roughness <= 0 || s.Crashed {
			t.Errorf("%q: %s scores %+v", args, name, s)
		}
	}
	return scores
}

func assertProDRAhead(t *testing.T, args ...string) {
	t.Helper()
	s := flyScores(t, append(args, "--pilots", "prodr,lqr,pid,observer", "--duration", "35")...)
	if len(s) != 4 || s["observer"].Error == 0 || s["prodr"].Error > s["lqr"].Error/3 || s["prodr"].Error > s["pid"].Error/2 {
		t.Errorf("%q: expected at most a third of LQR's error and half of PID's, got %+v", args, s)
	}
}

func TestFlyBeatsLQRAndPIDInRecordedWind(t *testing.T) {
	const path = "../../../shared/wind/sonic_1300a.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the recorded wind is not beside the checkout")
	}
	// At a fixed stiffness: self-tuning also serves LQR, and leaves the learner less to gain in this wind.
	fixed := writeTempFile(t, "fixed.yaml", strings.Replace(string(config.Quadrotor), "    limits:", "    cost:\n      stiffness: 40000.0\n    limits:", 1))
	assertProDRAhead(t, "--wind", path, "--params", fixed)
}

func TestFlyBeatsLQRAndPIDInGeneratedWind(t *testing.T) {
	assertProDRAhead(t)
	assertProDRAhead(t, "--wind", "turbulence", "--trajectory", "eight")
	assertProDRAhead(t, "--wind", "gust", "--load")
}

func TestFlyFlagsTakeEffect(t *testing.T) {
	testutil.SkipIfShort(t, "flies once for each flag")
	fly := func(args ...string) flightScores {
		return flyScores(t, slices.Concat([]string{"--pilots", "prodr", "--duration", "20"}, args)...)
	}
	nominal := fly("--pilots", "lqr")
	if again := fly(); again["prodr"] != nominal["prodr"] {
		t.Errorf("the same seed gives %+v, then %+v", nominal, again)
	}
	if none := fly("--learner", "none"); none["prodr"] != nominal["lqr"] {
		t.Errorf("without a learner ProDR scores %+v, and LQR %+v", none["prodr"], nominal["lqr"])
	}
	soft := writeTempFile(t, "soft.yaml", strings.Replace(string(config.Quadrotor), "rate: 50.0", "rate: 25.0", 1))
	for _, args := range [][]string{
		{"--seed", "2"}, {"--load"}, {"--trajectory", "eight"}, {"--learner", "paper"}, {"--params", soft},
		{"--airframe", "hexacopter"}, {"--estimator", "gnss"}, {"--no-imu"}, {"--rotor-loss", "0.3"},
	} {
		if fly(args...)["prodr"] == nominal["prodr"] {
			t.Errorf("%q changes nothing", args)
		}
	}
}

func TestFlyDefaultControllers(t *testing.T) {
	heavier := writeTempFile(t, "heavier.yaml", strings.Replace(string(config.Quadrotor), "mass: 2.0", "mass: 3.2", 1))
	for expected, args := range map[string][]string{
		"indi l1 lqr observer pid prodr smooth-indi": nil,
		"l1 lqr observer pid prodr":                  {"--no-imu"},
		"lqr observer pid prodr":                     {"--params", heavier},
	} {
		scores := flyScores(t, append(args, "--duration", "17")...)
		if got := strings.Join(slices.Sorted(maps.Keys(scores)), " "); got != expected {
			t.Errorf("%q: flew %s, expected %s", args, got, expected)
		}
		// A 2 kg vehicle under the heavier file's thrust would leave plain LQR far above its reference.
		if scores["lqr"].Error > 0.2 || scores["indi"].Error > 0.05 {
			t.Errorf("%q: got %+v", args, scores)
		}
	}
}

func TestFlySpreadsheetWindFile(t *testing.T) {
	plain := flyScores(t, "--pilots", "prodr", "--duration", "8", "--wind", writeTempFile(t, "a.csv", "t,wx,wy,wz\n0,1.5,0,0\n2.5,4,-1.25,0.5\n"))
	saved := flyScores(t, "--pilots", "prodr", "--duration", "8", "--wind", writeTempFile(t, "b.csv", "\ufeffMast 2\r\nWZ;WY;WX;T\r\n0;0;1,5;0\r\n;;;\r\n0,5;-1,25;4;2,5\r\n"))
	if plain["prodr"] != saved["prodr"] {
		t.Errorf("got %+v, expected %+v", saved, plain)
	}
}

func TestFlyPlotsAndRecords(t *testing.T) {
	plot, log := filepath.Join(t.TempDir(), "f.png"), filepath.Join(t.TempDir(), "f.csv")
	out := requireSuccess(t, "", "fly", "--duration", "12", "--pilots", "pid,prodr", "--plot", plot, "--record", log)
	if !strings.Contains(out, "\nPID ") || !strings.Contains(out, "\nProDR ") || strings.Contains(out, "LQR") {
		t.Errorf("printed %s", out)
	}
	content := func(path string) *bytes.Reader {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.NewReader(data)
	}
	if _, err := png.Decode(content(plot)); err != nil {
		t.Error(err)
	}
	rows, err := csv.NewReader(content(log)).ReadAll()
	if err != nil || len(rows) != 1+12*50 {
		t.Fatalf("the log has %d rows (%v)", len(rows), err)
	}
	if height := parsePipeCommand(t, rows[600][3]); rows[0][3] != "x2" || math.Abs(height-2) > 0.1 {
		t.Errorf("the log ends with %s = %v", rows[0][3], height)
	}
}

func TestFlyRefusesBadArguments(t *testing.T) {
	wind := writeTempFile(t, "wind.svg", "t,wx,wy,wz\n0,1,0,0\n")
	for expected, args := range map[string][]string{
		"neither a file nor":        {"--wind", "missing.csv"},
		"line 2":                    {"--wind", writeTempFile(t, "w.csv", "t,wx,wy,wz\n0,x,0,0\n")},
		"not hover, eight or steps": {"--trajectory", "loop"},
		"--duration must be":        {"--duration", "NaN"},
		"learner":                   {"--learner", "slow"},
		"expected one of micro":     {"--airframe", "blimp"},
		"--estimator":               {"--estimator", "lidar"},
		"--rotor-loss":              {"--rotor-loss", "2"},
		"needs an accelerometer":    {"--no-imu", "--pilots", "indi"},
		"no pilot":                  {"--pilots", "mpc"},
		".png or .svg":              {"--plot", "f.gif"},
		"also an input":             {"--wind", wind, "--plot", wind},
		"model.kind must be":        {"--params", writeTempFile(t, "cart.yaml", cartParams)},
	} {
		assertFailure(t, expected, "", append([]string{"fly"}, args...)...)
	}
}
