package controller

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/adaptation"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/supervisor"
)

// This file turns the estimator's output into the supervisor's observations.

const (
	// exogenousCostFraction discounts the steady cost of a residual, which may be at its peak.
	exogenousCostFraction = 0.7

	// The disturbance's loss under plain LQR, relative to that of one quantisation step, below which
	// the learner is not used, and below which the model is doubted.
	minResolvedRatio, wellResolvedRatio = 2, 100

	// Nor is it engaged while plain LQR's mean error is below minErrorCounts quantisation steps. One
	// sample counts for at most maxErrorCounts.
	minErrorCounts, maxErrorCounts = 1.5, 10

	// In white noise the learner is used only if it saves this fraction of plain LQR's loss.
	minBenefitRatio = 0.05

	// An error with maxApproachRatio times the cost-to-go at the start does not remain from that start.
	maxApproachRatio = 100

	// The mismatch of a check of the actuators (see adaptation.Check) below which a decisive one
	// confirms the model, and above which any refutes it.
	confirmingMismatch, refutingMismatch = 0.6, 2.5
)

// detectOscillation runs the stall detector and the oscillation detectors on the command that the
// error demands.
func (c *Controller) detectOscillation(sample *sample) (oscillating bool) {
	s, r, e := &c.supervision, c.gains.baseline, c.estimator
	halfRanges, timeConstant := c.plan.design.Limiter.HalfRange, r.Design.Dominant.TimeConstant
	maxTimeConstant := max(timeConstant, r.Design.TimeConstant)
	r.Stiffness.Mul(s.stateDemand, e.Unfiltered)
	if c.reference.IsGiven {
		r.Stiffness.Mul(s.referenceDemand, c.reference.State)
	}
	saturated := c.saturated && !c.standby && !c.grounded && r.Approach.HasPositions && e.Gate.Power > supervisor.StallResidual*supervisor.StallResidual
	s.stall.Update(s.stateDemand, halfRanges, saturated, maxTimeConstant)
	// An error that the loop itself has built up must stay in the measured cost.
	mayApproach := s.isApproaching || !s.hasCostToGo || e.WasRejected || c.reference.HasStepped()
	s.isApproaching = false
	for j, halfRange := range halfRanges {
		detector, referenceDemand, lastReferenceDemand := &s.oscillations[j], s.referenceDemand[j], &s.lastReferenceDemand[j]
		if e.Rejected || c.standby || math.Abs(referenceDemand-*lastReferenceDemand) > 0.2*sample.steps*halfRange {
			detector.Interrupt()
		}
		*lastReferenceDemand = referenceDemand
		if !e.Rejected {
			demand := (s.stateDemand[j] - referenceDemand) / halfRange
			s.isApproaching = s.isApproaching || (mayApproach && math.Abs(demand) > 2)
			oscillating = detector.Update(demand, e.Gate.Variance, sample.steps, timeConstant, maxTimeConstant) || oscillating
		}
	}
	return oscillating
}

// updateAuthority gives [supervisor.Authority] the step's cost and the evidence on the model.
func (c *Controller) updateAuthority(sample *sample, oscillating bool) {
	s := &c.supervision
	o := supervisor.Observation{
		Interval: sample.steps / c.gains.timeConstant, Model: supervisor.ModelAssumed,
		Harmful: oscillating || c.gains.regret.IsHarmful(c.gains.negligibleLoss),
	}
	if c.plan.allowsTrials {
		if sample.continuous {
			c.measureEvidence(&o)
			c.measureResponse(o.Interval)
			c.measureCost(sample, &o)
			c.measureCorrection(sample.steps, &o)
		}
		o.ExogenousRatio, o.IsDriven, o.IsResponsive = s.sector.GetExogenousRatio(), s.sector.IsDriven(), s.sector.IsResponsive()
		o.HasSetpoint = c.hasSetpoint()
		if o.CostToGo = s.costToGo; s.isApproaching {
			o.CostToGo = math.Inf(1)
		}
		o.DifferenceSize = s.differenceSize
		isUnresolved, isCoarse := c.assessResolution(o.Interval)
		o.IsFutile, o.IsInstant = isUnresolved || c.isResidualUnpredictable(), c.gains.isInstant()
		check := &c.adaptation.actuators.Check
		o.Model, o.PassedCheck = c.assessModel(isCoarse), check.JustEnded && isConfirming(check)
	}
	suspended := s.authority.Update(&o)
	if suspended {
		c.counts.Fallbacks++
		*c.gains.regret = supervisor.RegretMonitor{}
	}
	if suspended || s.authority.NeedsCheck {
		c.adaptation.actuators.RequestSearch()
	}
}

