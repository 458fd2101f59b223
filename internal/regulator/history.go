package regulator

// History is the recent states and commands. Replaying it brings the actuator model and the learner
// of a new design to where they would be had that design been in use all along.
type History struct {
	stateCount, inputCount int
	rows                   []float64 // ring buffer of [state, command, steps]
	capacity, count        int
}

// NewHistory returns an empty history of up to capacity samples.
func NewHistory(stateCount, inputCount, capacity int) *History {
	return &History{stateCount: stateCount, inputCount: inputCount, capacity: capacity, rows: make([]float64, capacity*(stateCount+inputCount+1))}
}

func (h *History) getRow(index int) (state, command []float64, steps *float64) {
	width := h.stateCount + h.inputCount + 1
	row := h.rows[index%h.capacity*width:][:width]
	return row[:h.stateCount], row[h.stateCount : width-1], &row[width-1]
}

// Add records a state, and the command that was held for a number of steps before it. continuous is
// false if the state does not follow from the one before, as after a jump.
func (h *History) Add(state, command []float64, steps float64, continuous bool) {
	storedState, storedCommand, storedSteps := h.getRow(h.count)
	copy(storedState, state)
	copy(storedCommand, command)
	if *storedSteps = steps; !continuous {
		*storedSteps = -steps
	}
	h.count++
}

// Len returns the number of samples.
func (h *History) Len() int { return min(h.count, h.capacity) }

// Clear discards every sample.
func (h *History) Clear() { h.count = 0 }

// Replay drives r's actuator model with up to sampleCount of the newest samples. For each it calls
// visit with the age in samples, the state, r's prediction of it, the steps since the sample before,
// and whether it follows from that one.
func (h *History) Replay(r *Regulator, sampleCount int, visit func(age int, state, prediction []float64, steps float64, continuous bool)) {
	first := h.count - min(sampleCount, h.Len())
	if first == h.count {
		return
	}
	previous, command, _ := h.getRow(first)
	r.InitActuatorStates(command)
	for index := first + 1; index < h.count; index++ {
		state, command, signedSteps := h.getRow(index)
		steps := max(*signedSteps, -*signedSteps)
		visit(h.count-1-index, state, r.Predict(previous, command, steps), steps, *signedSteps > 0)
		previous = state
	}
}
