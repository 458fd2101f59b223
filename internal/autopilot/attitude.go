package autopilot

import (
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/multirotor"
)

const (
	hoverWindow                    = 10.0      // s; the estimate's memory
	hoverPriorWeight               = 0.05      // s of data that the initial estimate is worth
	minHoverThrust, maxHoverThrust = 0.05, 0.9 // of full thrust
	maxHoverSampleInterval         = 500 * time.Millisecond
)

// An AttitudeConverter turns accelerations into attitude and normalised thrust. It estimates the
// hover thrust as the ratio of two leaky integrals: of the vertical thrust in force, and of the
// vertical specific force in g. The second is a sum of velocity changes, so their noise cancels.
type AttitudeConverter struct {
	// CompensatesTilt says that the receiver divides the thrust by the cosine of its tilt, as ArduPilot does.
	CompensatesTilt bool

	hoverThrust                   float64
	thrustIntegral, forceIntegral float64 // s

	thrust           float64 // in force; 0 if unknown
	tiltFactor       float64 // vertical thrust per unit of thrust
	verticalVelocity float64 // m/s, of the last sample
}

// NewAttitudeConverter starts from an estimate of the hover thrust, 0 to 1.
func NewAttitudeConverter(hoverThrust float64) AttitudeConverter {
	hoverThrust = min(max(hoverThrust, minHoverThrust), maxHoverThrust)
	return AttitudeConverter{hoverThrust: hoverThrust, thrustIntegral: hoverPriorWeight * hoverThrust, forceIntegral: hoverPriorWeight, tiltFactor: 1}
}

// SetThrust gives the thrust in force while another controller flies, or 0 if it is unknown.
func (c *AttitudeConverter) SetThrust(thrust float64) { c.thrust = thrust }

// Update takes odometry with a world-frame velocity. The estimate changes only while airborne.
func (c *AttitudeConverter) Update(odometry multirotor.Odometry, elapsed time.Duration, airborne bool) {
	velocityChange := odometry.Velocity.Z - c.verticalVelocity
	if c.verticalVelocity, c.tiltFactor = odometry.Velocity.Z, 1; !c.CompensatesTilt {
		c.tiltFactor = computeThrustAxis(odometry).Z
	}
	if !airborne { // The next flight may have another payload or battery.
		c.thrustIntegral, c.forceIntegral = hoverPriorWeight*c.hoverThrust, hoverPriorWeight
	}
	if !airborne || odometry.Jumped || elapsed <= 0 || elapsed > maxHoverSampleInterval || !(c.thrust > 0 && c.thrust <= 1) {
		return
	}
	dt := elapsed.Seconds()
	decay := math.Exp(-dt / hoverWindow)
	c.thrustIntegral = decay*c.thrustIntegral + dt*c.thrust*c.tiltFactor
	c.forceIntegral = decay*c.forceIntegral + dt + velocityChange/multirotor.Gravity
	c.hoverThrust = min(max(c.thrustIntegral/max(c.forceIntegral, hoverPriorWeight), minHoverThrust), maxHoverThrust)
}

// HoverThrust returns the estimate, 0 to 1.
func (c *AttitudeConverter) HoverThrust() float64 { return c.hoverThrust }

// Convert returns the setpoint for an acceleration (m/s², without gravity) and a yaw (rad). The thrust
// allows for the measured tilt, so that the lag of the attitude does not disturb the height.
func (c *AttitudeConverter) Convert(acceleration r3.Vec, yaw float64) Setpoint {
	force := acceleration
	force.Z = max(0.01*multirotor.Gravity, multirotor.Gravity+force.Z)
	c.thrust = min(1, c.hoverThrust*force.Z/multirotor.Gravity/c.tiltFactor)
	axis := r3.Unit(force)
	tilt := frames.Normalize(quat.Number{Real: 1 + axis.Z, Imag: -axis.Y, Jmag: axis.X})
	// The body's x axis lies in the vertical plane of the yaw.
	forward := r3.Rotation(quat.Conj(tilt)).Rotate(r3.Cross(r3.Vec{X: -math.Sin(yaw), Y: math.Cos(yaw)}, axis))
	return Setpoint{Kind: AttitudeSetpoint, Orientation: quat.Mul(tilt, frames.YawRotation(math.Atan2(forward.Y, forward.X))), Thrust: c.thrust}
}
