package multirotor

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	slowHoverTimeConstant = 1.5 // s

	calibrationTime     = 0.35 // s of unconstrained flight
	calibrationMargin   = 1.05 // of the calibrated value over its measurement
	hoverMargin         = 1.03 // of the upper bound over the lowest measurement
	recoveryRate        = 0.2  // 1/s, at which the upper bound returns to its calibrated value in free flight
	descentRecoveryRate = 0.3  // 1/s, the same in a descent
	minHoverRatio       = 0.45 // of the estimate to the calibrated value

	maxLiftRatio = 2.5 // to the calibrated value

	// A vehicle that moves vertically, or is at its reference, is not held by a tether.
	freeClimbRate   = 0.1  // m/s
	freeHeightError = 0.01 // m
)

// HoverThrust estimates the lift at which a vehicle hovers, from the ratio of commanded to measured
// vertical acceleration. Lift is the commanded vertical thrust per unit of nominal mass, in m/s², so
// the nominal vehicle hovers at [Gravity].
//
// The estimate serves the failsafe, which must descend, so its errors are one-sided. It follows a loss
// of weight at once. It never exceeds by more than calibrationMargin what was measured at the start of the
// flight, because a tether or a ceiling cannot be told from added weight.
type HoverThrust struct {
	ActuatorLag float64 // s, from the command to the thrust

	meter             hoverMeter
	slow              float64 // the mean of its measurements
	bound, calibrated float64
	carried           float64 // the measurement when the vehicle was last above its reference, which a tether prevents
	freeTime          float64 // s
}

// Reset starts a new flight, with the nominal estimate. lift is the current command.
func (h *HoverThrust) Reset(lift float64, m *Motion) {
	*h = HoverThrust{
		ActuatorLag: h.ActuatorLag, meter: newHoverMeter(lift, m), slow: Gravity, bound: Gravity, calibrated: Gravity,
	}
}

// Update takes one step. While the vehicle is on the ground that carries part of its weight, which can
// only lower the estimate.
func (h *HoverThrust) Update(o *Observation, contact Contact) {
	h.meter.update(o, h.ActuatorLag)
	m := o.Motion
	heightError, moving := m.Position.Z-o.Reference.Z, math.Abs(m.ClimbRate) > freeClimbRate
	if h.carried = min(h.carried, h.meter.recent); heightError > 0 {
		h.carried = min(h.meter.recent, h.slow)
	}
	switch {
	case contact == OnGround:
		h.slow = h.meter.recent
	case h.IsCalibrated():
		if contact == Airborne {
			h.slow += getFilterGain(o.Dt, min(h.freeTime, slowHoverTimeConstant)) * (h.meter.recent - h.slow)
		}
		// The first measurements may all have fallen on a low swing.
		if contact == Airborne && h.freeTime < slowHoverTimeConstant {
			h.freeTime += o.GetObservedTime()
			if moving {
				h.calibrated = max(h.calibrated, (1-h.meter.dragRatio)*h.slow)
			}
		}
		if h.meter.recent < calibrationMargin*h.calibrated {
			h.bound = min(h.bound*(1+h.getRecoveryRate(o, contact)*o.GetObservedTime()), h.calibrated)
		}
		// The ground may hold up one that rests above it.
		if moving || contact == Airborne && heightError < minHeightError {
			measurement := h.meter.recent
			if h.IsSupported() { // A loss of weight starts a climb, whose drag hides part of it.
				measurement = h.meter.getLowMeasurement()
			}
			h.bound = max(min(h.bound, hoverMargin*measurement), minHoverRatio*h.calibrated)
		}
	case contact == Airborne && (moving || math.Abs(heightError) < freeHeightError):
		h.freeTime += o.GetObservedTime()
		// An unmodelled delay makes the measurement swing about its mean. The bound follows the lower swings later.
		h.slow += o.GetObservedTime() / max(h.freeTime, o.Dt) * (h.meter.recent - h.slow)
		h.bound, h.calibrated = hoverMargin*h.meter.getLowMeasurement(), calibrationMargin*max(h.slow, h.meter.recent)
	}
}

// getRecoveryRate returns the rate, in 1/s, at which the upper bound may return to its calibrated value.
func (h *HoverThrust) getRecoveryRate(o *Observation, contact Contact) float64 {
	m := o.Motion
	switch offset := r3.Sub(m.Position, o.Reference); {
	case contact == Airborne && m.ClimbRate < -freeClimbRate && math.Abs(offset.Z) < maxHeightChange && h.bound < h.meter.getLowMeasurement():
		return descentRecoveryRate // Friction and drag only lower the measurement in a descent.
	case offset.Z >= 0 && r3.Norm(offset) < freeHeightError:
		return recoveryRate // Neither a wall nor a tether holds a vehicle that is at its reference, and not below it.
	}
	return 0
}

// Estimate returns the lift at which the vehicle hovers, or less.
func (h *HoverThrust) Estimate() float64 {
	return min(h.bound, max(h.meter.getLowMeasurement(), (1-h.meter.dragRatio)*minHoverRatio*h.GetMean()))
}

// EstimateWithLoad is Estimate, except that it follows a large added weight. It must not serve the failsafe.
func (h *HoverThrust) EstimateWithLoad() float64 {
	const margin = 1.3 // exceeds the swings of the measurement
	return max(h.Estimate(), h.carried/margin)
}

// GetMaxLift returns the most lift that a vehicle should be given, beyond what its reference's acceleration
// takes. More would only pull on a tether, and take seconds to unwind.
func (h *HoverThrust) GetMaxLift() float64 { return maxLiftRatio * max(h.calibrated, Gravity) }

// GetMean returns the mean lift at which the vehicle has lately hovered. It is not biased as Estimate is, but
// takes seconds to follow a change.
func (h *HoverThrust) GetMean() float64 { return min(h.slow, h.calibrated) }

// GetGain returns the vehicle's response to a command, relative to the nominal one's. The ground makes a vehicle seem
// light, so the gain is at most 1 before a free flight, and bounded after it.
func (h *HoverThrust) GetGain() float64 {
	if !h.IsCalibrated() {
		return min(Gravity/h.GetMean(), 1)
	}
	return min(Gravity/h.GetMean(), 1/minHoverRatio)
}

// IsCalibrated reports whether the vehicle has been measured in free flight.
func (h *HoverThrust) IsCalibrated() bool { return h.freeTime >= calibrationTime }

// IsHeldDown reports whether the vehicle has lately needed twice the lift that it did after the take-off.
func (h *HoverThrust) IsHeldDown() bool { return h.IsCalibrated() && h.meter.recent > 2*h.calibrated }

// IsSupported reports whether the vehicle has lately needed much less lift than before.
func (h *HoverThrust) IsSupported() bool { return h.meter.recent < 0.9*h.GetMean() }
