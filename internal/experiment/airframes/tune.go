package airframes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// tuningSeed draws the scenarios on which baselines are tuned.
const tuningSeed = 1 << 40

const (
	maxTuningError     = 1    // the distance from the reference at which a tuning flight is abandoned, m
	reversalTime       = 2    // s
	stabilityCheckTime = 6    // s
	maxSettledError    = 0.02 // in the last second of a stability check, m
)

var errDiverged = errors.New("the flight diverged")

// smoothRoughness is the roughness above which the search for sim.SmoothINDI is penalised. It is twice
// ProDR's budget.
const smoothRoughness = 0.04

// Tune searches, from the given gains, for the one tuning of a baseline that has the least geometric mean of
// the RMS error over all scenarios. Only for sim.SmoothINDI does roughness count. The search restarts from
// its result until that gains less than 3%.
func Tune(ctx context.Context, name string, model *sim.Model, gains baseline.CascadeGains) (baseline.CascadeGains, sim.Score, error) {
	scenarios, previous := ListScenarios(tuningSeed), math.Inf(1)
	for i := range scenarios {
		// The baselines have nothing to learn, so shorter flights suffice.
		scenarios[i].Flight.Duration, scenarios[i].Flight.Settle = 13, 4
	}
	evaluate := func(gains baseline.CascadeGains) (sim.Score, error) {
		score, err := evaluateGains(ctx, name, model, gains, scenarios)
		if excess := math.Log(score.Roughness / smoothRoughness); name == sim.SmoothINDI && excess > 0 {
			// A smooth penalty, because a coordinate search stalls on the edge of a hard limit.
			score.RMSError *= math.Exp(3 * excess * excess)
		}
		return score, err
	}
	for {
		search := baseline.Search[baseline.CascadeGains]{Space: baseline.CascadeSpace(gains), Evaluate: evaluate}
		best, score, err := search.FindBest(math.Inf(1))
		if err == nil && score.Crashed {
			err = fmt.Errorf("no stable tuning of %s was found for the airframe %s", name, model.Name)
		}
		if err != nil || score.RMSError > 0.97*previous {
			return best, score, err
		}
		gains, previous = best, score.RMSError
	}
}

// windReversal is a wind that builds up for reversalTime, and then reverses at once.
type windReversal r3.Vec

func (w windReversal) Start(uint64) wind.Wind {
	return func(t float64) r3.Vec {
		if t < reversalTime {
			return r3.Scale(min(2*t/reversalTime, 1), r3.Vec(w))
		}
		return r3.Scale(-1, r3.Vec(w))
	}
}

// listStabilityChecks returns short, unnamed variants of a hover in a wind that suddenly reverses. They are not
// scored, but the error must settle. Without them the search ends at gains that a strong gust sends into
// a limit cycle, which would flatter ProDR.
func listStabilityChecks(hover Scenario) (checks []Scenario) {
	hover.Name, hover.Flight.Duration = "", stabilityCheckTime
	for _, velocity := range []r3.Vec{{X: 6}, {X: 4.2, Y: 4.2}, {X: -2.5, Y: 5.5}} {
		hover.Flight.Wind = windReversal(velocity)
		hover.Flight.Seed++
		checks = append(checks, hover)
	}
	return checks
}

func evaluateGains(ctx context.Context, name string, model *sim.Model, gains baseline.CascadeGains, scenarios []Scenario) (sim.Score, error) {
	var scores []sim.Score
	for _, s := range slices.Concat(listStabilityChecks(scenarios[0]), scenarios) {
		c, err := sim.NewCascadeController(name, model, model.Config(), gains)
		if err != nil {
			return sim.Score{}, err
		}
		s.Flight.OnSample = func(sample sim.Sample) error {
			if e := sample.TrackingError(); e > maxTuningError || (s.Name == "" && sample.Time > stabilityCheckTime-1 && e > maxSettledError) {
				return errDiverged
			}
			return nil
		}
		score, err := s.Fly(ctx, model, c)
		if errors.Is(err, errDiverged) {
			return sim.Score{Crashed: true}, nil
		} else if err != nil {
			return score, err
		}
		if s.Name != "" {
			scores = append(scores, score)
		}
	}
	return averageScores(scores), nil
}

// averageScores returns the geometric means of error and roughness, and the largest error.
func averageScores(scores []sim.Score) sim.Score {
	mean, exponent := sim.Score{RMSError: 1, Roughness: 1}, 1/float64(len(scores))
	for _, s := range scores {
		mean.RMSError *= math.Pow(s.RMSError, exponent)
		mean.Roughness *= math.Pow(s.Roughness, exponent)
		mean.MaxError, mean.Crashed = max(mean.MaxError, s.MaxError), mean.Crashed || s.Crashed
	}
	return mean
}
