package paper

import (
	"math"
	"math/rand/v2"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// drawCount is how many problems each point averages.
const drawCount = 4

// trial scores a predictor at every x of an experiment, on problems drawn from
// random.
type trial func(predict predictor, xs []float64, random *rand.Rand) ([]float64, error)

// experimentSpec is an experiment that has not been run.
type experimentSpec struct {
	Experiment
	variants []learnerVariant
	trial    trial
}

type problemGenerator func(n int, variation float64, random *rand.Rand) *problem

// pointwise is a trial with one run for each x.
func pointwise(setup func(x float64, random *rand.Rand) (p *problem, delay int)) trial {
	return func(predict predictor, xs []float64, random *rand.Rand) ([]float64, error) {
		regrets := make([]float64, len(xs))
		for i, x := range xs {
			p, delay := setup(x, random)
			predictions, err := predict(p, delay)
			if err != nil {
				return nil, err
			}
			regrets[i] = p.regret(predictions)
		}
		return regrets, nil
	}
}

func againstRounds(generate problemGenerator, variation float64) trial {
	return pointwise(func(n float64, random *rand.Rand) (*problem, int) { return generate(int(n), variation, random), 0 })
}

func againstVariation(generate problemGenerator, n int) trial {
	return pointwise(func(variation float64, random *rand.Rand) (*problem, int) { return generate(n, variation, random), 0 })
}

// againstDelay takes x as the delay plus one, which a logarithmic axis can show.
func againstDelay(n int, variation float64) trial {
	return pointwise(func(x float64, random *rand.Rand) (*problem, int) { return switching(n, variation, random), int(x) - 1 })
}

func againstWindow(n int, variation float64) trial {
	return func(predict predictor, lengths []float64, random *rand.Rand) ([]float64, error) {
		p := switching(n, variation, random)
		predictions, err := predict(p, 0)
		if err != nil {
			return nil, err
		}
		regrets := make([]float64, len(lengths))
		for i, length := range lengths {
			regrets[i] = p.computeMaxWindowRegret(predictions, int(length))
		}
		return regrets, nil
	}
}

// run plays every tuning of every variant on the same problems, on all cores.
// Each draw has its own generator, so the schedule does not affect the result.
func (p experimentSpec) run(seed uint64) (Experiment, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	scores := make([][][drawCount][]float64, len(p.variants))
	for c, learnerVariant := range p.variants {
		scores[c] = make([][drawCount][]float64, len(learnerVariant.tunings))
		for t, predict := range learnerVariant.tunings {
			for draw := range uint64(drawCount) {
				group.Go(func() (err error) {
					scores[c][t][draw], err = p.trial(predict, p.X, rand.New(rand.NewPCG(seed, draw)))
					return err
				})
			}
		}
	}
	if err := group.Wait(); err != nil {
		return Experiment{}, err
	}
	result := p.Experiment
	for c, learnerVariant := range p.variants {
		regret := selectBestTuning(scores[c])
		_, exponent := stat.LinearRegression(computeLogarithms(p.X), computeLogarithms(regret), nil, false)
		result.Curves = append(result.Curves, Curve{learnerVariant.name, regret, exponent})
	}
	return result, nil
}

// selectBestTuning returns the mean curve whose geometric mean is least.
func selectBestTuning(tunings [][drawCount][]float64) []float64 {
	var best []float64
	for _, scores := range tunings {
		mean := make([]float64, len(scores[0]))
		for _, score := range scores {
			floats.AddScaled(mean, 1.0/drawCount, score)
		}
		if best == nil || stat.GeometricMean(mean, nil) < stat.GeometricMean(best, nil) {
			best = mean
		}
	}
	return best
}

func computeLogarithms(values []float64) []float64 {
	logs := make([]float64, len(values))
	for i, x := range values {
		logs[i] = math.Log(x)
	}
	return logs
}

// listDoublings returns from, 2·from and so on, up to the limit.
func listDoublings(from, limit int) []float64 {
	var values []float64
	for x := from; x <= limit; x *= 2 {
		values = append(values, float64(x))
	}
	return values
}
