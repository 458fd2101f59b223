package simnode

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim/gazebo"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

var modelParameter = ros.Parameter{Name: "model", Default: "", ReadOnly: true, Description: "The SDF model that Gazebo flies; empty is the built-in quadrotor."}

// RunGazebo flies the vehicles of a running Gazebo, which it finds by
// GZ_PARTITION and GZ_IP. It waits for Gazebo to start, and to restart.
func RunGazebo(ctx context.Context, n *ros.Node) error {
	network, err := transport.NetworkFromEnv()
	if err != nil {
		return err
	}
	node, err := newSimulatorNode(ctx, n, modelParameter)
	if err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() { node.overlay.Run(ctx, network) })
	for {
		err := node.runGazeboSession(ctx, network)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil || errors.Is(err, errCrashed):
			return err
		}
		n.Log.Warnf("%v", err)
		sleep(ctx, time.Second)
	}
}

func (n *simulatorNode) runGazeboSession(ctx context.Context, network transport.Network) error {
	world := n.settings.Load().world
	connecting, stopReminders := context.WithCancel(ctx)
	go func() {
		for delay := time.Second; sleep(connecting, delay); delay = reminderPeriod {
			n.log.Infof("waiting for Gazebo with %s and the vehicles %v (prodr gazebo serve starts it)", network, world.Vehicles)
		}
	}()
	simulation, err := gazebo.Connect(ctx, world, network)
	stopReminders()
	if err != nil {
		return err
	}
	defer simulation.Close()
	n.log.Infof("connected to Gazebo at t = %.3f s", simulation.Time().Seconds())
	return n.run(ctx, simulation)
}
