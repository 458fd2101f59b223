package prodr

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// computeNorm returns ‖v‖, which is not finite if an entry is not. The plain sum of
// squares serves unless it is close to overflow or underflow.
func computeNorm(v []float64) float64 {
	var sum float64
	for _, x := range v {
		sum += x * x
	}
	if sum > 1e-280 && sum < 1e280 {
		return math.Sqrt(sum)
	}
	return floats.Norm(v, 2)
}
