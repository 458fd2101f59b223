package estimation

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// sensor holds the evidence on whether one output is exact.
//
// White measurement noise n adds n[t] − A n[t−1] to the paper's residual. After a high-pass
// filter that has a lag-one autocorrelation near −0.55, where a white disturbance has −0.12 and
// a smooth one a positive value. Quantisation shows as a staircase.
type sensor struct {
	mean, previous       float64 // of the residual, and its last high-pass filtered value
	variance, covariance float64 // of that, at lags 0 and 1
	sampleCount          float64

	lastValue, lastChange float64
	minChange, maxChange  float64
	minSecondChange       float64 // the least nonzero difference between consecutive changes
	hasRepeatedChange     bool
	outlierChange         float64 // the last
	stairCount            int
	repeatFraction        float64 // of the recent samples that equal the one before
}

const (
	sensorMemory     = 256 // samples
	repeatMemory     = 128
	highPassGain     = 0.25
	whiteCorrelation = -0.12
	// A sensor counts as noisy at this many standard errors below whiteCorrelation, and stays so
	// down to half as many.
	noiseSignificance = 4.5
	minStairCount     = 1
	// A change below roundingRatio times both the value and the smallest change so far is rounding error, as between equal
	// differences of a quantised position.
	roundingRatio = 1e-9
)

// observeResidual takes this output's entry of the paper's residual.
func (s *sensor) observeResidual(residual float64) {
	filterGain := 1.0 / sensorMemory
	if s.sampleCount < sensorMemory {
		if s.sampleCount++; s.sampleCount == 1 {
			s.mean = residual
		}
		filterGain = 1 / s.sampleCount
	}
	highPass := residual - s.mean
	s.mean += highPassGain*highPass + linalg.SubnormalGuard
	s.variance += filterGain*(highPass*highPass-s.variance) + linalg.SubnormalGuard
	s.covariance += filterGain*(highPass*s.previous-s.covariance) + linalg.SubnormalGuard
	s.previous = highPass
}

// observeValue takes the measurement.
func (s *sensor) observeValue(value float64) {
	change := math.Abs(value - s.lastValue)
	switch {
	case change > 0 && change < roundingRatio*min(s.minChange, math.Abs(value)):
		change = 0 // It is neither a step nor the end of one.
	case change > 0:
		if change < s.minChange || s.minChange == 0 {
			s.minChange = change
		}
		if change > s.maxChange {
			s.maxChange = change
		}
		if second := math.Abs(change - s.lastChange); second < roundingRatio*change {
			s.hasRepeatedChange = true
		} else if second < s.minSecondChange || s.minSecondChange == 0 {
			s.minSecondChange = second
		}
	case s.lastChange > 0 && change == 0:
		s.stairCount++
	}
	if s.repeatFraction += linalg.SubnormalGuard - s.repeatFraction/repeatMemory; change == 0 {
		s.repeatFraction += 1.0 / repeatMemory
	}
	s.lastValue, s.lastChange = value, change
}

func (s *sensor) hasChanged() bool { return s.minChange > 0 }

// observeOutlier takes a measurement that was rejected. One that repeats the size of the last is a
// count of a coarse sensor, which a lone jump is not.
func (s *sensor) observeOutlier(value float64) {
	change := math.Abs(value - s.lastValue)
	if math.Abs(change-s.outlierChange) < roundingRatio*change {
		s.observeValue(value)
	} else if change > 0 {
		s.outlierChange = change
	}
}

// getResolution returns the quantisation step, or 0 if the output is continuous.
func (s *sensor) getResolution() float64 {
	if s.stairCount < minStairCount || s.minChange < 1e-7*s.maxChange {
		return 0
	}
	return s.minChange
}

// getMovingResolution returns the quantisation step of an output that has never rested, from the staircase of its changes, or 0.
// An exact output under a constant command has one too.
func (s *sensor) getMovingResolution() float64 {
	if !s.hasRepeatedChange {
		return 0
	}
	return s.minSecondChange
}

// isNoisy reports whether the residual has the signature of measurement noise, with a variance
// above minVariance. wasNoisy adds hysteresis.
func (s *sensor) isNoisy(minVariance float64, wasNoisy bool) bool {
	margin := noiseSignificance / math.Sqrt(s.sampleCount)
	if wasNoisy {
		margin /= 2
	}
	return s.variance > minVariance && s.covariance < (whiteCorrelation-margin)*s.variance
}

// getNoiseVariance returns the variance of the measurement noise, from the lag-one covariance.
func (s *sensor) getNoiseVariance() float64 {
	return max(-0.7*(s.covariance-whiteCorrelation*s.variance), computeQuantizationVariance(s.getResolution()))
}

func computeQuantizationVariance(resolution float64) float64 { return resolution * resolution / 12 }

// getCorrelationLength returns the number of samples over which the quantisation error is correlated, at most maxLength.
// That is about half of those between two changes.
func (s *sensor) getCorrelationLength(maxLength float64) float64 {
	return min(0.5+0.5/max(1-s.repeatFraction, 0), maxLength)
}
