package multirotor

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestHoverThrustIgnoresATetherAfterALossOfWeight(t *testing.T) {
	v := newVerticalVehicle(Gravity, 0)
	v.hoverLift = 0.6 * Gravity
	v.fly(0.4, 0.7*Gravity)
	v.isTethered, v.odometry.Velocity.Z = true, 0
	v.fly(20, 0.9*Gravity)
	if ratio := v.phases.Hover.Estimate() / v.hoverLift; ratio < 0.9 || ratio > 1.05 {
		t.Errorf("got %.2f times the true lift, expected 0.9 to 1.05", ratio)
	}
}

func TestHoverThrustRecoversAtTheReference(t *testing.T) {
	v := newVerticalVehicle(Gravity, 0)
	v.hoverLift = 0.7 * Gravity // an updraught
	v.fly(0.5, v.hoverLift)
	v.hoverLift, v.lift, v.odometry = Gravity, Gravity, Odometry{Position: r3.Vec{Z: 100.001}}
	v.fly(6, Gravity)
	if ratio := v.phases.Hover.Estimate() / Gravity; math.Abs(ratio-1) > 0.02 {
		t.Errorf("got %.2f times the true lift, expected 1", ratio)
	}
}

func TestHoverThrustIgnoresATetherJustBelowTheReference(t *testing.T) {
	v := newVerticalVehicle(Gravity, 0)
	v.hoverLift = 0.6 * Gravity
	v.fly(0.4, v.hoverLift)
	v.isTethered, v.odometry = true, Odometry{Position: r3.Vec{Z: 99.995}}
	v.fly(20, 0.9*Gravity)
	if ratio := v.phases.Hover.Estimate() / v.hoverLift; ratio > 1.05 {
		t.Errorf("got %.2f times the true lift, expected at most 1.05", ratio)
	}
}

func TestHoverThrustRecoversInADescentUnlessTethered(t *testing.T) {
	for lift, expected := range map[float64]float64{Gravity: Gravity, 2 * Gravity: Gravity / 2} {
		m := &Motion{ClimbRate: -0.5}
		h := HoverThrust{freeTime: slowHoverTimeConstant, meter: hoverMeter{delivered: lift, filtered: lift, climbRate: m.ClimbRate}}
		h.meter.recent, h.slow, h.calibrated, h.bound = lift, Gravity, Gravity, Gravity/2
		for range 150 {
			h.Update(&Observation{Dt: stepPeriod, Motion: m, Lift: lift, Reference: r3.Vec{X: 1}, TiltCosine: 1}, Airborne)
		}
		if math.Abs(h.Estimate()/expected-1) > 0.02 {
			t.Errorf("under a lift of %.1f m/s² the estimate is %.1f, expected %.1f", lift, h.Estimate(), expected)
		}
	}
}

func TestHoverThrustAllowsForTheFlowThroughTiltedRotors(t *testing.T) {
	var h HoverThrust
	m := &Motion{}
	h.Reset(1.25*Gravity, m)
	for range 100 {
		h.Update(&Observation{Dt: stepPeriod, Motion: m, Lift: 1.25 * Gravity, TiltCosine: 0.75}, Airborne)
	}
	if ratio := h.Estimate() / Gravity; ratio > 1 {
		t.Errorf("got %.2f times the lift in still air, expected at most 1", ratio)
	}
}

// runHoverThrust feeds a steady climb rate and lift.
func runHoverThrust(h *HoverThrust, seconds, climbRate, lift float64) {
	h.meter.climbRate = climbRate
	for range int(math.Round(seconds / stepPeriod)) {
		h.Update(&Observation{Dt: stepPeriod, Motion: &Motion{ClimbRate: climbRate}, Lift: lift, Reference: r3.Vec{Z: 1}, TiltCosine: 1}, Airborne)
	}
}

func TestHoverThrustAllowsForDragInTheFirstClimb(t *testing.T) {
	var h HoverThrust
	h.Reset(1.2*Gravity, &Motion{})
	runHoverThrust(&h, 0.5, 2, 1.2*Gravity)
	runHoverThrust(&h, 1, 0, 1.5*Gravity) // on a tether
	if ratio := h.Estimate() / Gravity; ratio > 1 {
		t.Errorf("got %.2f times the lift in a hover, expected at most 1", ratio)
	}
}

func TestCalibrationOutlastsALowSwing(t *testing.T) {
	var h HoverThrust
	h.Reset(Gravity/2, &Motion{})
	runHoverThrust(&h, 0.4, 0.2, Gravity/2)
	runHoverThrust(&h, 1, 0.2, Gravity)
	if ratio := h.GetMean() / Gravity; ratio < 0.7 {
		t.Errorf("got %.2f times the true lift, expected at least 0.7", ratio)
	}
}
