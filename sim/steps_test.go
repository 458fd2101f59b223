package sim

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestStepsAreSmoothAndMoveEveryAxis(t *testing.T) {
	const dt = 1e-3
	s, farthest := Steps.At(0), r3.Vec{}
	position, velocity := s.Position, s.Velocity
	for i := range 30_000 {
		next := Steps.At(float64(i+1) * dt)
		position = r3.Add(position, r3.Scale(dt/2, r3.Add(s.Velocity, next.Velocity)))
		velocity = r3.Add(velocity, r3.Scale(dt/2, r3.Add(s.Acceleration, next.Acceleration)))
		if s = next; float64(i)*dt > climbTime {
			farthest = r3.Vec{X: max(farthest.X, math.Abs(s.Position.X)), Y: max(farthest.Y, math.Abs(s.Position.Y)), Z: max(farthest.Z, math.Abs(s.Position.Z-Steps.Height))}
		}
	}
	assertNear(t, "position's error", r3.Norm(r3.Sub(position, s.Position)), 0, 1e-4)
	assertNear(t, "velocity's error", r3.Norm(r3.Sub(velocity, s.Velocity)), 0, 1e-3)
	for _, amplitude := range []float64{farthest.X, farthest.Y, farthest.Z} {
		assertNear(t, "reach", amplitude, 0.85*Steps.StepSize, 0.15*Steps.StepSize)
	}
}
