// Package simnode makes simulated quadrotors a ROS 2 node: the embedded ones,
// or Gazebo's through a bridge. Both have the same topics and parameters.
//
// The simulation runs in lock-step with the controllers. It publishes each vehicle's state, and advances
// one tick when each has received a command with that state's stamp. A slow, absent or restarting
// controller therefore stops time and cannot crash its vehicle.
package simnode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
	"github.com/prodr/prodr/sim/gazebo/overlay"
)

// ticksPerSample gives 50 Hz for the wind sensor, TF and the score.
const ticksPerSample = 5

// tick is the period of the states.
var tick = sim.Stamp(sim.Tick)

var errCrashed = errors.New("the vehicle crashed")

// simulation is a world of vehicles on one clock. Each state is in its vehicle's odometry frame.
type simulation interface {
	Time() time.Duration
	State(vehicleIndex int) sim.State
	Step(ctx context.Context, speeds [][]float64, wind r3.Vec) error
}

// simulatorNode connects a simulation to ROS. The simulation lists the ROS vehicles first, then the baselines.
type simulatorNode struct {
	log       *ros.Logger
	settings  atomic.Pointer[settings]
	clock     *clockPublisher
	vehicles  []*rosVehicle
	baselines []*baselineVehicle
	overlay   *overlay.Overlay
}

// newSimulatorNode declares the parameters and starts the node. extraParameters are specific to one simulator.
func newSimulatorNode(ctx context.Context, n *ros.Node, extraParameters ...ros.Parameter) (*simulatorNode, error) {
	node := &simulatorNode{log: n.Log}
	apply := func(values map[string]any) error {
		s, err := parseSettings(values)
		if err == nil {
			node.settings.Store(s)
		}
		return err
	}
	values, err := n.Declare(append(listParameters(), extraParameters...), apply)
	if err != nil {
		return nil, err
	}
	if err := apply(values); err != nil {
		return nil, err
	}
	s := node.settings.Load()
	node.clock = newClockPublisher(n)
	var labels []string
	for index, namespace := range s.namespaces {
		v, err := newROSVehicle(n, s, index)
		if err != nil {
			return nil, err
		}
		node.vehicles, labels = append(node.vehicles, v), append(labels, cmp.Or(namespace, sim.Label(sim.ProDR)))
	}
	if err := n.Start(); err != nil {
		return nil, err
	}
	for _, name := range s.baselines {
		b, err := newBaselineVehicle(ctx, n.Log, s, name)
		if err != nil {
			return nil, err
		}
		node.baselines, labels = append(node.baselines, b), append(labels, b.label)
	}
	node.overlay = overlay.New(labels)
	return node, nil
}

// run steps a simulation from its current state until it fails, ctx ends, or
// the parameter duration is reached. In the last case it prints the scores.
func (n *simulatorNode) run(ctx context.Context, world simulation) error {
	s := n.settings.Load()
	for i, v := range n.vehicles {
		v.reset(s, world.Time(), world.State(i))
	}
	for _, b := range n.baselines {
		if err := b.reset(s, world.Time()); err != nil {
			return err
		}
	}
	var pacer pacer
	windAt := s.wind.Start(s.seed)
	for step := 0; s.duration == 0 || world.Time().Seconds() < s.duration; step++ {
		if newest := n.settings.Load(); newest != s {
			s, windAt = newest, newest.wind.Start(newest.seed)
		}
		wind := windAt(world.Time().Seconds())
		if step%ticksPerSample == 0 {
			n.sample(s, world, wind)
		}
		speeds, err := n.collectCommands(ctx, world)
		if err != nil {
			return nil // It fails only when ctx ends, which is how a flight is stopped.
		}
		if err := world.Step(ctx, speeds, wind); err != nil {
			return err
		}
		pacer.wait(ctx, s.pace)
		for n.overlay.IsPaused() && sleep(ctx, resendPeriod) {
		}
	}
	return n.printResults()
}

// sample updates the references, the slow topics, the scores and the overlay.
func (n *simulatorNode) sample(s *settings, world simulation, wind r3.Vec) {
	now := world.Time()
	shown := overlay.Sample{Time: now.Seconds(), Wind: wind}
	record := func(index int, reference *referenceSource, reporter *errorReporter) {
		sample := sim.Sample{Time: now.Seconds(), Truth: world.State(index), Wind: wind}
		setpoint, known := reference.getSetpoint(sample.Time)
		if sample.Reference = setpoint; !known {
			sample.Reference.Position = sample.Truth.Position
		}
		reporter.add(sample, known, s.reportPeriod)
		origin := gazebo.SpawnPosition(index)
		shown.Vehicles = append(shown.Vehicles, overlay.VehicleSample{Position: r3.Add(origin, sample.Truth.Position), Setpoint: r3.Add(origin, sample.Reference.Position)})
	}
	for i, v := range n.vehicles {
		v.publishSample(s, now, world.State(i), wind)
		record(i, v.reference, &v.reporter)
	}
	for i, b := range n.baselines {
		record(len(n.vehicles)+i, n.vehicles[0].reference, &b.reporter)
	}
	n.overlay.AddSample(shown)
}

// collectCommands returns every vehicle's rotor speeds for the coming tick.
func (n *simulatorNode) collectCommands(ctx context.Context, world simulation) (speeds [][]float64, err error) {
	now := world.Time()
	n.clock.publish(now)
	for i, v := range n.vehicles { // All are sent first, so that the controllers run in parallel.
		v.link.sendState(now, v.sensor.Measure(world.State(i)))
	}
	speeds = make([][]float64, len(n.vehicles), len(n.vehicles)+len(n.baselines))
	for i, b := range n.baselines {
		speeds = append(speeds, b.computeCommand(now, world.State(len(n.vehicles)+i), n.vehicles[0].reference.path))
	}
	for i, v := range n.vehicles {
		var resent bool
		if speeds[i], resent, err = v.link.receiveCommand(ctx, now, n.clock); err != nil {
			return nil, err
		}
		if resent {
			v.reference.scheduleRepeat(now.Seconds())
		}
	}
	return speeds, nil
}

// printResults prints a line of JSON for each vehicle. It fails if one that ROS controls has crashed.
func (n *simulatorNode) printResults() (err error) {
	encoder := json.NewEncoder(os.Stdout)
	for _, v := range n.vehicles {
		result := v.reporter.getResult()
		if err = errors.Join(err, encoder.Encode(result)); result.Crashed {
			err = errors.Join(err, errCrashed)
		}
	}
	for _, b := range n.baselines {
		err = errors.Join(err, encoder.Encode(b.reporter.getResult()))
	}
	return err
}
