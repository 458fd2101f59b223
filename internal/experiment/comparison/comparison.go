// Package comparison compares ProDR with the best baseline whose commands are no
// rougher, in an environment that is too slow for a gain search, such as Gazebo.
//
// The gains of each baseline family are searched in the embedded quadrotor, which has the
// same constants. The best gains are then flown in the environment, and only its scores count.
package comparison

import (
	"context"
	"fmt"
	"math"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/sim"
)

// Scenario is a flight, with or without a slung load.
type Scenario struct {
	Name   string
	Flight sim.Flight
	Load   bool
}

// Environment flies a controller through a scenario in a new vehicle.
type Environment func(context.Context, Scenario, sim.Controller) (sim.Score, error)

// FlyEmbedded is the Environment of the embedded quadrotor.
func FlyEmbedded(ctx context.Context, s Scenario, c sim.Controller) (sim.Score, error) {
	return s.Flight.Fly(ctx, sim.NewQuadrotor(sim.Airframe{Load: s.Load}), c)
}

// Baseline is one tuning of one family, and its score.
type Baseline struct {
	Family string         `json:"family"` // sim.PID, which includes LQR with integral action, or sim.Observer
	Gains  baseline.Gains `json:"gains"`
	sim.Score
}

func (b Baseline) String() string {
	if b.Family == sim.PID {
		return fmt.Sprintf("PID (%.3g, %.3g, %.3g)", b.Gains.Position, b.Gains.Velocity, b.Gains.Integral)
	}
	return fmt.Sprintf("PD (%.3g, %.3g) + observer %.3g s", b.Gains.Position, b.Gains.Velocity, b.Gains.Observer)
}

// Result is the outcome of one scenario.
type Result struct {
	Scenario  string     `json:"scenario"`
	ProDR     sim.Score  `json:"prodr"`
	Baselines []Baseline `json:"rivals"` // the best of each family
	Best      Baseline   `json:"-"`
	Ratio     float64    `json:"ratio"` // ProDR's error relative to Best's
}

// Run flies ProDR and the best tuning of each baseline family. If no tuning is
// as smooth as ProDR, the smoothest is used.
func Run(ctx context.Context, fly Environment, cfg controller.Config, s Scenario) (Result, error) {
	result := Result{Scenario: s.Name, Best: Baseline{Score: sim.Score{Crashed: true}}}
	prodr, err := sim.NewController(sim.ProDR, cfg)
	if err != nil {
		return result, err
	}
	if result.ProDR, err = fly(ctx, s, prodr); err != nil {
		return result, err
	}
	for _, family := range []string{sim.PID, sim.Observer} {
		tuned, err := findBestTuning(ctx, fly, cfg, s, family, result.ProDR.Roughness)
		if err != nil {
			return result, err
		}
		result.Baselines = append(result.Baselines, tuned)
		if tuned.IsBetter(result.Best.Score, result.ProDR.Roughness) {
			result.Best = tuned
		}
	}
	if result.Best.Crashed {
		return result, fmt.Errorf("every baseline crashed in the scenario %q", s.Name)
	}
	result.Ratio = result.ProDR.RMSError / result.Best.RMSError
	return result, nil
}

// findBestTuning returns a family's best flight in the environment within maxRoughness. A tuning's roughness
// differs slightly between the environment and the embedded vehicle, so the search's limit is corrected
// by that ratio until the roughness in the environment is just below maxRoughness.
func findBestTuning(ctx context.Context, fly Environment, cfg controller.Config, s Scenario, family string, maxRoughness float64) (Baseline, error) {
	evaluate := func(fly Environment, gains baseline.Gains) (sim.Score, error) {
		pid, err := sim.NewPIDController(cfg, gains)
		if err != nil {
			return sim.Score{}, err
		}
		return fly(ctx, s, pid)
	}
	search := baseline.Search[baseline.Gains]{
		Space:    baseline.ObserverSpace(),
		Evaluate: func(gains baseline.Gains) (sim.Score, error) { return evaluate(FlyEmbedded, gains) },
	}
	if family == sim.PID {
		search.Space = baseline.PIDSpace()
	}
	const maxAttempts, acceptedFraction, targetFraction, minCorrection = 4, 0.97, 0.99, 0.7
	best := Baseline{Family: family, Score: sim.Score{Crashed: true}}
	evaluated, searchLimit := map[baseline.Gains]bool{}, targetFraction*maxRoughness
	for range maxAttempts {
		gains, embeddedScore, err := search.FindBest(searchLimit)
		if err != nil || evaluated[gains] {
			return best, err
		}
		evaluated[gains] = true
		score, err := evaluate(fly, gains)
		if err != nil {
			return best, err
		}
		if score.IsBetter(best.Score, maxRoughness) {
			best.Gains, best.Score = gains, score
		}
		if !best.Crashed && best.Roughness <= maxRoughness && best.Roughness >= acceptedFraction*maxRoughness {
			break
		}
		searchLimit = embeddedScore.Roughness * max(targetFraction*maxRoughness/score.Roughness, minCorrection)
	}
	return best, nil
}

// GeometricMean returns the geometric mean of the results' ratios.
func GeometricMean(results []Result) float64 {
	sum := 0.0
	for _, r := range results {
		sum += math.Log(r.Ratio)
	}
	return math.Exp(sum / float64(len(results)))
}
