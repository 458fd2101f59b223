package lqr

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/testutil"
)

func TestSolveDAREMatchesSciPy(t *testing.T) {
	var file struct {
		Cases []struct {
			Name               string
			A, B, Rx, Ru, P, K [][]float64
		}
	}
	if err := json.Unmarshal(testutil.Must(os.ReadFile("testdata/riccati.json")), &file); err != nil || len(file.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range file.Cases {
		t.Run(c.Name, func(t *testing.T) {
			solution := testutil.Must(SolveDARE(testutil.DenseFromRows(c.A), testutil.DenseFromRows(c.B), testutil.DenseFromRows(c.Rx), testutil.DenseFromRows(c.Ru)))
			testutil.AssertAtMost(t, "P's error", testutil.RelativeError(solution.P, testutil.DenseFromRows(c.P)), 1e-7)
			testutil.AssertAtMost(t, "K's error", testutil.RelativeError(solution.K, testutil.DenseFromRows(c.K)), 1e-7)
		})
	}
}

func TestSolveDARENilpotentA(t *testing.T) {
	solution := testutil.Must(SolveDARE(testutil.DenseFromRows([][]float64{{0, 1}, {0, 0}}), testutil.DenseFromRows([][]float64{{0}, {1}}), linalg.Identity(2), linalg.Identity(1)))
	if !mat.EqualApprox(solution.P, testutil.DenseFromRows([][]float64{{1, 0}, {0, 2}}), 1e-12) || mat.Norm(solution.K, 1) > 1e-12 {
		t.Errorf("P = %v, K = %v, expected diag(1, 2) and 0", mat.Formatted(solution.P), mat.Formatted(solution.K))
	}
}

func TestSolveDAREErrors(t *testing.T) {
	for name, c := range map[string]struct {
		a, b, rx [][]float64
		expected error
	}{
		"unstable mode uncontrollable": {[][]float64{{1.1, 0}, {0, 0.5}}, [][]float64{{0}, {1}}, [][]float64{{1, 0}, {0, 1}}, ErrNotStabilizable},
		"integrator uncontrollable":    {[][]float64{{1, 0}, {0, 0.5}}, [][]float64{{0}, {1}}, [][]float64{{1, 0}, {0, 1}}, ErrNotStabilizable},
		"unstable mode unobservable":   {[][]float64{{1.1, 0}, {0, 0.5}}, [][]float64{{1}, {1}}, [][]float64{{0, 0}, {0, 1}}, ErrNotDetectable},
		"position unobservable":        {[][]float64{{1, 0.02}, {0, 1}}, [][]float64{{0}, {0.02}}, [][]float64{{0, 0}, {0, 1}}, ErrNotDetectable},
	} {
		if _, err := SolveDARE(testutil.DenseFromRows(c.a), testutil.DenseFromRows(c.b), testutil.DenseFromRows(c.rx), linalg.Identity(1)); !errors.Is(err, c.expected) {
			t.Errorf("%s: got %v, expected %v", name, err, c.expected)
		}
	}
}
