package prodr

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// scriptedLearner proposes a given vector, and records its feedback.
type scriptedLearner struct {
	proposal  []float64
	learned   map[int][]float64 // the proposal that came back with each round
	forgotten []int
}

func (s *scriptedLearner) Propose(_ Round, _ *History, q []float64) { copy(q, s.proposal) }
func (s *scriptedLearner) Learn(l *Loss)                            { s.learned[l.Number] = slices.Clone(l.Proposal) }
func (s *scriptedLearner) Forget(r Round)                           { s.forgotten = append(s.forgotten, r.Number) }
func (s *scriptedLearner) Reset()                                   {}

func newScalarConfig(memory, window int) Config {
	return Config{Dx: 1, Sigma: mat.NewDense(1, 1, []float64{1}), SafeSet: SafeSet{memory, 1, 1}, Window: window}
}

func newWrapper(t rapid.TB, cfg Config, learner Learner) *ProDR {
	p, err := New(cfg, learner)
	requireNoError(t, err)
	return p
}

func TestPlayStaysInSafeSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		du := rapid.IntRange(1, 3).Draw(t, "du")
		cfg := Config{Dx: rapid.IntRange(1, 3).Draw(t, "dx"), Sigma: drawSigma(t, du), SafeSet: drawSafeSet(t, 3), Window: 3}
		arbitrary := &scriptedLearner{learned: map[int][]float64{}}
		var learner Learner = arbitrary
		if rapid.Bool().Draw(t, "paper") {
			var err error
			learner, err = NewPaper(cfg, PaperOptions{Single: rapid.Bool().Draw(t, "single")})
			requireNoError(t, err)
		}
		p, q := newWrapper(t, cfg, learner), make([]float64, du)
		for range 25 {
			if rapid.IntRange(0, 20).Draw(t, "change") == 13 {
				cfg.SafeSet = drawSafeSet(t, 3)
				requireNoError(t, p.SetSafeSet(cfg.SafeSet))
			}
			arbitrary.proposal = drawVector(t, du, drawScale(t, 30))
			p.Observe(drawVector(t, cfg.Dx, drawScale(t, 3)))
			round := p.Play(q)
			policy := p.History().Policy(q)
			for i, m := range policy {
				var svd mat.SVD
				if bound := cfg.SafeSet.Bound(i + 1); !svd.Factorize(m, mat.SVDNone) || svd.Values(nil)[0] > bound*(1+1e-9) {
					t.Fatalf("M_%d = %v exceeds the bound %g", i+1, mat.Formatted(m), bound)
				}
			}
			if got := playPolicy(policy, p.History()); !(floats.Distance(got, q, 2) <= 1e-9*computeNorm(q)) {
				t.Fatalf("the policy plays %v, but the command was %v", got, q)
			}
			p.Feedback(round-rapid.IntRange(0, 2).Draw(t, "delay"), drawVector(t, du, drawScale(t, 6)))
		}
	})
}

func TestRoundCompletesExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		window := rapid.IntRange(1, 6).Draw(t, "window")
		learner := &scriptedLearner{learned: map[int][]float64{}}
		p := newWrapper(t, newScalarConfig(2, window), learner)
		const rounds = 40
		pending := map[int]bool{}
		for n := range rounds {
			learner.proposal = []float64{float64(n)}
			pending[p.Play([]float64{0})] = true
			delete(pending, n-window)
			for range rapid.IntRange(0, 2).Draw(t, "answers") {
				round := n - rapid.IntRange(-1, window+1).Draw(t, "age")
				if got := p.Feedback(round, []float64{0}); got != pending[round] {
					t.Fatalf("Feedback(%d) = %v in round %d", round, got, n)
				}
				delete(pending, round)
			}
			if p.Outstanding() != len(pending) {
				t.Fatalf("%d rounds outstanding, expected %d", p.Outstanding(), len(pending))
			}
		}
		p.DropAll()
		ended := learner.forgotten
		for round, proposal := range learner.learned {
			ended = append(ended, round)
			if proposal[0] != float64(round) {
				t.Fatalf("round %d came back with the proposal of round %g", round, proposal[0])
			}
		}
		if slices.Sort(ended); len(ended) != rounds || len(slices.Compact(ended)) != rounds {
			t.Fatalf("rounds ended: %v", ended)
		}
	})
}

