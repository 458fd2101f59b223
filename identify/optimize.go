package identify

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	maxIterations = 40
	// costTolerance is the gain in log-likelihood, for a few parameters, below which the search
	// ends. The estimate is then within a small fraction of its standard error of the optimum.
	costTolerance = 0.01
	// significantGain is the gain in log-likelihood, per input, that justifies a more complex actuator.
	significantGain = 4.0
)

// getBounds returns the range of one entry of m.theta.
func (p *problem) getBounds(m model, parameter int) (lower, upper float64) {
	if parameter < p.countCoefficients() {
		return math.Inf(-1), math.Inf(1)
	}
	switch (parameter - p.countCoefficients()) % m.actuatorSize {
	case responseParameter:
		return 1e-3, p.maxResponseSteps
	case lagShapeParameter:
		return 0, 1
	}
	return 0, 0.8
}

// minimize maximises the likelihood from an initial model by the Levenberg–Marquardt method,
// with the noise model solved at every point (variable projection).
func (p *problem) minimize(initial model) (*evaluation, error) {
	current, err := p.evaluate(initial)
	if err != nil {
		return nil, err
	}
	damping := 1e-4
	for range p.maxIterations {
		jacobian := p.computeJacobian(current)
		information := p.computeInformation(current.model, jacobian)
		innovations := current.noise.innovations.RawMatrix().Data
		var gradient mat.VecDense
		gradient.MulVec(jacobian, mat.NewVecDense(len(innovations), innovations))
		gradient.SetVec(0, gradient.AtVec(0)-p.prior.precision*(current.model.theta[0]-p.prior.mean))
		previousCost := current.cost
		for ; damping < 1e3; damping *= 10 {
			next, err := p.evaluate(p.takeStep(current.model, information, &gradient, damping))
			if err == nil && next.cost < current.cost {
				current, damping = next, damping/10
				break
			}
		}
		if previousCost-current.cost < costTolerance*max(1, float64(len(initial.theta))/5) {
			break
		}
	}
	return current, nil
}

// computeInformation returns the Fisher information, plus a weak prior that limits the standard
// error of an undetermined parameter to ten times its range.
func (p *problem) computeInformation(m model, jacobian *mat.Dense) *mat.SymDense {
	var information mat.SymDense
	information.SymOuterK(1, jacobian)
	for i := range m.theta {
		parameterRange := 1.0 // of a standardised coefficient
		if lower, upper := p.getBounds(m, i); !math.IsInf(upper, 0) {
			parameterRange = upper - lower
		}
		information.SetSym(i, i, information.At(i, i)+math.Pow(10*parameterRange, -2))
	}
	information.SetSym(0, 0, information.At(0, 0)+p.prior.precision)
	return &information
}

// takeStep returns the model after one damped step. Parameters at an active bound stay there.
func (p *problem) takeStep(m model, information *mat.SymDense, gradient *mat.VecDense, damping float64) model {
	damped := mat.NewSymDense(len(m.theta), nil)
	damped.CopySym(information)
	for i, x := range m.theta {
		factor := 1 + damping
		if lower, upper := p.getBounds(m, i); (x <= lower && gradient.AtVec(i) < 0) || (x >= upper && gradient.AtVec(i) > 0) {
			factor = 1e8
		}
		damped.SetSym(i, i, factor*damped.At(i, i))
	}
	next := model{slices.Clone(m.theta), m.actuatorSize}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(damped) {
		return next
	}
	var step mat.VecDense
	_ = cholesky.SolveVecTo(&step, gradient) // The caller judges an ill-conditioned step by its cost.
	for i := range next.theta {
		lower, upper := p.getBounds(m, i)
		next.theta[i] = max(lower, min(upper, next.theta[i]+step.AtVec(i)))
	}
	return next
}

// runMultistart minimises from each initial model and returns the best result. In a large
// problem only the model that leads after a few cheap iterations is followed to convergence.
func (p *problem) runMultistart(initial ...model) (*evaluation, error) {
	const maxSmallProblemSize, screeningIterations = 30, 6
	if p.countCoefficients() <= maxSmallProblemSize || len(initial) == 1 {
		return p.minimizeEach(initial)
	}
	screening := p.withBank(shortBank)
	screening.maxIterations = screeningIterations
	leader, err := screening.minimizeEach(initial)
	if err != nil {
		return nil, err
	}
	return p.minimize(leader.model)
}

func (p *problem) minimizeEach(initial []model) (*evaluation, error) {
	var best *evaluation
	for _, m := range initial {
		if e, err := p.minimize(m); err == nil && (best == nil || e.cost < best.cost) {
			best = e
		}
	}
	if best == nil {
		return nil, errDegenerate
	}
	return best, nil
}

// refineRobustly continues from a model by iteratively reweighted least squares. It returns the
// problem with the final weights, and its optimum.
func (p *problem) refineRobustly(m model) (*problem, *evaluation, error) {
	const roundCount = 3
	e, err := p.evaluate(m)
	for round := 0; round < roundCount && err == nil; round++ {
		p = p.withNoiseModel(p.noise.reweight(e.noise))
		e, err = p.minimize(e.model)
	}
	return p, e, err
}

// fitWithoutNoiseModel is biased, but its optimum is broad. It initialises the search in a log
// with so little noise that the true optimum is narrow.
func (p *problem) fitWithoutNoiseModel(initial model) model {
	if e, err := p.withBank(nil).minimize(initial); err == nil {
		return e.model
	}
	return initial
}

// isSignificantlyBetter reports whether the data justifies the more complex actuators of a model.
func (p *problem) isSignificantlyBetter(complexModel, simpleModel *evaluation) bool {
	return simpleModel.cost-complexModel.cost >= significantGain*float64(len(p.inputs))
}

// solveLeastSquares returns the ordinary least-squares [F G] behind the given actuator parameters,
// after a low-pass filter with a time constant of smoothingSteps on both sides of the equation.
// Disturbance under feedback biases it, so it only initialises the search.
func (p *problem) solveLeastSquares(actuators []float64, smoothingSteps float64) model {
	m := model{slices.Concat(make([]float64, p.countCoefficients()), actuators), len(actuators) / len(p.inputs)}
	signals := slices.Concat(p.stateSignals, p.computeInputSignals(m), p.changes)
	for i, signal := range signals {
		signals[i] = p.smooth(p.smooth(signal, smoothingSteps), smoothingSteps)
	}
	regression := p.noise
	regression.bank = nil
	data := regression.buildRegressors(nil, signals) // a constant, the terms, the changes
	regression.noiseFloor = 1e-7                     // a ridge: feedback can make the terms collinear
	fit, cost := regression.solveRegression(data, len(p.outputs))
	if math.IsInf(cost, 0) {
		return m
	}
	solution := fit.Coefficients()
	for i := range p.outputs {
		copy(m.theta[i*p.countTerms():], mat.Col(nil, i, solution)[1:])
	}
	return m
}

// smooth applies a first-order low-pass filter that starts from zero in each segment.
func (p *problem) smooth(signal []float64, timeConstantSteps float64) []float64 {
	filtered := make([]float64, len(signal))
	filterGain, state := -math.Expm1(-1/timeConstantSteps), 0.0
	for k, x := range signal {
		if p.series.offsets[k] == 0 {
			state = 0
		}
		state += filterGain * (x - state)
		filtered[k] = state
	}
	return filtered
}
