package baseline

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
)

const gravity = 9.81 // m/s²

// Vehicle is what a Cascade is told about its multirotor. Unlike ProDR, it is given the true motor lag,
// which is equivalent to noise-free rotor telemetry.
type Vehicle struct {
	Mass      float64 // kg
	Inertia   r3.Vec  // kg m²
	MotorLag  float64 // s
	Allocator *allocation.Allocator
	Limit     func(r3.Vec) r3.Vec // saturates an acceleration command
	Period    float64             // between measurements, s
}

// Measurement is one sample of odometry and of the accelerometer.
type Measurement struct {
	Position, Velocity             r3.Vec // world frame
	Orientation                    quat.Number
	AngularVelocity, SpecificForce r3.Vec // body frame
}

// FlatReference is a Setpoint with the derivatives that determine body rates and angular acceleration.
type FlatReference struct {
	Setpoint   Setpoint
	Jerk, Snap r3.Vec
}

// CascadeGains tune a Cascade. Frequencies are in rad/s.
type CascadeGains struct {
	PositionFrequency float64 `json:"position_frequency"`
	PositionDamping   float64 `json:"position_damping"`
	VerticalFrequency float64 `json:"vertical_frequency"`
	AttitudeFrequency float64 `json:"attitude_frequency"`
	AttitudeDamping   float64 `json:"attitude_damping"`
	// The cut-off frequencies of the disturbance estimates.
	LateralCutoff  float64 `json:"lateral_cutoff"`
	VerticalCutoff float64 `json:"vertical_cutoff"`
	TorqueCutoff   float64 `json:"torque_cutoff"`
	// AccelerationGain weights the acceleration error. Only INDI measures it.
	AccelerationGain float64 `json:"acceleration_gain"`
}

// A disturbanceEstimator returns the unfiltered disturbances, as a linear acceleration (world frame) and an
// angular one (body frame), given the accelerations that the rotors and gravity explain.
type disturbanceEstimator interface {
	estimate(m Measurement, modelLinear, modelAngular r3.Vec) (linear, angular r3.Vec)
}

// A Cascade is a geometric position and attitude controller with jerk and snap feed-forward, which
// subtracts low-pass filtered estimates of the disturbing force and torque. Both loops run on every
// measurement. It holds a yaw of zero. [NewINDI] and [NewL1] differ in how they estimate.
type Cascade struct {
	vehicle   Vehicle
	gains     CascadeGains
	estimator disturbanceEstimator

	lateralFilter, verticalFilter, torqueFilter, modelFilter butterworth
	commands, modelSpeeds                                    []float64 // rad/s
}

func newCascade(v Vehicle, gains CascadeGains, estimator disturbanceEstimator) *Cascade {
	count := len(v.Allocator.Propulsion.Rotors)
	c := &Cascade{
		vehicle: v, gains: gains, estimator: estimator, commands: make([]float64, count), modelSpeeds: make([]float64, count),
		lateralFilter: newButterworth(gains.LateralCutoff, v.Period), verticalFilter: newButterworth(gains.VerticalCutoff, v.Period),
		torqueFilter: newButterworth(gains.TorqueCutoff, v.Period), modelFilter: newButterworth(gains.LateralCutoff, v.Period),
	}
	v.Allocator.Allocate(c.commands, allocation.Wrench{Thrust: v.Mass * gravity})
	copy(c.modelSpeeds, c.commands)
	return c
}

// Update returns the acceleration that is asked of the rotors (m/s², without gravity) and their speeds
// (rad/s), which are valid until the next call.
func (c *Cascade) Update(m Measurement, reference FlatReference) (acceleration r3.Vec, speeds []float64) {
	v, toWorld := &c.vehicle, r3.Rotation(m.Orientation)
	motorGain := -math.Expm1(-v.Period / v.MotorLag)
	for i, command := range c.commands {
		c.modelSpeeds[i] += motorGain * (command - c.modelSpeeds[i])
	}
	wrench, thrustAxis := v.Allocator.Propulsion.ComputeWrench(c.modelSpeeds), toWorld.Rotate(r3.Vec{Z: 1})
	modelLinear := r3.Sub(r3.Scale(wrench.Thrust/v.Mass, thrustAxis), r3.Vec{Z: gravity})
	modelAngular := r3.Vec{X: wrench.Torque.X / v.Inertia.X, Y: wrench.Torque.Y / v.Inertia.Y, Z: wrench.Torque.Z / v.Inertia.Z}
	linear, angular := c.estimator.estimate(m, modelLinear, modelAngular)

	disturbance := c.lateralFilter.apply(linear)
	accelerationError := r3.Sub(reference.Setpoint.Acceleration, r3.Add(disturbance, c.modelFilter.apply(modelLinear)))
	disturbance.Z, accelerationError.Z = c.verticalFilter.apply(linear).Z, 0
	acceleration = r3.Add(c.computeFeedback(m, reference.Setpoint), r3.Scale(c.gains.AccelerationGain, accelerationError))
	acceleration = v.Limit(r3.Sub(r3.Add(reference.Setpoint.Acceleration, acceleration), disturbance))

	force := r3.Add(acceleration, r3.Vec{Z: gravity})
	alpha := r3.Sub(c.computeAngularAcceleration(m, force, reference), c.torqueFilter.apply(angular))
	v.Allocator.Allocate(c.commands, allocation.Wrench{
		Thrust: v.Mass * force.Z / max(thrustAxis.Z, 0.5),
		Torque: r3.Vec{X: v.Inertia.X * alpha.X, Y: v.Inertia.Y * alpha.Y, Z: v.Inertia.Z * alpha.Z},
	})
	return acceleration, c.commands
}

