package identify

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/lti"
)

// Model is a plant behind its actuators.
type Model struct {
	Plant     lti.StateSpace
	Output    *mat.Dense // from the plant's state to the logged one; nil for the identity
	Actuators []lti.Actuator
	Period    float64 // s
}

// GetOutputMatrix returns Output, or the identity.
func (m Model) GetOutputMatrix() *mat.Dense {
	if m.Output == nil {
		stateCount, _ := m.Plant.Dims()
		return linalg.Identity(stateCount)
	}
	return m.Output
}

// LinearModel returns the fitted model of a plant that is not a quadrotor.
func (r *Result) LinearModel() Model {
	stateCount := len(r.B) / len(r.Inputs)
	m := Model{Plant: lti.StateSpace{A: mat.NewDense(stateCount, stateCount, r.A), B: mat.NewDense(stateCount, len(r.Inputs), r.B)}, Period: 1 / r.Rate}
	if r.C != nil {
		m.Output = mat.NewDense(len(r.C)/stateCount, stateCount, r.C)
	}
	for _, in := range r.Inputs {
		m.Actuators = append(m.Actuators, in.Actuator())
	}
	return m
}

// CheckLog returns an error that names the cause if the log's columns do not mean what the model
// takes them to: an inverted sign, swapped columns or a wrong unit, and for a quadrotor also gravity
// in the command or rows on the ground. It needs little or no excitation. The dimensions must agree.
func (m Model) CheckLog(log *flightlog.Log) error {
	if log.Quadrotor {
		return checkQuadrotorLog(log)
	}
	options := checkSampling
	options.step, options.isModelStep = m.Period, true
	s, err := resampleLogs([]*flightlog.Log{log}, options)
	if err != nil {
		return err
	}
	observer, err := newObserver(m, s)
	if err != nil {
		return err
	}
	bestCost, fault := observer.scoreColumns(columnMapping{}), ""
	for _, mapping := range listColumnMappings(getChannelNames(log)) {
		if cost := observer.scoreColumns(mapping) + mapping.computePenalty(len(observer.noise.steps)); cost < bestCost {
			bestCost, fault = cost, mapping.description
		}
	}
	if fault != "" {
		return fmt.Errorf("the log fits the model far better if %s; check --state, --command and --params", fault)
	}
	return nil
}

// columnMapping is a hypothesis about a log: one column is scaled, or two are swapped. The zero value
// takes the log as it is.
type columnMapping struct {
	isState       bool
	first, second int
	factor        float64 // on the first column; 0 to swap it with the second
	description   string
}

func listColumnMappings(names channelNames) []columnMapping {
	var mappings []columnMapping
	for _, isState := range []bool{false, true} {
		kind, columns := "command", names.commands
		if isState {
			kind, columns = "state", names.states
		}
		for i, name := range columns {
			if !isState || len(columns) > 1 { // Inverting the only state equals inverting the commands.
				mappings = append(mappings, columnMapping{isState, i, i, -1, fmt.Sprintf("%s %s has an inverted sign", kind, name)})
			}
			for j, other := range columns[:i] {
				mappings = append(mappings, columnMapping{isState, i, j, 0, fmt.Sprintf("%ss %s and %s are swapped", kind, other, name)})
			}
			if !isState {
				mappings = append(mappings,
					columnMapping{false, i, i, 4, fmt.Sprintf("command %s has several times the model's effect, as with a wrong unit", name)},
					columnMapping{false, i, i, 0.25, fmt.Sprintf("command %s has a fraction of the model's effect, as with a wrong unit or delay", name)})
			}
		}
	}
	return mappings
}

// computePenalty returns the gain in log-likelihood that the hypothesis needs over a number of steps.
// Feedback biases the likelihood towards a weaker command, so that hypothesis needs much more.
func (c columnMapping) computePenalty(stepCount int) float64 {
	const minGain, minGainPerStep, minWeakerGainPerStep = 20, 0.02, 0.4
	if c.factor > 0 && c.factor < 1 {
		return max(minGain, minWeakerGainPerStep*float64(stepCount))
	}
	return max(minGain, minGainPerStep*float64(stepCount))
}

// findSource returns the logged column and the factor that give a state or a command under the hypothesis.
func (c columnMapping) findSource(isState bool, column int) (source int, factor float64) {
	switch {
	case isState != c.isState || column != c.first && column != c.second:
		return column, 1
	case c.factor != 0:
		return column, c.factor
	}
	return c.first + c.second - column, 1
}

