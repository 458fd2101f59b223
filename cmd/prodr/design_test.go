package main

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

// writeDocumentedFile writes the example that opens the parameters' page.
func writeDocumentedFile(t *testing.T, replacements ...string) string {
	text := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(paramsIntroduction)[1]
	return writeTempFile(t, "robot.yaml", strings.NewReplacer(replacements...).Replace(text))
}

func TestDesignExplainsTheDocumentedFile(t *testing.T) {
	path := writeDocumentedFile(t)
	r := runAndDecodeJSON[designReport](t, "design", "--params", path, "--json")
	if math.Abs(r.K[0][0]-3.8754936958) > 1e-9 || len(r.Poles) != 2 || r.Horizon != 80 || r.DelayMargin[1].Seconds < 0.3 {
		t.Errorf("got %+v", r)
	}
	text := requireSuccess(t, "", "design", path)
	for _, expected := range []string{"3.8755", "poles", "Horizon: 80 steps (1.6 s)", "Safe set: memory 160", "extra delay"} {
		if !strings.Contains(text, expected) {
			t.Errorf("%q is missing from:\n%s", expected, text)
		}
	}
	if strings.Contains(text, "Warning") || strings.Contains(requireSuccess(t, "", "design"), "Warning") {
		t.Error("a sound design got a warning")
	}
}

func TestDesignWarnsOfSmallMargins(t *testing.T) {
	if text := requireSuccess(t, "", "design", writeDocumentedFile(t, "16.0, 2.0", "1.0e+5, 2.0")); !strings.Contains(text, "Warning") {
		t.Errorf("no warning in:\n%s", text)
	}
}

func TestDesignAcceptsPresets(t *testing.T) {
	paths, err := filepath.Glob("../../config/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no presets: %v", err)
	}
	for _, path := range paths {
		if text := requireSuccess(t, "", "design", path); strings.Contains(text, "Warning") {
			t.Errorf("%s got a warning:\n%s", path, text)
		}
	}
}

// The same loop at another time scale has the same margins, counted in periods.
func TestDesignWarningIsIndependentOfTimeScale(t *testing.T) {
	for _, rate := range []string{"5.0", "500.0"} {
		for weights, expected := range map[string]bool{"16.0, 2.0": false, "2000.0, 2.0": false, "1.0e+5, 2.0": true} {
			text := requireSuccess(t, "", "design", writeDocumentedFile(t, "50.0", rate, "16.0, 2.0", weights))
			if strings.Contains(text, "Warning") != expected {
				t.Errorf("rate %s, cost.state %s: expected warning = %v in:\n%s", rate, weights, expected, text)
			}
		}
	}
}

func TestDesignReportsOutputsAndSelfTuning(t *testing.T) {
	text := requireSuccess(t, "", "design", writeDocumentedFile(t, "model:", "model:\n      c: [1.0, 0.0]"))
	if !strings.Contains(text, "Outputs: 1") || strings.Contains(text, "self-tuning") {
		t.Errorf("with model.c, got:\n%s", text)
	}
	if text := requireSuccess(t, "", "design"); strings.Contains(text, "Outputs") || !strings.Contains(text, "starting gains") {
		t.Errorf("for the quadrotor preset, got:\n%s", text)
	}
}

func TestDesignNamesTheFileAndTheParameter(t *testing.T) {
	assertFailure(t, "robot.yaml: cost.state: the model cannot be detected", "", "design", writeDocumentedFile(t, "16.0, 2.0", "0, 2"))
	assertFailure(t, "robot.yaml: joints: these give 4 values", "", "design", writeDocumentedFile(t, "ros__parameters:", "ros__parameters:\n    joints: [a, b]"))
	assertFailure(t, "two parameter files", "", "design", "a.yaml", "--params", "b.yaml")
}

func TestParametersPageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/parameters.md")
	if err != nil || string(page) != requireSuccess(t, "", "params") {
		t.Errorf("run: go run ./cmd/prodr params > docs/parameters.md (%v)", err)
	}
}

func TestBenchPrintsAndPlots(t *testing.T) {
	testutil.SkipIfShort(t, "runs a group of the benchmark")
	outputDirectory := t.TempDir()
	text := requireSuccess(t, "", "bench", "--groups", "unstructured", "--plots", outputDirectory)
	if !strings.Contains(text, "slow turbulence") || !strings.Contains(text, "best rival") {
		t.Errorf("got:\n%s", text)
	}
	assertPNG(t, filepath.Join(outputDirectory, "rivals.png"))
	assertFailure(t, `--groups: got "all"`, "", "bench", "--groups", "all")
}
