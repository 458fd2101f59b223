package prodr

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/internal/testutil"
)

func newPaperWrapper(t testing.TB, cfg Config, options PaperOptions) *ProDR {
	learner, err := NewPaper(cfg, options)
	requireNoError(t, err)
	return newWrapper(t, cfg, learner)
}

// measureSwitchingRegret plays n rounds in which the best policy switches three times,
// with w in units of wUnit. Each target is late by a random number of rounds.
// Noise is independent of the prediction, so the expected regret is the squared
// distance from the noiseless target.
func measureSwitchingRegret(p *ProDR, n int, wUnit float64, seed uint64) float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	window := len(p.rounds)
	type feedback struct {
		round  int
		target float64
	}
	due, q := make([][]feedback, n+window), []float64{0}
	var regret, older float64
	for t := range n {
		w := 2*random.Float64() - 1
		p.Observe([]float64{w * wUnit})
		mean := (0.7*w - 0.4*older) * float64(1-2*(4*t/n%2))
		older = w
		arrivalRound := t + random.IntN(window)
		due[arrivalRound] = append(due[arrivalRound], feedback{p.Play(q), (mean + 0.3*random.NormFloat64()) * wUnit})
		predictionError := q[0]/wUnit - mean
		regret += predictionError * predictionError
		for _, a := range due[t] {
			p.Feedback(a.round, []float64{a.target})
		}
	}
	return regret
}

func TestPaperRegretExponent(t *testing.T) {
	testutil.SkipIfShort(t, "runs 370,000 rounds")
	for name, c := range map[string]struct {
		options     PaperOptions
		isSublinear bool
	}{
		"pool":            {PaperOptions{}, true},
		"single instance": {PaperOptions{Single: true}, true},
		"never forgets":   {PaperOptions{FLHOptions: FLHOptions{Experts: 1}}, false},
	} {
		var sizes, regrets []float64
		for n := 2000; n <= 32000; n *= 2 {
			var regret float64
			for seed := range uint64(2) {
				regret += measureSwitchingRegret(newPaperWrapper(t, newScalarConfig(2, 4), c.options), n, 1, seed) / 2
			}
			sizes, regrets = append(sizes, math.Log(float64(n))), append(regrets, math.Log(regret))
		}
		_, exponent := stat.LinearRegression(sizes, regrets, nil, false)
		t.Logf("%s: regret grows as n^%.2f, to %.0f", name, exponent, math.Exp(regrets[len(regrets)-1]))
		if math.IsNaN(exponent) || (exponent <= 0.4) != c.isSublinear {
			t.Errorf("%s: exponent %.2f is on the wrong side of 0.4", name, exponent)
		}
	}
}

func TestLearnerScaleInvariance(t *testing.T) {
	const n = 2000
	for name, build := range map[string]func(Config) *ProDR{
		"paper": func(cfg Config) *ProDR { return newPaperWrapper(t, cfg, PaperOptions{}) },
		"gradient descent": func(cfg Config) *ProDR {
			ogd, err := NewOGD(cfg, 1)
			requireNoError(t, err)
			single, err := NewSingle(cfg, ogd)
			requireNoError(t, err)
			return newWrapper(t, cfg, single)
		},
	} {
		cfg := newScalarConfig(2, 2)
		expected := measureSwitchingRegret(build(cfg), n, 1, 1)
		if idle := n * (0.49 + 0.16) / 3; expected > 0.7*idle {
			t.Errorf("%s: regret %g, and %g without learning", name, expected, idle)
		}
		for _, units := range [][2]float64{{1e-9, 1}, {1e7, 1e-12}, {1, 1e15}} {
			cfg.Sigma = mat.NewDense(1, 1, units[1:])
			if got := measureSwitchingRegret(build(cfg), n, units[0], 1); !(math.Abs(got-expected) < 1e-4*expected) {
				t.Errorf("%s: regret %g in units %v, expected %g", name, got, units, expected)
			}
		}
	}
}

func TestPaperStateAfterResetOrSafeSetChange(t *testing.T) {
	cfg := newScalarConfig(2, 3)
	expected := measureSwitchingRegret(newPaperWrapper(t, cfg, PaperOptions{}), 500, 1, 1)

	p := newPaperWrapper(t, cfg, PaperOptions{})
	measureSwitchingRegret(p, 300, 5, 2)
	p.Reset()
	if got := measureSwitchingRegret(p, 500, 1, 1); got != expected {
		t.Errorf("regret %g after a reset, expected %g", got, expected)
	}

	p = newPaperWrapper(t, newScalarConfig(3, 3), PaperOptions{})
	measureSwitchingRegret(p, 300, 5, 2)
	stale := p.Play([]float64{0})
	p.Observe([]float64{0})
	requireNoError(t, p.SetSafeSet(cfg.SafeSet))
	p.Feedback(stale, []float64{100})
	if got := measureSwitchingRegret(p, 500, 1, 1); got != expected {
		t.Errorf("regret %g after a new safe set, expected %g", got, expected)
	}
}

