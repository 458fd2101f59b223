package paper

import (
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

func TestRegretExponents(t *testing.T) {
	testutil.SkipIfShort(t, "runs every learner for 32,768 rounds")
	result, err := reproduce(7, t.TempDir(), 1<<15)
	if err != nil {
		t.Fatal(err)
	}
	t.Log("\n", result)
	curves := map[[2]string]Curve{}
	for _, e := range result.Experiments {
		for _, c := range e.Curves {
			curves[[2]string{e.Name, c.Learner}] = c
		}
	}
	for key, expected := range map[[2]string][2]float64{
		{"hard-n", Tuned}: {0.22, 0.42}, {"hard-n", Floor}: {0.25, 0.42},
		{"hard-tv", Tuned}: {0.55, 0.75}, {"hard-tv", Floor}: {0.58, 0.75},
		{"switching-n", Tuned}: {0.01, 0.25}, {"switching-n", Descent}: {0.4, 0.6},
	} {
		if got := curves[key].Exponent; !(got > expected[0] && got < expected[1]) {
			t.Errorf("%v: exponent %.2f, expected %g to %g", key, got, expected[0], expected[1])
		}
	}
	last := func(experiment, learner string) float64 {
		regret := curves[[2]string{experiment, learner}].Regret
		return regret[len(regret)-1]
	}
	for _, learner := range []string{Tuned, WorstCase, Descent} {
		if last("hard-n", learner) < last("hard-n", Floor) || last("hard-tv", learner) < last("hard-tv", Floor) {
			t.Errorf("%s beats the best possible", learner)
		}
	}
	if last("windows", Tuned) > last("windows", Descent) {
		t.Error("gradient descent adapts better on long windows")
	}
	if last("delay", Single) > last("delay", Tuned) {
		t.Error("the pool beats the single instance at a long delay")
	}
	if len(result.Plots) != 3 {
		t.Errorf("plots: %v", result.Plots)
	}
	for _, path := range result.Plots {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := png.DecodeConfig(file); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if err := file.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestReproduceIsDeterministic(t *testing.T) {
	var results []*Result
	for _, seed := range []uint64{1, 1, 2} {
		result, err := reproduce(seed, "", 1<<10)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	if !reflect.DeepEqual(results[0], results[1]) || reflect.DeepEqual(results[0], results[2]) {
		t.Error("expected the same result for the same seed, and another for another")
	}
}

func TestProblemTotalVariation(t *testing.T) {
	for name, generate := range map[string]problemGenerator{"hard": hard, "switching": switching} {
		p := generate(100_000, 50, rand.New(rand.NewPCG(1, 1)))
		var variation float64
		for i := 1; i < len(p.policy); i++ {
			variation += math.Abs(p.policy[i] - p.policy[i-1])
		}
		if math.Abs(variation-50) > 5 {
			t.Errorf("%s: total variation %g, expected 50", name, variation)
		}
	}
}

func TestWorstWindowMatchesBruteForce(t *testing.T) {
	const length = 7
	p := switching(60, 2, rand.New(rand.NewPCG(1, 1)))
	predictions, err := newDescentPredictor(1)(p, 0)
	if err != nil {
		t.Fatal(err)
	}
	expected := math.Inf(-1)
	for start := 0; start+length <= len(p.w); start++ {
		for policy := -1.0; policy <= 1; policy += 0.001 {
			var regret float64
			for i := start; i < start+length; i++ {
				ours, fixed := predictions[i]-p.target[i], policy*p.w[i]-p.target[i]
				regret += ours*ours - fixed*fixed
			}
			expected = max(expected, regret)
		}
	}
	if got := p.computeMaxWindowRegret(predictions, length); math.Abs(got-expected) > 1e-4 {
		t.Errorf("got %g, expected %g", got, expected)
	}
}
