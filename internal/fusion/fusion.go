// Package fusion filters a multirotor's position and velocity at the rate of its odometry, with the thrust
// that its attitude implies and, optionally, an accelerometer.
//
// Two Kalman filters run side by side, one with the accelerometer and one without. The first is used only
// while it predicts the odometry better, so a faulty accelerometer is no worse than none.
package fusion

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

// Sample is the input of one update.
type Sample struct {
	Interval           float64 // since the previous sample, s
	Position, Velocity r3.Vec  // world frame
	HasVelocity        bool
	Orientation        quat.Number
	SpecificThrust     float64 // modelled, along the body's z, m/s²

	SpecificForce    r3.Vec // the accelerometer's mean since the previous sample, body frame, m/s²
	HasSpecificForce bool
}

// Estimate is the output of one update, in the world frame.
type Estimate struct {
	Position, Velocity r3.Vec
	Disturbance        r3.Vec // the acceleration that thrust and gravity do not explain, m/s²
	// Filtered is false if Position and Velocity are the sample's own, because the filter has restarted from it.
	Filtered bool
}

// variances are those of the measurements. An infinite one marks a measurement that is absent.
type variances struct{ position, velocity, accelerometer float64 }

// A Filter is ready to use at its zero value.
type Filter struct {
	plain, aided [3]axisFilter // without and with the accelerometer
	// advantage is the running sum of the log-likelihood ratio of aided to plain.
	advantage float64

	positionNoise                     positionNoiseEstimator
	velocityNoise, accelerometerNoise noiseEstimator
	forceSum                          r3.Vec
	forceCount                        int

	velocityCheck velocityCheck

	started   bool
	restarted bool // at the previous sample
	previous  Sample
	thrust    r3.Vec // at the previous sample
}

const (
	// gateSigmas is the innovation, in standard deviations, beyond which a sample is an outlier.
	gateSigmas = 8
	// maxAcceleration bounds what a force can do to the velocity between samples, m/s².
	maxAcceleration = 30
	// maxSpeedError bounds the error of the predicted position per unit of time, m/s.
	maxSpeedError = 0.5
	// advantageMemory is the time over which the two filters are compared, s.
	advantageMemory = 2
	maxAdvantage    = 10
	// priorAdvantage favours the accelerometer while neither filter predicts better, as in calm air.
	priorAdvantage = 4
	// forceBlockLength is the number of accelerometer samples that are averaged before their noise is estimated.
	forceBlockLength = 4
)

// Reset restarts the filters from the next sample. Noise levels and the accelerometer's bias are kept.
func (f *Filter) Reset() { f.started = false }

// AccelerometerWeight returns the weight, from 0 to 1, of the filter that uses the accelerometer.
func (f *Filter) AccelerometerWeight() float64 { return 1 / (1 + math.Exp(-f.advantage)) }

// PositionNoise returns the standard deviation of the measured position's white noise, in m.
func (f *Filter) PositionNoise() float64 { return math.Sqrt(f.positionNoise.Variance()) }

// PositionWander returns the standard deviation of the position's noise on the time scale of a position loop, in m.
// It includes the corrections of an estimator that uses GNSS or vision.
func (f *Filter) PositionWander() float64 {
	const margin = 3 // times the white variance; the slow estimate rests on few samples
	white := f.positionNoise.Variance()
	return math.Sqrt(max(white, f.positionNoise.slow.Variance()-margin*white))
}

// IsVelocityRejected reports whether the measured velocity contradicts the position, and is ignored.
func (f *Filter) IsVelocityRejected() bool { return f.velocityCheck.isRejected() }

// Update takes the next sample.
func (f *Filter) Update(s Sample) Estimate {
	toWorld := r3.Rotation(s.Orientation)
	thrust := r3.Sub(toWorld.Rotate(r3.Vec{Z: s.SpecificThrust}), r3.Vec{Z: multirotor.Gravity})
	residualForce := r3.Sub(s.SpecificForce, r3.Vec{Z: s.SpecificThrust})
	if f.started && s.HasVelocity {
		f.velocityCheck.update(&f.previous, &s, f.PositionNoise())
	}
	// A velocity of exactly zero is more often unset than measured, and at rest the position gives the same.
	useVelocity := s.HasVelocity && s.Velocity != (r3.Vec{}) && !f.IsVelocityRejected()
	noise := f.updateNoise(&s, residualForce, useVelocity)
	if f.started {
		f.rotateBias(s.Orientation)
		for i, acceleration := range toArray(r3.Scale(0.5, r3.Add(thrust, f.thrust))) {
			f.plain[i].predict(acceleration, s.Interval)
			f.aided[i].predict(acceleration, s.Interval)
		}
	}
	plausible := f.started && f.positionNoise.raw.isReady() && f.isPlausible(&s, noise)
	if !plausible {
		s.Velocity = f.restart(&s, noise)
	}
	f.previous, f.thrust, f.started, f.restarted = s, thrust, true, !plausible
	if !plausible {
		return Estimate{Position: s.Position, Velocity: s.Velocity}
	}
	if !s.HasSpecificForce || !f.accelerometerNoise.isReady() {
		noise.accelerometer = math.Inf(1)
	}
	f.correct(&s, toWorld.Rotate(residualForce), noise)
	if useVelocity && f.positionNoise.unexplained.isNegligible() {
		// The position is the exact integral of the velocity, so what looks like noise in that is motion.
		return Estimate{Position: s.Position, Velocity: s.Velocity, Disturbance: f.mix(disturbance), Filtered: true}
	}
	return Estimate{Position: f.mix(position), Velocity: f.mix(velocity), Disturbance: f.mix(disturbance), Filtered: true}
}

