package bench

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/internal/testutil"
)

// heldOutSeed is a seed that no constant was tuned on.
const heldOutSeed = 20270104

func TestRunAgainstBaselines(t *testing.T) {
	testutil.SkipIfShort(t, "runs the whole benchmark")
	report, err := Run(t.Context(), Options{Seed: heldOutSeed, Noise: DefaultNoise})
	if err != nil {
		t.Fatal(err)
	}
	bounds := map[[2]string][2]float64{
		{Structured, BestBaseline}: {0.25, 0.6}, {Unstructured, BestBaseline}: {1, 1.1},
		{Mismatched, BestBaseline}: {1, 1.25}, {Mismatched, PlainLQR}: {1, 1.05}, {Position, BestBaseline}: {0.25, 0.9},
	}
	for _, s := range report.Summaries {
		key := [2]string{s.Group, s.Against}
		if bound, ok := bounds[key]; ok && !(s.Mean <= bound[0] && s.Worst <= bound[1]) {
			t.Errorf("%+v, expected at most %v", s, bound)
		}
		delete(bounds, key)
	}
	if len(bounds) > 0 {
		t.Errorf("no summary of %v", bounds)
	}
	for _, row := range report.filterRows(Position) {
		if row.Entries[row.Best].Roughness > row.getMaxRoughness() {
			t.Errorf("%s: %s is rougher than ProDR", row.Scenario, row.Best)
		}
	}
}

func TestRunIsDeterministic(t *testing.T) {
	testutil.SkipIfShort(t, "runs a group of the benchmark three times")
	run := func(seed uint64) []Row {
		report, err := Run(t.Context(), Options{Seed: seed, Noise: DefaultNoise, Groups: []string{Unstructured}})
		if err != nil {
			t.Fatal(err)
		}
		return report.Rows
	}
	if first := run(1); !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) {
		t.Error("the same seed must give the same figures, and another seed others")
	}
}

// Two controllers' costs differ by what their regrets do, but for the flight's ends.
func TestRegretDifferenceEqualsCostDifference(t *testing.T) {
	e, err := newEnvironment(generateScenarios(Options{Seed: 1, Noise: DefaultNoise})[1])
	if err != nil {
		t.Fatal(err)
	}
	prodrScore, _ := e.evaluate(e.newProDR)
	plain, _ := e.evaluate(func() (baseline.Policy, error) { return e.toLQR(e.plain).NewPolicy(nil), nil })
	if cost, regret := plain.Cost-prodrScore.Cost, plain.Regret-prodrScore.Regret; regret < 1 || math.Abs(cost-regret) > 0.02*regret {
		t.Errorf("the costs differ by %g and the regrets by %g", cost, regret)
	}
}

// Turbulence here is a first-order process, for which the optimal controller feeds
// forward the mean and a fixed fraction of the rest.
func TestCostNearOptimumInFastTurbulence(t *testing.T) {
	for _, s := range generateScenarios(Options{Seed: heldOutSeed, Noise: DefaultNoise}) {
		if s.group != Position || s.name != "fast turbulence" {
			continue
		}
		e, err := newEnvironment(s)
		if err != nil {
			t.Fatal(err)
		}
		d, err := controller.NewDesign(s.config)
		if err != nil {
			t.Fatal(err)
		}
		cost := func(newPolicy policyFactory) float64 {
			score, _ := e.evaluate(newPolicy)
			return s.config.Cost.State[0]*score.Error*score.Error + score.Roughness*score.Roughness
		}
		optimum := math.Inf(1)
		for gain := 0.2; gain < 1; gain += 0.02 {
			optimum = min(optimum, cost(newKnownMeanFactory(e, e.toLQR(d), gain)))
		}
		ratio := cost(e.newProDR) / optimum
		if t.Logf("ProDR's cost is %.3f of the optimum's", ratio); ratio < 0.98 || ratio > 1.06 {
			t.Fail()
		}
		return
	}
	t.Fatal("there is no such scenario")
}

// newKnownMeanFactory feeds forward each flight's true mean, plus gain times the deviation from it.
func newKnownMeanFactory(e *environment, design *baseline.LQR, gain float64) policyFactory {
	flight := 0
	return func() (baseline.Policy, error) {
		mean := floats.Dot(design.G, e.disturbanceInput) * stat.Mean(e.disturbances[flight][:stepCount], nil)
		flight++
		return design.NewPolicy(func(w []float64) float64 { return mean + gain*(floats.Dot(design.G, w)-mean) }), nil
	}
}
