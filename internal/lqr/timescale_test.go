package lqr

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

// newDiagonalDesign has an input on each of the first len(weights) states, and none on the rest.
func newDiagonalDesign(poles, weights []float64) *Design {
	n, m := len(poles), len(weights)
	p := Problem{
		Rate: 100, Plant: lti.StateSpace{A: mat.DenseCopyOf(mat.NewDiagDense(n, poles)), B: mat.DenseCopyOf(linalg.Block(linalg.Identity(n), 0, 0, n, m))},
		Rx: mat.NewDense(n, n, nil), Ru: linalg.Identity(m), RateCost: make([]float64, m),
	}
	for j, weight := range weights {
		p.Rx.Set(j, j, weight)
		p.Actuators = append(p.Actuators, lti.Actuator{Gain: 1})
	}
	return testutil.Must(NewDesign(p))
}

// An integrator with the state weight 1/τ² has its pole at about exp(−1/τ).
func TestDominantTimeConstantIgnoresUnexcitedMode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected, ratio := rapid.Float64Range(10, 200).Draw(t, "timeConstant"), rapid.Float64Range(1.1, 4).Draw(t, "ratio")
		d := newDiagonalDesign([]float64{1, math.Exp(-1 / (ratio * expected))}, []float64{1 / (expected * expected)})
		if math.Abs(d.Dominant.TimeConstant-expected) > 1.01 || math.Abs(d.TimeConstant-ratio*expected) > 1e-6 {
			t.Fatalf("the time constants are %g and %g, expected %g and %g", d.Dominant.TimeConstant, d.TimeConstant, expected, ratio*expected)
		}
	})
}

func TestDominantTimeConstantIsGeometricMeanOverInputs(t *testing.T) {
	d := newDiagonalDesign([]float64{1, 1}, []float64{1.0 / (20 * 20), 1.0 / (500 * 500)})
	testutil.AssertNear(t, "the dominant time constant", d.Dominant.TimeConstant, 100, 3)
}

func TestDominantTimeConstantHasNoBoundInSeconds(t *testing.T) {
	d := newDiagonalDesign([]float64{1}, []float64{1.0 / (3000 * 3000)})
	testutil.AssertNear(t, "the dominant time constant", d.Dominant.TimeConstant, 3000, 1)
	testutil.AssertNear(t, "the slowest pole's horizon", float64(d.Horizon), maxHorizonSeconds*d.Problem.Rate, 0)
}
