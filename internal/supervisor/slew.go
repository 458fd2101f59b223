package supervisor

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// SlewReserve keeps part of one input's rate limit for the feedback. A command that stays at that limit lags, which
// can start a limit cycle or lose an unstable plant. So as the command approaches it, its learned part fades to
// its steady value. Times are in closed-loop time constants. The zero value fades nothing.
type SlewReserve struct {
	usage, peakUsage float64 // the command's rate over its limit: a running mean, and its peak
	steady           float64 // a running mean of the learned part
}

const (
	// The usage is a mean over usageTime, in which sensor noise cancels. Its peak decays over usageMemory.
	usageTime, usageMemory = 0.2, 15
	// The learned part fades out between these peaks.
	freeUsage, maxUsage = 0.45, 0.8
	steadyLearnedTime   = 8
)

// Observe takes a step's change of the command, over the largest change that the limit allows.
func (r *SlewReserve) Observe(usage, interval float64) {
	updateMean(&r.usage, usage, interval/usageTime)
	updatePeak(&r.peakUsage, min(1, math.Abs(r.usage)), interval/usageMemory)
}

// Limit returns the learned part of the command, faded towards its steady value.
func (r *SlewReserve) Limit(learned, interval float64) float64 {
	factor := linalg.Clamp((maxUsage-r.peakUsage)/(maxUsage-freeUsage), 0, 1)
	// While it is faded, the steady value may only shrink. It then ends with its load, and cannot wind up.
	shrunk := linalg.Clamp(learned, min(0, r.steady), max(0, r.steady))
	updateMean(&r.steady, shrunk+factor*(learned-shrunk), interval/steadyLearnedTime)
	return learned + (1-factor)*(r.steady-learned)
}
