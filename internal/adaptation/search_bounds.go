package adaptation

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// This file runs a search's nonlinear hypotheses, and weighs them against its linear ones.

func (s *search) startBoundSearches() {
	w, halfRange, scale := &s.window, s.record.halfRange, math.Ldexp(1, s.bestLevel) // A sample is a sum of this many commands.
	s.boundLevel, s.linear.best = s.bestLevel, math.Inf(1)
	commands, previous := w.commands[1:], w.commands[:len(w.commands)-1]
	peak, peakChange := floats.Norm(commands, math.Inf(1)), floats.Distance(commands, previous, math.Inf(1))
	s.saturation.start(saturationKind, peak, halfRange, scale)
	s.slewLimit.start(slewLimitKind, peakChange, halfRange/s.timeConstant, scale*w.interval)
	s.deadband.start(deadbandKind, peak, halfRange, scale)
	s.backlash.start(backlashKind, peak, halfRange, scale)
}

func (s *search) getBoundSearches() [4]*boundSearch {
	return [...]*boundSearch{&s.saturation, &s.slewLimit, &s.deadband, &s.backlash}
}

// getPendingBoundSearch returns one that has a candidate to score at this stage, or nil.
func (s *search) getPendingBoundSearch() *boundSearch {
	seeksDeadZone := s.stage == scanning && !s.hasLimit() // It would delay the report of that limit.
	for _, bound := range s.getBoundSearches() {
		if !bound.isDone() && (seeksDeadZone || !bound.kind.isDeadZone) {
			return bound
		}
	}
	return nil
}

// hasLimit reports whether the search has found a saturation or a slew limit.
func (s *search) hasLimit() bool {
	return s.saturation.isFound(s.linear) || s.slewLimit.isFound(s.linear)
}

// hasDeadZone reports whether it has found a deadband or backlash.
func (s *search) hasDeadZone() bool {
	return s.deadband.isFound(s.linear) || s.backlash.isFound(s.linear)
}

// reviseEstimate updates the record's bounds from the search that has ended, and returns the new estimate.
func (s *search) reviseEstimate() Estimate {
	actuator, leastCost := s.best.Actuator, math.Inf(1)
	for _, bound := range s.getBoundSearches() {
		if bound.isFound(s.linear) && bound.bestCost < leastCost {
			actuator, leastCost = bound.bestModel, bound.bestCost
		}
	}
	r := s.record
	r.saturation, r.slewLimit = s.saturation.revise(r.saturation, s.linear), s.slewLimit.revise(r.slewLimit, s.linear)
	return Estimate{actuator, s.gainUncertainty, s.responseUncertainty, r.saturation.value, r.slewLimit.value}
}
