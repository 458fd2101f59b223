package background

import (
	"testing"
	"testing/synctest"
	"time"
)

func computeSlowly() int {
	time.Sleep(time.Second)
	return 7
}

// countSteps polls every 10 ms of loop time, sleeping for wallStep between polls.
func countSteps(t *testing.T, wallStep time.Duration) (steps int) {
	var task Task[int]
	task.Start(computeSlowly, 0.095)
	for steps = 1; ; steps++ {
		time.Sleep(wallStep)
		start := time.Now()
		value, ok := task.Poll(0.01)
		if wallStep > 0 && time.Since(start) > 0 {
			t.Errorf("step %d waited %v", steps, time.Since(start))
		}
		if ok {
			if value != 7 || task.IsRunning() {
				t.Errorf("got %d, running %v", value, task.IsRunning())
			}
			return steps
		}
	}
}

func TestSimulationReceivesResultAfterLatency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if steps := countSteps(t, 0); steps != 10 {
			t.Errorf("the result came on step %d, expected 10", steps)
		}
	})
}

func TestRealTimeLoopNeverWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if steps := countSteps(t, 10*time.Millisecond); steps < 100 || steps > 101 {
			t.Errorf("the result came on step %d, expected 100", steps)
		}
	})
}
