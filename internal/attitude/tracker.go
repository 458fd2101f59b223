package attitude

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/multirotor"
)

// Tuning configures a Tracker. It may change between samples.
type Tuning struct {
	Feedback Geometric
	// Motor is the response from a torque command to the measured body rate. Its gain applies to roll and
	// pitch, and corrects the airframe's inertia. Its lag must be positive.
	Motor lti.Actuator
	// TorqueLag and ThrustLag are the time constants to which lead compensation shortens Motor.Lag, s.
	TorqueLag, ThrustLag float64
	// CommandLag is the time constant of the reference model, s. It must be positive.
	CommandLag float64
	// CommandRamp is the time over which a step of the command is interpolated, s.
	CommandRamp float64
	// ObserverBandwidth is that of the torque disturbance observer, in rad/s. Zero disables it.
	ObserverBandwidth float64
}

const (
	// measuredRateWeight is the weight of the gyroscope's own sample in the tilt feedback. The observer's
	// estimate has the rest, which keeps noise out of the lead compensation.
	measuredRateWeight = 0.2
	// maxLostRate is the body rate that saturation may withhold, in rad/s, and minAlignment the cosine of the
	// largest tilt error, before the tracker reports a deviation.
	maxLostRate, minAlignment = 4, 0.94
	// brakingRatio is the part of the authority with which the feedback plans to stop a rotation. Linear feedback
	// on a large error would ask for more, and slow motors would then sustain the overshoot.
	brakingRatio = 0.5
)

// A Tracker makes the thrust vector follow a reference model. Its feed-forward alone produces the response
//
//	lateral:  CommandRamp, then CommandLag, then TorqueLag and Motor.Delay
//	vertical: ThrustLag and Motor.Delay
//
// and feedback acts only on the deviation from it. So the position loop sees a known actuator, whatever the
// attitude gains are. Call Observe, then SetCommand if there is a new one, then ComputeRotorSpeeds.
type Tracker struct {
	Tuning Tuning

	airframe  Airframe
	authority float64 // rad/s²
	// yawObserverRatio is the yaw observer's bandwidth relative to ObserverBandwidth. It follows the authority in
	// yaw, which scales both the disturbance of a weak rotor and the inverse of the noise on the commands.
	yawObserverRatio float64
	commands         []float64 // rotor speeds, rad/s
	motors           motorModel
	observer         torqueObserver
	filter           commandFilter
	expected         r3.Vec // the reference model's acceleration, after the motors' lag and delay

	started         bool
	interval        float64 // the mean time between samples, s
	orientation     quat.Number
	bodyRate        r3.Vec
	commandedTorque r3.Vec
	lostRate        r3.Vec // the recent integral of the angular acceleration that saturation withheld, rad/s
}

// NewTracker returns a tracker whose rotors are stopped.
func NewTracker(airframe Airframe, tuning Tuning) *Tracker {
	count := airframe.RotorCount()
	return &Tracker{
		Tuning: tuning, airframe: airframe, authority: airframe.Authority(), commands: make([]float64, count),
		yawObserverRatio: linalg.Clamp(airframe.computeMaxAngularAcceleration().Z/airframe.Authority(), 0.2, 0.8),
		motors:           motorModel{rotors: rotorModel{propulsion: &airframe.Allocator.Propulsion}},
	}
}

// Reset makes the next sample restart the filters, as is necessary after a gap. The estimate of the
// disturbing torque is kept.
func (t *Tracker) Reset() { t.started = false }