func (c *Cascade) computeFeedback(m Measurement, reference Setpoint) r3.Vec {
	position, velocity := r3.Sub(reference.Position, m.Position), r3.Sub(reference.Velocity, m.Velocity)
	computeAxis := func(frequency, positionError, velocityError float64) float64 {
		return frequency * (frequency*positionError + 2*c.gains.PositionDamping*velocityError)
	}
	return r3.Vec{
		X: computeAxis(c.gains.PositionFrequency, position.X, velocity.X),
		Y: computeAxis(c.gains.PositionFrequency, position.Y, velocity.Y),
		Z: computeAxis(c.gains.VerticalFrequency, position.Z, velocity.Z),
	}
}

// computeAngularAcceleration turns the body's z towards force, a specific force in the world frame.
func (c *Cascade) computeAngularAcceleration(m Measurement, force r3.Vec, reference FlatReference) r3.Vec {
	const yawFrequency = 3 // rad/s
	toBody, scale := r3.Rotation(quat.Conj(m.Orientation)), 1/r3.Norm(force)
	toTilt := func(v r3.Vec) r3.Vec { return r3.Cross(r3.Vec{Z: scale}, toBody.Rotate(v)) }
	frequency, rateError := c.gains.AttitudeFrequency, r3.Sub(toTilt(reference.Jerk), m.AngularVelocity)
	alpha := r3.Add(r3.Scale(frequency*frequency, toTilt(force)), r3.Scale(2*c.gains.AttitudeDamping*frequency, rateError))
	alpha = r3.Add(alpha, toTilt(reference.Snap))
	yaw := 2 * math.Atan(m.Orientation.Kmag/m.Orientation.Real)
	alpha.Z = -yawFrequency * (yawFrequency*yaw + 2*m.AngularVelocity.Z)
	return alpha
}

// butterworth is a second-order low-pass filter, discretised by the bilinear transform.
type butterworth struct {
	b0, a1, a2     float64
	state1, state2 r3.Vec
}

func newButterworth(cutoff, period float64) butterworth {
	k := cutoff * period / 2
	norm := 1 + math.Sqrt2*k + k*k
	return butterworth{b0: k * k / norm, a1: 2 * (k*k - 1) / norm, a2: (1 - math.Sqrt2*k + k*k) / norm}
}

func (f *butterworth) apply(input r3.Vec) r3.Vec {
	scaled := r3.Scale(f.b0, input)
	output := r3.Add(scaled, f.state1)
	f.state1 = r3.Add(r3.Sub(r3.Scale(2, scaled), r3.Scale(f.a1, output)), f.state2)
	f.state2 = r3.Sub(scaled, r3.Scale(f.a2, output))
	return output
}

// CascadeSpace is the search space around the given gains. An AccelerationGain of zero stays zero. The
// first coordinate scales all lateral frequencies together.
func CascadeSpace(origin CascadeGains) Space[CascadeGains] {
	const maxCutoff = 1000 // rad/s; above the Nyquist frequency a filter has no effect
	space := Space[CascadeGains]{
		MinSpacing: 4,
		Steps:      []int{1, 1, 1, 2, 1, 1, 2, 2, 2, 4},
		Gains: func(p Point) CascadeGains {
			return CascadeGains{
				PositionFrequency: origin.PositionFrequency * p.Factor(0) * p.Factor(1),
				PositionDamping:   origin.PositionDamping * p.Factor(2),
				VerticalFrequency: origin.VerticalFrequency * p.Factor(3),
				AttitudeFrequency: origin.AttitudeFrequency * p.Factor(0) * p.Factor(4),
				AttitudeDamping:   origin.AttitudeDamping * p.Factor(5),
				LateralCutoff:     min(origin.LateralCutoff*p.Factor(0)*p.Factor(6), maxCutoff),
				VerticalCutoff:    min(origin.VerticalCutoff*p.Factor(7), maxCutoff),
				TorqueCutoff:      min(origin.TorqueCutoff*p.Factor(0)*p.Factor(8), maxCutoff),
				AccelerationGain:  origin.AccelerationGain * p.Factor(9),
			}
		},
	}
	for bandwidth := -6; bandwidth <= 1; bandwidth++ {
		space.Grid = append(space.Grid, Point{bandwidth * Octave / 4})
	}
	return space
}
