package attitude

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

const (
	trimTimeConstant = 3     // s
	maxReckoningStep = 0.002 // s
	// Levelling is needed if equal rotor speeds would give more than maxCoastingTilt within coastingTime.
	maxCoastingTilt = 0.35 // rad
	coastingTime    = 0.5  // s

	gainMemory = 2 // s
	// priorEvidence is the weight of the prior gain, in (rad/s²)² s. One brisk tilt outweighs it.
	priorEvidence = 1.5
	// The fitted gain is at most maxGainRatio times the prior. It is never below it: contact and a wrong lag bias the
	// fit downwards, and a gain that is too low would overturn the vehicle in levelling it.
	maxGainRatio = 2
)

// levellingGains are low enough for commands 20 ms apart. They act on the model, so the vehicle's own
// lag cannot destabilise them.
var levellingGains = Geometric{Tilt: Gains{Angle: 60, Rate: 14}, Yaw: Gains{Rate: 4}}

// DeadReckoner predicts the attitude from the rotor commands while the odometry is missing. The last
// command stays in force until the timeout, and equal rotor speeds would then keep the resulting rotation
// going. The reckoner computes the torques that cancel it and level the vehicle.
type DeadReckoner struct {
	MotorLag float64 // s
	// PriorGain is the expected response of roll and pitch to a torque, relative to the airframe's. The reckoner raises it
	// by least squares, which has a result within 0.1 s of a lift-off. It must be positive.
	PriorGain float64

	inertia     r3.Vec // kg m²
	orientation quat.Number
	bodyRate    r3.Vec
	commands    [allocation.MaxRotors]float64 // rotor speeds, rad/s
	rotors      rotorModel
	// Torques, in N m: the rotors', and the mean that causes no rotation.
	delivered, trim r3.Vec
	// Integrals of the modelled angular acceleration times the measured one, and times itself.
	cross, auto float64
}

// SetAirframe must be called first. What has been observed is kept.
func (r *DeadReckoner) SetAirframe(airframe Airframe) {
	r.inertia, r.rotors.propulsion = airframe.Inertia, &airframe.Allocator.Propulsion
}

// Observe takes normalised odometry, dt seconds after the previous sample. isFree says that the
// vehicle was observed in flight meanwhile, so that the torque explains the change of its body rate.
func (r *DeadReckoner) Observe(o *multirotor.Odometry, dt float64, isFree bool) {
	previous := r.delivered
	r.advanceMotors(dt)
	if rateChange := r3.Sub(o.AngularVelocity, r.bodyRate); isFree {
		modelled, decay := divideElements(r3.Sub(interpolate(previous, r.delivered, 0.5), r.trim), r.inertia), gainMemory/(gainMemory+dt)
		r.cross = decay*r.cross + modelled.X*rateChange.X + modelled.Y*rateChange.Y + linalg.SubnormalGuard
		r.auto = decay*r.auto + dt*(modelled.X*modelled.X+modelled.Y*modelled.Y) + linalg.SubnormalGuard
		impulse := r3.Sub(r3.Scale(dt, r3.Sub(r.delivered, r.trim)), multiplyElements(r.getInertia(), rateChange))
		r.trim = r3.Add(r.trim, r3.Scale(1/(dt+trimTimeConstant), impulse))
	}
	r.orientation, r.bodyRate = o.Orientation, o.AngularVelocity
}

// SetCommand takes the rotor speeds that are commanded from now on, in rad/s.
func (r *DeadReckoner) SetCommand(speeds []float64) { copy(r.commands[:], speeds) }

func (r *DeadReckoner) advanceMotors(dt float64) {
	r.delivered = r.rotors.advance(r.commands[:len(r.rotors.propulsion.Rotors)], dt, r.MotorLag).Torque
}

// Predict advances the attitude by a duration, in seconds.
func (r *DeadReckoner) Predict(duration float64) {
	count := math.Ceil(duration / maxReckoningStep)
	for range int(count) {
		dt := duration / count
		r.advanceMotors(dt)
		r.bodyRate = r3.Add(r.bodyRate, r3.Scale(dt, r.getAngularAcceleration(r.delivered)))
		r.orientation = frames.Normalize(quat.Mul(r.orientation, quat.Number{Real: 1, Imag: r.bodyRate.X * dt / 2, Jmag: r.bodyRate.Y * dt / 2, Kmag: r.bodyRate.Z * dt / 2}))
	}
}

// NeedsLevelling reports whether the vehicle would tilt far without any commanded torque.
func (r *DeadReckoner) NeedsLevelling() bool {
	up := r3.Rotation(quat.Conj(r.orientation)).Rotate(r3.Vec{Z: 1})
	rate := r3.Add(r.bodyRate, r3.Scale(r.MotorLag, r.getAngularAcceleration(r.delivered)))
	rotation := r3.Scale(coastingTime, r3.Add(rate, r3.Scale(coastingTime/2, r.getAngularAcceleration(r3.Vec{}))))
	return math.Acos(linalg.Clamp(up.Z, -1, 1))+math.Hypot(rotation.X, rotation.Y) > maxCoastingTilt
}

// ComputeLevellingTorque returns the torque that levels the predicted attitude.
func (r *DeadReckoner) ComputeLevellingTorque() r3.Vec {
	rate := r3.Add(r.bodyRate, r3.Scale(r.MotorLag, r.getAngularAcceleration(r.delivered)))
	alpha := levellingGains.ComputeAngularAcceleration(Setpoint{Force: r3.Vec{Z: 1}}, r.orientation, rate)
	return r3.Add(r.trim, multiplyElements(r.getInertia(), alpha))
}

// Trim returns the torque at which the vehicle does not rotate.
func (r *DeadReckoner) Trim() r3.Vec { return r.trim }

func (r *DeadReckoner) getAngularAcceleration(torque r3.Vec) r3.Vec {
	return divideElements(r3.Sub(torque, r.trim), r.getInertia())
}

// getInertia returns the inertia, corrected by the fitted gain.
func (r *DeadReckoner) getInertia() r3.Vec {
	gain := (r.cross + priorEvidence*r.PriorGain) / (r.auto + priorEvidence)
	return correctInertia(r.inertia, linalg.Clamp(gain, r.PriorGain, r.PriorGain*maxGainRatio))
}