// Observe takes normalised odometry, dt > 0 seconds after the previous sample, with the mean of recent
// intervals. While the vehicle is not airborne no model of it holds, so only feedback acts.
func (t *Tracker) Observe(o multirotor.Odometry, dt, meanInterval float64, airborne bool) {
	if t.interval = meanInterval; !airborne {
		t.observer, t.started = torqueObserver{}, false
	}
	if !t.started {
		t.orientation, t.bodyRate, t.observer.bodyRate = o.Orientation, o.AngularVelocity, o.AngularVelocity
		return
	}
	t.orientation = filterOrientation(t.orientation, o.Orientation, interpolate(t.bodyRate, o.AngularVelocity, 0.5), dt)
	t.bodyRate = o.AngularVelocity
	t.motors.advance(t.commands, dt, t.Tuning.Motor.Lag)
	meanTorque := t.motors.getWrench(t.Tuning.Motor.Delay/t.interval + 0.5).Torque
	modelled := divideElements(r3.Sub(meanTorque, t.airframe.computeGyroscopicTorque(t.bodyRate)), t.getInertia())
	bandwidth := t.Tuning.ObserverBandwidth
	t.observer.update(t.bodyRate, modelled, r3.Vec{X: bandwidth, Y: bandwidth, Z: t.yawObserverRatio * bandwidth}, dt)
	// In contact with an obstacle the estimate would grow until it took all of the authority.
	if d, limit := &t.observer.disturbance, t.authority*t.Tuning.Motor.Gain; d.X*d.X+d.Y*d.Y > limit*limit {
		*d = r3.Scale(limit/math.Hypot(d.X, d.Y), *d)
	}
}

// getInertia returns the inertia, corrected by the identified gain.
func (t *Tracker) getInertia() r3.Vec { return correctInertia(t.airframe.Inertia, t.Tuning.Motor.Gain) }

// correctInertia applies a gain in roll and pitch to the inertia j.
func correctInertia(j r3.Vec, gain float64) r3.Vec {
	return r3.Vec{X: j.X / gain, Y: j.Y / gain, Z: j.Z}
}

// Orientation returns the filtered orientation at the last sample.
func (t *Tracker) Orientation() quat.Number { return t.orientation }

// SpecificThrust returns the modelled thrust per unit mass at the last sample, in m/s².
func (t *Tracker) SpecificThrust() float64 {
	if !t.started {
		return multirotor.Gravity
	}
	return t.motors.getWrench(t.Tuning.Motor.Delay/t.interval).Thrust / t.airframe.Mass
}

// CommandedAngularAcceleration returns the torque of the rotor commands in force, after saturation, divided
// by the airframe's inertia.
func (t *Tracker) CommandedAngularAcceleration() r3.Vec {
	return divideElements(t.commandedTorque, t.airframe.Inertia)
}

// SetCommand takes a new acceleration command: m/s², world frame, without gravity.
func (t *Tracker) SetCommand(acceleration r3.Vec) {
	t.filter.setCommand(acceleration, t.Tuning.CommandRamp)
}

// ComputeRotorSpeeds returns the speeds, in rad/s, which are valid until the next call. The excitation is an
// angular acceleration to add, for identification.
func (t *Tracker) ComputeRotorSpeeds(yaw float64, excitation r3.Vec, dt float64) []float64 {
	if !t.started {
		t.filter.reset(t.filter.target)
		t.expected = t.filter.target
	}
	alpha := r3.Sub(r3.Add(t.computeAngularAcceleration(yaw, dt), excitation), t.observer.disturbance)
	wrench := allocation.Wrench{
		Thrust: t.airframe.Mass * computeSpecificThrust(t.filter.target.Z+multirotor.Gravity, t.orientation),
		Torque: r3.Add(multiplyElements(t.getInertia(), alpha), t.airframe.computeGyroscopicTorque(t.bodyRate)),
	}
	if t.started {
		wrench = t.compensateLag(wrench)
	}
	t.Allocate(wrench)
	const lostRateMemory = 0.1 // s
	withheld := divideElements(r3.Sub(wrench.Torque, t.commandedTorque), t.getInertia())
	t.lostRate = interpolate(t.lostRate, r3.Scale(lostRateMemory, withheld), getFilterGain(dt, lostRateMemory))
	if !t.started {
		t.motors.reset(t.commands)
		t.started = true
	}
	return t.commands
}

