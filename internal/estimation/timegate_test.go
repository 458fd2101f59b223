package estimation

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	gatePeriod  = 20 * time.Millisecond
	gateTimeout = 250 * time.Millisecond
)

func TestTimeGateIsMonotonic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, stamp, previous := TimeGate{Period: gatePeriod}, time.Duration(0), -time.Duration(1<<62)
		for range 100 {
			stamp += time.Duration(rapid.OneOf(rapid.Just(int64(gatePeriod)), rapid.Int64Range(-1e9, 1e9), rapid.Int64Range(-1e16, 1e16)).Draw(t, "interval"))
			timing := g.Admit(stamp, gateTimeout, rapid.Bool().Draw(t, "running"))
			if timing.Stale {
				continue
			}
			if timing.Time <= previous || timing.Time != g.ToTime(stamp) {
				t.Fatalf("after %v came %+v", previous, timing)
			}
			previous = timing.Time
		}
	})
}

func TestTimeGateDropsOddStampsAndAbsorbsClockSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawOffset := func() time.Duration {
			return time.Duration(rapid.OneOf(rapid.Int64Range(-1e17, -1e8), rapid.Int64Range(3e8, 1e17)).Draw(t, "offset"))
		}
		g, now, clockOffset := TimeGate{Period: gatePeriod}, time.Duration(0), time.Duration(0)
		admit := func() Timing {
			now += gatePeriod
			return g.Admit(now+clockOffset, gateTimeout, true)
		}
		for range 5 {
			for range 5 {
				if timing := admit(); timing.Stale || timing.Time != now {
					t.Fatalf("at %v: %+v", now, timing)
				}
			}
			if rapid.Bool().Draw(t, "single") {
				if timing := g.Admit(now+clockOffset+drawOffset(), gateTimeout, true); !timing.Stale {
					t.Fatalf("an odd stamp gave %+v", timing)
				}
				continue
			}
			clockOffset += drawOffset()
			if first, second, third := admit(), admit(), admit(); !first.Stale || !second.Stale || !third.ClockReset || third.Time != now {
				t.Fatalf("a clock step at %v gave %+v, %+v, %+v", now, first, second, third)
			}
		}
	})
}

func TestTimeGateIgnoresFasterSecondSource(t *testing.T) {
	g := TimeGate{Period: gatePeriod}
	for now := time.Second; now < 3*time.Second; now += 2 * time.Millisecond {
		if now%gatePeriod == 0 && g.Admit(now, gateTimeout, true).Stale {
			t.Fatalf("the first source was dropped at %v", now)
		}
		if now > 2*time.Second && !g.Admit(now-300*time.Millisecond, gateTimeout, true).Stale {
			t.Fatalf("the second source was accepted at %v", now)
		}
	}
}

func TestOddStampBeforeClockStepTakesNoTime(t *testing.T) {
	g, now := TimeGate{Period: gatePeriod}, time.Duration(0)
	for range 5 {
		now += gatePeriod
		g.Admit(now, gateTimeout, true)
	}
	g.Admit(now+10*time.Second, gateTimeout, true)
	var timing Timing
	for range clockStepRun {
		now += gatePeriod
		timing = g.Admit(now+30*time.Second, gateTimeout, true)
	}
	if !timing.ClockReset || timing.Time != now {
		t.Errorf("got %+v, expected a clock step at %v", timing, now)
	}
}
