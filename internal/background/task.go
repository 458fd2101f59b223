// Package background runs slow computations off the control path.
package background

import "time"

// Task runs one computation at a time on a goroutine of its own, and delivers the result
// after a fixed latency in the control loop's time.
//
// A loop that runs in real time never waits: if the result is late, it is delivered later. A
// loop that runs faster, which is a simulation, waits for it, so that the result arrives on
// the same step in every run. The zero value is ready to use.
type Task[T any] struct {
	result    chan T  // nil while no computation is running
	remaining float64 // s of latency

	wallStart time.Time
	loopTime  float64 // s since wallStart
}

// simulationSpeed is the ratio of loop time to wall time above which a loop is a simulation.
const simulationSpeed = 1.25

// Start begins a computation whose result is due after latency seconds. It abandons any that
// is running.
func (t *Task[T]) Start(compute func() T, latency float64) {
	result := make(chan T, 1)
	t.result, t.remaining = result, latency
	go func() { result <- compute() }()
}

// IsRunning reports whether a result is still to be delivered.
func (t *Task[T]) IsRunning() bool { return t.result != nil }

// Cancel abandons the running computation, if there is one.
func (t *Task[T]) Cancel() { t.result = nil }

// Poll lets elapsed seconds of loop time pass, and returns the result if it is due. It must be
// called on every step, and does not allocate.
func (t *Task[T]) Poll(elapsed float64) (value T, ok bool) {
	if t.loopTime == 0 {
		t.wallStart = time.Now()
	}
	t.loopTime += elapsed
	if t.result == nil {
		return value, false
	}
	if t.remaining -= elapsed; t.remaining > 0 {
		return value, false
	}
	if len(t.result) == 0 && t.loopTime < simulationSpeed*time.Since(t.wallStart).Seconds() {
		return value, false
	}
	value, t.result = <-t.result, nil
	return value, true
}