// Allocate commands a wrench directly, and returns the rotor speeds as ComputeRotorSpeeds does.
func (t *Tracker) Allocate(wrench allocation.Wrench) []float64 {
	t.airframe.Allocator.Allocate(t.commands, wrench)
	t.commandedTorque = t.airframe.Allocator.Propulsion.ComputeWrench(t.commands).Torque
	return t.commands
}

// computeAngularAcceleration advances the reference model, and returns its feed-forward plus the feedback.
func (t *Tracker) computeAngularAcceleration(yaw, dt float64) r3.Vec {
	gravity, toBody := r3.Vec{Z: multirotor.Gravity}, r3.Rotation(quat.Conj(t.orientation))
	latency := t.Tuning.TorqueLag + t.Tuning.Motor.Delay
	expectedJerk := r3.Scale(1/latency, r3.Sub(t.filter.acceleration, t.expected))
	force := r3.Add(t.expected, gravity)
	toBodyRate := func(derivative r3.Vec) r3.Vec {
		rate := toBody.Rotate(computeAxisRate(force, derivative))
		return r3.Vec{X: rate.X, Y: rate.Y}
	}
	setpoint := Setpoint{Force: force, Yaw: yaw, BodyRate: toBodyRate(expectedJerk)}
	rate := interpolate(t.observer.bodyRate, t.bodyRate, measuredRateWeight)
	rate.Z = t.observer.bodyRate.Z
	controller := t.Tuning.Feedback
	controller.braking = brakingRatio * t.authority * t.Tuning.Motor.Gain
	feedback := controller.ComputeAngularAcceleration(setpoint, t.orientation, rate)

	previous := t.filter.acceleration
	t.filter.advance(dt, t.Tuning.CommandLag)
	// The exact response of a lag to a linearly changing input.
	gain, change := getFilterGain(dt, latency), r3.Sub(t.filter.acceleration, previous)
	t.expected = r3.Add(interpolate(t.expected, previous, gain), r3.Scale(1-gain*latency/dt, change))
	stretchRate := r3.Dot(force, expectedJerk) / r3.Norm2(force)
	return r3.Add(feedback, r3.Sub(toBodyRate(t.filter.snap), r3.Scale(2*stretchRate, setpoint.BodyRate)))
}

// GetTiltRate returns the rate at which the reference model turns the thrust axis, in rad/s.
func (t *Tracker) GetTiltRate() float64 {
	return r3.Norm(computeAxisRate(r3.Add(t.filter.acceleration, r3.Vec{Z: multirotor.Gravity}), t.filter.jerk))
}

// computeAxisRate returns the angular velocity of the thrust axis f/|f|, which is f × ḟ / |f|².
func computeAxisRate(force, derivative r3.Vec) r3.Vec {
	return r3.Scale(1/r3.Norm2(force), r3.Cross(force, derivative))
}

// IsDeviating reports whether the vehicle is far from the linear response that the position loop expects:
// the rotors have saturated for long, or the tilt is far from the reference model's.
func (t *Tracker) IsDeviating() bool {
	force, thrustAxis := r3.Add(t.expected, r3.Vec{Z: multirotor.Gravity}), r3.Rotation(t.orientation).Rotate(r3.Vec{Z: 1})
	return math.Hypot(t.lostRate.X, t.lostRate.Y) > maxLostRate || r3.Dot(thrustAxis, force) < minAlignment*r3.Norm(force)
}

// compensateLag returns the command under which the motors approach the desired wrench with the time
// constants TorqueLag and ThrustLag. Yaw is not compensated.
func (t *Tracker) compensateLag(desired allocation.Wrench) allocation.Wrench {
	current, motorGain := t.motors.getWrench(0), getFilterGain(t.interval, t.Tuning.Motor.Lag)
	torque := interpolate(current.Torque, desired.Torque, getFilterGain(t.interval, t.Tuning.TorqueLag)/motorGain)
	torque.Z = desired.Torque.Z
	thrustGain := getFilterGain(t.interval, t.Tuning.ThrustLag) / motorGain
	return allocation.Wrench{Thrust: current.Thrust + thrustGain*(desired.Thrust-current.Thrust), Torque: torque}
}
