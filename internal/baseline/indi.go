package baseline

import "gonum.org/v1/gonum/spatial/r3"

// NewINDI returns incremental nonlinear dynamic inversion, after Tal and Karaman (2021). INDI adds the
// difference between the desired and the filtered measured acceleration to the equally filtered actuator
// state, which is the same as subtracting the filtered difference between measurement and actuator state.
// It needs an accelerometer, whose bias it estimates from the velocity as Smeur et al. (2018) do.
func NewINDI(v Vehicle, gains CascadeGains) *Cascade {
	return newCascade(v, gains, &indiEstimator{period: v.Period})
}

// biasTimeConstant is the memory of the accelerometer's bias estimate, in seconds.
const biasTimeConstant = 2

type indiEstimator struct {
	period      float64
	sampleCount float64
	last        Measurement
	bias        r3.Vec // world frame, m/s²
}

func (e *indiEstimator) estimate(m Measurement, modelLinear, modelAngular r3.Vec) (linear, angular r3.Vec) {
	measured := r3.Sub(r3.Rotation(m.Orientation).Rotate(m.SpecificForce), r3.Vec{Z: gravity})
	if e.sampleCount++; e.sampleCount > 1 {
		offset := r3.Sub(measured, r3.Scale(1/e.period, r3.Sub(m.Velocity, e.last.Velocity)))
		filterGain := max(e.period/biasTimeConstant, 1/(e.sampleCount+0.2/e.period))
		e.bias = r3.Add(e.bias, r3.Scale(filterGain, r3.Sub(offset, e.bias)))
		angular = r3.Sub(r3.Scale(1/e.period, r3.Sub(m.AngularVelocity, e.last.AngularVelocity)), modelAngular)
	}
	e.last = m
	return r3.Sub(r3.Sub(measured, e.bias), modelLinear), angular
}
