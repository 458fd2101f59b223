package lqr

import (
	"errors"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Solution is the optimal feedback u = −K x for x[t+1] = A x[t] + B u[t] under the
// cost xᵀRx x + uᵀRu u.
type Solution struct {
	P     *mat.Dense   // the Riccati solution
	Sigma *mat.Dense   // Ru + BᵀPB
	K     *mat.Dense   // Σ⁻¹BᵀPA
	Acl   *mat.Dense   // A − BK
	Poles []complex128 // the eigenvalues of Acl
}

// The failures of [SolveDARE].
var (
	ErrNotStabilizable = errors.New("the model cannot be stabilised: the inputs do not reach a mode that does not decay by itself")
	ErrNotDetectable   = errors.New("the model cannot be detected: the cost does not see a mode that does not decay by itself")
)

// SolveDARE finds the stabilising solution of the discrete Riccati equation
//
//	P = Rx + AᵀPA − AᵀPB (Ru + BᵀPB)⁻¹ BᵀPA.
//
// The shapes must agree, and Rx and Ru must be positive
// semidefinite; A may be singular. Every pole of the result lies inside the unit
// circle. If there is no such solution, the error is [ErrNotStabilizable] or
// [ErrNotDetectable].
func SolveDARE(a, b, rx, ru mat.Matrix) (*Solution, error) {
	if solution := solveStabilizing(a, b, rx, ru); solution != nil {
		return solution, nil
	}
	n, du := b.Dims()
	if solveStabilizing(a, b, linalg.Identity(n), linalg.Identity(du)) == nil {
		return nil, ErrNotStabilizable
	}
	return nil, ErrNotDetectable
}

// solveStabilizing returns nil if it finds no stabilising solution.
func solveStabilizing(a, b, rx, ru mat.Matrix) *Solution {
	solution := computeGains(a, b, ru, solveByDoubling(a, b, rx, ru))
	if du, _ := ru.Dims(); mat.Cond(ru, 2) > 1e12 || mat.Norm(ru, 1) == 0 {
		// Doubling inverts Ru. Start from a regularized Ru instead, and refine.
		regularized := linalg.Identity(du)
		regularized.Scale(math.Pow(mat.Norm(b, 2), 2)*mat.Norm(rx, 2), regularized)
		regularized.Add(regularized, ru)
		solution = refineByNewton(a, b, rx, ru, computeGains(a, b, regularized, solveByDoubling(a, b, rx, regularized)))
	}
	if solution == nil {
		return nil
	}
	var eigen mat.Eigen
	if !eigen.Factorize(solution.Acl, mat.EigenNone) {
		return nil
	}
	solution.Poles = eigen.Values(nil)
	// Rounding moves a double pole on the unit circle by about 1e-8.
	if !(solution.SpectralRadius() < 1-1e-7) {
		return nil
	}
	return solution
}

// computeGains returns the gains that go with a cost-to-go, or nil if there are none.
func computeGains(a, b, ru mat.Matrix, p *mat.Dense) *Solution {
	if p == nil {
		return nil
	}
	solution := &Solution{P: p, Sigma: linalg.Product(b.T(), p, b), Acl: &mat.Dense{}}
	solution.Sigma.Add(solution.Sigma, ru)
	linalg.Symmetrize(solution.Sigma)
	if solution.K = linalg.SolveDense(solution.Sigma, linalg.Product(b.T(), p, a)); solution.K == nil {
		return nil
	}
	solution.Acl.Sub(a, linalg.Product(b, solution.K))
	return solution
}

// refineByNewton is Newton's method (Hewer 1971): it takes stabilising gains to the optimal
// ones by finding their cost-to-go and the best gains for that, in turn.
func refineByNewton(a, b, rx, ru mat.Matrix, solution *Solution) *Solution {
	n, _ := a.Dims()
	for range 50 {
		if solution == nil {
			break
		}
		cost := linalg.Product(solution.K.T(), ru, solution.K)
		cost.Add(cost, rx)
		next := computeGains(a, b, ru, solveByDoubling(solution.Acl, mat.NewDense(n, 1, nil), cost, linalg.Identity(1)))
		if next != nil && mat.EqualApprox(next.K, solution.K, 1e-11) {
			return next
		}
		solution = next
	}
	return nil
}

// solveByDoubling is the structure-preserving doubling algorithm (Chu, Fan, Lin and
// Wang 2004): after k rounds H is the cost-to-go over 2^k steps. It returns nil
// if H does not converge.
func solveByDoubling(a0, b, rx, ru mat.Matrix) *mat.Dense {
	n, _ := a0.Dims()
	inputs := linalg.SolveDense(ru, b.T())
	if inputs == nil {
		return nil
	}
	a, g, h := mat.DenseCopyOf(a0), linalg.Product(b, inputs), mat.DenseCopyOf(rx)
	for range 64 {
		w := linalg.Product(g, h)
		w.Add(w, linalg.Identity(n))
		var both mat.Dense
		both.Augment(a, g)
		solved := linalg.SolveDense(w, &both)
		if solved == nil {
			return nil
		}
		wa, wg := solved.Slice(0, n, 0, n), solved.Slice(0, n, n, 2*n)
		step := linalg.Product(a.T(), h, wa)
		h.Add(h, step)
		g.Add(g, linalg.Product(a, wg, a.T()))
		a = linalg.Product(a, wa)
		linalg.Symmetrize(h)
		linalg.Symmetrize(g)
		if hasConverged(step, h) {
			return h
		}
	}
	return nil
}

// hasConverged compares entry by entry, so that states in small units converge too.
func hasConverged(step, h *mat.Dense) bool {
	n, _ := h.Dims()
	for i := range n {
		if !(math.Abs(step.At(i, i)) <= 1e-14*math.Abs(h.At(i, i))) || math.IsInf(h.At(i, i), 0) {
			return false
		}
	}
	return true
}

// SpectralRadius returns the magnitude of the slowest pole.
func (s *Solution) SpectralRadius() float64 {
	radius := 0.0
	for _, pole := range s.Poles {
		radius = max(radius, cmplx.Abs(pole))
	}
	return radius
}
