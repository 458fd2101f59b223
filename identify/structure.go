package identify

import (
	"cmp"
	"math"
	"slices"
)

// findMaxResponseSteps returns the longest lag plus delay, in steps, that a series can show.
func findMaxResponseSteps(s *series) float64 {
	const limit = 300 // each step of delay is a state of the controller
	return float64(max(s.warmupSteps, min(limit, slices.Max(s.offsets)/6)))
}

// searchActuators fits [F G] behind actuators, and omits those if the data does not show them.
func (p *problem) searchActuators() (*evaluation, error) {
	const lagShape = 0.4
	ordinary := p.solveLeastSquares(nil, 0)
	var initial []model
	for _, responseSteps := range []float64{0.3, 2, 8} {
		initial = append(initial, model{slices.Concat(ordinary.theta, slices.Repeat([]float64{responseSteps, lagShape}, len(p.inputs))), 2})
	}
	best, err := p.runMultistart(append(initial, p.fitWithoutNoiseModel(initial[1]), p.scanResponses())...)
	if err != nil {
		return nil, err
	}
	// A response of more than a step is real, unless even the ordinary regression does as well.
	if simple, err := p.evaluate(ordinary); err != nil || p.isSignificantlyBetter(best, simple) {
		for j := range p.inputs {
			if p.getActuatorParameters(best.model, j)[responseParameter] > 1 {
				return best, nil
			}
		}
	}
	if simple, err := p.runMultistart(model{theta: best.model.theta[:p.countCoefficients()]}, ordinary); err == nil && !p.isSignificantlyBetter(best, simple) {
		return simple, nil
	}
	return best, nil
}

// scanResponses returns the most likely least-squares model on a geometric grid of responses,
// searched one input at a time. The likelihood has local optima at a wrong dead time, so a
// gradient search must start near the true one.
func (p *problem) scanResponses() model {
	const gridRatio, lagShape = 1.3, 0.06
	actuators := slices.Repeat([]float64{1, lagShape}, len(p.inputs))
	best, bestCost := p.solveLeastSquares(actuators, 0), math.Inf(1)
	for j := range p.inputs {
		for responseSteps := 1.0; responseSteps < p.maxResponseSteps; responseSteps = max(responseSteps+2, responseSteps*gridRatio) {
			copy(actuators, best.theta[p.countCoefficients():])
			actuators[2*j+responseParameter] = responseSteps
			candidate := p.solveLeastSquares(actuators, max(2, slices.Max(actuators)/4))
			if e, err := p.evaluate(candidate); err == nil && e.cost < bestCost {
				best, bestCost = candidate, e.cost
			}
		}
	}
	return best
}

