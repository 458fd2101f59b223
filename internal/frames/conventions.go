// Package frames converts between coordinate frames: the axis conventions of ROS and of
// autopilots, rigid transforms, and a bounded buffer of TF transforms.
//
// ROS uses an ENU world frame (x east, y north, z up) and an FLU body frame (x forward, y left,
// z up). PX4 and ArduPilot use NED (north, east, down) and FRD (forward, right, down). An
// orientation is a unit quaternion that rotates body coordinates into world coordinates.
package frames

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// NEDToENU converts a world-frame vector.
func NEDToENU(v r3.Vec) r3.Vec { return r3.Vec{X: v.Y, Y: v.X, Z: -v.Z} }

// ENUToNED converts a world-frame vector.
func ENUToNED(v r3.Vec) r3.Vec { return NEDToENU(v) }

// FRDToFLU converts a body-frame vector.
func FRDToFLU(v r3.Vec) r3.Vec { return r3.Vec{X: v.X, Y: -v.Y, Z: -v.Z} }

// FLUToFRD converts a body-frame vector.
func FLUToFRD(v r3.Vec) r3.Vec { return FRDToFLU(v) }

// OrientationNEDToENU converts the orientation of an FRD body in NED to that of an FLU body in ENU.
func OrientationNEDToENU(q quat.Number) quat.Number {
	worldHalfTurn, bodyHalfTurn := quat.Number{Imag: math.Sqrt2 / 2, Jmag: math.Sqrt2 / 2}, quat.Number{Imag: -1}
	return quat.Mul(worldHalfTurn, quat.Mul(q, bodyHalfTurn))
}

// OrientationENUToNED converts the orientation of an FLU body in ENU to that of an FRD body in NED.
func OrientationENUToNED(q quat.Number) quat.Number { return OrientationNEDToENU(q) }

// YawNEDToENU converts a heading, clockwise from north, to a yaw in [-π, π], anticlockwise from east.
func YawNEDToENU(yaw float64) float64 { return math.Remainder(math.Pi/2-yaw, 2*math.Pi) }

// YawENUToNED converts a yaw, anticlockwise from east, to a heading in [-π, π], clockwise from north.
func YawENUToNED(yaw float64) float64 { return YawNEDToENU(yaw) }
