package replay

import (
	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// linearSimulation is a [controller.Controller] on a linear plant.
type linearSimulation struct {
	controller *controller.Controller
	transition linalg.Sparse // from [δ, actuator states, û − u] to the next [δ, actuator states]
	output     linalg.Sparse // from δ to the logged states
	stateCount int           // of δ
	state      []float64     // [δ, actuator states, û − u]
	next       []float64

	command, appliedCommand []float64 // û of the next step, and of the last
	measurement             []float64 // y + C δ
}

func newLinearSimulation(d *controller.Design, plant identify.Model) (*linearSimulation, error) {
	c, err := controller.New(d.Config)
	transition := lti.Augment(plant.Plant, plant.Actuators, plant.Period).Transition
	rowCount, columnCount := transition.Dims()
	stateCount, _ := plant.Plant.Dims()
	return &linearSimulation{
		controller: c, transition: linalg.NewSparse(transition), output: linalg.NewSparse(plant.GetOutputMatrix()), stateCount: stateCount,
		state: make([]float64, columnCount), next: make([]float64, rowCount),
		command: make([]float64, d.Inputs), appliedCommand: make([]float64, d.Inputs), measurement: make([]float64, d.Outputs),
	}, err
}

func (s *linearSimulation) takeOver(flown flownStep) {
	s.controller.Failsafe() // discards the previous state
	s.controller.Reset()
	s.controller.SetApplied(flown.command)
	clear(s.state)
	copy(s.command, s.controller.Step(controller.Input{State: flown.measurement, Reference: flown.reference}))
}

func (s *linearSimulation) runStep(flown flownStep) predictedStep {
	floats.SubTo(s.state[len(s.next):], s.command, flown.command)
	s.transition.Mul(s.next, s.state)
	copy(s.state, s.next)
	s.output.Mul(s.measurement, s.state[:s.stateCount])
	floats.Add(s.measurement, flown.measurement)

	copy(s.appliedCommand, s.command)
	copy(s.command, s.controller.Step(controller.Input{State: s.measurement, Reference: flown.reference}))
	status := s.controller.Status()
	return predictedStep{measurement: s.measurement, command: s.appliedCommand, disturbance: status.Residual, status: status}
}
