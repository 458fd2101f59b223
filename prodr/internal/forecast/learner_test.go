package forecast

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
)

// The closed form must equal the forecast, run forward and summed term by term.
func TestForecastSumMatchesSimulation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, du := rapid.IntRange(1, 4).Draw(t, "n"), rapid.IntRange(1, 2).Draw(t, "du")
		draw := func(count int, size float64) []float64 {
			return rapid.SliceOfN(rapid.Float64Range(-size, size), count, count).Draw(t, "entries")
		}
		f, c, p := mat.NewDense(n, n, draw(n*n, 0.8/float64(n))), mat.NewDense(du, n, draw(du*n, 1)), draw(n, 1)
		theta, s, b := featureVector(draw(featureCount, 0.01)), featureVector(draw(featureCount, 1)), newFilterBank(30, 1)
		summation, _, err := newForecastSum(c, f, b)
		if err != nil {
			t.Fatal(err)
		}
		responses := make([]response, du)
		summation.computeWeights(responses, 1, &theta, p)

		expected, term, predicted := make([]float64, du), mat.NewDense(n, 1, p), s
		for range 400 {
			delta := theta.dot(&predicted)
			floats.AddScaled(expected, delta, linalg.Product(c, term).RawMatrix().Data)
			b.advance(&predicted, delta, 1)
			term = linalg.Product(f, term)
		}
		for j := range expected {
			if got := responses[j].weights[1].dot(&s); math.Abs(got-expected[j]) > 1e-9 {
				t.Fatalf("got %g, expected %g", got, expected[j])
			}
		}
	})
}

func TestSinusoidTrackerConvergesInHalfPeriod(t *testing.T) {
	for _, omega := range []float64{0.03, 0.06, 0.12} {
		b, sinusoid := newFilterBank(32, 1), func(i int) float64 { return 3 + math.Sin(omega*float64(i)+1) }
		var tr sinusoidTracker
		n := int(math.Pi / omega)
		for i := 1; i <= n; i++ {
			tr.observe(b, sinusoid(i)-sinusoid(i-1), 1e6, 1e-12)
		}
		if got := tr.tableIndex / b.tableScale; math.Abs(got-omega) > 0.01*omega || math.Abs(tr.v-(sinusoid(n+1)-sinusoid(n))) > 1e-4 {
			t.Errorf("at ω = %g it found %g, and the increment %g", omega, got, tr.v)
		}
	}
}

func TestMomentsMatchOuterProduct(t *testing.T) {
	s := featureVector{2, 3, 5, 7, 11, 13, 17, 19}
	var m moments
	m.add(&s, 23, 0.5)
	index := 0
	for i, x := range append(s[:], 23) {
		for _, y := range s[:min(i+1, featureCount)] {
			if m[index] != 0.5*x*y {
				t.Errorf("entry %d is %g, expected %g", index, m[index], 0.5*x*y)
			}
			index++
		}
	}
}
