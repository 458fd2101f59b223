package trajectory

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestPreviewMatchesTarget(t *testing.T) {
	const period = 30 * time.Millisecond
	var g Guidance
	for i := range 10 {
		g.waypoints = append(g.waypoints, Waypoint{Stamp: time.Duration(i+2) * 100 * time.Millisecond, Position: r3.Vec{X: math.Sin(float64(i))}})
	}
	future := make([][]float64, 8)
	for i := range future {
		future[i] = make([]float64, 6)
	}
	for now := time.Duration(0); now < g.waypoints[9].Stamp; now += 10 * time.Millisecond {
		preview := g.Preview(now, period, future)
		if len(preview) != len(future) {
			t.Fatalf("at %v: got %d steps, expected %d", now, len(preview), len(future))
		}
		for i, got := range preview {
			if expected := g.GetTarget(now + time.Duration(i+1)*period); got[0] != expected.Position.X || got[3] != expected.Velocity.X {
				t.Fatalf("at %v, step %d: got %v, expected %v", now, i, got, expected)
			}
		}
	}
}
