package simnode

import (
	_ "embed"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/sim"
)

// The frames on tf.
const (
	mapFrame      = "map"
	worldFrame    = "odom"
	bodyFrame     = "base_link"
	setpointFrame = "setpoint"
)

// robotDescription is the vehicle's shape, for RViz.
//
//go:embed quadrotor.urdf
var robotDescription string

func newHeader(stamp time.Duration) msgs.Header {
	return msgs.Header{Stamp: msgs.TimeAt(stamp), FrameID: worldFrame}
}

func toQuaternionMessage(q quat.Number) msgs.Quaternion {
	return msgs.Quaternion{X: q.Imag, Y: q.Jmag, Z: q.Kmag, W: q.Real}
}

// newOdometry converts a state. The twist is in the body frame.
func newOdometry(stamp time.Duration, s sim.State) *msgs.Odometry {
	m := &msgs.Odometry{Header: newHeader(stamp), ChildFrameID: bodyFrame}
	m.Pose.Pose = msgs.Pose{Position: msgs.Point(s.Position), Orientation: toQuaternionMessage(s.Orientation)}
	m.Twist.Twist = msgs.Twist{
		Linear:  msgs.Vector3(r3.Rotation(quat.Conj(s.Orientation)).Rotate(s.Velocity)),
		Angular: msgs.Vector3(s.AngularVelocity),
	}
	return m
}

func newIMU(stamp time.Duration, s sim.State) *msgs.Imu {
	return &msgs.Imu{
		Header:      msgs.Header{Stamp: msgs.TimeAt(stamp), FrameID: bodyFrame},
		Orientation: toQuaternionMessage(s.Orientation), AngularVelocity: msgs.Vector3(s.AngularVelocity), LinearAcceleration: msgs.Vector3(s.SpecificForce),
	}
}

func newTransform(stamp time.Duration, parent, child string, position r3.Vec, orientation quat.Number) msgs.TransformStamped {
	return msgs.TransformStamped{
		Header: msgs.Header{Stamp: msgs.TimeAt(stamp), FrameID: parent}, ChildFrameID: child,
		Transform: msgs.Transform{Translation: msgs.Vector3(position), Rotation: toQuaternionMessage(orientation)},
	}
}

// newTrajectory returns the part of a path that starts at t seconds.
func newTrajectory(path sim.Path, t float64) *msgs.MultiDOFJointTrajectory {
	now := sim.Stamp(t)
	m := &msgs.MultiDOFJointTrajectory{Header: newHeader(now), JointNames: []string{bodyFrame}}
	for _, w := range path.AppendWaypoints(nil, t) {
		m.Points = append(m.Points, msgs.MultiDOFJointTrajectoryPoint{
			Transforms:    []msgs.Transform{{Translation: msgs.Vector3(w.Position), Rotation: msgs.Quaternion{W: 1}}},
			Velocities:    []msgs.Twist{{Linear: msgs.Vector3(w.Velocity)}},
			Accelerations: []msgs.Twist{{Linear: msgs.Vector3(w.Acceleration)}},
			TimeFromStart: msgs.Duration(msgs.TimeAt(w.Stamp - now)),
		})
	}
	return m
}
