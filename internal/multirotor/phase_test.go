package multirotor

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"
)

const stepPeriod = 0.02 // s

// verticalVehicle is a point mass in free flight, with a [PhaseMachine].
type verticalVehicle struct {
	phases     PhaseMachine
	motion     Motion
	odometry   Odometry
	hoverLift  float64   // true, m/s²
	delayLine  []float64 // of the lift
	lift       float64
	afterGap   bool
	isTethered bool
}

func newVerticalVehicle(hoverLift float64, delaySteps int) *verticalVehicle {
	v := &verticalVehicle{phases: NewPhaseMachine(0), hoverLift: hoverLift, lift: hoverLift, odometry: Odometry{Position: r3.Vec{Z: 100}}}
	for range delaySteps {
		v.delayLine = append(v.delayLine, hoverLift)
	}
	v.motion.Update(0, &v.odometry, false)
	v.phases.TakeOver(&v.motion)
	v.fly(2, hoverLift)
	return v
}

// fly commands a lift, unless the phase machine overrides it. The reference stays at the start.
func (v *verticalVehicle) fly(seconds, lift float64) {
	for range int(math.Round(seconds / stepPeriod)) {
		v.delayLine = append(v.delayLine, v.lift)
		if !v.isTethered {
			v.odometry.Velocity.Z += stepPeriod * Gravity * (v.delayLine[0]/v.hoverLift - 1)
			v.odometry.Position.Z += stepPeriod * v.odometry.Velocity.Z
		}
		v.delayLine = v.delayLine[1:]
		v.motion.Update(stepPeriod, &v.odometry, v.afterGap)
		o := Observation{Dt: stepPeriod, Motion: &v.motion, Lift: v.lift, Reference: r3.Vec{Z: 100}, GoalHeight: 100, TiltCosine: 1, RateSufficient: true}
		if v.afterGap {
			o.Dt, o.AfterGap, v.afterGap = 0.5, true, false
		}
		actuation := v.phases.Update(&o)
		if v.lift = lift; actuation.OpenLoop {
			v.lift = actuation.Lift
		}
	}
}

func TestFreeVehicleNeverLands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := newVerticalVehicle(rapid.Float64Range(0.3*Gravity, 1.5*Gravity).Draw(t, "hover lift"), rapid.IntRange(0, 8).Draw(t, "delay steps"))
		v.odometry.Position.Z, v.odometry.Velocity.Z = 101, rapid.Float64Range(-0.3, 2).Draw(t, "climb rate")
		gapStep := rapid.IntRange(0, 40).Draw(t, "gap step")
		for step := range 100 {
			v.afterGap = step == gapStep
			if v.fly(stepPeriod, MinLift); v.phases.Phase != Flight {
				t.Fatalf("the phase is %v at step %d, at %.2f m/s", v.phases.Phase, step, v.odometry.Velocity.Z)
			}
		}
	})
}