func TestPaperLearnsAfterAPerfectFit(t *testing.T) {
	p, q := newPaperWrapper(t, newScalarConfig(2, 1), PaperOptions{}), []float64{0}
	for _, phase := range []struct {
		rounds int
		w, y   float64
	}{{100, 0, 0}, {100, 1, 0}, {20_000, 1, 0.5}, {100, 1, -0.5}} {
		for range phase.rounds {
			p.Observe([]float64{phase.w})
			p.Feedback(p.Play(q), []float64{phase.y})
		}
		if !(math.Abs(q[0]-phase.y) < 0.05) {
			t.Errorf("played %g after %d rounds of the target %g", q[0], phase.rounds, phase.y)
		}
	}
}

func newQuadrotorConfig(memory int) Config {
	return Config{Dx: 6, Sigma: mat.NewDiagDense(3, []float64{1, 1, 2}), SafeSet: SafeSet{memory, 1, 0.98}, Window: 81}
}

func TestPaperRejectsOversizedProblem(t *testing.T) {
	if _, err := NewPaper(newQuadrotorConfig(150), PaperOptions{}); err == nil || !strings.Contains(err.Error(), "limit is 512 MiB") {
		t.Errorf("got %v, expected the limit", err)
	}
	cfg := newQuadrotorConfig(1)
	p := newPaperWrapper(t, cfg, PaperOptions{})
	if err := p.SetSafeSet(SafeSet{MaxMemory, 1, 1}); err == nil || p.History().SafeSet() != cfg.SafeSet {
		t.Errorf("got %v and the set %v, expected an error and no change", err, p.History().SafeSet())
	}
}

// newStepFunction returns a function that plays one round and gives the oldest its target. With
// a large gain, the targets lie outside the ball and the box.
func newStepFunction(p *ProDR, gain float64) func() {
	random := rand.New(rand.NewPCG(1, 2))
	const period = 997
	dx, du := p.history.dx, p.metric.du
	w, y, q := make([]float64, period*dx), make([]float64, period*du), make([]float64, du)
	for i := range w {
		w[i] = random.NormFloat64()
	}
	for i := range y {
		y[i] = gain*w[i/du*dx] + 0.1*random.NormFloat64()
	}
	return func() {
		p.Observe(w[p.next.Number%period*dx:][:dx])
		if oldest := p.Play(q) - len(p.rounds) + 1; oldest >= 0 {
			p.Feedback(oldest, y[oldest%period*du:][:du])
		}
	}
}

func TestRoundsDoNotAllocate(t *testing.T) {
	cfg := newQuadrotorConfig(2)
	cfg.Window = 5
	for _, single := range []bool{false, true} {
		step := newStepFunction(newPaperWrapper(t, cfg, PaperOptions{Single: single}), 50)
		if n := testing.AllocsPerRun(3, func() { // The mean is rounded down, which hides a stray allocation by the runtime.
			for range 150 {
				step()
			}
		}); n != 0 {
			t.Errorf("single %v: %g allocations", single, n)
		}
	}
}

// constantLearner proposes a constant, which leaves the wrapper's own cost.
type constantLearner struct{ scriptedLearner }

func (*constantLearner) Learn(*Loss) {}

func BenchmarkWrapper(b *testing.B) {
	for name, size := range map[string]float64{"inside": 1, "outside": 1e3} {
		b.Run(name, func(b *testing.B) {
			step := newStepFunction(newWrapper(b, newQuadrotorConfig(150), &constantLearner{scriptedLearner{proposal: []float64{size, size / 2, size}}}), 1)
			for b.Loop() {
				step()
			}
		})
	}
}

func BenchmarkPaper(b *testing.B) {
	for _, gain := range []float64{0.5, 50} {
		b.Run(fmt.Sprintf("gain=%g", gain), func(b *testing.B) {
			step := newStepFunction(newPaperWrapper(b, newQuadrotorConfig(PaperMemory(6, 3)), PaperOptions{}), gain)
			for range 6000 {
				step()
			}
			for b.Loop() {
				step()
			}
		})
	}
}
