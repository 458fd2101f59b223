package controller

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const ms = time.Millisecond

func TestLoopUnevenSampleRates(t *testing.T) {
	for _, source := range []struct{ period, jitter float64 }{{1.0 / 30, 0.01}, {1.0 / 250, 0}, {1.0 / 60, 0.002}, {1.0 / 15, 0}} {
		for _, wind := range []float64{0, 1.5} {
			l, random := must(NewLoop(axis())), rand.New(rand.NewPCG(1, 1))
			x, v, now, worst := 0.0, 2.0, 0.0, 0.0
			for i := 1.0; now < 20; i++ {
				u, _ := l.Update(toDuration(now), Input{State: []float64{x, v}, Reference: []float64{2 * now, 2}})
				if now > 3 {
					worst = max(worst, math.Abs(l.Status().Feedforward[0]-wind))
				}
				h := i*source.period + source.jitter*(2*random.Float64()-1) - now
				x, v, now = x+h*(v+h*(u[0]+wind)/2), v+h*(u[0]+wind), now+h
			}
			assertAtMost(t, "the error of the feed-forward in m/s²", worst, 0.03)
			assertNear(t, "the position", x, 2*now, 0.005)
			assertNear(t, "the steps per second", float64(l.Status().Steps)/20, min(1/source.period, 55), 6)
		}
	}
}

func TestLoopRepeatedAndEarlierStamps(t *testing.T) {
	l, x := must(NewLoop(axis())), Input{State: []float64{0.1, 0}}
	for _, c := range []struct {
		stamp    time.Duration
		expected Outcome
	}{
		{120_000 * ms, Stepped}, {120_020 * ms, Stepped}, {120_020 * ms, Dropped}, {120_010 * ms, Dropped},
		{120_021 * ms, Held}, {120_040 * ms, Stepped}, {0, Dropped}, {20 * ms, Dropped}, {40 * ms, Stepped},
	} {
		if _, got := l.Update(c.stamp, x); got != c.expected {
			t.Errorf("at %v the outcome is %d, expected %d", c.stamp, got, c.expected)
		}
	}
	if s := l.Status(); s.Stale != 4 || s.ClockResets != 1 {
		t.Errorf("the status is %+v", s)
	}
	l.Failsafe()
	u, _ := l.Update(2*time.Second, x)
	assertNear(t, "the command after a gap", u[0], plainLQR(x.State), 1e-9)
}

func TestLoopDroppedStateHasNoEffect(t *testing.T) {
	clean, corrupted, plant := must(NewLoop(axis())), must(NewLoop(axis())), newCart()
	for step := range 500 {
		stamp := time.Duration(step) * 20 * ms
		corrupted.Update(stamp, Input{State: []float64{math.Inf(1), 0}, Reference: []float64{9, 9}})
		expected, _ := clean.Update(stamp, Input{State: plant.state()})
		got, _ := corrupted.Update(stamp, Input{State: plant.state()})
		corrupted.Update(stamp, Input{State: []float64{5, 5}})
		assertNear(t, "the command", got[0], expected[0], 0)
		plant.force = expected[0]
		plant.push(expected[0], gust(0.5)(plant.time()))
	}
}
