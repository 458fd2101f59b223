package multirotor

import (
	"cmp"
	"slices"

	"github.com/prodr/prodr/internal/linalg"
)

const (
	// A measurement is the median over the last hoverBlockCount blocks, so an impact or a spike does not count.
	hoverBlockTime  = 0.035 // s, at least
	hoverBlockCount = 5

	// Part of the lift overcomes the flow through the rotors, in a climb or when tilted into the wind.
	climbDragRatio   = 0.1 // per m/s
	maxDragClimbRate = 3   // m/s
	minTiltCosine    = 0.75
	tiltDragRatio    = 1 // per unit by which the cosine of the tilt is below 1
)

// hoverMeter measures the lift at which a vehicle would hover, over the last fifth of a second. Contact and drag
// count as weight.
type hoverMeter struct {
	recent float64 // the latest measurement, m/s²

	delivered, filtered float64 // the lift after the actuator's lag, and after the climb rate's filter too
	climbRate           float64
	dragRatio           float64 // the most of the lift that may be overcoming drag
	jumpCount           int

	commanded, measured float64 // integrals of lift and of specific force over the current block
	blockTime           float64 // s
	blocks              [hoverBlockCount]float64
	blockCount          int
}

// newHoverMeter starts from the nominal weight. lift is the current command.
func newHoverMeter(lift float64, m *Motion) hoverMeter {
	return hoverMeter{recent: Gravity, delivered: lift, filtered: lift, climbRate: m.ClimbRate, jumpCount: m.JumpCount}
}

// update integrates over the step, and updates the measurement at the end of a block.
func (h *hoverMeter) update(o *Observation, actuatorLag float64) {
	m, dt := o.Motion, o.Dt
	dragRatio := climbDragRatio*linalg.Clamp(m.ClimbRate, 0, maxDragClimbRate) + tiltDragRatio*(1-max(o.TiltCosine, minTiltCosine))
	h.dragRatio = max(dragRatio, h.dragRatio+getFilterGain(dt, hoverBlockCount*hoverBlockTime)*(dragRatio-h.dragRatio))
	velocityChange, jumped := m.ClimbRate-h.climbRate, m.JumpCount != h.jumpCount
	h.delivered = cmp.Or(o.DeliveredLift, h.delivered+getFilterGain(dt, actuatorLag)*(o.Lift-h.delivered))
	h.filtered += getFilterGain(dt, climbRateTimeConstant) * (h.delivered - h.filtered)
	if h.climbRate, h.jumpCount = m.ClimbRate, m.JumpCount; jumped {
		return
	}
	h.commanded += dt * h.filtered
	h.measured += dt*Gravity + velocityChange
	if h.blockTime += dt; h.blockTime < hoverBlockTime {
		return
	}
	h.blocks[h.blockCount%hoverBlockCount] = Gravity * h.commanded / max(h.measured, h.commanded/10)
	h.blockCount++
	h.commanded, h.measured, h.blockTime = 0, 0, 0
	blocks := h.blocks
	sorted := blocks[:min(h.blockCount, hoverBlockCount)]
	slices.Sort(sorted)
	h.recent = sorted[(len(sorted)-1)/2]
}

// getLowMeasurement returns the latest measurement, less the most that drag may account for.
func (h *hoverMeter) getLowMeasurement() float64 { return (1 - h.dragRatio) * h.recent }
