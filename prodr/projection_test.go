package prodr

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func requireNoError(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDenseFromRows(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// drawVector draws entries from a grid, so that ties and zeros are common.
func drawVector(t *rapid.T, n int, scale float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = scale * float64(rapid.IntRange(-1000, 1000).Draw(t, "entry")) / 1000
	}
	return v
}

func drawScale(t *rapid.T, decades int) float64 {
	return math.Pow(10, float64(rapid.IntRange(-decades, decades).Draw(t, "decade")))
}

func drawSigma(t *rapid.T, du int) *mat.Dense {
	root := mat.NewDense(du, du, drawVector(t, du*du, 2))
	var sigma mat.Dense
	sigma.Mul(root, root.T())
	for i := range du {
		sigma.Set(i, i, sigma.At(i, i)+0.05)
	}
	return &sigma
}

func drawSafeSet(t *rapid.T, memory int) SafeSet {
	return SafeSet{
		Memory: rapid.IntRange(1, memory).Draw(t, "memory"),
		Radius: rapid.Float64Range(0.01, 10).Draw(t, "radius"),
		Decay:  rapid.Float64Range(0.1, 1).Draw(t, "decay"),
	}
}

// playPolicy returns Σ_i M_i w[t−i].
func playPolicy(policy []*mat.Dense, h *History) []float64 {
	du, dx := policy[0].Dims()
	sum := mat.NewVecDense(du, nil)
	for i, m := range policy {
		var term mat.VecDense
		term.MulVec(m, mat.NewVecDense(dx, h.At(i+1)))
		sum.AddVec(sum, &term)
	}
	return sum.RawVector().Data
}

func TestBarrierMatchesSemidefiniteProgram(t *testing.T) {
	data, err := os.ReadFile("testdata/projection.json")
	requireNoError(t, err)
	var file struct {
		Cases []struct {
			Sigma, History         [][]float64
			Policy                 [][][]float64
			Radius, Decay, Barrier float64
		}
	}
	requireNoError(t, json.Unmarshal(data, &file))
	if len(file.Cases) != 18 {
		t.Fatalf("read %d cases, expected 18", len(file.Cases))
	}
	for i, c := range file.Cases {
		metric, err := NewMetric(newDenseFromRows(c.Sigma))
		requireNoError(t, err)
		history, err := NewHistory(len(c.History[0]), SafeSet{len(c.History), c.Radius, c.Decay})
		requireNoError(t, err)
		for _, w := range slices.Backward(c.History) {
			history.Push(w)
		}
		var policy []*mat.Dense
		for _, m := range c.Policy {
			policy = append(policy, newDenseFromRows(m))
		}
		q := playPolicy(policy, history)
		got := metric.Project(make([]float64, len(q)), make([]float64, len(q)), q, history.Radius())
		if !(math.Abs(got-c.Barrier) <= 1e-6*max(1, c.Barrier)) {
			t.Errorf("case %d: barrier %.8f, expected %.8f", i, got, c.Barrier)
		}
	}
}

// A vector g is a subgradient of the convex S at q when S(p) ≥ S(q) + gᵀ(p − q)
// for every p. Unlike a finite difference, that also holds at kinks.
func TestBarrierSubgradient(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		du := rapid.IntRange(1, 5).Draw(t, "du")
		metric, err := NewMetric(drawSigma(t, du))
		requireNoError(t, err)
		radius := math.Abs(drawVector(t, 1, 1)[0])
		q, played, gradient, unused := drawVector(t, du, 3), make([]float64, du), make([]float64, du), make([]float64, du)
		at := metric.Project(played, gradient, q, radius)
		for range 20 {
			move := drawVector(t, du, drawScale(t, 3))
			p := floats.AddTo(make([]float64, du), q, move)
			if s, plane := metric.Project(played, unused, p, radius), at+floats.Dot(gradient, move); !(s >= plane-1e-9) {
				t.Fatalf("S is %g, below its tangent plane at %g", s, plane)
			}
		}
	})
}

func TestSurrogateLossBoundsPlayedLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		du := rapid.IntRange(1, 5).Draw(t, "du")
		metric, err := NewMetric(drawSigma(t, du))
		requireNoError(t, err)
		q, y, played := drawVector(t, du, 3), drawVector(t, du, 3), make([]float64, du)
		barrier := metric.Project(played, make([]float64, du), q, math.Abs(drawVector(t, 1, 2)[0]))
		surrogate := metric.Distance(q, y) + metric.BarrierWeight(played, q, y)*barrier
		if loss := metric.Distance(played, y); !(loss <= surrogate+1e-9) {
			t.Fatalf("played loss %g exceeds the surrogate %g", loss, surrogate)
		}
	})
}

func TestProjectionAtRadiusZero(t *testing.T) {
	metric, err := NewMetric(mat.NewDiagDense(2, []float64{4, 9}))
	requireNoError(t, err)
	played, gradient := []float64{7, 7}, []float64{7, 7}
	if s := metric.Project(played, gradient, []float64{0, 0}, 0); s != 0 || computeNorm(played) != 0 || computeNorm(gradient) != 0 {
		t.Errorf("zero proposal: S %g, played %v, gradient %v; expected zeros", s, played, gradient)
	}
	s := metric.Project(played, gradient, []float64{-2, 1}, 0)
	if s != 4 || computeNorm(played) != 0 || !floats.EqualApprox(gradient, []float64{-2, 0}, 1e-12) {
		t.Errorf("S %g, played %v, gradient %v; expected 4, zero and [-2 0]", s, played, gradient)
	}
}
