package adaptation

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

const (
	// The candidates are the window's largest value times the powers of candidateRatio.
	candidateRatio = 0.72
	// The least log-likelihood ratios for a bound: to the current linear model, and to the best one.
	minBoundEvidence, minNonlinearEvidence = 7, 3
	// A bound outlasts the next search only once its ratio, over the window's effective samples, has reached confirmingEvidence.
	confirmingEvidence = 12
	// A bound that commands have exceeded without evidence for it is raised by relaxationFactor.
	relaxationFactor = 1.2
)

// boundKind is what a [boundSearch] looks for.
type boundKind struct {
	memory     float64 // 0 to apply the bound about zero, and 1 about the last output
	isDeadZone bool    // the output is the part of the command beyond the bound, rather than within it
	// The range of interest, in half-ranges of the input, or in those per time constant.
	minBound, maxBound float64
}

var (
	// Backlash would pass for a smaller saturation.
	saturationKind = boundKind{memory: 0, minBound: 0.12, maxBound: 1}
	slewLimitKind  = boundKind{memory: 1, minBound: 0.05, maxBound: 5}
	deadbandKind   = boundKind{memory: 0, isDeadZone: true, minBound: 0.003, maxBound: 0.2}
	backlashKind   = boundKind{memory: 1, isDeadZone: true, minBound: 0.003, maxBound: 0.2}
)

// boundSearch looks for an undeclared bound on the command's magnitude or on its rate, or for a dead zone, in front of a
// linear model. A clipped command is a weaker or a slower one, so the bound must also beat every linear hypothesis.
type boundSearch struct {
	kind  boundKind
	unit  float64 // of the kind's range, in commands or in commands per second
	scale float64 // from those to the window's samples

	peak, candidate, best float64      // commands, or commands per second
	bestModel             lti.Actuator // behind best
	bestCost              float64      // the negative log-likelihood with best
	effectiveFraction     float64      // of the window's samples, with best
	isConfiguredNext      bool         // see step
}

// knownBound is the outcome of all searches so far.
type knownBound struct {
	value       float64
	isConfirmed bool
}

var noBound = knownBound{value: math.Inf(1)}

// linearCosts are the negative log-likelihoods of the current and of the best linear model.
type linearCosts struct{ current, best float64 }

// start takes the largest value, in the window's samples, that the bound would apply to.
func (s *boundSearch) start(kind boundKind, samplePeak, unit, scale float64) {
	peak := samplePeak / scale
	*s = boundSearch{kind: kind, unit: unit, scale: scale, peak: peak, candidate: min(candidateRatio*peak, kind.maxBound*unit), bestCost: math.Inf(1)}
}

func (s *boundSearch) isDone() bool { return s.candidate <= s.kind.minBound*s.unit }

// step scores one candidate in front of one model: the current, and then the configured one, since the bound
// may have been taken for a slower actuator.
func (s *boundSearch) step(w *window, current, configured lti.Actuator) {
	clipped, bound, output := w.clippedCommands[:len(w.commands)], s.scale*s.candidate, w.commands[0]
	for t, command := range w.commands {
		if centre := s.kind.memory * output; s.kind.isDeadZone {
			output = linalg.Clamp(centre, command-bound, command+bound)
		} else {
			output = linalg.Clamp(command, centre-bound, centre+bound)
		}
		clipped[t] = output
	}
	model := current
	if s.isConfiguredNext {
		model = configured
	}
	if cost := w.scoreCommands(model, clipped); cost < s.bestCost {
		s.best, s.bestModel, s.bestCost, s.effectiveFraction = s.candidate, model, cost, w.computeEffectiveFraction()
	}
	if s.isConfiguredNext = model != configured; !s.isConfiguredNext {
		s.candidate *= candidateRatio
	}
}

// isFound reports whether a bound explains the window clearly better than any linear model.
func (s *boundSearch) isFound(linear linearCosts) bool {
	return linear.current-s.bestCost > minBoundEvidence && linear.best-s.bestCost > minNonlinearEvidence
}

// revise returns the bound that follows from the known one and this search.
func (s *boundSearch) revise(known knownBound, linear linearCosts) knownBound {
	switch {
	case s.isFound(linear):
		known = knownBound{s.best, known.isConfirmed || s.effectiveFraction*(linear.current-s.bestCost) > confirmingEvidence}
	case !known.isConfirmed:
		return noBound
	case candidateRatio*s.peak > known.value && linear.current < s.bestCost: // Even a wider bound is refuted.
		return noBound
	case s.peak > known.value:
		known.value *= relaxationFactor
	}
	if known.value > s.kind.maxBound*s.unit {
		return noBound
	}
	return known
}
