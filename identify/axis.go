package identify

import (
	"math"
	"slices"
)

const (
	maxQuadrotorResponse = 0.8 // s, of lag plus delay

	// The prior on drag over mass, in 1/s. At a single frequency, drag cannot be told from a shorter lag.
	nominalDrag, dragDeviation = 0.15, 0.2
)

// The indices of an axis's parameters in theta.
const (
	gainIndex = iota + 1 // after the drag
	responseIndex
)

func countQuadrotorWarmupSteps(step float64) int {
	return max(minWarmupSteps, min(maxWarmupSteps, int(math.Round(maxQuadrotorResponse/step))))
}

// axisProblem is the regression of one axis's acceleration on its velocity and its command.
type axisProblem struct {
	problem  *problem
	unitGain float64 // theta[gainIndex] at a gain of 1
}

func newAxisProblem(s *series, settings axisSettings) (axisProblem, error) {
	axis, source := settings.axis, settings.source
	p, err := newProblem(s, []int{axisCount + axis}, []int{axis}, settings.names)
	if err != nil {
		return axisProblem{}, err
	}
	if source != SourceVelocity { // See integrateSignal.
		_, p.changes[0] = s.resampleState(axis)
		if p.changeScales[0] = s.standardize(p.changes[0]); p.changeScales[0] == 0 {
			return axisProblem{}, errDegenerate
		}
	}
	unitDrag := -s.step * p.stateTerms[0].scale / p.changeScales[0]
	p.prior.precision = math.Pow(dragDeviation*unitDrag, -2)
	if source != SourceAttitude { // The thrust's direction does not include drag.
		p.prior.mean = nominalDrag * unitDrag
	}
	const minStepsForMediumBank = 1000
	if len(p.noise.steps) < minStepsForMediumBank {
		p.noise.bank = shortBank
	}
	return axisProblem{p, s.step * p.inputTerms[0].scale / p.changeScales[0]}, nil
}

// solve returns the robustly weighted problem and its optimum, with a second-order actuator if that
// is significantly more likely.
func (a axisProblem) solve() (*problem, *evaluation, error) {
	p := a.problem
	var initial []model
	for _, response := range []float64{0.05, 0.2} {
		initial = append(initial, model{[]float64{0, a.unitGain, response / p.series.step, 0.4}, 2})
	}
	if e, err := p.evaluate(initial[1]); err == nil { // Outliers must not decide among the local optima.
		p = p.withNoiseModel(p.noise.reweight(e.noise))
	}
	optimum, err := p.runMultistart(append(initial, p.fitWithoutNoiseModel(initial[1]))...)
	if err != nil {
		return nil, nil, err
	}
	if p, optimum, err = p.refineRobustly(optimum.model); err != nil {
		return nil, nil, err
	}
	theta := optimum.model.theta
	secondOrder, err := p.runMultistart(model{slices.Concat(theta, []float64{0.1}), 3}, model{[]float64{0, a.unitGain, theta[responseIndex], 0.8, 0.4}, 3})
	if err == nil && p.isSignificantlyBetter(secondOrder, optimum) {
		return p.refineRobustly(secondOrder.model)
	}
	return p, optimum, nil
}

// figures are a gain, and a lag plus delay in seconds; or the uncertainties of those.
type figures struct{ gain, response float64 }

// axisSolution is the optimum of one axis on one series.
type axisSolution struct {
	input                       Input // with the optimum's lag and delay
	value                       figures
	standardErrors, uncertainty figures
	estimate                    *estimate
	unweightedCost              float64
}

// axisSettings select what is fitted.
type axisSettings struct {
	source   string
	axis     int
	isDriven bool // the axis's reference moves
	names    channelNames
}

func solveAxis(s *series, settings axisSettings, noiseFloor float64) (*axisSolution, error) {
	a, err := newAxisProblem(s, settings)
	if err != nil {
		return nil, err
	}
	a.problem.noise.noiseFloor = noiseFloor
	p, optimum, err := a.solve()
	if err != nil {
		return nil, err
	}
	var alternatives []*problem
	if !settings.isDriven { // The estimate may then rest on the noise model alone.
		alternatives = []*problem{p.withBank(shortBank), p.withBank(mediumBank), p.withBank(longBank)}
	}
	e, err := p.estimateUncertainty(optimum, settings.isDriven, 1, alternatives) // addStructuralError allows for mismatch.
	if err != nil {
		return nil, err
	}
	unweighted, err := a.problem.evaluate(optimum.model)
	if err != nil {
		return nil, err
	}
	toFigures := func(theta []float64) figures {
		return figures{theta[gainIndex] / a.unitGain, theta[responseIndex] * s.step}
	}
	return &axisSolution{
		input: e.describeActuator(0), value: toFigures(optimum.model.theta), standardErrors: toFigures(e.standardErrors),
		uncertainty: toFigures(e.uncertainty), estimate: e, unweightedCost: unweighted.cost,
	}, nil
}