// selectOrder adds unmeasured states one at a time, each time the one that raises the likelihood
// most, up to order states. If order is 0, it continues while the residuals depend on past commands,
// and returns the best model after a penalty for each state. It cannot stop at the first state that
// brings nothing, because a resonance needs two.
func (p *problem) selectOrder(optimum *evaluation, order int) (*problem, *evaluation, error) {
	const (
		maxOutputCount    = 4 // above it, the logged states are taken to be all
		maxHiddenCount    = 6
		maxFruitlessCount = 4 // consecutive states that do not improve on the best model
		// The penalty is the larger of these log-likelihoods. The second keeps a long log from adding
		// states for the small mismatch that any real plant has.
		penaltyPerOutput, penaltyPerStep = 10, 0.005
	)
	maxOrder := order
	if order == 0 && len(p.outputs) <= maxOutputCount {
		maxOrder = len(p.outputs) + maxHiddenCount
	}
	penalty := max(penaltyPerOutput*float64(len(p.outputs)), penaltyPerStep*float64(len(p.noise.steps)))
	best, bestOptimum := p, optimum
	for p.countStates() < maxOrder {
		gain, chanceGain := p.scoreUnmodelledResponse(optimum)
		if order == 0 && (p.countStates()-best.countStates() == maxFruitlessCount || gain-chanceGain < penalty) {
			break
		}
		var err error
		if p, optimum, err = p.extendOrder(optimum.model); err != nil && order == 0 {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if order != 0 || optimum.cost+penalty*float64(p.countStates()-best.countStates()) < bestOptimum.cost {
			best, bestOptimum = p, optimum
		}
	}
	return best, bestOptimum, nil
}

// scoreUnmodelledResponse returns the gain in log-likelihood from predicting the residuals by the past
// commands too, and the gain that chance gives. Their difference is a cheap estimate of what further
// states could bring.
func (p *problem) scoreUnmodelledResponse(optimum *evaluation) (gain, chanceGain float64) {
	inputs := optimum.regressors[len(p.stateTerms):][:len(p.inputs)]
	gain = optimum.noise.cost - p.noise.scoreRegression(slices.Concat(optimum.residuals, inputs), optimum.residuals)
	return gain, float64(len(p.noise.bank)*len(inputs)*len(p.outputs)) / 2
}

// extendOrder returns the best problem that has one more term, and its optimum.
func (p *problem) extendOrder(m model) (*problem, *evaluation, error) {
	var candidates []*problem
	for i := range p.outputs {
		candidates = append(candidates, p.withStateTerm(i))
	}
	for j := range p.inputs {
		if p.countStates() > len(p.outputs) { // Zeros need unmeasured states.
			candidates = append(candidates, p.withInputTerm(j))
		}
	}
	// The lag may have stood for the new state, so start both with and without it.
	actuatorSets := make([][]float64, 2)
	for j := range p.inputs {
		a := p.getActuator(m, j)
		response := max(a.Lag+a.Delay, 0.1*p.series.step)
		actuatorSets[0] = append(actuatorSets[0], response/p.series.step, a.Lag*a.Lag/(response*response))
		actuatorSets[1] = append(actuatorSets[1], max(0.7, a.Delay/p.series.step), 0.01)
	}
	actuatorSets = append(actuatorSets, slices.Repeat([]float64{0.7, 0.25}, len(p.inputs)))
	var best *problem
	var bestOptimum *evaluation
	for _, candidate := range candidates {
		if slices.ContainsFunc(slices.Concat(candidate.stateTerms, candidate.inputTerms), func(t term) bool { return t.scale == 0 }) {
			continue
		}
		e, err := candidate.runMultistart(candidate.listInitialModels(actuatorSets)...)
		if err == nil && (best == nil || e.cost < bestOptimum.cost) {
			best, bestOptimum = candidate, e
		}
	}
	if best == nil {
		return nil, nil, errDegenerate
	}
	return best, bestOptimum, nil
}

// listInitialModels returns the most likely few of the least-squares models at several bandwidths,
// behind each set of actuator parameters. Differences of noisy outputs bias a regression unless they
// are smoothed.
func (p *problem) listInitialModels(actuatorSets [][]float64) []model {
	const keptCount = 2
	var evaluations []*evaluation
	for _, parameters := range actuatorSets {
		for _, smoothingSteps := range []float64{0, 2, 6, 18} {
			if e, err := p.evaluate(p.solveLeastSquares(parameters, smoothingSteps)); err == nil {
				evaluations = append(evaluations, e)
			}
		}
	}
	slices.SortFunc(evaluations, func(a, b *evaluation) int { return cmp.Compare(a.cost, b.cost) })
	var initial []model
	for _, e := range evaluations[:min(keptCount, len(evaluations))] {
		initial = append(initial, e.model)
	}
	return initial
}

// withLeadIn excludes the steps at the start of each segment in which the actuators of m still
// respond to commands from before it.
func (p problem) withLeadIn(m model) *problem {
	leadInSteps := 0
	for j := range p.inputs {
		actuator := p.getActuator(m, j)
		leadInSteps = max(leadInSteps, int((actuator.Delay+2*actuator.Lag)/p.series.step))
	}
	steps := p.series.listSteps(leadInSteps + p.series.warmupSteps/4)
	if leadInSteps > p.series.warmupSteps && len(steps) >= max(minFitSteps, len(p.noise.steps)*3/4) {
		p.noise.leadInSteps, p.noise.steps = leadInSteps, steps
	}
	return &p
}
