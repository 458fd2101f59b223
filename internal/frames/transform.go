package frames

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Transform is the pose of a child frame in a parent frame. It maps child coordinates to parent coordinates.
type Transform struct {
	Translation r3.Vec      // m
	Rotation    quat.Number // of unit length
}

// Identity returns the transform between coincident frames.
func Identity() Transform { return Transform{Rotation: quat.Number{Real: 1}} }

// YawRotation returns the rotation by yaw radians about z.
func YawRotation(yaw float64) quat.Number {
	sin, cos := math.Sincos(yaw / 2)
	return quat.Number{Real: cos, Kmag: sin}
}

// Normalize scales q to unit length.
func Normalize(q quat.Number) quat.Number { return quat.Scale(1/quat.Abs(q), q) }

// RotateVector maps a free vector, such as a velocity or a force, to the parent frame.
func (t Transform) RotateVector(v r3.Vec) r3.Vec { return r3.Rotation(t.Rotation).Rotate(v) }

// TransformPoint maps a position to the parent frame.
func (t Transform) TransformPoint(p r3.Vec) r3.Vec { return r3.Add(t.Translation, t.RotateVector(p)) }

// Compose returns the transform that applies child and then t.
func (t Transform) Compose(child Transform) Transform {
	return Transform{t.TransformPoint(child.Translation), quat.Mul(t.Rotation, child.Rotation)}
}

// Inverse returns the pose of the parent frame in the child frame.
func (t Transform) Inverse() Transform {
	inverse := Transform{Rotation: quat.Conj(t.Rotation)}
	inverse.Translation = r3.Scale(-1, inverse.RotateVector(t.Translation))
	return inverse
}

// RotationVector returns the axis times the angle, in [0, π] rad, of the unit quaternion q.
func RotationVector(q quat.Number) r3.Vec {
	axis := r3.Vec{X: q.Imag, Y: q.Jmag, Z: q.Kmag}
	sine := r3.Norm(axis)
	if sine == 0 {
		return r3.Vec{}
	}
	// q and -q are the same rotation.
	return r3.Scale(math.Copysign(2*math.Atan2(sine, math.Abs(q.Real))/sine, q.Real), axis)
}

// RotateBy applies a small rotation vector in the body frame, to second order.
func RotateBy(q quat.Number, rotation r3.Vec) quat.Number {
	return quat.Mul(q, quat.Number{Real: 1 - r3.Norm2(rotation)/8, Imag: rotation.X / 2, Jmag: rotation.Y / 2, Kmag: rotation.Z / 2})
}

// interpolate returns the transform at a fraction of the way from a to b, with spherical interpolation of the rotation.
func interpolate(a, b Transform, fraction float64) Transform {
	half := r3.Scale(fraction/2, RotationVector(quat.Mul(quat.Conj(a.Rotation), b.Rotation)))
	return Transform{
		Translation: r3.Add(a.Translation, r3.Scale(fraction, r3.Sub(b.Translation, a.Translation))),
		Rotation:    quat.Mul(a.Rotation, quat.Exp(quat.Number{Imag: half.X, Jmag: half.Y, Kmag: half.Z})),
	}
}
