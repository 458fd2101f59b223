package adaptation

import "github.com/prodr/prodr/internal/lti"

// sample is what is recorded for one input on one step.
type sample struct {
	command, response float64
	hint              float64 // the outside estimate of the disturbance that command anticipated
}

// record is one input's recent past at several resolutions. A sample of level k is the sum of 2^k
// consecutive samples of level 0.
type record struct {
	levels     []level
	configured lti.Actuator
	halfRange  float64 // of the declared limits

	saturation, slewLimit knownBound
}

// level is a ring buffer.
type level struct {
	samples [windowLength]sample
	count   int // of samples since the last reset
}

// add appends a sample to level 0, and each completed pair to the next level.
func (r *record) add(s sample) {
	for k := range r.levels {
		l := &r.levels[k]
		index := uint(l.count) % windowLength
		l.samples[index] = s
		if l.count++; index%2 == 0 || k == len(r.levels)-1 {
			return
		}
		previous := &l.samples[index-1]
		s = sample{s.command + previous.command, s.response + previous.response, s.hint + previous.hint}
	}
}

func (r *record) reset() {
	for k := range r.levels {
		r.levels[k].count = 0
	}
}
