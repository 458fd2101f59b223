package supervisor

import (
	"math"
	"testing"
)

func TestStallDetector(t *testing.T) {
	const timeConstant = 10
	for name, c := range map[string]struct {
		speed               float64 // half-ranges per step
		saturated, expected bool
	}{"blocked": {0, true, true}, "moving": {0.01, true, false}, "at rest within the limits": {0, false, false}} {
		d := NewStallDetector(1)
		for step := range 5 * timeConstant {
			d.Update([]float64{c.speed * float64(step)}, []float64{1}, c.saturated, timeConstant)
		}
		if d.Stalled != c.expected {
			t.Errorf("%s: Stalled is %v, expected %v", name, d.Stalled, c.expected)
		}
	}
}

func TestOscillationDetectedAfterLargeTransient(t *testing.T) {
	var d OscillationDetector
	for step := 0.0; step < 600; step++ {
		if d.Update(100*math.Exp(-step/10)+math.Sin(step/8), 0, 1, 20, 20) {
			return
		}
	}
	t.Error("a transient of 100 half-ranges hid the oscillation after it")
}
