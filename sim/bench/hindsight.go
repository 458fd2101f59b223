package bench

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// computeHindsightRegret returns the regret of the policy q = Σ M_i G w[t−i] over the safe set's
// memory that least squares fits to each whole flight afterwards.
func (e *environment) computeHindsightRegret() float64 {
	memory, gain := e.plain.SafeSet.Memory, floats.Dot(e.plain.G.RawRowView(0), e.disturbanceInput)
	total := 0.0
	for flight, d := range e.disturbances {
		features := mat.NewDense(stepCount, memory, nil)
		features.Apply(func(t, i int, _ float64) float64 {
			if t <= i {
				return 0
			}
			return gain * d[t-1-i]
		}, features)
		target := mat.NewVecDense(stepCount, e.optimalFeedforward[flight][:stepCount])
		var gram mat.SymDense
		gram.SymOuterK(1, features.T())
		fit := linalg.SolveDense(&gram, linalg.Product(features.T(), target))
		if fit == nil {
			return math.NaN()
		}
		distance := floats.Distance(linalg.Product(features, fit).RawMatrix().Data, target.RawVector().Data, 2)
		total += e.plain.Sigma.At(0, 0) * distance * distance
	}
	return total / (flightCount * stepCount)
}
