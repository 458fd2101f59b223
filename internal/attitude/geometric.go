// Package attitude turns an acceleration command and a heading into rotor speeds.
//
// [Geometric] is a memoryless attitude controller. [Tracker] adds what needs a model of the motors: body-rate
// feed-forward, a torque disturbance observer and lead compensation.
package attitude

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

// Airframe is a rigid body with rotors.
type Airframe struct {
	Mass      float64 // kg
	Inertia   r3.Vec  // kg m², about x, y and z
	Allocator *allocation.Allocator
}

// RotorCount returns the number of rotors.
func (a *Airframe) RotorCount() int { return len(a.Allocator.Propulsion.Rotors) }

// Authority returns the angular acceleration about any horizontal axis that the rotors can
// produce in a hover without changing the thrust, in rad/s².
func (a *Airframe) Authority() float64 {
	alpha := a.computeMaxAngularAcceleration()
	return alpha.X * alpha.Y / math.Hypot(alpha.X, alpha.Y) // A rotor's headroom is shared between the two axes.
}

func (a *Airframe) computeMaxAngularAcceleration() r3.Vec {
	return divideElements(a.Allocator.ComputeMaxTorque(a.Mass*multirotor.Gravity), a.Inertia)
}

// Gains are those on an angle (1/s²) and on its rate (1/s).
type Gains struct{ Angle, Rate float64 }

// Geometric is a geometric attitude controller (Lee, Leok and McClamroch 2010) that corrects tilt
// separately from yaw.
type Geometric struct {
	Tilt, Yaw Gains

	braking float64 // the angular deceleration that the approach to a tilt may need, rad/s²; 0 for no bound
}

// Setpoint is a desired attitude.
type Setpoint struct {
	Force    r3.Vec  // the specific force that the body's z should point along, world frame, m/s²
	Yaw      float64 // rad
	BodyRate r3.Vec  // rad/s, body frame
}

// ComputeAngularAcceleration returns the feedback, in rad/s² in the body frame.
func (g Geometric) ComputeAngularAcceleration(s Setpoint, orientation quat.Number, bodyRate r3.Vec) r3.Vec {
	desired := r3.Unit(r3.Rotation(quat.Conj(orientation)).Rotate(s.Force))
	// The shortest rotation that takes the body's z to the force lies in its xy plane.
	tiltX, tiltY := -desired.Y, desired.X
	if sine := math.Sqrt(tiltX*tiltX + tiltY*tiltY); sine > 1e-9 {
		angle := g.limitTiltError(math.Atan2(sine, desired.Z))
		tiltX, tiltY = tiltX*angle/sine, tiltY*angle/sine
	} else if desired.Z < 0 {
		tiltX = g.limitTiltError(math.Pi)
	}
	yawError := linalg.Clamp(math.Remainder(s.Yaw-multirotor.Yaw(orientation), 2*math.Pi), -1, 1)
	rateError := r3.Sub(s.BodyRate, bodyRate)
	return r3.Vec{
		X: g.Tilt.Angle*tiltX + g.Tilt.Rate*rateError.X,
		Y: g.Tilt.Angle*tiltY + g.Tilt.Rate*rateError.Y,
		Z: g.Yaw.Angle*yawError + g.Yaw.Rate*rateError.Z,
	}
}

// limitTiltError returns the error, in rad, on which the linear feedback asks for a rate ω that can be stopped
// within angle. That rate solves angle = ω·Rate/Angle + ω²/(2·braking).
func (g Geometric) limitTiltError(angle float64) float64 {
	if g.braking == 0 {
		return angle
	}
	bandwidth := g.Tilt.Angle / g.Tilt.Rate
	return 2 * angle / (1 + math.Sqrt(1+2*angle*bandwidth*bandwidth/g.braking))
}

// ComputeWrench returns the wrench that steers towards an acceleration (world frame, without gravity) and
// a yaw, by feedback alone. The odometry must be normalised.
func (g Geometric) ComputeWrench(a *Airframe, acceleration r3.Vec, yaw float64, o multirotor.Odometry) allocation.Wrench {
	force := r3.Add(acceleration, r3.Vec{Z: multirotor.Gravity})
	alpha := g.ComputeAngularAcceleration(Setpoint{Force: force, Yaw: yaw}, o.Orientation, o.AngularVelocity)
	return allocation.Wrench{
		Thrust: a.Mass * computeSpecificThrust(force.Z, o.Orientation),
		Torque: r3.Add(multiplyElements(a.Inertia, alpha), a.computeGyroscopicTorque(o.AngularVelocity)),
	}
}

// computeSpecificThrust returns the thrust per unit mass that gives verticalForce at any tilt up to 60°.
// Beyond that it fades.
func computeSpecificThrust(verticalForce float64, orientation quat.Number) float64 {
	cosTilt := 1 - 2*(orientation.Imag*orientation.Imag+orientation.Jmag*orientation.Jmag)
	if cosTilt < 0.5 {
		return verticalForce / 0.5 * max(2*cosTilt, 0.25)
	}
	return verticalForce / cosTilt
}

func (a *Airframe) computeGyroscopicTorque(bodyRate r3.Vec) r3.Vec {
	return r3.Cross(bodyRate, multiplyElements(a.Inertia, bodyRate))
}

func multiplyElements(a, b r3.Vec) r3.Vec { return r3.Vec{X: a.X * b.X, Y: a.Y * b.Y, Z: a.Z * b.Z} }

func divideElements(a, b r3.Vec) r3.Vec { return r3.Vec{X: a.X / b.X, Y: a.Y / b.Y, Z: a.Z / b.Z} }
