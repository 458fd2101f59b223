package estimation

import (
	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// Response is a step's commands and the plant's response to them, for identifying the actuators. A
// response is an actuator's output plus the disturbance at its input.
//
// Without the whole state, the response is known only as the Kalman filters pass it. The commands
// are then passed through the same filters, so that the actuators still relate the two.
type Response struct {
	Commands, Responses []float64

	commandFilter, outputFilter inputFilter
	modelledOutput              []float64 // of the actuators
}

// inputFilter gives the residual that the Kalman filters would report for an unknown input.
type inputFilter struct {
	estimationError []float64 // by state
	disturbance     []float64 // by input
}

func newResponse(stateCount, inputCount int) Response {
	newInputs := func() []float64 { return make([]float64, inputCount) }
	newFilter := func() inputFilter { return inputFilter{make([]float64, stateCount), newInputs()} }
	return Response{Commands: newInputs(), Responses: newInputs(), modelledOutput: newInputs(), commandFilter: newFilter(), outputFilter: newFilter()}
}

// UpdateResponse sets Response from the last accepted sample, and the command that was held before it.
func (e *Estimator) UpdateResponse(command []float64) {
	r := &e.Response
	e.inputInverse.Mul(r.Responses, e.forcedChange)
	if copy(r.Commands, command); e.fullState {
		return
	}
	e.inputInverse.Mul(e.inputs, e.Residual)
	floats.SubTo(r.modelledOutput, r.Responses, e.inputs)
	copy(r.Responses, e.inputs)
	e.filterInput(&r.commandFilter, r.Commands)
	e.filterInput(&r.outputFilter, r.modelledOutput)
	floats.Add(r.Responses, r.modelledOutput)
}

// filterInput replaces one sample of input by the filtered one.
func (e *Estimator) filterInput(state *inputFilter, input []float64) {
	correction := e.offset
	clear(correction)
	for _, f := range e.filters {
		stateCount, before, after := len(f.states), f.workspace, f.correction
		for i, index := range f.states {
			before[i] = state.estimationError[index]
		}
		for j, index := range f.inputs {
			before[stateCount+j], input[index] = input[index]-state.disturbance[index], state.disturbance[index]
		}
		for i := range after {
			after[i] = linalg.Dot(before, f.transition[i*f.size:])
		}
		copy(before, after)
		for o, row := range f.outputRows {
			floats.AddScaled(after, -linalg.Dot(row, after), f.steady.gains[o])
		}
		for i, index := range f.states {
			state.estimationError[index], correction[index] = after[i]+linalg.SubnormalGuard, (before[i]-after[i])/float64(f.sampleSteps)
		}
		for j, index := range f.inputs {
			state.disturbance[index] += before[stateCount+j] - after[stateCount+j]
		}
	}
	e.inputInverse.Mul(e.inputs, correction)
	floats.Add(input, e.inputs)
}
