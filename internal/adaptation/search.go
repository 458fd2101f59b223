package adaptation

import (
	"math"
	"math/cmplx"

	"github.com/prodr/prodr/internal/lti"
)

// search looks for a better model of one actuator, one hypothesis per step. It first selects a level
// of the record, and screens a few neighbours of the current model. Only if one is clearly better does it scan lag and delay, refine
// them, refine again with the gain free, and verify the result.
type search struct {
	window        window
	record        *record
	timeConstant  float64 // s
	interval      float64 // s between the samples of level 0
	bestLevel     int
	bestLevelCost float64
	isExcited     bool // see [ActuatorEstimator.MarkExcitation]

	current, best, bestAtFixedGain hypothesis
	deadband, backlash             boundSearch // only if the screening refutes the current model
	saturation, slewLimit          boundSearch
	boundLevel                     int          // of the record, at which they are searched for
	linear                         linearCosts  // at that level
	queue                          []hypothesis // the present stage's
	next                           int
	stage                          stage
	stepSize                       float64 // of the refinement, s
	roundCount                     int
	searchEvidence                 float64 // for the hypothesis that is being verified
	roundStart                     float64 // the best cost before the present round

	gainUncertainty, responseUncertainty float64
	unresponsiveCost                     float64 // of the hypothesis that the actuator does nothing
	farWeakerCost                        float64 // of a gain below the range that is identified
	isDecisive                           bool    // see [Check]
	mismatch                             float64 // see [Check]
}

type hypothesis struct {
	lti.Actuator
	cost float64 // the negative log-likelihood
}

type stage int

const (
	selecting stage = iota
	screening
	scanning
	refining
	refiningGain
	verifying
)

// threshold is a log-likelihood ratio: a minimum, plus a part for each sample, because sensor noise
// and the autoregression's finite order bias the ratio in proportion to their number.
type threshold struct{ minimum, perSample float64 }

// The evidence that a change needs. An actuator that is modelled as instant is corrected more readily,
// because no real one is. The gain is the most biased, unless the excitation comes from outside the loop.
var (
	responseThreshold     = threshold{12, 0.1}
	instantThreshold      = threshold{5, 0.03}
	gainThreshold         = threshold{12, 0.25}
	excitedGainThreshold  = threshold{10, 0.03}
	verificationThreshold = threshold{8, 0.03}
)

const (
	// decisiveRatio is the log-likelihood ratio by which a decisive check rules out another actuator.
	decisiveRatio = 6
	// minHintEvidence is twice the log-likelihood ratio that unrelated regressors give by chance.
	minHintEvidence = searchOrder + 1
	// minUnbiasedEvidence is the log-likelihood ratio that must remain after the bias.
	minUnbiasedEvidence = 5
	// minVerifiedLength is the shortest window that can fit verificationOrder.
	minVerifiedLength = 6 * verificationOrder
	// minChange is the relative change of the response, near the loop's bandwidth, that is worth a redesign.
	minChange = 0.08
)

const (
	// Times are in closed-loop time constants.
	screeningStep = 0.08
	maxResponse   = 1.5 // of lag and of delay
	minStepSize   = 0.01

	screeningGainRatio = 1.3
	maxGainRatio       = 2.0 // to the configured gain
	maxRoundCount      = 10
)

// scannedResponses are the sums of lag and delay that are scanned, in time constants.
var scannedResponses = [...]float64{0, 0.04, 0.08, 0.14, 0.22, 0.32, 0.45, 0.62, 0.85}

func newSearch() search {
	return search{window: newWindow(), queue: make([]hypothesis, 0, 3*len(scannedResponses))}
}

func (s *search) start(r *record, interval, timeConstant float64, current lti.Actuator) {
	s.record, s.interval, s.timeConstant, s.current.Actuator = r, interval, timeConstant, current
	s.stage, s.next, s.bestLevel, s.bestLevelCost, s.mismatch = selecting, 0, 0, math.Inf(1), 0
}

func (s *search) loadLevel(index int) (hasHints bool) {
	return s.window.load(&s.record.levels[index], math.Ldexp(s.interval, index))
}

// compareLevel scores the next level by the innovation variance per unit of time. Summing samples
// lowers that while sensor noise dominates. Any further, and a command would respond to the
// disturbance within its own sample, which looks like a weak or slow actuator.
func (s *search) compareLevel() {
	s.loadLevel(s.next)
	if cost := 2*s.window.score(s.current.Actuator)/s.window.getSampleCount() - float64(s.next)*math.Ln2; cost < s.bestLevelCost {
		s.bestLevel, s.bestLevelCost = s.next, cost
	}
	s.next++
}

