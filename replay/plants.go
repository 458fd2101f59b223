package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
)

// The uncertainty that is assumed for an actuator that the log does not determine: of its gain, and
// of its lag plus delay, relative to their values.
const assumedGainUncertainty, assumedResponseUncertainty = 0.2, 0.3

// maxFittedStateCount limits the linear models that Predict fits, because larger ones take minutes.
const maxFittedStateCount = 6

// plausiblePlants is a box of plants: a centre, and an interval for each actuator.
type plausiblePlants struct {
	center    identify.Model
	intervals []actuatorInterval
	fit       *identify.Result // nil if none could be made
}

type actuatorInterval struct {
	gain, response float64 // half-widths; response is lag plus delay, in seconds
	isFitted       bool
}

// findPlausiblePlants takes from a fit what it determines, and the rest from the given model.
func findPlausiblePlants(log *flightlog.Log, given identify.Model, fit *identify.Result) plausiblePlants {
	if fit == nil && log.States <= maxFittedStateCount {
		fit, _ = identify.Fit(log, 1/given.Period) // Without a fit, the uncertainty is assumed.
	}
	plants := plausiblePlants{center: given, fit: fit}
	plants.center.Actuators = slices.Clone(given.Actuators)
	const maxRateError = 0.02
	isUsable := fit != nil && fit.Err() == nil && (fit.Quadrotor || math.Abs(fit.Rate*given.Period-1) < maxRateError)
	if isUsable && !fit.Quadrotor {
		plants.center = fit.LinearModel()
	}
	for j, a := range given.Actuators {
		interval := actuatorInterval{gain: assumedGainUncertainty * a.Gain, response: assumedResponseUncertainty * max(a.Lag+a.Delay, given.Period)}
		if isUsable && fit.Inputs[j].IsAccepted() {
			in := fit.Inputs[j]
			plants.center.Actuators[j], interval = in.Actuator(), actuatorInterval{in.GainUncertainty, in.ResponseUncertainty, true}
		}
		plants.intervals = append(plants.intervals, interval)
	}
	return plants
}

// listPlants returns the centre, and then the four corners at which all actuators deviate alike.
func (p plausiblePlants) listPlants() []identify.Model {
	plants := []identify.Model{p.center}
	for _, gainSign := range []float64{-1, 1} {
		for _, responseSign := range []float64{-1, 1} {
			corner := p.center
			corner.Actuators = nil
			for j, a := range p.center.Actuators {
				a.Gain += gainSign * p.intervals[j].gain
				corner.Actuators = append(corner.Actuators, a.ShiftResponse(responseSign*p.intervals[j].response))
			}
			plants = append(plants, corner)
		}
	}
	return plants
}

// checkAgreement refuses a model whose prediction, givenError, is far from centerError: that of the
// same controller on the plant that the log shows.
func (p plausiblePlants) checkAgreement(given identify.Model, givenError, centerError float64) error {
	const maxErrorRatio = 2
	if centerError <= maxErrorRatio*givenError && givenError <= maxErrorRatio*centerError {
		return nil
	}
	return fmt.Errorf("in the log %s, which multiplies ProDR's error by %.2g; run prodr identify and give its file as --params",
		cmp.Or(p.describeDifferences(given), "the plant differs from the model"), centerError/givenError)
}

// describeDifferences lists the axes of a quadrotor on which the given model is outside the fitted intervals.
func (p plausiblePlants) describeDifferences(given identify.Model) string {
	var differences []string
	for j, a := range given.Actuators {
		fitted, interval := p.center.Actuators[j], p.intervals[j]
		response, fittedResponse := a.Lag+a.Delay, fitted.Lag+fitted.Delay
		if interval.isFitted && p.fit.Quadrotor && (math.Abs(fitted.Gain-a.Gain) > interval.gain || math.Abs(fittedResponse-response) > interval.response) {
			differences = append(differences, fmt.Sprintf("%s has gain %.2f and lag plus delay %.0f ms, not %.2f and %.0f ms",
				p.fit.InputName(j), fitted.Gain, 1000*fittedResponse, a.Gain, 1000*response))
		}
	}
	return strings.Join(differences, "; ")
}

// listNotes names the actuators that contradict the given model, and those whose uncertainty is assumed.
func (p plausiblePlants) listNotes(given identify.Model) []string {
	var notes, names []string
	if differences := p.describeDifferences(given); differences != "" {
		notes = append(notes, "In the log "+differences+". The range allows for that; prodr identify writes a model that fits.")
	}
	for j, interval := range p.intervals {
		if !interval.isFitted && p.fit != nil {
			names = append(names, p.fit.InputName(j))
		}
	}
	subject := "the model"
	if p.fit != nil && len(names) == 0 {
		return notes
	} else if p.fit != nil && len(names) < len(p.intervals) {
		subject += " on " + strings.Join(names, " and ")
	}
	return append(notes, fmt.Sprintf("The log does not confirm %s, so the range assumes errors of %.0f%% in gain and %.0f%% in lag plus delay.",
		subject, 100*assumedGainUncertainty, 100*assumedResponseUncertainty))
}
