package fakeautopilot

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	dragPerMass     = 0.35 // 1/s, at the nominal mass
	motorLag        = 0.05 // s
	rateLoopGain    = 20   // 1/s
	yawLoopGain     = 2.8  // 1/s
	trueHoverThrust = 0.45 // at the nominal mass; unlike what any preset implies
)

// State is a vehicle's position (m) and velocity (m/s) in ENU, and its heading (rad).
type State struct {
	Position, Velocity r3.Vec
	Yaw                float64
}

// body is a point mass over flat ground, whose thrust vector follows an attitude loop and the motors.
type body struct {
	State
	specificForce    r3.Vec  // m/s², ENU
	mass             float64 // relative to the nominal mass
	slope, slopeRate r3.Vec  // the horizontal part of the thrust axis, divided by its vertical part
	thrust           float64 // 0 to 1
}

// bodyCommand is the input of the attitude loop and the motors.
type bodyCommand struct {
	slope       r3.Vec
	yaw, thrust float64
}

func (b *body) getThrustAxis() r3.Vec { return r3.Unit(r3.Add(b.slope, r3.Vec{Z: 1})) }

// getAxes returns the body's forward, left and up axes.
func (b *body) getAxes() basis {
	up := b.getThrustAxis()
	forward := r3.Unit(r3.Cross(r3.Vec{X: -math.Sin(b.Yaw), Y: math.Cos(b.Yaw)}, up))
	return basis{forward, r3.Cross(up, forward), up}
}

func (b *body) step(command bodyCommand, angleLoopGain float64, wind r3.Vec) {
	desiredRate := r3.Scale(angleLoopGain, r3.Sub(command.slope, b.slope))
	b.slopeRate = r3.Add(b.slopeRate, r3.Scale(rateLoopGain*dt, r3.Sub(desiredRate, b.slopeRate)))
	b.slope = r3.Add(b.slope, r3.Scale(dt, b.slopeRate))
	b.Yaw += dt * yawLoopGain * math.Remainder(command.yaw-b.Yaw, 2*math.Pi)
	b.thrust += dt / motorLag * (min(max(command.thrust, 0), 1) - b.thrust)

	previousVelocity := b.Velocity
	force := r3.Add(r3.Scale(gravity*b.thrust/trueHoverThrust, b.getThrustAxis()), r3.Scale(dragPerMass, r3.Sub(wind, b.Velocity)))
	b.Velocity = r3.Add(b.Velocity, r3.Scale(dt, r3.Sub(r3.Scale(1/b.mass, force), r3.Vec{Z: gravity})))
	if b.Position.Z <= 0 && b.Velocity.Z <= 0 {
		b.Position.Z, b.Velocity, b.slope, b.slopeRate = 0, r3.Vec{}, r3.Vec{}, r3.Vec{}
	}
	b.specificForce = r3.Add(r3.Scale(1/dt, r3.Sub(b.Velocity, previousVelocity)), r3.Vec{Z: gravity})
	b.Position = r3.Add(b.Position, r3.Scale(dt, b.Velocity))
}

// A basis holds a frame's x, y and z axes in ENU.
type basis [3]r3.Vec

var enu = basis{{X: 1}, {Y: 1}, {Z: 1}}

// newLocalBasis returns the forward, right and down axes at a heading (rad, clockwise from north).
func newLocalBasis(heading float64) basis {
	sin, cos := math.Sincos(heading)
	return basis{{X: sin, Y: cos}, {X: cos, Y: -sin}, {Z: -1}}
}

// flipAxes turns forward, left, up into forward, right, down, and back.
func (b basis) flipAxes() basis { return basis{b[0], r3.Scale(-1, b[1]), r3.Scale(-1, b[2])} }

func (b basis) project(v r3.Vec) r3.Vec {
	return r3.Vec{X: r3.Dot(v, b[0]), Y: r3.Dot(v, b[1]), Z: r3.Dot(v, b[2])}
}

func (b basis) encode(v r3.Vec) [3]float32 {
	v = b.project(v)
	return [3]float32{float32(v.X), float32(v.Y), float32(v.Z)}
}

func (b basis) combine(c r3.Vec) r3.Vec {
	return r3.Add(r3.Scale(c.X, b[0]), r3.Add(r3.Scale(c.Y, b[1]), r3.Scale(c.Z, b[2])))
}

func (b basis) decode(c [3]float32) r3.Vec {
	return b.combine(r3.Vec{X: float64(c[0]), Y: float64(c[1]), Z: float64(c[2])})
}

// encodeAttitude returns the quaternion (w, x, y, z) of a body in this frame, by way of Euler angles.
func (b basis) encodeAttitude(body basis) [4]float32 {
	yaw := math.Atan2(r3.Dot(body[0], b[1]), r3.Dot(body[0], b[0]))
	pitch := -math.Asin(r3.Dot(body[0], b[2]))
	roll := math.Atan2(r3.Dot(body[1], b[2]), r3.Dot(body[2], b[2]))
	q := quat.Mul(quat.Exp(quat.Number{Kmag: yaw / 2}), quat.Mul(quat.Exp(quat.Number{Jmag: pitch / 2}), quat.Exp(quat.Number{Imag: roll / 2})))
	return [4]float32{float32(q.Real), float32(q.Imag), float32(q.Jmag), float32(q.Kmag)}
}

// decodeAttitude returns the axes of a body whose quaternion (w, x, y, z) is given in this frame.
func (b basis) decodeAttitude(q [4]float32) (body basis) {
	rotation := r3.Rotation{Real: float64(q[0]), Imag: float64(q[1]), Jmag: float64(q[2]), Kmag: float64(q[3])}
	for i, axis := range enu {
		body[i] = b.combine(rotation.Rotate(axis))
	}
	return body
}
