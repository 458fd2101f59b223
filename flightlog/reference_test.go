package flightlog

import (
	"math"
	"testing"
)

func TestDifferentiateReference(t *testing.T) {
	for name, c := range map[string]struct {
		computePosition  func(k int) float64
		expectedVelocity float64
	}{
		"ramp":                     {func(k int) float64 { return 0.02 * float64(k) }, 2},
		"ramp updated at 10 Hz":    {func(k int) float64 { return 0.2 * float64(k/10) }, 2},
		"ramp with a step":         {func(k int) float64 { return 0.02*float64(k) + float64(k/150) }, 2},
		"steps":                    {func(k int) float64 { return float64(k / 70) }, 0},
		"steps, two in succession": {func(k int) float64 { return float64(k/150 + k/160) }, 0},
	} {
		position := signal{columns: make([][]float64, 1)}
		for k := range 300 {
			position.time, position.columns[0] = append(position.time, float64(k)/100), append(position.columns[0], c.computePosition(k))
		}
		for k, velocity := range differentiateReference(position).columns[0][20:270] {
			if math.Abs(velocity-c.expectedVelocity) > 1e-9 {
				t.Fatalf("%s: the velocity at sample %d is %g, expected %g", name, k+20, velocity, c.expectedVelocity)
			}
		}
	}
}

// A reference that is logged by another thread than the one that computes it is early or late by part of a sample.
func TestDifferentiateReferenceWithJitter(t *testing.T) {
	position := signal{columns: make([][]float64, 1)}
	for k := range 300 {
		time := float64(k) / 100
		position.time, position.columns[0] = append(position.time, time), append(position.columns[0], time+0.001*float64(k*k%7))
	}
	for k, velocity := range differentiateReference(position).columns[0][20:270] {
		if math.Abs(velocity-1) > 0.06 {
			t.Fatalf("the velocity at sample %d is %g, expected 1", k+20, velocity)
		}
	}
}
