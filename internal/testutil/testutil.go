// Package testutil holds the assertions and helpers that tests share.
package testutil

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// Reporter is the part of testing.TB, and of rapid.T, that the assertions use.
type Reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

// AssertNear reports an error unless actual is within tolerance of expected.
func AssertNear(t Reporter, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s is %.6g, expected %.6g ± %.2g", name, actual, expected, tolerance)
	}
}

// AssertAtMost reports an error unless actual is at most bound.
func AssertAtMost(t Reporter, name string, actual, bound float64) {
	t.Helper()
	if !(actual <= bound) {
		t.Errorf("%s is %.4g, expected at most %.4g", name, actual, bound)
	}
}

// RequireNoError ends the test if err is not nil.
func RequireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SkipIfShort skips a slow test under -short.
func SkipIfShort(t testing.TB, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip(reason)
	}
}

// Must returns value, and panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// RelativeError returns ‖actual − expected‖/‖expected‖, in the Frobenius norm.
func RelativeError(actual, expected mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(actual, expected)
	return mat.Norm(&difference, 2) / max(mat.Norm(expected, 2), 1e-9)
}

// DenseFromRows returns a matrix with these rows.
func DenseFromRows(rows [][]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		m.SetRow(i, row)
	}
	return m
}
