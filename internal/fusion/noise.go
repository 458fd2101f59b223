package fusion

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

// noiseMemory is the number of samples over which a noiseEstimator averages.
const noiseMemory = 200

// initialCount is the number of differences whose median starts the average. One outlier among them would
// otherwise dominate it for minutes.
const initialCount = 18

// minVariance keeps the filter regular under exact measurements.
const minVariance = 1e-12

// A noiseEstimator estimates the variance of the white noise on a smooth vector signal, from its third
// differences. The estimate is the mean over the axes. The zero value is ready to use.
type noiseEstimator struct {
	differences [3]r3.Vec // the last sample, and its first and second difference
	sampleCount int
	initial     [initialCount]float64
	variance    float64
}

// Add takes the next sample. Once the estimate has converged, an outlier raises it by at most 5%.
func (n *noiseEstimator) Add(sample r3.Vec) {
	for i, previous := range n.differences {
		n.differences[i], sample = sample, r3.Sub(sample, previous)
	}
	if n.sampleCount++; n.sampleCount <= len(n.differences) {
		return
	}
	// A third difference has the weights 1, −3, 3, −1.
	const weightNorm2, outlierRatio = 20, 10
	variance, count := r3.Norm2(sample)/(3*weightNorm2), n.sampleCount-len(n.differences)
	if count <= initialCount {
		const medianToMean = 1.27 // of χ² with three degrees of freedom
		n.initial[count-1] = variance
		n.variance = max(medianToMean*linalg.SortAndGetMedian(n.initial[:count]), minVariance)
		return
	}
	variance = min(variance, outlierRatio*n.variance)
	n.variance = max(n.variance+(variance-n.variance)/float64(min(count, noiseMemory)), minVariance)
}

// isReady reports whether enough samples have been seen for a rough estimate.
func (n *noiseEstimator) isReady() bool { return n.sampleCount >= len(n.differences)+initialCount }

// isNegligible reports whether the signal is exact, up to rounding error and isolated outliers.
func (n *noiseEstimator) isNegligible() bool { return n.variance < 2*minVariance }

// Variance returns the estimate.
func (n *noiseEstimator) Variance() float64 { return max(n.variance, minVariance) }

// A positionNoiseEstimator returns the smaller of two estimates, since each errs only upwards. Uneven sample
// intervals raise that of the raw position. A wrong velocity raises that of the position less its integral.
type positionNoiseEstimator struct {
	raw, unexplained noiseEstimator
	slow             noiseEstimator // as unexplained, from one sample in each slowInterval
	integral         r3.Vec
	elapsed          float64 // s since slow's last sample
}

// Add takes the next position, and the mean velocity in the dt seconds since the last.
func (n *positionNoiseEstimator) Add(position, velocity r3.Vec, dt float64) {
	const slowInterval = 0.8 // s
	n.integral = r3.Add(n.integral, r3.Scale(dt, velocity))
	n.raw.Add(position)
	n.unexplained.Add(r3.Sub(position, n.integral))
	if n.elapsed += dt; n.elapsed >= slowInterval {
		n.slow.Add(r3.Sub(position, n.integral))
		n.elapsed = 0
	}
}

// Variance returns the estimate.
func (n *positionNoiseEstimator) Variance() float64 {
	return min(n.raw.Variance(), n.unexplained.Variance())
}
