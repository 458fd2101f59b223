package estimation

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// kalmanGains is a filter's covariance, and the gains that follow from it.
type kalmanGains struct {
	covariance         []float64   // size×size, after a measurement
	gains              [][]float64 // by output
	innovationVariance []float64   // by output
}

func newKalmanGains(size, outputCount int) kalmanGains {
	g := kalmanGains{covariance: make([]float64, size*size), innovationVariance: make([]float64, outputCount)}
	for range outputCount {
		g.gains = append(g.gains, make([]float64, size))
	}
	return g
}

// predict advances the covariance over intervalRatio times the nominal interval, with f's process noise. Of the noise
// beyond one interval's, half enters before the transition.
func (g *kalmanGains) predict(f *kalmanFilter, transition []float64, intervalRatio float64) {
	n, p, earlyRatio := f.size, g.covariance, max(0, intervalRatio-1)/2
	for i, variance := range f.processVariance {
		p[i*n+i] += earlyRatio * variance
	}
	linalg.MulSquare(f.product, transition, p, n)
	for i := range n {
		for j := range i + 1 {
			p[i*n+j] = linalg.Dot(f.product[i*n:][:n], transition[j*n:])
			p[j*n+i] = p[i*n+j]
		}
		p[i*n+i] = math.Max(p[i*n+i], 0) + (intervalRatio-earlyRatio)*f.processVariance[i]
	}
}

// update sets the gains for f's outputs, and applies them to the covariance. It returns the largest relative change of an
// innovation variance.
func (g *kalmanGains) update(f *kalmanFilter) (change float64) {
	n, p, crossCovariance := f.size, g.covariance, f.workspace
	for o, row := range f.outputRows {
		for i := range n {
			crossCovariance[i] = linalg.Dot(row, p[i*n:])
		}
		predicted := math.Max(linalg.Dot(row, crossCovariance), 0)
		for i, x := range crossCovariance {
			// Rounding can break the Cauchy-Schwarz inequality, after which the covariance diverges.
			if limit := p[i*n+i] * predicted; x*x > limit {
				crossCovariance[i] = math.Copysign(math.Sqrt(math.Max(limit, 0)), x)
			}
		}
		variance := predicted + max(f.outputVariance[o], f.correlatedVariance[o])
		change = max(change, math.Abs(variance/g.innovationVariance[o]-1))
		g.innovationVariance[o] = variance
		for i, x := range crossCovariance {
			gain := x / variance
			g.gains[o][i] = gain
			for j, y := range crossCovariance {
				p[i*n+j] -= gain * y
			}
		}
	}
	return change
}
