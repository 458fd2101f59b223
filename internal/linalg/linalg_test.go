package linalg

import (
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func TestKernelsAgreeWithGonum(t *testing.T) {
	entry := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(-1, 1))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 8).Draw(t, "n")
		a, x := mat.NewDense(n, n, rapid.SliceOfN(entry, n*n, n*n).Draw(t, "a")), rapid.SliceOfN(entry, n, n).Draw(t, "x")
		times := func(m mat.Matrix) []float64 { return Product(m, mat.NewVecDense(n, x)).RawMatrix().Data }
		assertNear := func(what string, got, expected []float64) {
			if !floats.EqualApprox(got, expected, 1e-8) {
				t.Fatalf("%s: got %v, expected %v", what, got, expected)
			}
		}
		got, sparse := make([]float64, n), NewSparse(a)
		sparse.Mul(got, x)
		assertNear("Mul", got, times(a))
		sum, expectedSum := mat.DenseCopyOf(a), Product(a, a)
		sparse.AddProduct(sum.RawMatrix().Data, a.RawMatrix().Data, n, n)
		expectedSum.Add(expectedSum, a)
		assertNear("AddProduct", sum.RawMatrix().Data, expectedSum.RawMatrix().Data)
		if isZero := mat.Norm(a, 1) == 0; sparse.IsZero() != isZero {
			t.Fatalf("IsZero: expected %v", isZero)
		}
		assertNear("QuadraticForm", []float64{NewQuadraticForm(a).Evaluate(x)}, []float64{floats.Dot(x, times(a))})

		definite := Product(a, a.T())
		definite.Add(definite, Identity(n))
		var lower []float64
		for i := range n {
			lower = append(lower, definite.RawRowView(i)[:i+1]...)
		}
		if got = times(definite); !SolveSymmetric(lower, got) {
			t.Fatal("SolveSymmetric refused a definite matrix")
		}
		assertNear("SolveSymmetric", got, x)

		if mat.Cond(a, 2) < 1e4 && mat.Norm(a, 1) > 1e-100 {
			got = times(a)
			Solve(slices.Clone(a.RawMatrix().Data), got)
			assertNear("Solve", got, x)
		}
	})
}

func TestSingularMatricesAreRefused(t *testing.T) {
	if SolveSymmetric([]float64{1, 2, 1}, []float64{1, 1}) || SolveDense(mat.NewDense(2, 2, []float64{1, 2, 2, 4}), Identity(2)) != nil {
		t.Error("a solution was returned")
	}
}

func TestComponents(t *testing.T) {
	m := mat.NewDense(3, 4, []float64{1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1})
	expected := []Component{{[]int{0, 2}, []int{0, 3}}, {[]int{1}, []int{1}}}
	if got := Components(m); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
