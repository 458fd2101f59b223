package simnode

import (
	"context"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

// RunEmbedded flies embedded quadrotors until ctx ends or the parameter duration is reached.
func RunEmbedded(ctx context.Context, n *ros.Node) error {
	node, err := newSimulatorNode(ctx, n)
	if err != nil {
		return err
	}
	s := node.settings.Load()
	world := &embeddedSimulation{now: tick} // a stamp of zero would mean "not stamped"
	for range s.world.Vehicles {
		world.vehicles = append(world.vehicles, sim.NewQuadrotor(sim.Airframe{Load: s.world.Load}))
	}
	return node.run(ctx, world)
}

// embeddedSimulation steps embedded quadrotors on one clock. They do not collide with each other.
type embeddedSimulation struct {
	vehicles []*sim.Quadrotor
	now      time.Duration
}

func (e *embeddedSimulation) Time() time.Duration { return e.now }

func (e *embeddedSimulation) State(vehicleIndex int) sim.State {
	return e.vehicles[vehicleIndex].State()
}

func (e *embeddedSimulation) Step(_ context.Context, speeds [][]float64, wind r3.Vec) error {
	e.now += tick
	for i, vehicle := range e.vehicles {
		if err := vehicle.Step(speeds[i], wind); err != nil {
			return err
		}
	}
	return nil
}
