package supervisor

// DetuningFactors is the state's weight at each detuning level, relative to the designed one.
var DetuningFactors = [...]float64{1, 1.0 / 20, 1.0 / 400}

// detuningRetryDelay is the time before stiffer gains are tried again, in closed-loop time constants.
const detuningRetryDelay = 100

// Detuning lowers the gains while the feedback oscillates. The zero value is the designed gains.
type Detuning struct {
	Level int

	backoff   Backoff
	permanent bool
}

// Update takes whether the feedback oscillates, and the time since the last call in time constants.
// It reports whether Level has changed.
func (d *Detuning) Update(oscillating bool, interval float64) (changed bool) {
	switch {
	case oscillating && d.Level+1 < len(DetuningFactors):
		d.Level++
		d.backoff.Start(detuningRetryDelay)
		d.permanent = d.backoff.IsRepeated() // The first oscillation may have been the disturbance.
	case !d.permanent && d.backoff.Advance(interval):
		d.Level--
	default:
		return false
	}
	return true
}
