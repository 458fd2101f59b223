package autotune

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/multirotor"
)

// The constants are dimensionless, or in units of acceleration and time, so they suit a vehicle of any size.
// They were chosen on the airframes and scenarios of `prodr bench --groups multirotor`.
const (
	// rotorRoughness is the nominal budget for the RMS change of a rotor's command in 20 ms, relative to its hover speed.
	rotorRoughness, maxRotorRoughnessScale = 0.02, 3
	// gustAcceleration is the step of disturbance that the rotors must follow without saturating, m/s².
	gustAcceleration = 1.5
	// keptTuningRatio is how far the soft design lies from the starting frequency to the tuned one, on a logarithmic scale.
	keptTuningRatio = 0.3
	// recoveryTiltRate bounds the soft design's rate of tilt, relative to the square root of the angular acceleration.
	recoveryTiltRate = 0.3
	// maxBrakingAngle is the tilt within which the rotors must be able to stop the tuned design's rotation, rad.
	maxBrakingAngle = 0.25
	// minTorqueRatio is the least torque that these bounds allow for, relative to the model's. It is assumed until the
	// motors are identified.
	minTorqueRatio = 0.3

	// Bounds on a frequency times the latency that its loop cannot shorten, rad.
	maxPhase         = 0.7 // lateral position
	maxVerticalPhase = 0.9
	maxRatePhase     = 0.63 // body rate
	// The frequency times the lag to which lead compensation shortens the motors', rad.
	leadPhase, thrustLeadPhase = 0.19, 0.35
	// maxLeadRatio bounds the high-frequency gain of that compensation.
	maxLeadRatio = 6

	// The torque is the command's second derivative, so it amplifies noise. smoothingDelay (s) is spent on a longer
	// ramp, and the frequency that this allows at the same roughness more than makes up for it.
	smoothingDelay = 0.015
	// lagToDelayRatio is the delay that costs as much phase at the crossover as a lag of one.
	lagToDelayRatio = 0.7

	// verticalRatio is the vertical frequency over the lateral one. Thrust acts without turning the body.
	verticalRatio = 1.7
	// rateGainRatio is the gain on body rate over the frequency, or over minInnerFrequency (rad/s), which keeps
	// the attitude loop fast under a soft position loop.
	rateGainRatio, minInnerFrequency = 2.8, 10
	// angleGainRatio is the gain on tilt over the square of the gain on body rate.
	angleGainRatio = 0.35
)

// assumedMotor is the motor before it is identified. With assumedGains the attitude loop is stable for lags
// of up to 0.15 s.
var (
	assumedMotor = lti.Actuator{Gain: 1, Lag: 0.03}
	assumedGains = attitude.Gains{Angle: 100, Rate: 17}
)

// Rotors is the Plant of a vehicle that an [attitude.Tracker] flies. It identifies the motors from the torque
// commands and the gyroscope.
type Rotors struct {
	// Initial is the position loop's design at the start, or throughout if its stiffness is fixed.
	Initial Design
	// Feedback holds the attitude gains. Tilt gains of zero are tuned.
	Feedback attitude.Geometric

	period     float64 // of the position loop, s
	rotorCount int
	authority  float64 // rad/s²
	hoverSpeed float64 // rad/s
	maxLift    float64 // m/s²

	maxSlewFrequency float64 // rad/s; see SetMaxJerk

	estimator  *responseEstimator
	excitation excitation
	signal     r3.Vec
	interval   float64 // the mean time between samples, s
	meanLift   float64 // commanded, m/s²
}

