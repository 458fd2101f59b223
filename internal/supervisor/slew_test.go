package supervisor

import (
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

// runReserve holds the learned part constant for a duration, while the command changes by getUsage times its
// limit. It returns the last limited part.
func runReserve(r *SlewReserve, duration, learned float64, getUsage func(step int) float64) (limited float64) {
	for step := range int(duration / stepInterval) {
		limited = r.Limit(learned, stepInterval)
		r.Observe(getUsage(step), stepInterval)
	}
	return limited
}

func TestSlewReserveKeepsOnlySteadyPartAtLimit(t *testing.T) {
	r, atRest, atLimit := SlewReserve{}, func(int) float64 { return 0 }, func(int) float64 { return 1 }
	runReserve(&r, 80, 2, atRest)
	testutil.AssertNear(t, "the learned part at the limit", runReserve(&r, 10, 5, atLimit), 2, 0.1)
	testutil.AssertNear(t, "the learned part 15 time constants later", runReserve(&r, 15, 5, atRest), 5, 0)
}

func TestSlewReserveIgnoresNoise(t *testing.T) {
	var r SlewReserve
	limited := runReserve(&r, 2, 5, func(step int) float64 { return float64(1 - 2*(step%2)) })
	testutil.AssertNear(t, "the learned part", limited, 5, 0)
}

func TestSlewReserveSteadyPartEndsWithItsLoad(t *testing.T) {
	var r SlewReserve
	runReserve(&r, 80, 2, func(int) float64 { return 0 })
	testutil.AssertNear(t, "the learned part at the limit", runReserve(&r, 40, 0, func(int) float64 { return 1 }), 0, 0.05)
}
