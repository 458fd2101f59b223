package autopilot

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
)

const (
	trimFilterTime = 0.5  // s
	trimDecayTime  = 15.0 // s; slow enough for the soft gains with which a hand-over starts

	// velocityPreviewTime (s) is about the age of the measured velocity when a setpoint takes effect.
	// The preview also lets PX4's vertical integrator slowly take over a steady command.
	velocityPreviewTime = 0.04

	// PX4 detects contact at a low thrust, below maxRestClimbRate, under a setpoint that descends faster.
	maxRestClimbRate      = 0.26 // m/s
	minFlightAcceleration = -7   // m/s²; only the land detector's probe stays below it

	liftOffClimbRate = 0.2 // m/s
	liftOffHeight    = 0.3 // m; for a slower climb
)

// outputStage adds the trim to the controller's acceleration, and converts the sum to a setpoint.
//
// The trim is the horizontal acceleration with which the autopilot was cancelling the wind. It is
// estimated before the hand-over and decays after it, so the command is continuous.
type outputStage struct {
	isAttitude bool
	attitude   AttitudeConverter
	maxTilt    float64 // rad
	firmware   Firmware

	velocity r3.Vec // m/s, of the last sample
	trim     r3.Vec // m/s²
	// isSupported says that the ground may carry part of the weight. PX4 reports a flight from the
	// start of its thrust ramp, and a landing until seconds after the touch-down.
	isSupported  bool
	groundHeight float64 // m, where that was last reported
}

func newOutputStage(config Config) outputStage {
	return outputStage{isAttitude: config.Attitude, attitude: NewAttitudeConverter(config.HoverThrust)}
}

func (o *outputStage) update(sample Sample, status Status, active bool) {
	dt, odometry := sample.Elapsed.Seconds(), sample.Odometry
	airborne := status.Armed && status.LandedState != OnGround
	switch {
	case active:
		o.trim = r3.Scale(math.Exp(-dt/trimDecayTime), o.trim)
	case !airborne:
		o.trim = r3.Vec{}
	case dt > 0 && !odometry.Jumped:
		axis := computeThrustAxis(odometry)
		unexplained := r3.Sub(r3.Scale(multirotor.Gravity/axis.Z, axis), r3.Scale(1/dt, r3.Sub(odometry.Velocity, o.velocity)))
		unexplained.Z = 0
		o.trim = r3.Add(o.trim, r3.Scale(min(1, dt/trimFilterTime), r3.Sub(unexplained, o.trim)))
	}
	o.velocity, o.firmware, o.maxTilt = odometry.Velocity, status.Firmware, sample.MaxTilt

	o.attitude.CompensatesTilt = status.Firmware == ArduPilot
	if !active {
		o.attitude.SetThrust(status.Thrust)
	}
	if status.Firmware == PX4 && (status.LandedState == OnGround || status.LandedState == Landing) {
		o.isSupported, o.groundHeight = true, odometry.Position.Z
	} else if active || odometry.Velocity.Z > liftOffClimbRate || odometry.Position.Z > o.groundHeight+liftOffHeight {
		o.isSupported = false
	}
	o.attitude.Update(odometry, sample.Elapsed, airborne && !o.isSupported)
}

func (o *outputStage) convert(acceleration r3.Vec, yaw float64) Setpoint {
	// Under accelerations, ArduPilot's own loops keep running and retain the trim.
	if o.isAttitude || o.firmware == PX4 {
		acceleration = limitTilt(r3.Add(acceleration, o.trim), o.maxTilt)
	}
	if o.isAttitude {
		return o.attitude.Convert(acceleration, yaw)
	}
	velocity := r3.Add(o.velocity, r3.Scale(velocityPreviewTime, acceleration))
	// A vehicle that has lost weight sinks slowly at a low thrust, which PX4 must not take for ground contact.
	if o.firmware == PX4 && acceleration.Z > minFlightAcceleration && o.velocity.Z > -maxRestClimbRate {
		velocity.Z = max(velocity.Z, -maxRestClimbRate)
	}
	return Setpoint{Kind: AccelerationSetpoint, Acceleration: acceleration, Yaw: yaw, Velocity: velocity}
}

// limitTilt scales the horizontal acceleration so that the thrust is within maxTilt (rad) of the vertical.
func limitTilt(a r3.Vec, maxTilt float64) r3.Vec {
	limit := math.Tan(maxTilt) * max(0, multirotor.Gravity+a.Z)
	if horizontal := math.Hypot(a.X, a.Y); horizontal > limit {
		a.X, a.Y = a.X*limit/horizontal, a.Y*limit/horizontal
	}
	return a
}

// computeThrustAxis returns the body's z axis. Its vertical component is at least 0.5, so it may divide.
func computeThrustAxis(odometry multirotor.Odometry) r3.Vec {
	axis := r3.Rotation(odometry.Orientation).Rotate(r3.Vec{Z: 1})
	axis.Z = max(0.5, axis.Z)
	return axis
}
