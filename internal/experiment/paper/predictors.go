package paper

import (
	"math"

	"github.com/prodr/prodr/prodr"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Names of the curves.
const (
	Tuned     = "paper"
	WorstCase = "paper, worst-case constants"
	Single    = "paper, single instance"
	Descent   = "gradient descent"
	Floor     = "best possible"
)

// predictor predicts a problem's targets, each revealed delay rounds late.
type predictor func(p *problem, delay int) ([]float64, error)

// learnerVariant is a curve's predictor. Of several tunings, the one that is best over
// the whole curve is shown.
type learnerVariant struct {
	name    string
	tunings []predictor
}

var (
	tuned  = learnerVariant{Tuned, []predictor{newPaperPredictor(prodr.PaperOptions{})}}
	single = learnerVariant{Single, []predictor{newPaperPredictor(prodr.PaperOptions{Single: true})}}
	worst  = learnerVariant{WorstCase, []predictor{predictWorstCase}}
	floor  = learnerVariant{Floor, []predictor{posteriorMean}}

	descent = learnerVariant{Descent, []predictor{
		newDescentPredictor(1.0 / 16), newDescentPredictor(1.0 / 8), newDescentPredictor(1.0 / 4), newDescentPredictor(1.0 / 2),
		newDescentPredictor(1), newDescentPredictor(2), newDescentPredictor(4), newDescentPredictor(8),
	}}
)

// predict runs a learner inside the ProDR wrapper.
func predict(p *problem, delay int, build func(prodr.Config) (prodr.Learner, error)) ([]float64, error) {
	cfg := prodr.Config{
		Dx: 1, Sigma: mat.NewDense(1, 1, []float64{1}),
		SafeSet: prodr.SafeSet{Memory: 1, Radius: 1, Decay: 1}, Window: delay + 1,
	}
	learner, err := build(cfg)
	if err != nil {
		return nil, err
	}
	wrapper, err := prodr.New(cfg, learner)
	if err != nil {
		return nil, err
	}
	predictions := make([]float64, len(p.w))
	for t := range predictions {
		wrapper.Observe(p.w[t : t+1])
		if due := wrapper.Play(predictions[t:t+1]) - delay; due >= 0 {
			wrapper.Feedback(due, p.target[due:due+1])
		}
	}
	return predictions, nil
}

func newPaperPredictor(options prodr.PaperOptions) predictor {
	return func(p *problem, delay int) ([]float64, error) {
		return predict(p, delay, func(cfg prodr.Config) (prodr.Learner, error) { return prodr.NewPaper(cfg, options) })
	}
}

// predictWorstCase is told the largest loss that any safe policy can meet.
func predictWorstCase(p *problem, delay int) ([]float64, error) {
	predictionError := 1 + floats.Norm(p.target, math.Inf(1))
	return newPaperPredictor(prodr.PaperOptions{FLHOptions: prodr.FLHOptions{LossBound: predictionError * predictionError}})(p, delay)
}

func newDescentPredictor(rate float64) predictor {
	return func(p *problem, delay int) ([]float64, error) {
		return predict(p, delay, func(cfg prodr.Config) (prodr.Learner, error) {
			instance, err := prodr.NewOGD(cfg, rate)
			if err != nil {
				return nil, err
			}
			return prodr.NewSingle(cfg, instance)
		})
	}
}

// posteriorMean is told all about a hard problem but its signs, and plays their
// Bayesian estimate. In expectation no learner has less regret.
func posteriorMean(p *problem, _ int) ([]float64, error) {
	predictions := make([]float64, len(p.w))
	var sufficientStatistic float64
	for t, w := range p.w {
		if t%p.block == 0 {
			sufficientStatistic = 0
		}
		predictions[t] = w * (offset + p.step*math.Tanh(p.step*sufficientStatistic/(noise*noise)))
		sufficientStatistic += w*p.target[t] - offset
	}
	return predictions, nil
}
