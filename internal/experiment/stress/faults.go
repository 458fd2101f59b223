package stress

import "math/rand/v2"

// Kinds lists the kinds of fault that a mission can have.
var Kinds = []string{
	"dropouts", "duplicates", "reordering", "nan", "spikes", "jumps", "mass", "thrust", "delay",
	"clock", "slow", "drift", "wall", "tether", "payload",
}

// Indices of Kinds. Each is also the number of a random stream.
const (
	dropouts = iota
	duplicates
	reordering
	nonFinite
	spikes
	jumps
	mass
	thrust
	delay
	clockSteps
	slowOdometry
	drift
	wall
	tether
	payload
	kindCount
)

// faultSource draws one mission's faults. Each kind has its own random stream, so that disabling
// one does not change the others.
type faultSource struct {
	random  [kindCount]*rand.Rand
	enabled [kindCount]bool
	counts  [kindCount]int // of events so far
}

func newFaultSource(seed uint64, enabled [kindCount]bool) *faultSource {
	f := &faultSource{enabled: enabled}
	for kind := range f.random {
		f.random[kind] = rand.New(rand.NewPCG(seed, uint64(kind)))
	}
	return f
}

// drawSize returns a uniform number, or 0 if the kind is disabled.
func (f *faultSource) drawSize(kind int, low, high float64) float64 {
	if !f.enabled[kind] {
		return 0
	}
	return low + (high-low)*f.random[kind].Float64()
}

// drawEvent returns true with a probability, or never if the kind is disabled.
func (f *faultSource) drawEvent(kind int, probability float64) bool {
	if !f.enabled[kind] || f.random[kind].Float64() >= probability {
		return false
	}
	f.counts[kind]++
	return true
}
