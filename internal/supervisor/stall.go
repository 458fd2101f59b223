package supervisor

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// StallDetector detects a plant that does not respond, such as a vehicle on the ground.
// Its residual is the command reversed, so a learner would wind up against it.
// The sign is a large residual, and an input that stays at its limit, while the
// state, weighted by the feedback's stiffness, stays where it is. That is no sign
// in a plant without positions, which any steady force merely shifts.
type StallDetector struct {
	filtered, origin []float64 // by input: stiffness × state
	saturatedSteps   float64   // steps at the limit, without moving
	Stalled          bool
	initialized      bool
}

// As fractions of half of an input range.
const (
	minMotion     = 0.05 // counts as movement
	StallResidual = 0.3  // counts as large
)

// NewStallDetector returns a detector for inputCount inputs.
func NewStallDetector(inputCount int) StallDetector {
	return StallDetector{filtered: make([]float64, inputCount), origin: make([]float64, inputCount)}
}

// Update takes stiffness × state and whether the last command was saturated.
func (d *StallDetector) Update(demand, inputHalfRange []float64, saturated bool, timeConstant float64) {
	if !d.initialized {
		copy(d.filtered, demand)
		copy(d.origin, demand)
		d.initialized = true
	}
	linalg.UpdateMeans(d.filtered, demand, min(1, 4/timeConstant))
	switch {
	case (!saturated && !d.Stalled) || d.hasMoved(inputHalfRange):
		copy(d.origin, d.filtered)
		d.saturatedSteps, d.Stalled = 0, false
	case !d.Stalled:
		d.saturatedSteps++
		d.Stalled = d.saturatedSteps > 2*timeConstant
	}
}

func (d *StallDetector) hasMoved(inputHalfRange []float64) bool {
	for j, halfRange := range inputHalfRange {
		if math.Abs(d.filtered[j]-d.origin[j]) > minMotion*halfRange {
			return true
		}
	}
	return false
}

// Reset restarts the detection.
func (d *StallDetector) Reset() { d.saturatedSteps, d.Stalled, d.initialized = 0, false, false }
