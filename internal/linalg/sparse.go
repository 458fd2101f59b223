// Package linalg holds the few kernels that a control step needs and gonum
// does not offer without allocating, or without a call overhead that exceeds
// the work at these sizes. Matrices in slices are flat and row-major.
package linalg

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sparse is a matrix that keeps only its non-zero entries, so that decoupled
// axes and delay lines cost no more than they must.
//
// It stores the first two entries of every row, then the next two of every row, and so on (jagged
// diagonal storage). A product therefore has no inner loop, and consecutive sums are independent.
type Sparse struct {
	first, rest []entryPair
	isZero      bool
}

// entryPair is two entries of one row. Zeros fill what the row leaves unused.
type entryPair struct {
	row     int
	columns [2]uint32
	values  [2]float64
}

func (p *entryPair) dot(x []float64) float64 {
	return p.values[0]*x[p.columns[0]] + p.values[1]*x[p.columns[1]]
}

// NewSparse copies m.
func NewSparse(m mat.Matrix) Sparse {
	rows, columns := m.Dims()
	s, diagonals := Sparse{first: make([]entryPair, rows), isZero: true}, make([][]entryPair, columns)
	for i := range rows {
		for k, pair := range getEntryPairs(m, i) {
			if s.isZero = false; k == 0 {
				s.first[i] = pair
			} else {
				diagonals[k] = append(diagonals[k], pair)
			}
		}
	}
	s.rest = slices.Concat(diagonals...)
	return s
}

// getEntryPairs returns the non-zero entries of a row of m.
func getEntryPairs(m mat.Matrix, row int) (pairs []entryPair) {
	for j, value := range mat.Row(nil, row, m) {
		switch last := len(pairs) - 1; {
		case value == 0:
		case last >= 0 && pairs[last].values[1] == 0:
			pairs[last].columns[1], pairs[last].values[1] = uint32(j), value
		default:
			pairs = append(pairs, entryPair{row, [2]uint32{uint32(j), uint32(j)}, [2]float64{value, 0}})
		}
	}
	return pairs
}

// Mul sets the first entries of dst, one for each row, to the product with x.
// The two must not overlap.
func (s *Sparse) Mul(dst, x []float64) {
	first, rest := s.first, s.rest
	dst = dst[:len(first)]
	for i := range first {
		dst[i] = 0 + first[i].dot(x) // Adding to 0 avoids −0.
	}
	for i := range rest {
		dst[rest[i].row] += rest[i].dot(x)
	}
}

// AddProduct adds to dst the product with a matrix x. Both have columnCount columns, in rows that start stride apart.
func (s *Sparse) AddProduct(dst, x []float64, columnCount, stride int) {
	for _, pairs := range [...][]entryPair{s.first, s.rest} {
		for i := range pairs {
			for k, value := range pairs[i].values {
				if value != 0 {
					floats.AddScaled(dst[pairs[i].row*stride:][:columnCount], value, x[int(pairs[i].columns[k])*stride:][:columnCount])
				}
			}
		}
	}
}

// IsZero reports whether the matrix has no non-zero entry.
func (s *Sparse) IsZero() bool { return s.isZero }