// NewRotors returns a plant of which nothing has been identified. positionPeriod is in seconds.
func NewRotors(airframe attitude.Airframe, positionPeriod float64) *Rotors {
	const period, blockLength = 0.004, 100
	r := &Rotors{maxSlewFrequency: math.Inf(1), period: positionPeriod, rotorCount: airframe.RotorCount(), authority: airframe.Authority()}
	r.hoverSpeed = math.Sqrt(airframe.Mass * multirotor.Gravity / (float64(airframe.RotorCount()) * airframe.Allocator.Propulsion.MotorConstant))
	r.maxLift, r.meanLift = float64(r.rotorCount)*airframe.Allocator.Propulsion.MaxRotorForce/airframe.Mass, multirotor.Gravity
	r.estimator = newResponseEstimator(responseOptions{
		period: period, blockLength: blockLength, minLag: 0.003, maxLag: 0.2, highPass: 8, crossover: 30, integrating: true,
	})
	// The sinusoids tilt the vehicle by less than a degree. Together they take at most half of the authority.
	unit := min(2, 0.05*r.authority)
	r.excitation = excitation{
		sinusoids:     [3]sinusoid{{unit, 3}, {2 * unit, 7}, {2 * unit, 13}},
		blockDuration: period * blockLength, maxScale: min(0.1*r.authority/unit, 5),
	}
	return r
}

// SetMaxJerk bounds the frequency for a limit on the horizontal command's rate (m/s³, +Inf for none). The bound is
// at least startingFrequency (rad/s), whose gains are scheduled for any limit.
func (r *Rotors) SetMaxJerk(maxJerk, startingFrequency float64) {
	r.maxSlewFrequency = max(maxJerk/jerkPerFrequency, startingFrequency)
}

func (r *Rotors) observe(o Observation, roughness *roughnessMeter) {
	const liftTimeConstant = 0.7 // s
	r.interval = o.MeanInterval
	r.meanLift += o.Interval / (o.Interval + liftTimeConstant) * (o.Acceleration.Z + multirotor.Gravity - r.meanLift)
	r.estimator.update(channels{o.AngularAcceleration.X, o.AngularAcceleration.Y}, channels{o.BodyRate.X, o.BodyRate.Y}, o.Interval)
	if r.signal = r.excitation.advance(o.Interval, o.MeanInterval, r.Response()); r.signal == (r3.Vec{}) {
		roughness.add(o.RotorSpeeds, o.Interval)
	}
}

func (r *Rotors) interrupt() {
	r.estimator.interrupt()
	r.signal = r3.Vec{}
}

// Response implements Plant.
func (r *Rotors) Response() Response { return r.estimator.response }

// Excitation returns the angular acceleration to add until the next sample, in rad/s².
func (r *Rotors) Excitation() r3.Vec { return r.signal }

func (r *Rotors) getRoughnessBudget() (nominal, maxScale float64) {
	return rotorRoughness * r.hoverSpeed * math.Sqrt(float64(r.rotorCount)), maxRotorRoughnessScale
}

// getDeadTime returns the latency from a rotor command to its measured effect that no lead can remove, in s.
func (r *Rotors) getDeadTime() float64 {
	response := r.Response()
	return response.Actuator.Delay + response.Uncertainty + r.interval/2
}

func (r *Rotors) getMaxFrequency() float64 {
	motor := r.Response().Actuator
	latency := max(r.period, r.interval) + r.getDeadTime()
	// The motors add their lag, or leadPhase if that is less, but at least what maxLeadRatio leaves of it.
	limit := min(max(maxPhase/(latency+motor.Lag), (maxPhase-leadPhase)/latency), maxPhase/(latency+motor.Lag/maxLeadRatio))
	// Following a gust takes an angular acceleration of ω²·gust/g, and the motors' lag multiplies its command.
	for limit*limit*(1+limit*motor.Lag)*gustAcceleration > multirotor.Gravity*r.authority*motor.Gain {
		limit *= 0.97
	}
	return min(limit, r.maxSlewFrequency)
}