// restart sets both filters to a sample, and returns their velocity.
func (f *Filter) restart(s *Sample, noise variances) r3.Vec {
	v := s.Velocity
	if math.IsInf(noise.velocity, 1) {
		// Restarts in a row double the uncertainty and difference the position, so a wrong velocity cannot keep the gate shut.
		const minVariance, maxVariance = 1e-3, 100 // (m/s)²
		v, noise.velocity = getState(&f.plain, velocity), min(4*f.plain[0].p[velocity][velocity]+minVariance, maxVariance)
		if !f.started {
			v, noise.velocity = r3.Vec{}, 1
		} else if f.restarted {
			v = r3.Add(v, r3.Scale(1/(s.Interval+0.05), r3.Sub(s.Position, getState(&f.plain, position))))
		}
	}
	p := toArray(s.Position)
	for i, v := range toArray(v) {
		f.plain[i].reset(p[i], v, noise)
		f.aided[i].reset(p[i], v, noise)
	}
	return v
}

// correct updates both filters, and the comparison between them. The force is the accelerometer's reading
// less the thrust, in the world frame.
func (f *Filter) correct(s *Sample, force r3.Vec, noise variances) {
	p, v, ratio := toArray(s.Position), toArray(s.Velocity), 0.0
	plainNoise := noise
	plainNoise.accelerometer = math.Inf(1)
	for i, force := range toArray(force) {
		ratio += f.plain[i].update(p[i], v[i], force, plainNoise, s.Interval) - f.aided[i].update(p[i], v[i], force, noise, s.Interval)
	}
	f.advantage += min(s.Interval/advantageMemory, 1) * (priorAdvantage - f.advantage)
	f.advantage = linalg.Clamp(f.advantage+linalg.Clamp(ratio/2, -1, 1), -maxAdvantage, maxAdvantage)
}

func (f *Filter) updateNoise(s *Sample, residualForce r3.Vec, useVelocity bool) variances {
	const minAccelerometerVariance = 0.02 * 0.02 // for the error of the orientation and of the timing
	noise := variances{velocity: math.Inf(1)}
	meanVelocity := getState(&f.plain, velocity)
	if useVelocity {
		f.velocityNoise.Add(s.Velocity)
		meanVelocity, noise.velocity = r3.Scale(0.5, r3.Add(s.Velocity, f.previous.Velocity)), f.velocityNoise.Variance()
	}
	f.positionNoise.Add(s.Position, meanVelocity, s.Interval)
	if s.HasSpecificForce {
		// Vibration is far above the filter's bandwidth, and must not count as noise within it.
		if f.forceSum, f.forceCount = r3.Add(f.forceSum, residualForce), f.forceCount+1; f.forceCount == forceBlockLength {
			f.accelerometerNoise.Add(r3.Scale(1/math.Sqrt(forceBlockLength), f.forceSum))
			f.forceSum, f.forceCount = r3.Vec{}, 0
		}
	}
	noise.position, noise.accelerometer = f.positionNoise.Variance(), f.accelerometerNoise.Variance()+minAccelerometerVariance
	return noise
}

// rotateBias turns the bias, which is constant in the body frame, to the new orientation.
func (f *Filter) rotateBias(orientation quat.Number) {
	rotation := r3.Rotation(quat.Mul(orientation, quat.Conj(f.previous.Orientation)))
	for i, value := range toArray(rotation.Rotate(getState(&f.aided, bias))) {
		f.aided[i].x[bias] = value
	}
}

// isPlausible compares a sample with the prediction of the filter that uses no accelerometer.
func (f *Filter) isPlausible(s *Sample, noise variances) bool {
	velocityBound := gateSigmas*math.Sqrt(noise.velocity) + maxAcceleration*s.Interval
	positionBound := gateSigmas*math.Sqrt(noise.position+f.plain[0].p[position][position]) + maxSpeedError*s.Interval
	return r3.Norm2(r3.Sub(s.Velocity, getState(&f.plain, velocity))) <= velocityBound*velocityBound &&
		r3.Norm2(r3.Sub(s.Position, getState(&f.plain, position))) <= positionBound*positionBound
}

func (f *Filter) mix(index int) r3.Vec {
	weight := f.AccelerometerWeight()
	return r3.Add(r3.Scale(weight, getState(&f.aided, index)), r3.Scale(1-weight, getState(&f.plain, index)))
}

func getState(axes *[3]axisFilter, index int) r3.Vec {
	return r3.Vec{X: axes[0].x[index], Y: axes[1].x[index], Z: axes[2].x[index]}
}

func toArray(v r3.Vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }
