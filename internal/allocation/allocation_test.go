package allocation

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"
)

// newRing returns count rotors of alternating spin on a circle whose centre is offset along x.
func newRing(count int, radius, offset float64) Propulsion {
	p := Propulsion{MotorConstant: 1e-5, MomentConstant: 0.02, MaxRotorForce: 10}
	for i := range count {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.5) / float64(count))
		p.Rotors = append(p.Rotors, Rotor{offset + radius*cos, radius * sin, float64(1 - 2*(i%2))})
	}
	return p
}

func allocate(t rapid.TB, p Propulsion, w Wrench) []float64 {
	a, err := New(p)
	if err != nil {
		t.Fatal(err)
	}
	speeds := make([]float64, len(p.Rotors))
	a.Allocate(speeds, w)
	return speeds
}

func TestAllocateInvertsComputeWrench(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, radius := 2*rapid.IntRange(2, MaxRotors/2).Draw(t, "pairs"), rapid.Float64Range(0.03, 1).Draw(t, "radius")
		p := newRing(count, radius, radius*rapid.Float64Range(-0.1, 0.1).Draw(t, "offset"))
		unit := rapid.Float64Range(-1, 1)
		expected := Wrench{5 * float64(count), r3.Vec{X: radius * unit.Draw(t, "roll"), Y: radius * unit.Draw(t, "pitch"), Z: 0.05 * unit.Draw(t, "yaw")}}
		got := p.ComputeWrench(allocate(t, p, expected))
		if math.Abs(got.Thrust-expected.Thrust) > 1e-9 || r3.Norm(r3.Sub(got.Torque, expected.Torque)) > 1e-9 {
			t.Errorf("got %+v, expected %+v", got, expected)
		}
	})
}

func TestAllocateStaysInRangeAndKeepsTiltDirection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, large := newRing(6, 0.3, 0.02), rapid.Float64Range(-200, 200)
		desired := Wrench{large.Draw(t, "thrust"), r3.Vec{X: large.Draw(t, "roll"), Y: large.Draw(t, "pitch"), Z: large.Draw(t, "yaw")}}
		speeds := allocate(t, p, desired)
		if slices.Min(speeds) < 0 || !(slices.Max(speeds) <= 1000+1e-9) {
			t.Errorf("got speeds %v, expected 0 to 1000", speeds)
		}
		got, size := p.ComputeWrench(speeds).Torque, math.Hypot(desired.Torque.X, desired.Torque.Y)
		if size > 1 && (math.Abs(got.X*desired.Torque.Y-got.Y*desired.Torque.X) > 1e-9*size || got.X*desired.Torque.X+got.Y*desired.Torque.Y < 0.5*size) {
			t.Errorf("got torque %v, expected at least 0.5 N m along %v", got, desired.Torque)
		}
	})
}

func TestTorqueRaisesThrustOnlyToItsBound(t *testing.T) {
	a, err := New(newRing(4, 0.2, 0))
	if err != nil {
		t.Fatal(err)
	}
	speeds := make([]float64, 4)
	for _, c := range []struct{ bound, expected float64 }{{math.Inf(1), 4}, {2, 2}} {
		a.MaxRaisedThrust = c.bound
		a.Allocate(speeds, Wrench{Thrust: 0.5, Torque: r3.Vec{X: 10}})
		if got := a.Propulsion.ComputeWrench(speeds).Thrust; math.Abs(got-c.expected) > 1e-9 {
			t.Errorf("bound %g N: got a thrust of %g N, expected %g", c.bound, got, c.expected)
		}
	}
}

func TestNewRejectsUncontrollableLayouts(t *testing.T) {
	sameSpin, inLine := newRing(4, 0.2, 0), newRing(4, 0.2, 0)
	for i := range 4 {
		sameSpin.Rotors[i].Spin, inLine.Rotors[i].Y = 1, 0
	}
	for _, c := range []struct {
		propulsion Propulsion
		expected   string
	}{
		{newRing(3, 0.2, 0), "got 3 rotors"}, {newRing(18, 0.2, 0), "got 18 rotors"}, {newRing(4, 0, 0), "independently"},
		{sameSpin, "independently"}, {inLine, "independently"}, {newRing(4, 0.2, 0.2), "centre of mass"},
	} {
		if _, err := New(c.propulsion); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%v: got %v, expected %q", c.propulsion.Rotors, err, c.expected)
		}
	}
}
