package gazebo

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim"
)

// Vehicle is a [sim.Vehicle] that has its own Gazebo process.
type Vehicle struct {
	ctx        context.Context // cancels Step, which has no context parameter
	simulation *Simulation
	server     *Process
}

// StartVehicle runs a world with one vehicle on a private network, until Close.
func StartVehicle(ctx context.Context, world World) (*Vehicle, error) {
	network := NewPrivateNetwork()
	server, err := StartServer(world, network, nil)
	if err != nil {
		return nil, err
	}
	connectCtx, cancel := context.WithTimeoutCause(ctx, stepTimeout, errStepTimeout)
	defer cancel()
	connectCtx, abort := context.WithCancelCause(connectCtx)
	defer abort(nil)
	go func() {
		<-server.Done()
		abort(errors.New("the simulator exited" + server.lastOutput.formatSuffix())) // its status is 0 after an invalid model
	}()
	simulation, err := Connect(connectCtx, world, network)
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return &Vehicle{ctx, simulation, server}, nil
}

// Close stops Gazebo.
func (v *Vehicle) Close() error {
	v.simulation.Close()
	return v.server.Stop()
}

// State implements [sim.Vehicle].
func (v *Vehicle) State() sim.State { return v.simulation.State(0) }

// Step implements [sim.Vehicle].
func (v *Vehicle) Step(speeds []float64, wind r3.Vec) error {
	return v.simulation.Step(v.ctx, [][]float64{speeds}, wind)
}
