package identify

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/lti"
)

// term is one regressor: the backward difference of some order of a logged state or of an
// actuator's output. Terms of order 1 and above stand for states that were not logged.
type term struct {
	channel int     // index into problem.outputs or problem.inputs
	order   int     // of the difference
	scale   float64 // its standard deviation, in the log's units
}

// problem is the fit of some logged states y to some commands:
//
//	y[k+1] − y[k] = F · state terms[k] + G · input terms[k] + residual[k]
//
// The input terms derive from the actuators' mean output over the step. Signals are centred and
// scaled to unit variance, so nothing depends on the user's units. The with… methods return
// modified copies.
type problem struct {
	series          *series
	outputs, inputs []int // indices of the states and of the commands in the log

	changes                [][]float64 // by output, then by step
	changeScales           []float64
	stateTerms, inputTerms []term      // each begins with its terms of order 0
	stateSignals           [][]float64 // by state term, then by step

	noise            noiseModel
	extraRegressors  [][]float64 // further signals whose past may predict the residuals
	maxResponseSteps float64     // bound on an actuator's lag plus delay
	maxIterations    int

	// prior is a Gaussian prior on the first entry of F. The zero value is flat.
	prior struct{ mean, precision float64 }
}

func newProblem(s *series, outputs, inputs []int, names channelNames) (*problem, error) {
	p := &problem{
		series: s, outputs: outputs, inputs: inputs, noise: newNoiseModel(s, mediumBank),
		maxResponseSteps: float64(s.warmupSteps), maxIterations: maxIterations,
	}
	for i, state := range outputs {
		_, change := s.resampleState(state)
		p.changes, p.changeScales = append(p.changes, change), append(p.changeScales, s.standardize(change))
		if p = p.withStateTerm(i); p.stateTerms[i].scale == 0 || p.changeScales[i] == 0 {
			return nil, fmt.Errorf("%w: state %s never changes", ErrExcitation, names.states[state])
		}
	}
	for j, input := range inputs {
		if p = p.withInputTerm(j); p.inputTerms[j].scale == 0 {
			return nil, fmt.Errorf("%w: command %s never changes", ErrExcitation, names.commands[input])
		}
	}
	return p, nil
}

// withStateTerm adds the next difference of an output as a regressor.
func (p problem) withStateTerm(channel int) *problem {
	t := term{channel: channel, order: countTerms(p.stateTerms, channel)}
	level, _ := p.series.resampleState(p.outputs[channel])
	t.scale = p.series.standardize(p.series.difference(level, t.order))
	p.stateTerms, p.stateSignals = append(slices.Clip(p.stateTerms), t), append(slices.Clip(p.stateSignals), level)
	return &p
}

// withInputTerm adds the next difference of an actuator's output as a regressor.
func (p problem) withInputTerm(channel int) *problem {
	t := term{channel: channel, order: countTerms(p.inputTerms, channel)}
	t.scale = p.series.standardize(p.series.difference(p.series.resampleInput(p.inputs[channel], idealActuator), t.order))
	p.inputTerms = append(slices.Clip(p.inputTerms), t)
	return &p
}

func (p problem) withNoiseModel(noise noiseModel) *problem {
	p.noise = noise
	return &p
}

func (p problem) withBank(bank filterBank) *problem {
	p.noise.bank = bank
	return &p
}

func countTerms(terms []term, channel int) int {
	count := 0
	for _, t := range terms {
		if t.channel == channel {
			count++
		}
	}
	return count
}

// countTerms is the length of a row of [F G].
func (p *problem) countTerms() int { return len(p.stateTerms) + len(p.inputTerms) }

// countCoefficients is the number of entries of [F G].
func (p *problem) countCoefficients() int { return len(p.outputs) * p.countTerms() }

// model is a point in a problem's parameter space.
type model struct {
	// theta is [F G] by rows, then actuatorSize parameters for each input.
	theta        []float64
	actuatorSize int // 0: ideal; 2: lag and delay; 3: second order and delay
}

// The parameters of an actuator. Data determines the sum of lag and delay well and its split
// poorly, so these are less correlated than lag and delay are.
const (
	responseParameter = iota // lag plus delay, in steps
	lagShapeParameter        // the square of lag over that sum, by which the response is differentiable at 0
	kappaParameter           // see [lti.SecondOrderActuator]
)

// getActuatorParameters returns the part of m.theta that belongs to input j.
func (p *problem) getActuatorParameters(m model, j int) []float64 {
	return m.theta[p.countCoefficients()+j*m.actuatorSize:][:m.actuatorSize]
}

// getActuator returns the actuator of input j, with unit gain.
func (p *problem) getActuator(m model, j int) lti.SecondOrderActuator {
	var parameters [3]float64
	copy(parameters[:], p.getActuatorParameters(m, j))
	response := parameters[responseParameter] * p.series.step
	lag := response * math.Sqrt(parameters[lagShapeParameter])
	return lti.SecondOrderActuator{Gain: 1, Lag: lag, Delay: response - lag, Kappa: parameters[kappaParameter]}
}