func (c *Controller) measureEvidence(o *supervisor.Observation) {
	s, e, resolution := &c.supervision, c.estimator, 0.0
	if e.IsQuantized() {
		s.toInputs.Mul(s.motion, e.Resolution)
		resolution = linalg.Dot(s.motion, s.motion)
	}
	s.toInputs.Mul(s.residual, e.RawResidual)
	s.fromInputs.Mul(s.matched, s.residual)
	s.toInputs.Mul(s.motion, e.Change)
	var command, commandStep, learned float64
	for j, halfRange := range c.plan.design.Limiter.HalfRange {
		u, q, weight := c.command[j], c.gains.learner.Q[j], 1/(halfRange*halfRange)
		step := u - s.lastCommand[j]
		command, commandStep, learned = command+weight*u*u, commandStep+weight*step*step, learned+weight*q*q
	}
	if !c.gains.isInstant() {
		commandStep = math.Inf(1) // Earlier commands act too.
	}
	s.evidence.Update(s.residual, s.motion, command, commandStep, resolution, o.Interval)
	s.evidence.TestFirstResidual(c.isResidualMatched)
	o.Response, o.ProbeSize, o.Persistence = s.evidence.Response, s.evidence.GetProbeSize(learned), s.evidence.GetPersistence(o.Interval)
	o.IsStuck = s.stiction.Update(e.RawResidual, e.Change, c.gains.adapted.Weights)
	fraction := s.evidence.ExogenousFraction
	if s.evidence.HasStepped && s.authority.Fraction == 1 && !c.gains.isInstant() {
		fraction = 1 // No probe could spare the trial that this step would cause.
	}
	// An identified lag hides fast commands from the predicted motion, and a resonance can amplify those.
	if fraction > 0 && !c.gains.isIdentified() {
		o.ExogenousCost = exogenousCostFraction * fraction * fraction * c.gains.baseline.EvaluateSteadyCost(e.RawResidual)
	}
}

// measureResponse updates the sector test from the residual that measureEvidence has projected.
func (c *Controller) measureResponse(interval float64) {
	if !c.adaptation.isIdentifiable {
		return
	}
	s, e, unmatchedPower := &c.supervision, c.estimator, 0.0
	matched, weights := s.matched[:len(e.RawResidual)], c.gains.adapted.Weights[:len(e.RawResidual)]
	for i, w := range e.RawResidual {
		unmatched := weights[i] * (w - matched[i])
		unmatchedPower += unmatched * unmatched
	}
	floats.DivTo(s.motion, e.Response.Responses, c.plan.design.Limiter.HalfRange)
	s.sector.Update(s.motion, s.residual, unmatchedPower, s.evidence.ExogenousFraction > 0, interval)
}

// isResidualMatched reports whether a disturbance on the inputs explains the whole measured state's
// residual, which must have more nonzero entries than that disturbance.
func (c *Controller) isResidualMatched() bool {
	s, redundancy := &c.supervision, 0
	for i, w := range c.estimator.RawResidual {
		if math.Abs(w-s.matched[i]) > 1e-6*math.Abs(w) {
			return false
		}
		if w != 0 {
			redundancy++
		}
	}
	return c.plan.design.OutputMatrix == nil && redundancy > floats.Count(func(x float64) bool { return x != 0 }, s.residual)
}

