package linalg

import "gonum.org/v1/gonum/mat"

// QuadraticForm is the function xᵀ M x, stored as its non-zero terms.
type QuadraticForm []quadraticTerm

// quadraticTerm is coefficient · x[i] · x[j], with i ≤ j.
type quadraticTerm struct {
	i, j        uint32
	coefficient float64
}

// NewQuadraticForm returns the form of the square matrix m.
func NewQuadraticForm(m mat.Matrix) (form QuadraticForm) {
	n, _ := m.Dims()
	for i := range n {
		for j := i; j < n; j++ {
			coefficient := m.At(i, j)
			if j > i {
				coefficient += m.At(j, i)
			}
			if coefficient != 0 {
				form = append(form, quadraticTerm{uint32(i), uint32(j), coefficient})
			}
		}
	}
	return form
}

// Evaluate returns xᵀ M x.
func (f QuadraticForm) Evaluate(x []float64) (sum float64) {
	for _, term := range f {
		sum += term.coefficient * x[term.i] * x[term.j]
	}
	return sum
}
