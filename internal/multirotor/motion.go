package multirotor

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

const (
	climbRateTimeConstant = 0.04 // s
	heightTimeConstant    = 0.08 // s
	noiseTimeConstant     = 1    // s
)

// Motion is a vehicle's motion, smoothed for decisions that outlast a sample.
type Motion struct {
	Position, Velocity r3.Vec  // of the last sample
	Height, ClimbRate  float64 // low-pass filtered
	ClimbRateNoise     float64 // the mean change of the measured climb rate between samples, m/s
	JumpCount          int     // discontinuities so far, across which nothing may be differenced

	age float64 // s since the first sample
}

// Update takes odometry without outliers, dt seconds after the previous sample. A gap may hide a jump.
func (m *Motion) Update(dt float64, o *Odometry, afterGap bool) {
	if o.Jumped || afterGap || m.JumpCount == 0 {
		m.Height, m.ClimbRate = o.Position.Z, o.Velocity.Z
		m.JumpCount++
	} else {
		m.age += dt
		m.Height += getFilterGain(dt, heightTimeConstant)*(o.Position.Z-m.Height) + linalg.SubnormalGuard
		m.ClimbRate += getFilterGain(dt, climbRateTimeConstant)*(o.Velocity.Z-m.ClimbRate) + linalg.SubnormalGuard
		m.ClimbRateNoise += getFilterGain(dt, min(m.age, noiseTimeConstant))*(math.Abs(o.Velocity.Z-m.Velocity.Z)-m.ClimbRateNoise) + linalg.SubnormalGuard
	}
	m.Position, m.Velocity = o.Position, o.Velocity
}

// getFilterGain returns the gain of a first-order low-pass filter, discretised by the backward Euler method.
func getFilterGain(dt, timeConstant float64) float64 { return dt / (dt + timeConstant) }

// trend is the direction of a height's last change beyond a threshold. The zero value is a descent.
type trend struct {
	climb  float64 // the sum of the changes, in thresholds, kept between 0 and 2
	height float64 // m
}

func (t *trend) update(height, threshold float64, countsClimb, countsDescent bool) {
	if change := height - t.height; change > 0 && countsClimb || change < 0 && countsDescent {
		t.climb = linalg.Clamp(t.climb+change/threshold, 0, 2)
	}
	t.height = height
}

func (t *trend) hasDescended() bool { return t.climb < 1 }

// verticalDirection tells whether a vehicle has come down to where it is.
type verticalDirection struct {
	vehicle, reference trend
	jumpCount          int
}

// update counts a loss of height across a jump or a gap, which may be a failsafe's descent, but no gain. Nor does
// it count the return from an overshoot: a descent towards a reference that last climbed.
func (v *verticalDirection) update(m *Motion, reference float64) {
	isContinuous := m.JumpCount == v.jumpCount
	v.reference.update(reference, minHeightError, isContinuous, true)
	v.vehicle.update(m.Height, maxHeightChange, isContinuous, m.Height <= reference || v.reference.hasDescended())
	v.jumpCount = m.JumpCount
}

func (v *verticalDirection) hasDescended() bool { return v.vehicle.hasDescended() }
