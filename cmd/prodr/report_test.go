package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/testutil"
)

func assertPageContains(t *testing.T, path string, expected ...string) {
	t.Helper()
	page := string(testutil.Must(os.ReadFile(path)))
	for _, part := range expected {
		if !strings.Contains(page, part) {
			t.Errorf("%s lacks %q", filepath.Base(path), part)
		}
	}
	if strings.Contains(page, "<script") || strings.Contains(page, "NaN") {
		t.Errorf("%s has a script or a NaN", filepath.Base(path))
	}
}

func TestReportOfIdentifiedFlight(t *testing.T) {
	t.Chdir(t.TempDir())
	const log = "<script>.csv"
	requireSuccess(t, "", "fly", "--pilots", "pid", "--trajectory", "steps", "--duration", "30", "--record", log)
	if output := requireSuccess(t, "", "report", log); !strings.Contains(output, "as flown") {
		t.Errorf("the output has no verdict:\n%s", output)
	}
	assertPageContains(t, "report.html", "&lt;script&gt;.csv", "LQR without learning", "Power spectral density", "Delay margin", "ros__parameters")
	requireSuccess(t, "", "design", "report.yaml")
}

func TestSelectLogToReplay(t *testing.T) {
	// newLog returns a log at 10 Hz whose reference moves at 3 m/s, and jumps every 2 s.
	newLog := func(path string, duration int, jump float64) *flightlog.Log {
		log := &flightlog.Log{Layout: flightlog.Quadrotor, Path: path}
		for k := range 10 * duration {
			reference := []float64{0.3 * float64(k), jump * float64(k/20), 0, 3, 0, 0}
			log.Rows = append(log.Rows, flightlog.Row{Time: float64(k) / 10, State: reference, Reference: reference})
		}
		return log
	}
	steps, mission, hop := newLog("steps", 60, 1), newLog("mission", 30, 0), newLog("hop", 5, 0)
	for expected, logs := range map[*flightlog.Log][]*flightlog.Log{mission: {steps, hop, mission}, steps: {hop, steps}} {
		if selected := selectLogToReplay(logs); selected != expected {
			t.Errorf("selected %s, expected %s", selected.Path, expected.Path)
		}
	}
}

func TestReportOfHoverWritesNoParameters(t *testing.T) {
	t.Chdir(t.TempDir())
	requireSuccess(t, "", "fly", "--pilots", "pid", "--trajectory", "hover", "--duration", "20", "--record", "hover.csv")
	assertFailure(t, "no parameter file", "", "report", "hover.csv")
	assertPageContains(t, "report.html", "does not identify the response on", "Power spectral density")
	if _, err := os.Stat("report.yaml"); err == nil {
		t.Error("a parameter file was written for a model that was not identified")
	}
}

func TestReportReplacesOnlyNamedFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"robot.yaml", "robot.html", "report.yaml"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for out, expected := range map[string]string{
		"":           "report-1.html report-1.yaml",
		".":          "report-1.html report-1.yaml",
		"robot.html": "robot.html robot-1.yaml",
		"robot.yaml": "robot-1.html robot.yaml",
		"flight.2":   "flight.2.html flight.2.yaml",
	} {
		if page, parameters := chooseReportPaths(out); page+" "+parameters != expected {
			t.Errorf("--out %q gives %s and %s, expected %s", out, page, parameters, expected)
		}
	}
	assertFailure(t, "also an input", "", "report", "log.csv", "--params", "robot.yaml", "--out", "robot.yaml")
}
