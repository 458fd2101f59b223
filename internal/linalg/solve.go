package linalg

import "math"

// MaxSymmetric is the size of the largest system that [SolveSymmetric] takes.
const MaxSymmetric = 8

// SolveSymmetric overwrites b with the solution of A x = b. A is positive
// definite and given as its lower triangle, row after row, which is overwritten
// by its LDLᵀ factors. It returns false if a pivot is not positive. A has at most
// [MaxSymmetric] rows.
func SolveSymmetric(a, b []float64) bool {
	var scaledRow, inverse [MaxSymmetric]float64
	n := len(b)
	at := 0
	for i := range n {
		row := a[at : at+i+1]
		scaled := scaledRow[:i+1]
		pivot, x := row[i], b[i]
		from := 0
		for j := range i {
			sum := row[j]
			for k, l := range a[from : from+j] {
				sum -= scaled[k] * l
			}
			l := sum * inverse[j]
			scaled[j], row[j] = sum, l
			pivot -= sum * l
			x -= l * b[j]
			from += j + 1
		}
		if !(pivot > 0) {
			return false
		}
		inverse[i], b[i] = 1/pivot, x
		at += i + 1
	}
	for i := range b {
		b[i] *= inverse[i]
	}
	for i := n - 1; i > 0; i-- {
		at -= i + 1
		x := b[i]
		for j, l := range a[at : at+i] {
			b[j] -= l * x
		}
	}
	return true
}

// Solve overwrites b with the solution of A x = b, by elimination with partial
// pivoting, which overwrites A. If A is singular the result is not finite.
func Solve(a, b []float64) {
	n := len(b)
	for i := range n {
		best, size := i, 0.0
		for r := i; r < n; r++ {
			if x := math.Abs(a[r*n+i]); x > size {
				best, size = r, x
			}
		}
		pivot := a[i*n+i : i*n+n]
		if best != i {
			other := a[best*n+i:][:len(pivot)]
			for k := range pivot {
				pivot[k], other[k] = other[k], pivot[k]
			}
			b[i], b[best] = b[best], b[i]
		}
		inverse := 1 / pivot[0]
		for r := i + 1; r < n; r++ {
			row := a[r*n+i:][:len(pivot)]
			if factor := row[0] * inverse; factor != 0 {
				for k, x := range pivot {
					row[k] -= factor * x
				}
				b[r] -= factor * b[i]
			}
		}
		pivot[0] = inverse
	}
	for i := n - 1; i >= 0; i-- {
		x := b[i]
		for k := i + 1; k < n; k++ {
			x -= a[i*n+k] * b[k]
		}
		b[i] = x * a[i*n+i]
	}
}
