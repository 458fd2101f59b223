package prodr

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
)

const smoothing = 0.97 // F of the scalar problem, whose target is a mean of the future

func newScalarFast(t rapid.TB, set SafeSet) *ProDR {
	one := func(x float64) *mat.Dense { return mat.NewDense(1, 1, []float64{x}) }
	cfg := Config{Dx: 1, Sigma: one(1), SafeSet: set, Window: 201}
	f, err := NewFast(cfg, FastOptions{
		Readout: one(1 - smoothing), Transition: one(smoothing), Entry: one(1), Directions: one(1), TimeConstant: 33, Stride: 1,
	})
	requireNoError(t, err)
	return newWrapper(t, cfg, f)
}

var largeSafeSet = SafeSet{Memory: 100, Radius: 2, Decay: 0.95}

// measureFinalLoss plays w, and returns the mean loss over its last quarter.
func measureFinalLoss(p *ProDR, w []float64) float64 {
	y := make([]float64, len(w)+1)
	for i := len(w) - 1; i >= 0; i-- {
		y[i] = (1-smoothing)*w[i] + smoothing*y[i+1]
	}
	q, loss, rounds := []float64{0}, 0.0, len(w)-400
	for i := 1; i < rounds; i++ {
		p.Observe(w[i-1 : i])
		if round := p.Play(q); i > 80 {
			p.Feedback(round-80, y[i-80:i-79])
		}
		if i >= rounds*3/4 {
			loss += (q[0] - y[i]) * (q[0] - y[i]) / float64(rounds/4)
		}
	}
	return loss
}

func generateSeries(n int, f func(i float64) float64) []float64 {
	w := make([]float64, n)
	for i := range w {
		w[i] = f(float64(i))
	}
	return w
}

func TestFastPredictsSinusoids(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		omega, phase := rapid.Float64Range(0.02, 0.15).Draw(t, "omega"), rapid.Float64Range(0, 7).Draw(t, "phase")
		scale := math.Pow(10, rapid.Float64Range(-30, 30).Draw(t, "decades"))
		p := newScalarFast(t, largeSafeSet)
		loss := measureFinalLoss(p, generateSeries(1500, func(i float64) float64 { return scale * (0.7 + math.Sin(omega*i+phase)) }))
		// Repeating the last sample loses more than 0.15.
		if loss /= scale * scale; !(loss < 0.003) {
			t.Fatalf("the loss is %g", loss)
		}
	})
}

// For w[t] = a·w[t−1] + e[t], the minimum loss of any causal predictor is known.
func TestFastLossOnAutoregressiveNoise(t *testing.T) {
	for _, a := range []float64{0, 0.9, 0.99} {
		random, x := rand.New(rand.NewPCG(1, 2)), 0.0
		p := newScalarFast(t, largeSafeSet)
		loss := measureFinalLoss(p, generateSeries(200_000, func(float64) float64 { x = a*x + random.NormFloat64(); return x }))
		forecastGain := (1 - smoothing) / (1 - a*smoothing)
		optimalLoss := forecastGain * forecastGain / (1 - smoothing*smoothing)
		if loss > 1.12*optimalLoss || loss < 0.88*optimalLoss {
			t.Errorf("with a = %g the loss is %g, and the optimum is %g", a, loss, optimalLoss)
		}
	}
}

func TestFastRecoversAfterOutlierOrZeroSignal(t *testing.T) {
	sinusoid := func(i float64) float64 { return math.Sin(0.05 * i) }
	for name, before := range map[string]func(float64) float64{
		"zero signal": func(i float64) float64 { return sinusoid(i) * float64(max(0, 1-int(i)/500)) },
		"large outlier": func(i float64) float64 {
			if i == 99_000 {
				return 1e12
			}
			return sinusoid(i)
		},
	} {
		p := newScalarFast(t, largeSafeSet)
		measureFinalLoss(p, generateSeries(100_400, before))
		if loss := measureFinalLoss(p, generateSeries(6000, sinusoid)); !(loss < 0.003) {
			t.Errorf("after a %s the loss is %g", name, loss)
		}
	}
}

func TestFastResetRestoresInitialState(t *testing.T) {
	w := generateSeries(900, func(i float64) float64 { return math.Sin(0.07*i) + math.Sin(i*i) })
	p := newScalarFast(t, largeSafeSet)
	expected := measureFinalLoss(p, w)
	p.Reset()
	if got := measureFinalLoss(p, w); got != expected {
		t.Errorf("the loss is %g, and was %g when new", got, expected)
	}
}

// Every other expert predicts the constant target, so 1 − proposal is the weight of the zero predictor.
func TestFastBarrierShrinksProposal(t *testing.T) {
	computeProposal := func(set SafeSet) float64 {
		p := newScalarFast(t, set)
		measureFinalLoss(p, generateSeries(800, func(float64) float64 { return 1 }))
		return p.loss.Proposal[0]
	}
	if unconstrained, constrained := computeProposal(largeSafeSet), computeProposal(SafeSet{Memory: 1, Radius: 0.01, Decay: 1}); unconstrained > 1 || 1-constrained < 10*(1-unconstrained) {
		t.Errorf("the proposal for a target of 1 is %g in a large safe set and %g in a small one", unconstrained, constrained)
	}
}

func TestNewFastRejectsWrongShape(t *testing.T) {
	one := linalg.Identity(1)
	_, err := NewFast(Config{Dx: 1, Sigma: one, SafeSet: largeSafeSet, Window: 1},
		FastOptions{Readout: one, Transition: one, Entry: linalg.Identity(2), Directions: one, TimeConstant: 1, Stride: 1})
	if err == nil || err.Error() != "fast learner: Entry is 2×2, expected 1×1" {
		t.Errorf("got %v", err)
	}
}
