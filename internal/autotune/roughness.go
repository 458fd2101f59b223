package autotune

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/metrics"
)

const (
	roughnessInterval = 0.02 // between the commands that are compared, s
	roughnessSamples  = 12   // in a window
	maxWindows        = 9
)

// roughnessMeter measures the RMS change of a command in roughnessInterval, as the median over several short
// windows, so that a single gust or fault does not count as noise.
type roughnessMeter struct {
	scorer  metrics.Scorer
	elapsed float64 // since the last sample, s

	windows     [maxWindows]float64
	windowCount int
}

func (m *roughnessMeter) reset() {
	m.scorer.Reset()
	m.windowCount = 0
}

// add takes the command in force, dt seconds after the previous call.
func (m *roughnessMeter) add(command []float64, dt float64) {
	if m.elapsed += dt; m.elapsed < roughnessInterval-dt/2 {
		return
	}
	// Changes that are due to noise grow with the square root of the interval.
	m.scorer.Add(0, command, math.Sqrt(m.elapsed/roughnessInterval))
	m.elapsed = 0
	if m.scorer.SampleCount() == roughnessSamples {
		m.windows[m.windowCount%maxWindows] = m.scorer.Score().Roughness
		m.windowCount++
		m.scorer.Reset()
	}
}

// computeRampRoughness returns the roughness of a command that changes at a constant rate, in steps that are
// interval seconds apart.
func computeRampRoughness(rate, interval float64) float64 {
	return rate * math.Sqrt(roughnessInterval*max(interval, roughnessInterval))
}

// getMedian returns the median of the last windows.
func (m *roughnessMeter) getMedian() float64 {
	windows := m.windows
	return linalg.SortAndGetMedian(windows[:min(m.windowCount, maxWindows)])
}
