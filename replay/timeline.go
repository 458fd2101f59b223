package replay

import "gonum.org/v1/gonum/floats"

// timeline divides the flown commands, which change at any time, into model steps. A step is
// pending until the state after it is known.
type timeline struct {
	period     float64   // s
	command    []float64 // the one in force
	hasCommand bool

	origin       float64   // s, at the start of step 0
	elapsedSteps float64   // since origin
	endedCount   int       // steps that have ended
	pendingCount int       // the last of those
	integral     []float64 // of the command over the current step
	pending      []float64 // by pending step: the mean command, then the last
}

// newTimeline returns a timeline with capacity for maxInterval seconds of pending steps.
func newTimeline(inputCount int, period, maxInterval float64) timeline {
	return timeline{
		period: period, command: make([]float64, inputCount), integral: make([]float64, inputCount),
		pending: make([]float64, 2*inputCount*(int(maxInterval/period)+2)),
	}
}

func (t *timeline) start(time float64) {
	t.origin, t.elapsedSteps, t.endedCount, t.pendingCount = time, 0, 0, 0
	clear(t.integral)
}

func (t *timeline) setCommand(command []float64) {
	copy(t.command, command)
	t.hasCommand = true
}

// advance holds the command until time. It returns false if time is in the past.
func (t *timeline) advance(time float64) bool {
	target := (time - t.origin) / t.period
	if target < t.elapsedSteps-2*stampTolerance {
		return false
	}
	for end := float64(t.endedCount + 1); end <= target+stampTolerance; end++ {
		floats.AddScaled(t.integral, end-t.elapsedSteps, t.command)
		t.elapsedSteps, t.endedCount, t.pendingCount = end, t.endedCount+1, t.pendingCount+1
		_, meanCommand, lastCommand := t.getPendingStep(t.pendingCount - 1)
		copy(meanCommand, t.integral)
		copy(lastCommand, t.command)
		clear(t.integral)
	}
	if target > t.elapsedSteps+stampTolerance {
		floats.AddScaled(t.integral, target-t.elapsedSteps, t.command)
		t.elapsedSteps = target
	}
	return true
}

// getPendingStep returns when the k-th pending step ended, and its commands.
func (t *timeline) getPendingStep(k int) (endTime float64, meanCommand, lastCommand []float64) {
	n := len(t.command)
	entry := t.pending[2*n*k:]
	return t.origin + float64(t.endedCount-t.pendingCount+k+1)*t.period, entry[:n], entry[n : 2*n]
}
