package fusion

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// Indices of an axis filter's state.
const (
	position    = iota // m
	velocity           // m/s
	disturbance        // the acceleration that thrust and gravity do not explain, m/s²
	bias               // of the accelerometer, m/s²
	stateCount
)

// Spectral densities of the process noise, in the state's unit squared per second.
const (
	minPositionDensity, maxPositionDensity       = 1e-9, 1e-2
	velocityDensity                              = 1e-6
	minDisturbanceDensity, maxDisturbanceDensity = 1e-3, 1e3
	biasDensity                                  = 1e-4
)

// axisFilter is a Kalman filter for one axis of the world frame. The disturbance is a random walk. So is the
// position's offset from the integral of the velocity, which an estimator's corrections cause.
type axisFilter struct {
	x [stateCount]float64
	p [stateCount][stateCount]float64

	positionDensity, disturbanceDensity adaptiveDensity
}

// reset keeps the disturbance, the bias and the position's density.
func (f *axisFilter) reset(p, v float64, noise variances) {
	f.x[position], f.x[velocity] = p, v
	f.p = [stateCount][stateCount]float64{}
	f.p[position][position], f.p[velocity][velocity], f.p[disturbance][disturbance], f.p[bias][bias] = noise.position, noise.velocity, 1, 0.1
	f.disturbanceDensity = adaptiveDensity{value: 1}
}

// predict advances the state by dt seconds under a known mean acceleration.
func (f *axisFilter) predict(acceleration, dt float64) {
	x, p := &f.x, &f.p
	acceleration += x[disturbance]
	x[position] += dt * (x[velocity] + dt/2*acceleration)
	x[velocity] += dt * acceleration
	p[disturbance][disturbance] += dt / 2 * f.disturbanceDensity.value
	for j := range stateCount {
		p[position][j] += dt * (p[velocity][j] + dt/2*p[disturbance][j])
		p[velocity][j] += dt * p[disturbance][j]
	}
	for i := range stateCount {
		p[i][position] += dt * (p[i][velocity] + dt/2*p[i][disturbance])
		p[i][velocity] += dt * p[i][disturbance]
	}
	p[position][position] += dt * f.positionDensity.value
	p[velocity][velocity] += dt * velocityDensity
	p[disturbance][disturbance] += dt / 2 * f.disturbanceDensity.value
	p[bias][bias] += dt * biasDensity
}

// update corrects with one sample. It returns the sum of the odometry's squared innovations, each relative
// to its measurement's variance.
func (f *axisFilter) update(p, v, force float64, noise variances, dt float64) (cost float64) {
	prior, priorVariance := f.x[disturbance], f.p[disturbance][disturbance]
	f.correct(force, noise.accelerometer, disturbance, bias)
	velocityInnovation := f.correct(v, noise.velocity, velocity)
	innovationVariance := f.p[position][position] + noise.position
	positionInnovation := f.correct(p, noise.position, position)

	f.disturbanceDensity.adapt(f.x[disturbance]-prior, priorVariance-f.p[disturbance][disturbance], dt, minDisturbanceDensity, maxDisturbanceDensity)
	if math.IsInf(noise.velocity, 1) {
		f.positionDensity = adaptiveDensity{} // There is no velocity for the position to disagree with.
	} else {
		// The larger variance leaves this density at its minimum unless the evidence is clear.
		f.positionDensity.adapt(positionInnovation, 2*innovationVariance, dt, minPositionDensity, maxPositionDensity)
	}
	return velocityInnovation*velocityInnovation/noise.velocity + positionInnovation*positionInnovation/noise.position
}

// correct takes a measurement of the sum of the states at indices, and returns its innovation.
func (f *axisFilter) correct(measured, variance float64, indices ...int) (innovation float64) {
	if math.IsInf(variance, 1) {
		return 0
	}
	var covariance [stateCount]float64 // of the state with the measurement
	innovation = measured
	for _, index := range indices {
		innovation -= f.x[index]
		p := &f.p
		covariance[0], covariance[1], covariance[2], covariance[3] = covariance[0]+p[0][index], covariance[1]+p[1][index], covariance[2]+p[2][index], covariance[3]+p[3][index]
	}
	for _, index := range indices {
		variance += covariance[index]
	}
	f.applyGain(&covariance, variance, innovation)
	return innovation
}

// applyGain corrects the state and the lower triangle of its covariance, and mirrors that. It is unrolled for speed.
func (f *axisFilter) applyGain(covariance *[stateCount]float64, variance, innovation float64) {
	x, p, c0, c1, c2, c3 := &f.x, &f.p, covariance[0], covariance[1], covariance[2], covariance[3]
	k0, k1, k2, k3 := c0/variance, c1/variance, c2/variance, c3/variance
	x[0], x[1], x[2], x[3] = x[0]+k0*innovation, x[1]+k1*innovation, x[2]+k2*innovation, x[3]+k3*innovation
	p[0][0] -= k0 * c0
	p[1][0], p[1][1] = p[1][0]-k1*c0, p[1][1]-k1*c1
	p[2][0], p[2][1], p[2][2] = p[2][0]-k2*c0, p[2][1]-k2*c1, p[2][2]-k2*c2
	p[3][0], p[3][1], p[3][2], p[3][3] = p[3][0]-k3*c0, p[3][1]-k3*c1, p[3][2]-k3*c2, p[3][3]-k3*c3
	p[0][1], p[0][2], p[0][3], p[1][2], p[1][3], p[2][3] = p[1][0], p[2][0], p[3][0], p[2][1], p[3][1], p[3][2]
}

// adaptiveDensity is a process noise density that keeps a filter's corrections white. In an optimal filter
// they are. If they keep one sign the density is too low, and if they alternate it is too high.
type adaptiveDensity struct {
	value          float64
	meanCorrection float64 // normalised and low-pass filtered
}

// adapt takes a correction and the variance that the filter expects of it, dt seconds after the last.
func (d *adaptiveDensity) adapt(correction, variance, dt, low, high float64) {
	const (
		timeConstant = 0.04 // of meanCorrection, s
		rate         = 8    // of the density's logarithm per unit of excess power, 1/s
		maxRate      = 1000 // 1/s
		maxInterval  = 0.01 // s; slower samples adapt by as much per sample
	)
	if !(variance > 0) {
		return
	}
	dt = min(dt, maxInterval)
	gain := dt / timeConstant
	d.meanCorrection += gain*(correction/math.Sqrt(variance)-d.meanCorrection) + linalg.SubnormalGuard
	// The power of meanCorrection above that of white corrections. A large excess is a step, and counts squared.
	excess := d.meanCorrection*d.meanCorrection*(2-gain)/gain - 1
	d.value = linalg.Clamp(d.value*math.Exp(dt*min(rate*excess*max(1, excess/4), maxRate)), low, high)
}