// beginScreening loads the selected level, with its hints if they help to predict the disturbance.
func (s *search) beginScreening() {
	current, step := s.current.Actuator, screeningStep*s.timeConstant
	if w := &s.window; s.loadLevel(s.bestLevel) {
		costWithoutHints := w.score(current)
		w.usesHints = true
		w.usesHints = costWithoutHints-w.score(current) > minHintEvidence
	}
	s.stage, s.queue, s.next, s.best.cost = screening, s.queue[:0], 0, math.Inf(1)
	for _, a := range [...]lti.Actuator{
		screenedCurrent:        current,
		screenedStronger:       scaleGain(current, screeningGainRatio),
		screenedWeaker:         scaleGain(current, 1/screeningGainRatio),
		screenedStrongerSlower: scaleGainAndLag(current, screeningGainRatio),
		screenedWeakerFaster:   scaleGainAndLag(current, 1/screeningGainRatio),
		screenedSlower:         current.ShiftResponse(step),
		screenedFaster:         current.ShiftResponse(-step),
		screenedLater:          {Gain: current.Gain, Lag: current.Lag, Delay: current.Delay + step},
		screenedMuchLater:      {Gain: current.Gain, Lag: current.Lag + step, Delay: current.Delay + 3*step},
		screenedMuchSlower:     current.ShiftResponse(4 * step),
		screenedFarWeaker:      scaleGain(current, 0.5/maxGainRatio),
		screenedUnresponsive:   scaleGain(current, 0),
	} {
		s.enqueue(a)
	}
}

// The indices of the hypotheses in the screening.
const (
	screenedCurrent = iota
	screenedStronger
	screenedWeaker
	screenedStrongerSlower
	screenedWeakerFaster
	screenedSlower
	screenedFaster
	screenedLater
	screenedMuchLater
	screenedMuchSlower
	screenedFarWeaker
	screenedUnresponsive
)

func scaleGain(a lti.Actuator, factor float64) lti.Actuator {
	a.Gain *= factor
	return a
}

// scaleGainAndLag keeps their ratio, which is all that shows at high frequency.
func scaleGainAndLag(a lti.Actuator, factor float64) lti.Actuator {
	a.Lag *= factor
	return scaleGain(a, factor)
}

func (s *search) enqueue(a lti.Actuator) {
	longest := max(maxResponse*s.timeConstant, s.current.Lag, s.current.Delay)
	a.Lag, a.Delay = min(max(a.Lag, 0), longest), min(max(a.Delay, 0), longest, windowLength*s.window.interval)
	s.queue = append(s.queue, hypothesis{Actuator: a})
}

// step scores one hypothesis, and reports whether the search has ended.
func (s *search) step() (done bool) {
	if s.stage == selecting {
		if levelCount := len(s.record.levels); levelCount > 1 && s.next < levelCount {
			s.compareLevel()
		} else {
			s.beginScreening()
			s.startBoundSearches()
		}
		return false
	}
	if bound := s.getPendingBoundSearch(); bound != nil {
		bound.step(&s.window, s.current.Actuator, s.record.configured)
		return false
	}
	h := &s.queue[s.next]
	if h.cost = s.window.score(h.Actuator); h.cost < s.best.cost {
		s.best = *h
	}
	if s.bestLevel == s.boundLevel && s.stage != verifying {
		s.linear.best = min(s.linear.best, h.cost)
		if s.stage == screening && s.next == screenedCurrent {
			s.linear.current = h.cost
		}
	}
	if s.next++; s.next < len(s.queue) {
		return false
	}
	switch s.stage {
	case screening:
		if !s.endScreening() {
			s.best = s.current
			return true
		}
		s.enqueueScan()
		return false
	case scanning:
		s.beginRefinement(refining)
	case verifying:
		// A bias falls in proportion to the order, so evidence below the threshold must have fallen less.
		unexplained := minUnbiasedEvidence + s.searchEvidence*searchOrder/verificationOrder
		if s.best = s.queue[1]; s.queue[0].cost-s.best.cost < min(unexplained, s.evaluate(verificationThreshold)) {
			s.best = s.current
		}
		return true
	default:
		if s.roundCount++; s.best.cost > s.roundStart-1 {
			s.stepSize /= 2
		}
		if s.roundCount == maxRoundCount || s.stepSize < minStepSize*s.timeConstant {
			if s.stage == refiningGain {
				return s.endRefinement()
			}
			s.bestAtFixedGain = s.best
			s.beginRefinement(refiningGain)
		}
	}
	s.enqueueNeighbours()
	return false
}

func (s *search) evaluate(t threshold) float64 {
	return t.minimum + t.perSample*s.window.getSampleCount()
}