// measureCost sets the cost per step plus the change in the cost-to-go. If the controller did not
// cause that change, it is a transient instead.
func (c *Controller) measureCost(sample *sample, o *supervisor.Observation) {
	s := &c.supervision
	if c.reference.IsGiven {
		linalg.UpdateMeans(s.meanCommand, c.command, min(1, o.Interval/loadTime))
	}
	cost, costToGo := c.gains.baseline.EvaluateCost(c.estimator.State, c.reference.State, c.command, s.lastCommand, s.meanCommand)
	copy(s.lastCommand, c.command)
	if !s.hasCostToGo {
		s.costToGo, s.approachCostToGo = 0, max(s.approachCostToGo, costToGo)
	}
	if c.reference.IsMoving() {
		s.approachCostToGo = math.Inf(1)
	}
	if cost += (costToGo - s.costToGo) / sample.steps; !s.hasCostToGo || c.reference.HasStepped() {
		o.Transient = max(0, cost) * o.Interval
	} else if !s.isApproaching {
		o.Cost = cost
	}
	s.costToGo, s.hasCostToGo = costToGo, true
}

// hasSetpoint reports whether there is a reference to approach. A plant that started at its reference has
// left it only by a disturbance.
func (c *Controller) hasSetpoint() bool {
	return c.reference.IsGiven && c.supervision.costToGo < maxApproachRatio*c.supervision.approachCostToGo
}

// isResidualUnpredictable reports whether the residual is white noise on which the learner saves nothing, and there is no
// filter or identified model to gain from.
func (c *Controller) isResidualUnpredictable() bool {
	regret := c.gains.regret
	return c.supervision.evidence.IsWhiteNoise() && regret.GetBenefit() <= minBenefitRatio*regret.GetBaselineLoss() && !c.estimator.IsFiltering() && !c.gains.isIdentified()
}

// assessResolution reports whether the sensors are too coarse to resolve plain LQR's error, and to test the model.
func (c *Controller) assessResolution(interval float64) (isUnresolved, isCoarse bool) {
	s, e := &c.supervision, c.estimator
	if !e.IsQuantized() {
		return false, false
	}
	if s.authority.Fraction == 0 {
		counts := 0.0
		for i, step := range e.Resolution {
			if step != 0 {
				counts = max(counts, math.Abs((e.Unfiltered[i]-c.reference.State[i])/step))
			}
		}
		s.errorCounts += min(1, interval)*(min(counts, maxErrorCounts)-s.errorCounts) + linalg.SubnormalGuard
	}
	resolved := c.gains.regret.GetBaselineLoss() / c.gains.baseline.EvaluateResolutionLoss(e.Resolution)
	isUnresolved = resolved < minResolvedRatio || (s.authority.Fraction == 0 && s.errorCounts < minErrorCounts)
	// A measured state that stops changing may also be a plant that sticks.
	return isUnresolved, resolved < wellResolvedRatio || c.plan.design.OutputMatrix == nil
}

// isConfirming reports whether a check has ruled out the other actuators so far.
func isConfirming(check *adaptation.Check) bool {
	return check.Decisive && check.Mismatch < confirmingMismatch && !check.HasDeadZone
}

// assessModel combines the sensors' resolution and the check of the actuators. That check can confirm
// only a model that one step cannot probe.
func (c *Controller) assessModel(isCoarse bool) supervisor.ModelStatus {
	check := &c.adaptation.actuators.Check
	if isCoarse || !c.adaptation.isIdentifiable || check.Mismatch >= refutingMismatch || check.HasDeadZone {
		return supervisor.ModelDoubted
	}
	if c.gains.isInstant() {
		return supervisor.ModelUntested
	}
	isConfigured := !c.gains.isIdentified()
	// An identified model can be nearly right, and the learner on it still unstable.
	authority := &c.supervision.authority
	passes := (isConfirming(check) && (isConfigured || !authority.HasCostGrown())) ||
		authority.IsBenefitCredible(c.gains.regret.GetBenefit())
	mayWait := isConfigured && !check.Running && !check.JustEnded
	if !check.HasRun {
		mayWait = !authority.HasCostGrown() // The first check is several time constants away.
	}
	switch {
	case check.JustEnded && passes:
		return supervisor.ModelConfirmed
	case passes || mayWait:
		return supervisor.ModelPlausible
	}
	return supervisor.ModelUntested
}