func TestNonFiniteValuesDropRound(t *testing.T) {
	cfg := newScalarConfig(1, 4)
	cfg.Sigma = mat.NewDiagDense(2, []float64{4, 9})
	learner := &scriptedLearner{learned: map[int][]float64{}}
	p, q := newWrapper(t, cfg, learner), make([]float64, 2)
	p.Observe([]float64{1})
	for _, bad := range []float64{math.NaN(), math.Inf(1), -math.MaxFloat64} {
		learner.proposal = []float64{0.1, bad}
		if round := p.Play(q); computeNorm(q) != 0 || p.Feedback(round, q) {
			t.Errorf("proposal %g: played %v, expected zero and a dropped round", bad, q)
		}
	}
	learner.proposal = []float64{0.1, 0.1}
	if p.Feedback(p.Play(q), []float64{math.NaN(), 0}) || p.Outstanding() != 0 {
		t.Error("a NaN target did not drop its round")
	}
	round := p.Play(q)
	p.Reset()
	if p.Play(q); p.Feedback(round, q) || len(learner.learned) != 0 {
		t.Error("a round from before the reset was learned")
	}
}

// leastSquares is unconstrained least squares on two scalar lags, for Σ = 1.
type leastSquares struct {
	barrier    bool
	x          [2]float64
	xx, xy, yy float64
	b          [2]float64
}

func (l *leastSquares) Propose(_ Round, h *History, q []float64) {
	l.x = [2]float64{h.At(1)[0], h.At(2)[0]}
	xx, yy := l.xx+1, l.yy+1
	q[0] = ((yy*l.b[0]-l.xy*l.b[1])*l.x[0] + (xx*l.b[1]-l.xy*l.b[0])*l.x[1]) / (xx*yy - l.xy*l.xy)
}

func (l *leastSquares) Learn(loss *Loss) {
	y := loss.Target[0]
	if l.barrier {
		y -= loss.Gradient[0] / 2
	}
	l.xx, l.xy, l.yy = l.xx+l.x[0]*l.x[0], l.xy+l.x[0]*l.x[1], l.yy+l.x[1]*l.x[1]
	l.b[0], l.b[1] = l.b[0]+l.x[0]*y, l.b[1]+l.x[1]*y
}
func (l *leastSquares) Forget(Round) {}
func (l *leastSquares) Reset()       {}

// The first target lies far outside the ball. Fitting it increases the loss on the other two.
func TestProjectionAloneHasLinearRegret(t *testing.T) {
	const cycles = 10_000
	cycle := [][3]float64{{1, 0, 4}, {1, 0.3, 0}, {0, 1, 0}}
	// The best safe policy has M_1 = 1 and M_2 = −0.3/1.09.
	const best = 9 + 1/1.09
	regret := func(barrier bool) float64 {
		p, q := newWrapper(t, newScalarConfig(2, 1), &leastSquares{barrier: barrier}), []float64{0}
		var loss float64
		for range cycles {
			for _, round := range cycle {
				p.Observe(round[1:2])
				p.Observe(round[0:1])
				p.Feedback(p.Play(q), round[2:])
				loss += p.Metric().Distance(q, round[2:])
			}
		}
		return loss - cycles*best
	}
	without, with := regret(false), regret(true)
	t.Logf("regret %.0f with the projection alone, %.0f with the barrier", without, with)
	if !(without > 5000 && with < 100) {
		t.Error("expected more than 5000 and less than 100")
	}
}

func TestInvalidConfigErrors(t *testing.T) {
	for expected, invalidate := range map[string]func(*Config){
		"0 entries":         func(c *Config) { c.Dx = 0 },
		"window":            func(c *Config) { c.Window = 0 },
		"memory":            func(c *Config) { c.SafeSet.Memory = MaxMemory + 1 },
		"radius":            func(c *Config) { c.SafeSet.Radius = math.NaN() },
		"decay":             func(c *Config) { c.SafeSet.Decay = 1.1 },
		"missing":           func(c *Config) { c.Sigma = nil },
		"square":            func(c *Config) { c.Sigma = mat.NewDense(1, 2, nil) },
		"not finite":        func(c *Config) { c.Sigma = mat.NewDiagDense(1, []float64{math.Inf(1)}) },
		"not symmetric":     func(c *Config) { c.Sigma = mat.NewDense(2, 2, []float64{1, 0.5, 0, 1}) },
		"positive definite": func(c *Config) { c.Sigma = mat.NewDense(2, 2, []float64{1, 2, 2, 1}) },
	} {
		cfg := newScalarConfig(1, 1)
		invalidate(&cfg)
		_, wrapper := New(cfg, &scriptedLearner{})
		_, learner := NewPaper(cfg, PaperOptions{})
		for _, err := range []error{wrapper, learner} {
			if err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("got %v, expected an error about %q", err, expected)
			}
		}
	}
}
