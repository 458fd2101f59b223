package multirotor

import (
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

// Odometry is a quadrotor's state. The world frame is ENU, and the body's is x
// forward, y left, z up.
type Odometry struct {
	Stamp           time.Duration
	Position        r3.Vec      // m
	Orientation     quat.Number // from the body to the world
	Velocity        r3.Vec      // m/s, in the world frame unless BodyVelocity
	AngularVelocity r3.Vec      // rad/s, in the body frame

	BodyVelocity bool // Velocity is in the body frame, as nav_msgs/Odometry has it
	NoVelocity   bool // only the pose was measured; both velocities are estimated from it
	Jumped       bool // the estimator was reset since the last sample
}

// Yaw returns the heading, in rad anticlockwise from the world's x.
func (o Odometry) Yaw() float64 { return Yaw(o.Orientation) }

// Yaw returns the heading of an orientation, in rad anticlockwise from the
// world's x. It is 0 for the zero quaternion.
func Yaw(q quat.Number) float64 {
	return math.Atan2(2*(q.Real*q.Kmag+q.Imag*q.Jmag), q.Real*q.Real+q.Imag*q.Imag-q.Jmag*q.Jmag-q.Kmag*q.Kmag)
}

// Normalised returns the odometry with a unit quaternion and the velocity in the
// world frame, and whether it is valid: finite, with a quaternion near unit length.
func (o Odometry) Normalised() (Odometry, bool) {
	q := o.Orientation
	norm := math.Sqrt(q.Real*q.Real + q.Imag*q.Imag + q.Jmag*q.Jmag + q.Kmag*q.Kmag)
	if !(norm > 0.5 && norm < 2) || !linalg.IsValidVec(o.Position) || !linalg.IsValidVec(o.Velocity) || !linalg.IsValidVec(o.AngularVelocity) {
		return o, false
	}
	o.Orientation = quat.Scale(1/norm, q)
	if o.BodyVelocity {
		o.Velocity, o.BodyVelocity = r3.Rotation(o.Orientation).Rotate(o.Velocity), false
	}
	return o, linalg.IsValidVec(o.Velocity)
}
