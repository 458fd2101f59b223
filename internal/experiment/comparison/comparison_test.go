package comparison

import (
	"context"
	"math"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

var gust = Scenario{Name: "gust", Flight: sim.Flight{Wind: wind.Gust(0.5), Noise: sim.DefaultNoise, Seed: 3, Duration: 10, Settle: 6}}

var requireNoError = testutil.RequireNoError

// The manual tunings are the independent reference: at their roughness, the search must be as accurate.
func TestFindBestTuningMatchesManualTunings(t *testing.T) {
	testutil.SkipIfShort(t, "searches the gains of two baselines")
	cfg, err := sim.LoadConfig("")
	requireNoError(t, err)
	for _, family := range []string{sim.PID, sim.Observer} {
		flightController, err := sim.NewController(family, cfg)
		requireNoError(t, err)
		manual, err := FlyEmbedded(t.Context(), gust, flightController)
		requireNoError(t, err)
		best, err := findBestTuning(t.Context(), FlyEmbedded, cfg, gust, family, 1.02*manual.Roughness)
		requireNoError(t, err)
		if best.RMSError > manual.RMSError || best.Roughness > 1.02*manual.Roughness {
			t.Errorf("%v scores %+v; the manual tuning scores %+v", best, best.Score, manual)
		}
	}
}

func TestRunUsesEnvironmentScores(t *testing.T) {
	testutil.SkipIfShort(t, "searches the gains of every baseline")
	cfg, err := sim.LoadConfig("")
	requireNoError(t, err)
	// In this environment baselines are 10% rougher than the search expects, and have ten times the error.
	environment := func(ctx context.Context, s Scenario, flightController sim.Controller) (sim.Score, error) {
		if _, isBaseline := flightController.(*sim.PIDController); !isBaseline {
			return sim.Score{RMSError: 0.1, Roughness: 5}, nil
		}
		score, err := FlyEmbedded(ctx, s, flightController)
		score.Roughness, score.RMSError = 1.1*score.Roughness, 10*score.RMSError
		return score, err
	}
	result, err := Run(t.Context(), environment, cfg, gust)
	requireNoError(t, err)
	minError := math.Inf(1)
	for _, tuned := range result.Baselines {
		if minError = min(minError, tuned.RMSError); tuned.Roughness > 5 || tuned.Roughness < 4.5 || tuned.RMSError < 0.1 {
			t.Errorf("%v scores %+v, expected a roughness just under 5", tuned, tuned.Score)
		}
	}
	if result.Ratio != 0.1/minError {
		t.Errorf("the ratio is %v, expected %v", result.Ratio, 0.1/minError)
	}
	if mean := GeometricMean([]Result{{Ratio: 0.2}, {Ratio: 0.8}}); math.Abs(mean-0.4) > 1e-12 {
		t.Errorf("the geometric mean of 0.2 and 0.8 is %v", mean)
	}
}
