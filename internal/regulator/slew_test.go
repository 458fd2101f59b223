package regulator

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/limits"
	"github.com/prodr/prodr/internal/testutil"
)

const testStiffness = 16 // 1/s²

// newTestSchedule returns the schedule for an error, under a horizontal rate limit.
func newTestSchedule(e []float64, rate float64) *SlewSchedule {
	limiter := limits.New([]float64{-9, -9, -9}, []float64{9, 9, 9}, []float64{rate, rate, 0}, 0.02, limits.Cone{})
	s := NewSlewSchedule()
	s.Update(e, make([]float64, 6), mat.DenseCopyOf(mat.NewDiagDense(3, []float64{testStiffness, testStiffness, testStiffness})), limiter)
	return s
}

// An oscillation of amplitude A at the frequency ω has a velocity of Aω and a jerk of Aω³.
func TestScheduledOscillationStaysWithinRateLimit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		e, rate := rapid.SliceOfN(rapid.Float64Range(-100, 100), 6, 6).Draw(r, "error"), rapid.Float64Range(0.1, 100).Draw(r, "rate")
		s := newTestSchedule(e, rate)
		frequency := s.scales[0] * math.Sqrt(testStiffness)
		jerk := frequency * frequency * max(frequency*math.Hypot(e[0], e[1]), math.Hypot(e[3], e[4]))
		if !(jerk < rate) || s.scales[1] != s.scales[0] || s.scales[2] != 1 {
			r.Fatalf("the scales %v give a jerk of %g", s.scales, jerk)
		}
	})
}

// At rest far downwind a vehicle looks as if an obstacle held it, yet its load must be learned.
func TestLoadGrowsSlowlyAtRest(t *testing.T) {
	measureGrowth := func(speed float64) float64 {
		state, load := []float64{1, 0, 0, speed, 0, 0}, make([]float64, 6)
		newTestSchedule(state, 1).UpdateLoad(load, []float64{0, 0, 0, 1, 0, 0}, state, 0.05, 1e9)
		return load[3]
	}
	testutil.AssertNear(t, "the growth at rest, relative to that in motion", measureGrowth(0)/measureGrowth(0.3), 0.1, 0.05)
}
