package supervisor

import (
	"math"
	"slices"
	"testing"
)

func TestMachineTransitions(t *testing.T) {
	var m Machine
	for _, step := range []struct {
		conditions Conditions
		mode       Mode
		actions    Actions
		mayLearn   bool
	}{
		{0, Learning, 0, true},
		{Suspended, LQROnly, 0, true},
		{Suspended | Grounded, LQROnly, ResetLearner, false},
		{Grounded, LQROnly, 0, false},
		{TimedOut | InStandby, Failsafe, TimeoutActions, false},
		{0, Learning, 0, true},
	} {
		if actions := m.Update(step.conditions); m.Mode() != step.mode || actions != step.actions || m.MayLearn() != step.mayLearn {
			t.Errorf("got %v, actions %b, may learn %v; expected %+v", m.Mode(), actions, m.MayLearn(), step)
		}
	}
}

func TestMachineTakesFirstMatchingRow(t *testing.T) {
	for conditions := range 2 * Suspended {
		expected := slices.IndexFunc(transitions[:], func(s state) bool { return s.when == 0 || conditions&s.when != 0 })
		var m Machine
		if m.Update(conditions); m.index != expected {
			t.Errorf("conditions %b: got row %d, expected %d", conditions, m.index, expected)
		}
	}
}

// detectsOscillation feeds a sinusoid of the given envelope, with a residual of a relative size.
func detectsOscillation(envelope func(step float64) float64, residualRatio float64) bool {
	var d OscillationDetector
	for step := 0.0; step < 600; step++ {
		amplitude := envelope(step)
		if d.Update(amplitude*math.Sin(step/8), square(residualRatio*amplitude), 1, 20, 20) {
			return true
		}
	}
	return false
}

func TestOscillationDetector(t *testing.T) {
	growing := func(step float64) float64 { return 1e-6 * math.Exp(step/60) }
	for name, c := range map[string]struct {
		envelope      func(float64) float64
		residualRatio float64
		expected      bool
	}{
		"from limit to limit":                 {func(float64) float64 { return 1 }, 0, true},
		"within the range":                    {func(float64) float64 { return 0.5 }, 0.3, false},
		"growing, under wide limits":          {growing, 0.3, true},
		"growing, on an exact model":          {growing, 0, false},
		"growing, beside a large disturbance": {growing, 100, false},
	} {
		if got := detectsOscillation(c.envelope, c.residualRatio); got != c.expected {
			t.Errorf("%s: got %v, expected %v", name, got, c.expected)
		}
	}
}

// The half-cycles last 10 time constants.
func TestSlowOscillationDetectedOnlyFarBeyondLimits(t *testing.T) {
	for amplitude, expected := range map[float64]bool{1: false, 20: true} {
		var d OscillationDetector
		isDetected := false
		for step := 0.0; step < 2000; step++ {
			isDetected = d.Update(amplitude*math.Sin(math.Pi*step/200), 0, 1, 20, 20) || isDetected
		}
		if isDetected != expected {
			t.Errorf("amplitude %g: got %v, expected %v", amplitude, isDetected, expected)
		}
	}
}

func TestDetuningRetriesOnce(t *testing.T) {
	var d Detuning
	for i, step := range []struct {
		oscillating bool
		interval    float64
		level       int
	}{{true, 1, 1}, {false, 99, 1}, {false, 2, 0}, {true, 1, 1}, {false, 1e4, 1}, {true, 1, 2}, {true, 1, 2}} {
		if d.Update(step.oscillating, step.interval); d.Level != step.level {
			t.Errorf("step %d: level %d, expected %d", i, d.Level, step.level)
		}
	}
}

func TestRegretMonitor(t *testing.T) {
	isHarmful := func(learnedLoss func(round int) float64) bool {
		var m RegretMonitor
		for round := range 90 {
			m.Observe(learnedLoss(round), 1, 1.0/3)
		}
		return m.IsHarmful(0)
	}
	if !isHarmful(func(int) float64 { return 2 }) {
		t.Error("a lasting loss was not detected")
	}
	if isHarmful(func(round int) float64 { return 0.5 + 1000*float64(round/89) }) {
		t.Error("one gust counted as harmful")
	}
}
