// Package gazebo flies multirotors in Gazebo Harmonic, with no Gazebo headers or libraries:
// it starts `gz sim` on a generated world and steps it over gz-transport.
//
// The world stays paused and advances one [sim.Tick] in each [Simulation.Step].
// A flight is therefore deterministic, and a slow computer only makes it take longer.
package gazebo

import (
	"context"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

// Simulation is a connection to a running [World]. After an error, close it and connect again.
type Simulation struct {
	lockstep *lockstep
	poses    []poseHistory // by vehicle, after the last successful step
}

// Connect waits until a simulator of world appears on the network. The vehicles may be in flight.
func Connect(ctx context.Context, world World, network transport.Network) (*Simulation, error) {
	vehicles, err := world.listVehicles()
	if err != nil {
		return nil, err
	}
	l, err := connectLockstep(ctx, network, vehicles)
	if err != nil {
		return nil, err
	}
	return &Simulation{lockstep: l, poses: l.copyReceived().poses}, nil
}

// Close disconnects and leaves Gazebo paused.
func (s *Simulation) Close() { s.lockstep.client.Close() }

// Time returns the simulation time.
func (s *Simulation) Time() time.Duration { return s.poses[0].last.time }

// State returns a vehicle's state, with the position relative to its [SpawnPosition].
// The velocities are means over the last tick, and the specific force is a mean over the last two.
func (s *Simulation) State(vehicleIndex int) sim.State {
	state := s.poses[vehicleIndex].differentiate()
	state.Position = r3.Sub(state.Position, SpawnPosition(vehicleIndex))
	return state
}

func (h poseHistory) differentiate() sim.State {
	rate := 1 / (h.last.time - h.previous.time).Seconds()
	velocity, acceleration := r3.Scale(rate, r3.Sub(h.last.position, h.previous.position)), r3.Vec{}
	if h.oldest.time > 0 {
		acceleration = r3.Scale(rate, r3.Sub(velocity, r3.Scale(rate, r3.Sub(h.previous.position, h.oldest.position))))
	}
	return sim.State{
		SpecificForce:   r3.Rotation(quat.Conj(h.last.attitude)).Rotate(r3.Add(acceleration, r3.Vec{Z: controller.Gravity})),
		HasIMU:          true,
		Position:        h.last.position,
		Velocity:        velocity,
		Orientation:     h.last.attitude,
		AngularVelocity: r3.Scale(rate, frames.RotationVector(quat.Mul(quat.Conj(h.previous.attitude), h.last.attitude))),
	}
}

// Step holds each vehicle's rotor speeds (rad/s) and the wind (m/s) for one tick.
func (s *Simulation) Step(ctx context.Context, speeds [][]float64, wind r3.Vec) error {
	if err := s.lockstep.step(ctx, speeds, wind); err != nil {
		return err
	}
	s.poses = s.lockstep.copyReceived().poses
	return nil
}