// observer computes the residuals of a given model on a series. With the whole state logged they are
// x[k] − A x[k−1] − B u[k−1]; otherwise they are the errors of a fixed state observer.
type observer struct {
	model          Model
	series         *series
	plant          lti.StateSpace // over one step of the series
	output         *mat.Dense
	gain           mat.Matrix  // from the residual to the next state
	initialization mat.Dense   // from a logged state to a state that gives it
	outputs        [][]float64 // by logged state, then by step
	changeScales   []float64   // by logged state
	noise          noiseModel
}

func newObserver(m Model, s *series) (*observer, error) {
	stateCount, inputCount := m.Plant.Dims()
	joint := linalg.Identity(stateCount + inputCount)
	linalg.Block(joint, 0, 0, stateCount, stateCount).Copy(m.Plant.A)
	linalg.Block(joint, 0, stateCount, stateCount, inputCount).Copy(m.Plant.B)
	var power mat.Dense
	power.Pow(joint, int(math.Round(s.step/m.Period)))
	o := &observer{model: m, series: s, output: m.GetOutputMatrix(), noise: newNoiseModel(s, shortBank)}
	o.plant = lti.StateSpace{A: linalg.Block(&power, 0, 0, stateCount, stateCount), B: linalg.Block(&power, 0, stateCount, stateCount, inputCount)}
	o.gain, o.noise.noiseFloor = o.plant.A, 1e-4 // Without noise, every hypothesis has a predictable residual.
	outputCount, _ := o.output.Dims()
	if m.Output != nil {
		dual, err := lqr.SolveDARE(mat.DenseCopyOf(o.plant.A.T()), mat.DenseCopyOf(m.Output.T()), linalg.Identity(stateCount), linalg.Identity(outputCount))
		if err != nil {
			return nil, fmt.Errorf("model.c: no state observer exists: %w", err)
		}
		o.gain = dual.K.T()
	}
	_ = o.initialization.Solve(o.output, linalg.Identity(outputCount)) // The observer corrects an inexact start.
	for i := range outputCount {
		level, change := s.resampleState(i)
		o.outputs, o.changeScales = append(o.outputs, level), append(o.changeScales, cmp.Or(s.standardize(change), 1))
	}
	return o, nil
}

// scoreColumns returns the negative log-likelihood of the series under a hypothesis.
func (o *observer) scoreColumns(mapping columnMapping) float64 {
	var outputs, inputs [][]float64
	for i := range o.outputs {
		source, factor := mapping.findSource(true, i)
		outputs = append(outputs, floats.ScaleTo(make([]float64, len(o.outputs[i])), factor, o.outputs[source]))
	}
	for j, a := range o.model.Actuators {
		source, factor := mapping.findSource(false, j)
		inputs = append(inputs, o.series.resampleInput(source, lti.SecondOrderActuator{Gain: factor * a.Gain, Lag: a.Lag, Delay: a.Delay}))
	}
	residuals := o.computeResiduals(outputs, inputs)
	for i, residual := range residuals {
		floats.Scale(1/o.changeScales[i], o.series.center(residual))
	}
	return o.noise.scoreRegression(residuals, residuals)
}

func (o *observer) computeResiduals(outputs, inputs [][]float64) [][]float64 {
	stateCount, inputCount := o.plant.Dims()
	residuals := make([][]float64, len(outputs))
	state, term := mat.NewVecDense(stateCount, nil), mat.NewVecDense(stateCount, nil)
	input, logged, residual := mat.NewVecDense(inputCount, nil), mat.NewVecDense(len(outputs), nil), mat.NewVecDense(len(outputs), nil)
	for k, offset := range o.series.offsets {
		for i, output := range outputs {
			logged.SetVec(i, output[k])
		}
		for j := range inputs {
			input.SetVec(j, inputs[j][k])
		}
		if offset == 0 {
			state.MulVec(&o.initialization, logged)
		}
		residual.MulVec(o.output, state)
		residual.SubVec(logged, residual)
		for i := range residuals {
			residuals[i] = append(residuals[i], residual.AtVec(i))
		}
		term.MulVec(o.plant.A, state)
		state.MulVec(o.plant.B, input)
		state.AddVec(state, term)
		term.MulVec(o.gain, residual)
		state.AddVec(state, term)
	}
	return residuals
}
