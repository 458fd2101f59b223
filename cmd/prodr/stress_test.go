package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/internal/testutil"
)

func TestStressReportsEndurance(t *testing.T) {
	testutil.SkipIfShort(t, "flies for a simulated hour")
	if out := requireSuccess(t, "", "stress", "--flights", "0", "--hours", "1"); !strings.Contains(out, "gust, first 10 s") || !strings.Contains(out, "passed") {
		t.Errorf("no probe or no verdict in\n%s", out)
	}
}

func TestStressReportsMissions(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "one.svg")
	out := requireSuccess(t, "", "stress", "--flights", "1", "--hours", "0", "--faults", "nan,spikes", "--plot", plot)
	for _, expected := range []string{"injected: nan ", "flights that failed: 0"} {
		if !strings.Contains(out, expected) {
			t.Errorf("no %q in\n%s", expected, out)
		}
	}
	if _, err := os.Stat(plot); err != nil {
		t.Error(err)
	}
}

func TestStressExitStatusOnFailure(t *testing.T) {
	// These gains make the attitude loop unstable.
	text := strings.Replace(string(config.Quadrotor), "    limits:", "    attitude:\n      tilt: [5000.0, 0.01]\n    limits:", 1)
	got := runCommandLine("", "stress", "--flights", "2", "--hours", "0", "--params", writeTempFile(t, "unstable.yaml", text))
	if got.status != 1 || !strings.Contains(got.stdout, "seed 2 crashed") || !strings.Contains(got.stderr, "2 of the flights failed") {
		t.Errorf("got %+v", got)
	}
}

func TestStressRefusesBadArguments(t *testing.T) {
	assertFailure(t, `no fault "hail"`, "", "stress", "--faults", "hail")
	assertFailure(t, "--flights must be", "", "stress", "--flights", "-1")
	assertFailure(t, "--plot draws one flight", "", "stress", "--plot", "a.png")
}
