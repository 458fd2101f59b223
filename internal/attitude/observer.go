package attitude

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// torqueObserver is a Luenberger observer of the body rate and of a constant disturbing angular
// acceleration, with a double real pole.
type torqueObserver struct {
	bodyRate    r3.Vec // rad/s
	disturbance r3.Vec // rad/s²
}

// update predicts over dt seconds under the modelled angular acceleration, and corrects with the measured
// rate. The bandwidths, by axis, are in rad/s.
func (o *torqueObserver) update(measuredRate, modelled, bandwidth r3.Vec, dt float64) {
	updateAxis := func(rate, disturbance *float64, measured, modelled, bandwidth float64) {
		pole := math.Exp(-bandwidth * dt)
		*rate += dt * (modelled + *disturbance)
		innovation := measured - *rate
		*rate += (1 - pole*pole) * innovation
		*disturbance += (1 - pole) * (1 - pole) / dt * innovation
	}
	updateAxis(&o.bodyRate.X, &o.disturbance.X, measuredRate.X, modelled.X, bandwidth.X)
	updateAxis(&o.bodyRate.Y, &o.disturbance.Y, measuredRate.Y, modelled.Y, bandwidth.Y)
	updateAxis(&o.bodyRate.Z, &o.disturbance.Z, measuredRate.Z, modelled.Z, bandwidth.Z)
}

const (
	// orientationTimeConstant is that with which the filtered orientation follows the measured one, s.
	orientationTimeConstant = 0.08
	// maxOrientationInnovation is the disagreement at which the filter restarts from the measurement, rad.
	maxOrientationInnovation = 0.05
)

// filterOrientation is one step of a complementary filter. It integrates the mean body rate over dt seconds
// and moves towards the measured orientation, which removes white noise from it without adding lag.
func filterOrientation(previous, measured quat.Number, meanRate r3.Vec, dt float64) quat.Number {
	predicted := frames.RotateBy(previous, r3.Scale(dt, meanRate))
	innovation := frames.RotationVector(quat.Mul(quat.Conj(predicted), measured))
	if r3.Norm2(innovation) > maxOrientationInnovation*maxOrientationInnovation {
		return measured
	}
	return frames.Normalize(frames.RotateBy(predicted, r3.Scale(getFilterGain(dt, orientationTimeConstant), innovation)))
}
