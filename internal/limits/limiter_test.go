package limits

import (
	"math"
	"testing"
)

const gravity = 10

func newMultirotorLimiter(replacesBox bool) *Limiter {
	return New([]float64{-10, -10, -8}, []float64{10, 10, 20}, []float64{0, 0, 0}, 0.02, Cone{TiltTangent: 1, Gravity: gravity, ReplacesBox: replacesBox})
}

func TestConeReplacesBox(t *testing.T) {
	for replacesBox, expected := range map[bool]float64{false: 10, true: 15} {
		u := []float64{16, 0, 5}
		if newMultirotorLimiter(replacesBox).Apply(u, make([]float64, 3), 1); u[0] != expected {
			t.Errorf("ReplacesBox %v: got %g, expected %g", replacesBox, u[0], expected)
		}
	}
}

func TestFullThrustLeavesHorizontalControl(t *testing.T) {
	u := []float64{4, 0, 100}
	if newMultirotorLimiter(false).Apply(u, make([]float64, 3), 1); math.Abs(u[0]-4) > 1e-9 || math.Abs(math.Hypot(u[0], u[2]+gravity)-30) > 1e-9 {
		t.Errorf("got %v, expected 4 on x and a thrust of 30", u)
	}
}

func TestWithRateKeepsTheTighterLimit(t *testing.T) {
	l := New([]float64{-1, -1, -1}, []float64{1, 1, 1}, []float64{0, 2, 0}, 0.1, Cone{}).WithRate(5, 0, 1)
	u := []float64{1, 1, 1}
	if l.Apply(u, make([]float64, 3), 1); [3]float64(u) != [3]float64{0.5, 0.2, 1} {
		t.Errorf("got %v, expected [0.5 0.2 1]", u)
	}
}

func TestApplyReplacesNaN(t *testing.T) {
	u := []float64{math.NaN(), 2, 0}
	if clipped := newMultirotorLimiter(false).Apply(u, []float64{1, 1, 1}, 1); u[0] != 1 || u[1] != 2 || !clipped {
		t.Errorf("got %v and clipped %v, expected the previous command in place of the NaN", u, clipped)
	}
}
