package controller

import (
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/supervisor"
)

// This file bounds what learning adds to the command of a linear plant.

// saturationMargin is the bound on the learned command, relative to an identified saturation.
const saturationMargin = 1.2

// limitLearnedCommand applies the correction's bound, any identified saturation and the slew
// reserve to learnedCommand. plain is plain LQR's command, from which it removes the estimated noise.
func (c *Controller) limitLearnedCommand(plain []float64, steps float64) {
	s, e, counterfactual := &c.supervision, c.estimator, c.gains.counterfactual
	var estimate []float64
	if e.IsFiltering() {
		estimate = e.State
	}
	isNarrow := s.authority.HasFaulted() && !c.hasSetpoint() // A setpoint must be reached through a dead zone too.
	factor := s.correctionBound.GetFactor(counterfactual.Propose(c.gains.learner.Q, estimate, e.Unfiltered), isNarrow)
	fraction, toCommand := s.authority.Fraction, 1.0
	if c.gains.adapted.HasRateCost() {
		toCommand = c.plan.design.Problem.Period() * max(c.meanSampleInterval, 1)
	}
	linalg.Subtract(s.difference, c.learnedCommand, plain)
	s.differenceSize = counterfactual.EvaluateInput(s.difference) / (toCommand * toCommand)
	interval := steps / c.gains.timeConstant
	for j := range plain {
		// The filter is not faded with the learner, since the noise would add cost and use up a slew limit.
		noise := 0.0
		if fraction > 0 {
			noise = factor * toCommand * counterfactual.Noise[j]
		}
		plain[j] += noise
		u, learned, correction := plain[j], c.learnedCommand[j], toCommand*counterfactual.Correction[j]
		limited := learned + (factor-1)*correction
		if bound := saturationMargin * c.adaptation.actuators.Estimates[j].Saturation; limited > bound || limited < -bound {
			limited = linalg.Clamp(limited, min(-bound, u), max(bound, u))
		}
		if guard := &s.slewGuards[j]; guard.limit > 0 {
			limited = u + guard.reserve.Limit(limited-u, interval)
		}
		c.learnedCommand[j], counterfactual.Correction[j] = limited, (noise+fraction*(correction+limited-learned-noise))/toCommand
	}
}

// measureCorrection advances the counterfactual, and gives its result to the correction's bound.
func (c *Controller) measureCorrection(steps float64, o *supervisor.Observation) {
	s, e, counterfactual := &c.supervision, c.estimator, c.gains.counterfactual
	excess := counterfactual.Advance(e.Residual, steps)
	s.correctionBound.Observe(excess, counterfactual.EvaluateFeedback(e.Unfiltered, c.reference.State), o.Interval)
	if s.evidence.ExogenousFraction > 0 {
		s.correctionBound.MarkDisturbance()
	}
	if s.correctionBound.LagsInitialLoad() {
		s.correctionBound.Widen(o.Persistence * counterfactual.EvaluateFeedforward(e.RawResidual))
	}
}
