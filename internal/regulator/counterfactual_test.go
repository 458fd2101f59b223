package regulator

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

// The reference is two direct simulations under the same disturbances, with and without a correction.
func TestCounterfactualMatchesSimulation(t *testing.T) {
	d := testutil.Must(lqr.NewDesign(lqr.Problem{
		Rate: 20, Plant: lti.StateSpace{A: mat.NewDense(2, 2, []float64{1, 0.05, 0.1, 1}), B: mat.NewDense(2, 1, []float64{0, 0.05})},
		Actuators: []lti.Actuator{{Gain: 1, Lag: 0.1, Delay: 0.05}}, Rx: linalg.Identity(2), Ru: linalg.Identity(1), RateCost: []float64{0},
	}))
	size, _ := d.Acl.Dims()
	// simulateStep advances z, and returns the step's cost plus the change in the cost-to-go.
	simulateStep := func(z *mat.VecDense, correction float64, w []float64) float64 {
		u := correction - mat.Dot(d.K.RowView(0), z)
		cost := mat.Inner(z, d.System.Rx, z) + d.System.Ru.At(0, 0)*u*u - mat.Inner(z, d.P, z)
		z.MulVec(d.System.A, z)
		z.AddScaledVec(z, u, d.System.B.ColView(0))
		for i, x := range w {
			z.SetVec(i, z.AtVec(i)+x)
		}
		return cost + mat.Inner(z, d.P, z)
	}
	c, random := NewCounterfactual(d), rand.New(rand.NewPCG(1, 1))
	corrected, plain := mat.NewVecDense(size, nil), mat.NewVecDense(size, nil)
	for range 100 {
		q, w := random.NormFloat64(), []float64{0.1 * random.NormFloat64(), 0.1 * random.NormFloat64()}
		c.Propose([]float64{q}, nil, nil)
		testutil.AssertNear(t, "the excess cost", c.Advance(w, 1), simulateStep(corrected, -q, w)-simulateStep(plain, 0, w), 1e-8)
		feedback := d.K.At(0, 0)*plain.AtVec(0) + d.K.At(0, 1)*plain.AtVec(1)
		testutil.AssertNear(t, "the feedback's loss", c.EvaluateFeedback(corrected.RawVector().Data[:2], []float64{0, 0}), d.Sigma.At(0, 0)*feedback*feedback, 1e-8)
	}
	c.Propose([]float64{1}, []float64{3, 0}, []float64{2, 0})
	testutil.AssertNear(t, "the correction for an estimate above the measurement", c.Correction[0], -1-d.K.At(0, 0), 1e-12)
}
