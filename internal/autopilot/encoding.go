package autopilot

import (
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// MAVLink and PX4's DDS topics carry float32 components in NED and FRD, and quaternions as w, x, y, z.

// EncodeVector converts a world-frame vector to NED components.
func EncodeVector(v r3.Vec) [3]float32 {
	v = frames.ENUToNED(v)
	return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)}
}

// DecodeVector converts NED components to a world-frame vector.
func DecodeVector(c [3]float32) r3.Vec { return frames.NEDToENU(newVector(c)) }

// DecodeBodyVector converts FRD components to a body-frame vector.
func DecodeBodyVector(c [3]float32) r3.Vec { return frames.FRDToFLU(newVector(c)) }

func newVector(c [3]float32) r3.Vec {
	return r3.Vec{X: float64(c[0]), Y: float64(c[1]), Z: float64(c[2])}
}

// EncodeOrientation converts an orientation to that of an FRD body in NED.
func EncodeOrientation(q quat.Number) [4]float32 {
	q = frames.OrientationENUToNED(q)
	return [4]float32{float32(q.Real), float32(q.Imag), float32(q.Jmag), float32(q.Kmag)}
}

// DecodeOrientation converts the orientation of an FRD body in NED.
func DecodeOrientation(c [4]float32) quat.Number {
	return frames.OrientationNEDToENU(quat.Number{Real: float64(c[0]), Imag: float64(c[1]), Jmag: float64(c[2]), Kmag: float64(c[3])})
}
