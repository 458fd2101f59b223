package supervisor

// Backoff times a retry, and doubles the delay after each failure.
type Backoff struct {
	remaining    float64 // steps
	multiplier   float64 // 2^failures − 1
	successSteps float64 // since the delay ended
}

// Start begins a delay of initialSteps, doubled for each recent failure.
func (b *Backoff) Start(initialSteps float64) {
	if b.successSteps > 10*initialSteps*(1+b.multiplier) {
		b.multiplier = 0
	}
	b.multiplier = min(2*b.multiplier+1, 63)
	b.remaining, b.successSteps = initialSteps*b.getFactor(), 0
}

// getFactor returns the latest delay relative to the first, or ½ before any.
func (b *Backoff) getFactor() float64 { return (b.multiplier + 1) / 2 }

// Advance lets steps elapse, and reports whether they ended the delay.
func (b *Backoff) Advance(steps float64) (expired bool) {
	if !b.IsWaiting() {
		b.successSteps += steps
		return false
	}
	b.remaining -= steps
	return !b.IsWaiting()
}

// IsWaiting reports whether a delay is running.
func (b *Backoff) IsWaiting() bool { return b.remaining > 0 }

// IsRepeated reports whether the running delay follows an earlier, recent failure.
func (b *Backoff) IsRepeated() bool { return b.multiplier > 1 }