// computeInputSignals returns the input terms behind the actuators of m.
func (p *problem) computeInputSignals(m model) [][]float64 {
	signals := make([][]float64, len(p.inputTerms))
	for j := range p.inputs {
		p.fillInputSignals(signals, m, j)
	}
	return signals
}

// fillInputSignals sets those entries of signals, by input term, that belong to input j.
func (p *problem) fillInputSignals(signals [][]float64, m model, j int) {
	output := p.series.resampleInput(p.inputs[j], p.getActuator(m, j))
	for i, t := range p.inputTerms {
		if t.channel == j {
			signals[i] = p.series.center(p.series.difference(slices.Clone(output), t.order))
			floats.Scale(1/t.scale, signals[i])
		}
	}
}

// evaluation is a model with its residuals and their likelihood.
type evaluation struct {
	model      model
	regressors [][]float64 // by term, then by step
	residuals  [][]float64 // by output, then by step
	noise      *noiseFit
	cost       float64 // negative log-posterior
}

func (p *problem) evaluate(m model) (*evaluation, error) {
	e := &evaluation{model: m, regressors: slices.Concat(p.stateSignals, p.computeInputSignals(m))}
	for i, change := range p.changes {
		residual := slices.Clone(change)
		for j, regressor := range e.regressors {
			floats.AddScaled(residual, -m.theta[i*p.countTerms()+j], regressor)
		}
		e.residuals = append(e.residuals, residual)
	}
	var err error
	if e.noise, err = p.noise.fit(e.residuals, p.extraRegressors...); err != nil {
		return nil, err
	}
	deviation := m.theta[0] - p.prior.mean
	e.cost = e.noise.cost + p.prior.precision*deviation*deviation/2
	return e, nil
}

// computeJacobian returns the derivative of the negated, whitened innovations by each parameter,
// with the noise model re-solved: one row for each parameter, laid out as the innovations are.
func (p *problem) computeJacobian(e *evaluation) *mat.Dense {
	n, parameterCount, bankSize, stepCount := len(p.outputs), len(e.model.theta), len(p.noise.bank), len(p.noise.steps)
	jacobian := mat.NewDense(parameterCount*n, stepCount, nil)
	// A parameter changes the residuals by a signal times a direction among the outputs. The
	// signal is given as its filtered past, a constant and its present value.
	accumulate := func(parameter int, signal *mat.Dense, direction []float64) {
		mixing := mat.NewDense(bankSize+2, n, nil)
		mixing.SetRow(bankSize+1, direction)
		for i, weight := range direction {
			for l := range bankSize {
				floats.AddScaled(mixing.RawRowView(l), -weight, e.noise.coefficients.RawRowView(i*bankSize+l))
			}
		}
		mixing.Mul(mixing, e.noise.whitening)
		for i := range n {
			for l := range bankSize + 2 {
				floats.AddScaled(jacobian.RawRowView(parameter*n+i), mixing.At(l, i), signal.RawRowView(l))
			}
		}
	}
	expand := func(signal []float64) *mat.Dense {
		return p.noise.buildRegressors([][]float64{signal}, [][]float64{signal})
	}
	for j, regressor := range e.regressors {
		signal := expand(regressor)
		for i := range n {
			direction := make([]float64, n)
			direction[i] = 1
			accumulate(i*p.countTerms()+j, signal, direction)
		}
	}
	coefficients := mat.NewDense(n, p.countTerms(), e.model.theta[:p.countCoefficients()])
	for parameter := p.countCoefficients(); parameter < parameterCount; parameter++ {
		for i, derivative := range p.differentiateInputSignals(e, parameter) {
			if derivative != nil {
				accumulate(parameter, expand(derivative), mat.Col(nil, len(p.stateTerms)+i, coefficients))
			}
		}
	}
	e.noise.projectOutPast(jacobian)
	return mat.NewDense(parameterCount, n*stepCount, jacobian.RawMatrix().Data)
}

// differentiateInputSignals returns, by input term, the finite-difference derivative by one
// actuator parameter; nil for the terms of other inputs.
func (p *problem) differentiateInputSignals(e *evaluation, parameter int) [][]float64 {
	perturbed := model{slices.Clone(e.model.theta), e.model.actuatorSize}
	increment := 1e-5
	if _, upper := p.getBounds(perturbed, parameter); perturbed.theta[parameter]+increment > upper {
		increment = -increment
	}
	perturbed.theta[parameter] += increment
	derivatives := make([][]float64, len(p.inputTerms))
	p.fillInputSignals(derivatives, perturbed, (parameter-p.countCoefficients())/perturbed.actuatorSize)
	for i, derivative := range derivatives {
		if derivative != nil {
			floats.Sub(derivative, e.regressors[len(p.stateTerms)+i])
			floats.Scale(1/increment, derivative)
		}
	}
	return derivatives
}