func (s *search) getResponseThreshold() float64 {
	if s.current.Lag+s.current.Delay == 0 {
		return s.evaluate(instantThreshold)
	}
	return s.evaluate(responseThreshold)
}

// endScreening reports whether any neighbour is good enough to go on with.
func (s *search) endScreening() (promising bool) {
	s.current, s.unresponsiveCost = s.queue[screenedCurrent], s.queue[screenedUnresponsive].cost
	s.farWeakerCost = s.queue[screenedFarWeaker].cost
	s.estimateUncertainty()
	evidence := s.current.cost - s.best.cost
	s.mismatch = evidence / s.evaluate(responseThreshold)
	s.isDecisive = min(s.queue[screenedMuchSlower].cost, s.unresponsiveCost)-s.current.cost > decisiveRatio
	return evidence > s.getResponseThreshold()/2
}

func (s *search) enqueueScan() {
	s.stage, s.queue, s.next, s.best = scanning, s.queue[:0], 0, s.current
	for _, response := range scannedResponses {
		for _, lagFraction := range [...]float64{1, 0.5, 0} {
			seconds := response * s.timeConstant
			s.enqueue(lti.Actuator{Gain: s.current.Gain, Lag: lagFraction * seconds, Delay: (1 - lagFraction) * seconds})
		}
	}
}

func (s *search) beginRefinement(next stage) {
	s.stage, s.stepSize, s.roundCount = next, screeningStep/2*s.timeConstant, 0
}

// enqueueNeighbours queues one round of a pattern search around the best hypothesis.
func (s *search) enqueueNeighbours() {
	s.queue, s.next, s.roundStart = s.queue[:0], 0, s.best.cost
	for _, step := range [...]float64{s.stepSize, -s.stepSize} {
		b := s.best.Actuator
		s.enqueue(lti.Actuator{Gain: b.Gain, Lag: b.Lag + step, Delay: b.Delay})
		s.enqueue(lti.Actuator{Gain: b.Gain, Lag: b.Lag, Delay: b.Delay + step})
		s.enqueue(lti.Actuator{Gain: b.Gain, Lag: b.Lag - step, Delay: b.Delay + step})
		if s.stage == refiningGain {
			factor := math.Exp(4 * step / s.timeConstant)
			s.enqueue(scaleGain(b, factor))
			s.enqueue(scaleGainAndLag(b, factor))
		}
	}
}

// endRefinement sets best to the chosen hypothesis, and reports whether the search has ended.
func (s *search) endRefinement() (done bool) {
	isRefuted := s.current.cost-s.best.cost > s.evaluate(responseThreshold)
	s.best = s.chooseHypothesis()
	switch coarsest := len(s.record.levels) - 1; {
	case s.best == s.current && isRefuted && s.bestLevel < coarsest:
		// A fine level cannot tell a slow actuator from none, and a slow one does not bias a coarse level.
		s.bestLevel = coarsest
		s.beginScreening()
	case s.best != s.current && len(s.window.commands) >= minVerifiedLength:
		// The learner predicts a sinusoid in noise better than an autoregression of searchOrder does, which
		// favours a slower actuator. That bias vanishes at verificationOrder, and true evidence remains.
		s.searchEvidence = s.current.cost - s.best.cost
		s.stage, s.queue, s.next, s.window.isVerifying = verifying, append(s.queue[:0], s.current, s.best), 0, true
	default:
		return true
	}
	return false
}

// chooseHypothesis returns the simplest change that the evidence demands: none, lag and delay, or all three.
func (s *search) chooseHypothesis() hypothesis {
	chosen := s.current
	if chosen.cost-s.bestAtFixedGain.cost > s.getResponseThreshold() {
		chosen = s.bestAtFixedGain
	}
	required := gainThreshold
	if s.isExcited {
		required = excitedGainThreshold
	}
	if s.bestAtFixedGain.cost-s.best.cost > s.evaluate(required) {
		if ratio := s.best.Gain / s.record.configured.Gain; ratio > maxGainRatio || ratio < 1/maxGainRatio {
			chosen = s.current // The plant does not behave like any actuator, as when it is stuck.
		} else {
			chosen = s.best
		}
	}
	// A disturbance that is being cancelled looks smaller under any weaker response, and smallest under
	// none. So a hypothesis must also beat that one, and a gain that is out of range.
	if s.unresponsiveCost-chosen.cost < 1.1*s.getResponseThreshold() || s.farWeakerCost < chosen.cost {
		chosen = s.current
	}
	omega := 2 / s.timeConstant
	if cmplx.Abs(chosen.FrequencyResponse(omega)/s.current.FrequencyResponse(omega)-1) < minChange {
		chosen = s.current
	}
	return chosen
}
