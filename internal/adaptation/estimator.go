// Package adaptation identifies each actuator's gain, lag and delay while the loop is closed.
package adaptation

import (
	"math"

	"github.com/prodr/prodr/internal/lti"
)

// Estimate is an actuator's model, and the standard errors that remain. They are +Inf until the
// commands have excited the actuator.
type Estimate struct {
	lti.Actuator
	GainUncertainty     float64
	ResponseUncertainty float64 // of Lag + Delay, s
	// Saturation is the magnitude beyond which commands seem to have no further effect, or +Inf.
	Saturation float64
	// SlewLimit is the same for the rate of the commands, per second.
	SlewLimit float64
}

// Check is the outcome of comparing the actuators' estimates with other hypotheses.
type Check struct {
	HasRun, Running bool
	JustEnded       bool // on this step
	// Mismatch is the evidence for the best other hypothesis, relative to what a change needs.
	Mismatch float64
	// Decisive says that the data would have shown a much slower actuator, or one without effect.
	Decisive bool
	// HasDeadZone says that a deadband or backlash explains an actuator better than any linear model does.
	HasDeadZone bool
}

// ActuatorEstimator compares hypotheses on each actuator by the likelihood of the disturbance that
// they imply. It adds no excitation: a mismatch large enough to do harm shows in the commands
// that the controller gives anyway.
//
// The work is spread over the steps, about one hypothesis on each, and allocates nothing.
type ActuatorEstimator struct {
	// Estimates has one entry for each input. An actuator changes only on strong evidence.
	Estimates []Estimate
	// Check is what the present or the last round of searches says about Estimates.
	Check Check

	records      []record // by input
	stepSum      float64  // since the last reset
	count        int      // samples of the coarsest level since then
	excitedUntil int      // the count up to which the window holds outside excitation
	due          int      // the count at which the next round of searches starts

	period, timeConstant float64 // s
	search               search
	searchedInput        int // len(records) between rounds
	changed              bool
	isUrgent             bool // see RequestSearch
}

const (
	windowLength           = 512 // samples of one level
	samplesPerTimeConstant = 100 // at most, at the coarsest level
	firstSearch            = 64
	urgentWorkRatio        = 4
	maxSearchInterval      = 8 * windowLength
)

// NewActuatorEstimator starts from the configured actuators. period is the model's, and
// timeConstant the closed loop's, both in seconds.
func NewActuatorEstimator(actuators []lti.Actuator, halfRanges []float64, period, timeConstant float64) *ActuatorEstimator {
	e := &ActuatorEstimator{
		Estimates: make([]Estimate, len(actuators)), records: make([]record, len(actuators)), search: newSearch(),
		period: period, timeConstant: timeConstant,
	}
	levelCount := 1 + max(0, int(math.Ceil(math.Log2(timeConstant/period/samplesPerTimeConstant))))
	for j := range e.records {
		e.records[j] = record{levels: make([]level, levelCount)}
	}
	e.SetActuators(actuators, halfRanges)
	e.DiscardSamples()
	return e
}

// SetActuators replaces the estimates.
func (e *ActuatorEstimator) SetActuators(actuators []lti.Actuator, halfRanges []float64) {
	for j, a := range actuators {
		e.Estimates[j] = Estimate{a, math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}
		r := &e.records[j]
		r.configured, r.halfRange, r.saturation, r.slewLimit = a, halfRanges[j], noBound, noBound
	}
	e.changed = false
	e.cancelSearch()
}

func (e *ActuatorEstimator) cancelSearch() {
	e.searchedInput, e.isUrgent, e.Check = len(e.records), false, Check{}
}

// DiscardSamples forgets the recorded samples, and keeps the estimates.
func (e *ActuatorEstimator) DiscardSamples() {
	e.stepSum, e.count, e.excitedUntil, e.due = 0, 0, 0, firstSearch
	e.cancelSearch()
	for j := range e.records {
		e.records[j].reset()
	}
}

// MarkExcitation says that the commands have just been changed from outside the loop, as by a step
// in the reference. Only such data shows the gain without bias.
func (e *ActuatorEstimator) MarkExcitation() { e.excitedUntil = e.count + windowLength*3/4 }

// RequestSearch starts the next round of searches at once, if there are enough samples. That round, and one that is
// running, do more work on each step.
func (e *ActuatorEstimator) RequestSearch() { e.due, e.isUrgent = max(e.count, firstSearch), true }

// Update takes the commands that were held for a number of steps, and the responses: the mean of
// each actuator's output plus its disturbance over that time, as the plant's motion shows it. hints
// are the outside estimates of that disturbance which the commands anticipated, or zero. It reports
// whether a round of searches has just changed Estimates.
func (e *ActuatorEstimator) Update(commands, responses, hints []float64, steps float64) (changed bool) {
	for j := range e.records {
		e.records[j].add(sample{commands[j], responses[j], hints[j]})
	}
	levels := e.records[0].levels
	e.count, e.stepSum, e.Check.JustEnded = levels[len(levels)-1].count, e.stepSum+steps, false
	if e.searchedInput < len(e.records) {
		return e.continueSearch()
	}
	if e.count >= e.due {
		e.due, e.searchedInput, e.Check = e.count+min(e.count/2, maxSearchInterval), 0, Check{HasRun: true, Running: true, Decisive: true}
		e.startSearch()
	}
	return false
}

func (e *ActuatorEstimator) startSearch() {
	r := &e.records[e.searchedInput]
	e.search.isExcited = e.count < e.excitedUntil
	e.search.start(r, e.period*e.stepSum/float64(r.levels[0].count), e.timeConstant, e.Estimates[e.searchedInput].Actuator)
}

func (e *ActuatorEstimator) continueSearch() (changed bool) {
	done, maxWork := false, windowLength
	if e.isUrgent {
		maxWork *= urgentWorkRatio
	}
	for work := 0; !done && work < maxWork; work += len(e.search.window.commands) + 64 {
		done = e.search.step()
	}
	if e.Check.Mismatch = max(e.Check.Mismatch, e.search.mismatch); !done {
		return false
	}
	estimate := e.search.reviseEstimate()
	if !math.IsInf(min(estimate.Saturation, estimate.SlewLimit), 1) {
		e.due = min(e.due, e.count+windowLength)
	}
	e.Check.HasDeadZone = e.Check.HasDeadZone || e.search.hasDeadZone()
	e.changed = e.changed || estimate.Actuator != e.Estimates[e.searchedInput].Actuator
	e.Estimates[e.searchedInput], e.Check.Decisive = estimate, e.Check.Decisive && e.search.isDecisive
	if e.searchedInput++; e.searchedInput < len(e.records) {
		e.startSearch()
		return false
	}
	changed, e.changed = e.changed, false
	e.Check.Running, e.Check.JustEnded, e.isUrgent = false, true, e.due <= e.count
	if changed {
		e.due, e.Check = min(e.due, e.count+windowLength/4), Check{HasRun: true}
	}
	return changed
}
