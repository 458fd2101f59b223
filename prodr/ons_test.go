package prodr

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// The reference forms A, solves with it, and checks the projection by the
// optimality conditions of the quadratic program.
func TestNewtonStepAndBoxProjection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.IntRange(1, 8).Draw(t, "d")
		const epsilon = 0.002
		o, box, a := newONS(d), newBoxQP(d), mat.NewSymDense(d, nil)
		o.restart(drawVector(t, d, 1), epsilon)
		for i := range d {
			a.SetSym(i, i, epsilon)
		}
		for range 12 {
			g := mat.NewVecDense(d, drawVector(t, d, 0.3))
			a.SymRankOne(a, 1, g)
			var z, gradient mat.VecDense
			requireNoError(t, z.SolveVec(a, g))
			z.SubVec(mat.NewVecDense(d, slices.Clone(o.theta)), &z)
			o.step(g.RawVector().Data, make([]float64, d))
			if !floats.EqualApprox(o.theta, z.RawVector().Data, 1e-9) {
				t.Fatalf("stepped to %v, expected %v", o.theta, z.RawVector().Data)
			}
			box.project(&o)
			z.SubVec(&z, mat.NewVecDense(d, o.theta))
			gradient.MulVec(a, &z)
			for i, x := range o.theta {
				f := gradient.AtVec(i)
				if math.Abs(x) > 1 || (f > 1e-8 && x != 1) || (f < -1e-8 && x != -1) {
					t.Fatalf("θ[%d] = %g is not optimal: the negative gradient is %g", i, x, f)
				}
			}
		}
	})
}
