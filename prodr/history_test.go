package prodr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

// Samples span 200 decades, so a running sum that subtracts would fail at once.
func TestHistoryRadiusMatchesDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := drawSafeSet(t, 13)
		h, err := NewHistory(2, set)
		requireNoError(t, err)
		var past [][]float64
		for range 60 {
			if rapid.IntRange(0, 50).Draw(t, "reset") == 37 {
				h.Reset()
				past = nil
			}
			w := drawVector(t, 2, drawScale(t, 100))
			h.Push(w)
			past = slices.Insert(past, 0, w)
			var expected float64
			for i, w := range past[:min(len(past), set.Memory)] {
				expected += set.Bound(i+1) * floats.Norm(w, 2)
				if !slices.Equal(h.At(i+1), w) {
					t.Fatalf("w[t-%d] is %v, expected %v", i+1, h.At(i+1), w)
				}
			}
			if !(math.Abs(h.Radius()-expected) <= 1e-12*expected) {
				t.Fatalf("radius %g, expected %g", h.Radius(), expected)
			}
		}
	})
}

func TestHistoryZeroesNonFiniteSamples(t *testing.T) {
	h, err := NewHistory(2, SafeSet{Memory: 4, Radius: 1, Decay: 0.5})
	requireNoError(t, err)
	h.Push([]float64{3, 4})
	if h.Push([]float64{math.NaN(), 1}) || h.Push([]float64{1, math.Inf(-1)}) {
		t.Error("a sample that is not finite was accepted")
	}
	if h.Radius() != 1.25 || computeNorm(h.At(1)) != 0 {
		t.Errorf("radius %g and newest sample %v, expected 1.25 and zero", h.Radius(), h.At(1))
	}
}