// TuneTracker returns the attitude loop that belongs to a position loop.
func (r *Rotors) TuneTracker(frequency float64, position Design) attitude.Tuning {
	t := attitude.Tuning{Feedback: r.Feedback, Motor: assumedMotor, TorqueLag: assumedMotor.Lag, ThrustLag: assumedMotor.Lag}
	tilt := assumedGains
	t.ObserverBandwidth = 4
	if response := r.Response(); response.BlockCount > 0 {
		t.Motor, t.TorqueLag = response.Actuator, r.getTorqueLag(frequency)
		t.ThrustLag = min(t.Motor.Lag, max(position.Vertical.Actuator.Lag, t.Motor.Lag/maxLeadRatio))
		rate := min(rateGainRatio*max(frequency, minInnerFrequency), maxRatePhase/(lagToDelayRatio*t.TorqueLag+r.getDeadTime()))
		tilt, t.ObserverBandwidth = attitude.Gains{Angle: angleGainRatio * rate * rate, Rate: rate}, rate
	}
	if t.Feedback.Tilt == (attitude.Gains{}) {
		t.Feedback.Tilt = tilt
	} else {
		t.ObserverBandwidth = min(t.ObserverBandwidth, t.Feedback.Tilt.Rate/2)
	}
	// The reference model makes up the rest of the lag and delay that the position loop was designed for.
	const minCommandLag = 0.02
	lateral, period := position.Lateral.Actuator, r.period
	t.CommandLag = max(lateral.Lag, minCommandLag)
	t.CommandRamp = period + max(0, lateral.Delay-t.TorqueLag-t.Motor.Delay-period/2)/lagToDelayRatio
	return t
}

func (r *Rotors) getTorqueLag(frequency float64) float64 {
	lag := r.Response().Actuator.Lag
	return min(lag, max(leadPhase/max(frequency, minInnerFrequency), lag/maxLeadRatio))
}

func (r *Rotors) design(frequency, softFrequency float64) (tuned, soft Design) {
	motor := r.Response().Actuator
	tuned = r.Initial
	lateral, vertical := &tuned.Lateral.Actuator, &tuned.Vertical.Actuator
	lateral.Delay = r.period/2 + smoothingDelay + r.getTorqueLag(frequency) + motor.Delay
	vertical.Lag, vertical.Delay = min(motor.Lag, max(thrustLeadPhase/frequency, motor.Lag/maxLeadRatio)), motor.Delay
	verticalLimit := maxVerticalPhase / (max(r.period, r.interval)/2 + vertical.Lag/2 + r.getDeadTime())
	// The vertical axis departs from the soft design no sooner than the lateral ones do.
	verticalFrequency := max(min(verticalRatio*frequency, frequency*frequency/softFrequency, verticalLimit), frequency)
	softFrequency *= math.Pow(frequency/softFrequency, keptTuningRatio)
	soft = withFrequencies(tuned, softFrequency, softFrequency)
	return withFrequencies(tuned, frequency, verticalFrequency), soft
}

// getRecoveryJerk follows the available torque. If a design asked for more, the learner would take the missing
// response for a disturbance, and sustain the oscillation.
func (r *Rotors) getRecoveryJerk() float64 {
	return recoveryTiltRate * multirotor.Gravity * math.Sqrt(r.getAvailableAuthority())
}

// GetMaxTiltRate returns the rate of tilt, in rad/s, beyond which the vehicle would overshoot its commanded tilt.
func (r *Rotors) GetMaxTiltRate() float64 {
	return math.Sqrt(2 * maxBrakingAngle * r.getAvailableAuthority())
}

// getAvailableAuthority returns the angular acceleration that the rotors can give beside the lift, in rad/s².
func (r *Rotors) getAvailableAuthority() float64 {
	torqueRatio := minTorqueRatio
	if response := r.Response(); response.BlockCount > 0 {
		torqueRatio = max(response.Actuator.Gain*r.getHeadroomRatio(), minTorqueRatio)
	}
	return r.authority * torqueRatio
}

// getHeadroomRatio returns the thrust that is left for torque, relative to the model's in a hover, up to 1.
func (r *Rotors) getHeadroomRatio() float64 {
	return min(1, (r.maxLift-r.meanLift)/min(multirotor.Gravity, r.maxLift-multirotor.Gravity))
}

func withFrequencies(d Design, lateral, vertical float64) Design {
	d.Lateral.Stiffness = ComputeStiffness(lateral, d.Lateral.Actuator.Lag)
	d.Vertical.Stiffness = ComputeStiffness(vertical, d.Vertical.Actuator.Lag)
	return d
}
