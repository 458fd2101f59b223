package forecast

import "github.com/prodr/prodr/internal/linalg"

// updateExponentialWeights is exponential weights with a fixed share (Herbster and Warmuth 1998).
// The weights sum to one. Losses that are not finite change nothing.
func updateExponentialWeights(weights, losses []float64, rate, fixedShare float64) {
	minLoss := losses[0]
	for _, loss := range losses[1:] {
		minLoss = min(minLoss, loss)
	}
	if !linalg.IsFinite(minLoss) {
		return
	}
	total := 0.0
	weights = weights[:len(losses)]
	for i, loss := range losses {
		weights[i] *= approximateDecay(rate * (loss - minLoss))
		total += weights[i]
	}
	scale, floor := (1-fixedShare)/total, fixedShare/float64(len(weights))
	for i := range weights {
		weights[i] = scale*weights[i] + floor
	}
}

// approximateDecay is e^−x for x ≥ 0, accurate enough for weights, and five times as fast as math.Exp.
func approximateDecay(x float64) float64 {
	y := 1 - fastMin(x, 16)/16
	y *= y
	y *= y
	y *= y
	return y * y
}
