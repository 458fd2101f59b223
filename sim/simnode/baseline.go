package simnode

import (
	"context"
	"fmt"
	"time"

	"github.com/prodr/prodr/internal/experiment/comparison"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

// tunedBaseline is the name of the baseline whose gains are searched at start-up.
const tunedBaseline = "tuned"

// baselineVehicle is a vehicle with a controller in this process. It has the reference and
// the sensor noise of the first ROS vehicle.
type baselineVehicle struct {
	name, label   string
	log           *ros.Logger
	rotorCount    int
	newController func() (sim.Controller, error)

	// Replaced by reset.
	controller sim.Controller
	sensor     *sim.Sensor
	reporter   errorReporter
}

func newBaselineVehicle(ctx context.Context, log *ros.Logger, s *settings, name string) (*baselineVehicle, error) {
	cfg, err := sim.LoadConfig(s.controllerParams)
	if err != nil {
		return nil, fmt.Errorf("params: %w", err)
	}
	b := &baselineVehicle{name: name, label: sim.Label(name), log: log, rotorCount: s.world.Model.RotorCount()}
	if name != tunedBaseline {
		b.newController = func() (sim.Controller, error) { return sim.NewController(name, cfg) }
		return b, nil
	}
	log.Infof("tuning PID and a disturbance observer for this wind, with commands no rougher than ProDR's")
	tuned, err := tuneBaseline(ctx, s)
	if err != nil {
		return nil, err
	}
	b.label = "tuned " + tuned.String()
	b.newController = func() (sim.Controller, error) { return sim.NewPIDController(cfg, tuned.Gains) }
	log.Infof("flying the %s", b.label)
	return b, nil
}

// tuneBaseline runs the search of `prodr gazebo bench`, on a short flight of the embedded vehicle.
func tuneBaseline(ctx context.Context, s *settings) (comparison.Baseline, error) {
	preset, err := sim.LoadConfig("")
	if err != nil {
		return comparison.Baseline{}, err
	}
	flight := sim.Flight{Wind: s.wind, Noise: s.noise, Seed: s.seed, Settle: 6, Duration: 11}
	if s.path != nil {
		flight.Path = *s.path
	}
	result, err := comparison.Run(ctx, comparison.FlyEmbedded, preset, comparison.Scenario{Name: tunedBaseline, Flight: flight, Load: s.world.Load})
	return result.Best, err
}

// reset starts a flight with a new controller.
func (b *baselineVehicle) reset(s *settings, now time.Duration) (err error) {
	b.sensor, b.reporter = sim.NewSensor(s.noise, s.seed), newErrorReporter(b.log, b.name, now.Seconds(), s.duration)
	b.controller, err = b.newController()
	return err
}

// computeCommand returns the rotor speeds. Without a path the rotors are stopped.
func (b *baselineVehicle) computeCommand(now time.Duration, state sim.State, path *sim.Path) []float64 {
	measured := b.sensor.Measure(state)
	if path == nil {
		return make([]float64, b.rotorCount)
	}
	speeds := b.controller.UpdateAttitude(b.controller.UpdatePosition(now.Seconds(), measured, *path), measured)
	return speeds[:]
}
