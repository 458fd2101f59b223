package baseline

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// NewL1 returns L1 adaptive augmentation of a geometric controller, after L1Quad (Wu et al. 2023). L1Quad
// cancels only thrust and torque; this one also tilts against the lateral, unmatched force. It needs no
// accelerometer.
func NewL1(v Vehicle, gains CascadeGains) *Cascade {
	gains.AccelerationGain = 0
	return newCascade(v, gains, &l1Estimator{period: v.Period})
}

// predictorPole is the rate at which the state predictor's error decays, in 1/s.
const predictorPole = 0.2

type l1Estimator struct {
	period          float64
	linear, angular statePredictor
}

func (e *l1Estimator) estimate(m Measurement, modelLinear, modelAngular r3.Vec) (linear, angular r3.Vec) {
	return e.linear.adapt(m.Velocity, modelLinear, e.period), e.angular.adapt(m.AngularVelocity, modelAngular, e.period)
}

// statePredictor is L1's state predictor for a velocity, with the piecewise-constant adaptation law.
type statePredictor struct {
	started                                 bool
	predicted, predictionError, uncertainty r3.Vec
}

// adapt advances the predictor by one period under the modelled acceleration, and returns the uncertainty
// that would cancel its error in the next one.
func (p *statePredictor) adapt(measured, modelled r3.Vec, period float64) r3.Vec {
	derivative := r3.Sub(r3.Add(modelled, p.uncertainty), r3.Scale(predictorPole, p.predictionError))
	if p.predicted = r3.Add(p.predicted, r3.Scale(period, derivative)); !p.started {
		p.predicted, p.started = measured, true
	}
	p.predictionError = r3.Sub(p.predicted, measured)
	p.uncertainty = r3.Scale(-predictorPole/math.Expm1(predictorPole*period), p.predictionError)
	return p.uncertainty
}
