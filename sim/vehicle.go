// Package sim flies controllers (ProDR and its baselines) in simulated quadrotors, and scores the flights.
//
// The world frame is ROS's: x east, y north, z up. The body frame is x forward, y left, z up. Time is
// simulated and moves in ticks, so the same seed gives the same flight on any machine, under any load.
package sim

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

// Tick is the period of a vehicle's odometry and of the attitude loop, in seconds.
const Tick = 0.004

// A Vehicle is a simulated multirotor: the embedded one, or one in Gazebo.
type Vehicle interface {
	// State is the true state now.
	State() State
	// Step holds the rotor speeds (rad/s) and the wind (m/s) for one Tick.
	Step(speeds []float64, wind r3.Vec) error
}

// State is where a vehicle is and how it moves.
type State struct {
	Position        r3.Vec      // m, world frame
	Velocity        r3.Vec      // m/s, world frame
	Orientation     quat.Number // of unit length; turns the body frame into the world frame
	AngularVelocity r3.Vec      // rad/s, body frame

	SpecificForce r3.Vec // what an accelerometer reads, m/s², body frame
	HasIMU        bool   // SpecificForce is valid
}

// Yaw is the heading, in radians anticlockwise from x.
func (s State) Yaw() float64 { return controller.Yaw(s.Orientation) }

// Tilt is the angle between the body's z axis and the vertical, in radians.
func (s State) Tilt() float64 {
	return math.Acos(min(max(rotate(s.Orientation, r3.Vec{Z: 1}).Z, -1), 1))
}

func rotate(q quat.Number, v r3.Vec) r3.Vec { return r3.Rotation(q).Rotate(v) }
