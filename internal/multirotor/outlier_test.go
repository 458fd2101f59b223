package multirotor

import (
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

const samplePeriod = 0.004 // s

var creeping = r3.Vec{X: 0.001} // m/s; a velocity of exactly zero counts as absent

// filterSamples passes count copies of a sample through the gate, and returns the last result and the number of jumps.
func filterSamples(g *OutlierGate, count int, sample Odometry) (last Odometry, jumpCount int) {
	for range count {
		last = sample
		if g.Filter(samplePeriod, &last); last.Jumped {
			jumpCount++
		}
	}
	return last, jumpCount
}

func newSettledGate() *OutlierGate {
	g := &OutlierGate{}
	filterSamples(g, 100, Odometry{Velocity: creeping})
	return g
}

func TestLastingOffsetIsAJump(t *testing.T) {
	g, offset := newSettledGate(), r3.Vec{Y: 1}
	last, jumpCount := filterSamples(g, 20, Odometry{Position: offset, Velocity: creeping})
	if jumpCount != 1 || last.Position != offset || r3.Norm(r3.Sub(g.Jump, offset)) > 0.001 {
		t.Errorf("got %d jumps, the last of %v, to %v", jumpCount, g.Jump, last.Position)
	}
}

func TestConsecutiveSpikesAreNoJump(t *testing.T) {
	g := newSettledGate()
	for _, spike := range []Odometry{{Position: r3.Vec{Y: 1}, Velocity: creeping}, {Velocity: r3.Vec{Z: 1e5}}, {Position: r3.Vec{X: 9}, Velocity: creeping}} {
		if last, jumpCount := filterSamples(g, 5, spike); jumpCount > 0 || r3.Norm(last.Position)+r3.Norm(last.Velocity) > 0.01 {
			t.Errorf("spike %+v: got %d jumps, and %+v", spike, jumpCount, last)
		}
	}
}

func TestExtrapolationEndsUnderRandomOdometry(t *testing.T) {
	g, jumpCount := newSettledGate(), 0
	for i := range int(1.1 * maxExtrapolationTime / samplePeriod) {
		_, count := filterSamples(g, 1, Odometry{Position: r3.Vec{X: 1e6 * float64(1+i%2)}, Velocity: creeping})
		jumpCount += count
	}
	if jumpCount == 0 {
		t.Error("the gate still extrapolates")
	}
}

func TestSpikeAfterGapDoesNotMoveThePosition(t *testing.T) {
	g := newSettledGate()
	spike := Odometry{Position: r3.Vec{Z: -1}, Velocity: r3.Vec{Z: -8}}
	if g.Filter(0.5, &spike); spike.Velocity.Z != -8 {
		t.Fatal("the gap did not hide the spike")
	}
	if last, _ := filterSamples(g, 5, Odometry{Position: spike.Position, Velocity: creeping}); last.Position != spike.Position {
		t.Errorf("got the position %v, expected the measured one", last.Position)
	}
}

func TestOffsetAtTheToleranceIsAJump(t *testing.T) {
	g, sample := newSettledGate(), Odometry{Position: r3.Vec{Z: 0.07}, Velocity: creeping}
	if _, jumpCount := filterSamples(g, 20, sample); jumpCount != 1 {
		t.Errorf("got %d jumps, expected 1", jumpCount)
	}
}
