package linalg

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Identity returns the n×n identity matrix.
func Identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// Product returns the product of its factors as a new matrix.
func Product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

// SolveDense returns a⁻¹b, or nil if a is singular or the result is not finite. A
// large condition number is no failure: it comes from the states' units.
func SolveDense(a, b mat.Matrix) *mat.Dense {
	var x mat.Dense
	var condition mat.Condition
	if err := x.Solve(a, b); err != nil && (!errors.As(err, &condition) || math.IsInf(float64(condition), 0)) {
		return nil
	}
	if !IsFinite(mat.Sum(&x)) {
		return nil
	}
	return &x
}

// Block returns a view of the rows×columns entries of m that start at (i, j).
func Block(m *mat.Dense, i, j, rows, columns int) *mat.Dense {
	return m.Slice(i, i+rows, j, j+columns).(*mat.Dense)
}

// Diagonal returns a copy of the diagonal of the square matrix m.
func Diagonal(m *mat.Dense) []float64 {
	n, _ := m.Dims()
	diagonal := make([]float64, n)
	for i := range diagonal {
		diagonal[i] = m.At(i, i)
	}
	return diagonal
}

// Symmetrize replaces m by (m + mᵀ)/2.
func Symmetrize(m *mat.Dense) {
	m.Add(m, mat.DenseCopyOf(m.T()))
	m.Scale(0.5, m)
}

// EquilibriumProjector returns the orthogonal projector on the null space of a − I: the
// states that x[t+1] = a x[t] leaves unchanged.
func EquilibriumProjector(a *mat.Dense) *mat.Dense {
	n, _ := a.Dims()
	drift := Identity(n)
	drift.Sub(a, drift)
	return NullSpaceProjector(drift, 1e-12)
}

// NullSpaceProjector returns the orthogonal projector on the directions in which the square matrix m
// has a singular value of at most tolerance.
func NullSpaceProjector(m *mat.Dense, tolerance float64) *mat.Dense {
	n, _ := m.Dims()
	projector := mat.NewDense(n, n, nil)
	var svd mat.SVD
	if svd.Factorize(m, mat.SVDFull) {
		var v mat.Dense
		svd.VTo(&v)
		for i, value := range svd.Values(nil) {
			if value <= tolerance {
				projector.RankOne(projector, 1, v.ColView(i), v.ColView(i))
			}
		}
	}
	// Rounding restores exact zeros, so that the projector is sparse.
	projector.Apply(func(_, _ int, x float64) float64 { return math.Round(x*1e12) / 1e12 }, projector)
	return projector
}

// PseudoInverse returns the Moore–Penrose inverse of m.
func PseudoInverse(m mat.Matrix) *mat.Dense {
	rows, columns := m.Dims()
	inverse := mat.NewDense(columns, rows, nil)
	var svd mat.SVD
	if svd.Factorize(m, mat.SVDThin) {
		if rank := svd.Rank(1e-12); rank > 0 {
			svd.SolveTo(inverse, Identity(rows), rank)
		}
	}
	return DropRoundingError(inverse)
}

// HasFullColumnRank reports whether the columns of m are linearly independent.
func HasFullColumnRank(m mat.Matrix) bool {
	_, columns := m.Dims()
	var svd mat.SVD
	return svd.Factorize(m, mat.SVDNone) && svd.Rank(1e-9) == columns
}

// DropRoundingError sets the entries of m that are negligible beside the largest of their row to
// zero, so that it is as sparse as in exact arithmetic. It returns m.
func DropRoundingError(m *mat.Dense) *mat.Dense {
	rows, _ := m.Dims()
	for i := range rows {
		row := m.RawRowView(i)
		threshold := 1e-13 * floats.Norm(row, math.Inf(1))
		for j, x := range row {
			if math.Abs(x) < threshold {
				row[j] = 0
			}
		}
	}
	return m
}
