package trajectory

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"
)

func newTestGovernor(speed, jerk float64) Governor {
	limits := MotionLimits{ApproachSpeed: speed, MaxSpeed: speed, Jerk: jerk, Acceleration: min(3, math.Sqrt(jerk*speed/2)), MaxError: math.Inf(1)}
	g := Governor{Horizontal: limits, Vertical: limits, DescentSpeed: speed}
	g.Reset(Point{}, Point{})
	return g
}

func TestGovernorReachesGoalWithinLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		speed, jerk := rapid.Float64Range(0.5, 5).Draw(t, "speed"), rapid.Float64Range(1, 24).Draw(t, "jerk")
		dt, coordinate := rapid.Float64Range(0.004, 0.15).Draw(t, "dt"), rapid.Float64Range(-10, 10)
		goal := r3.Vec{X: coordinate.Draw(t, "x"), Y: coordinate.Draw(t, "y"), Z: coordinate.Draw(t, "z")}
		g := newTestGovernor(speed, jerk)
		for range int(90 / dt) {
			previous := g.Reference()
			g.Update(dt, Point{Position: goal}, previous.Position)
			velocity, velocityZ := split(g.Reference().Velocity)
			change, changeZ := split(r3.Sub(g.Reference().Velocity, previous.Velocity))
			if max(r3.Norm(velocity), r3.Norm(velocityZ)) > 1.02*speed || max(r3.Norm(change), r3.Norm(changeZ)) > 1.001*g.Horizontal.Acceleration*dt+negligibleOffset {
				t.Fatalf("from %v to %v", previous, g.Reference())
			}
			if overshoot := math.Copysign(1, goal.Z) * g.Offset().Z; overshoot > 0.01 {
				t.Fatalf("an overshoot of %g m", overshoot)
			}
		}
		if g.IsActive() {
			t.Fatalf("the offset is still %v", g.Offset())
		}
	})
}

func TestGovernorPassesContinuousTarget(t *testing.T) {
	g := newTestGovernor(5, 24)
	for step := range 500 {
		sin, cos := math.Sincos(0.04 * float64(step))
		target := Point{r3.Vec{X: 2 - 2*cos}, r3.Vec{X: 4 * sin}}
		if g.Update(0.02, target, target.Position); g.Reference() != target {
			t.Fatalf("step %d: %v became %v", step, target, g.Reference())
		}
	}
}

func TestGovernorPassesPoseStream(t *testing.T) {
	g := newTestGovernor(2, 24)
	var target Point
	for step := range 500 {
		target.Position.X = 0.1 * float64(step/5) // 1 m/s, at 10 Hz
		g.Update(0.02, target, target.Position)
	}
	if g.Reference() != target {
		t.Errorf("%v became %v", target, g.Reference())
	}
}

func TestRestartLimitsMeasuredVelocity(t *testing.T) {
	g := Guidance{Governor: newTestGovernor(2, 20)}
	g.GoTo(r3.Vec{Z: 1})
	g.Restart(0, Point{Velocity: r3.Vec{X: 100}})
	if speed := r3.Norm(g.Governor.Reference().Velocity); speed != 2 {
		t.Errorf("the reference restarts at %g m/s, expected the approach speed of 2", speed)
	}
}

func TestGoToKeepsAcceleration(t *testing.T) {
	const dt = 0.01
	g := Guidance{Governor: newTestGovernor(2, 20)}
	g.GoTo(r3.Vec{X: 10})
	measureAcceleration := func() float64 {
		before := g.Governor.Reference()
		g.Update(0, dt, before.Position)
		return (g.Governor.Reference().Velocity.X - before.Velocity.X) / dt
	}
	for range 20 {
		measureAcceleration()
	}
	before := measureAcceleration()
	g.GoTo(r3.Vec{X: 5})
	if after := measureAcceleration(); before < 1 || math.Abs(after-before) > 20*dt {
		t.Errorf("the acceleration went from %.2f to %.2f m/s², expected at most the jerk limit's change", before, after)
	}
}
