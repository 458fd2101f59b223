package replay

import (
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/identify"
)

// A simulation is ProDR and the deviation δ of its plant from the flown one.
type simulation interface {
	// takeOver sets δ to zero, and restarts ProDR from the flown state and command.
	takeOver(flown flownStep)
	// runStep advances δ over one model step, and computes ProDR's next command.
	runStep(flown flownStep) predictedStep
}

// flownStep is one model step of the flight that was flown.
type flownStep struct {
	command     []float64   // the mean over the step
	measurement []float64   // at its end
	reference   []float64   // a whole state, at its end
	future      [][]float64 // the reference at the following steps, as far as it is known
}

// predictedStep is ProDR's counterpart of a flownStep. Its slices are valid until the next step.
type predictedStep struct {
	command     []float64 // in force during the step
	measurement []float64 // at its end
	disturbance []float64 // w, a whole state
	status      controller.Status
}

// newSimulation returns the controller of a design on a plant, which may differ from its model.
func newSimulation(d *controller.Design, plant identify.Model) (simulation, error) {
	if d.Config.Model.Kind == controller.KindQuadrotor {
		return newMultirotorSimulation(d, plant.Actuators)
	}
	return newLinearSimulation(d, plant)
}

// getModel returns the plant that a controller was designed for.
func getModel(d *controller.Design) identify.Model {
	return identify.Model{Plant: d.Problem.Plant, Output: d.OutputMatrix, Actuators: d.Problem.Actuators, Period: d.Problem.Period()}
}
