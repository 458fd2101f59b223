package sim

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestPathDerivatives(t *testing.T) {
	const h = 1e-5
	path := Eight
	path.Start = r3.Vec{X: 1, Y: -2, Z: 0.05}
	if got := path.At(0); got != (Setpoint{Position: path.Start}) {
		t.Errorf("starts at %+v", got)
	}
	for i := range 400 {
		now := float64(i) / 20
		before, at, after := path.At(now-h), path.At(now), path.At(now+h)
		slope := func(a, b r3.Vec) r3.Vec { return r3.Scale(1/(2*h), r3.Sub(b, a)) }
		assertNear(t, "velocity's error", r3.Norm(r3.Sub(slope(before.Position, after.Position), at.Velocity)), 0, 1e-4)
		assertNear(t, "acceleration's error", r3.Norm(r3.Sub(slope(before.Velocity, after.Velocity), at.Acceleration)), 0, 1e-4)
	}
	assertNear(t, "reach", r3.Norm(r3.Sub(path.At(18.5).Position, r3.Vec{X: 3, Y: -2, Z: 2})), 0, 1e-9)
}
