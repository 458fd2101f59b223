package identify

import (
	"errors"
	"fmt"
	"math"
)

// The uncertainties up to which a quadrotor's axis is accepted.
const (
	GainTolerance             = 0.15  // of the gain, before the structural error
	ResponseTolerance         = 0.020 // s, of lag plus delay
	RelativeResponseTolerance = 0.35  // of lag plus delay, where that is more
)

// The error of the model's structure, relative to the gain and to lag plus delay. A real attitude
// loop is neither linear nor of second order, so its apparent gain and lag vary between manoeuvres
// by more than one flight can show. These values cover nine tenths of that variation on real Crazyflie
// flights. The vertical gain varies more than the horizontal ones.
const structuralResponseError = 0.2

var structuralGainErrors = [axisCount]float64{0.15, 0.15, 0.2}

// maxFitResponseUncertainty bounds the uncertainty of lag plus delay before the structural error, in
// seconds. Without it, a spuriously long lag would relax its own tolerance.
const maxFitResponseUncertainty = 0.035

// maxGainFactor bounds a gain and its inverse. Beyond it the command is not an acceleration in m/s².
const maxGainFactor = 3

// axisFit is the result for one axis and one measurement.
type axisFit struct {
	input Input
	check Check
}

// fitAxis identifies one axis, and decides whether to accept it.
func fitAxis(m measurement, settings axisSettings) axisFit {
	first, second, err := solveAxisTwice(m, settings)
	var checks []Check
	if err == nil {
		checks, err = first.estimate.problem.validate(first.estimate.optimum.model)
	}
	if errors.Is(err, errDegenerate) {
		err = fmt.Errorf("%w: %w", ErrExcitation, err)
	}
	if err != nil {
		return axisFit{input: Input{RejectionReason: err.Error()}}
	}
	in := combineSolutions(first, second, settings.axis)
	in.Source = settings.source
	return axisFit{in, checks[0]}
}

// solveAxisTwice returns the best solution, and one under other assumptions that the log cannot rule
// out. They are the same if there is no such other.
func solveAxisTwice(m measurement, settings axisSettings) (first, second *axisSolution, err error) {
	// The coarse fit gives low frequencies more weight, and its noise floor limits that of the rest,
	// where an estimator's corrections and any smoothing dominate.
	const coarseNoiseFloor = 0.04
	// decisiveGain is the gain in log-likelihood that settles whether the commands were held.
	const decisiveGain = 10
	if first, err = solveAxis(m.fine, settings, minNoiseFloor); err != nil {
		return nil, nil, err
	}
	switch {
	case m.interpolated != nil: // Such a log is coarse already.
		if second, err = solveAxis(m.interpolated, settings, minNoiseFloor); err != nil {
			return nil, nil, err
		}
		if second.unweightedCost < first.unweightedCost {
			first, second = second, first
		}
		if second.unweightedCost-first.unweightedCost < decisiveGain {
			return first, second, nil
		}
	case m.coarse != nil:
		second, err = solveAxis(m.coarse, settings, coarseNoiseFloor)
		return first, second, err
	}
	return first, first, nil
}

// combineSolutions returns the mean of two solutions, with intervals that reach a standard error
// beyond both, and the reason to reject it if there is one.
func combineSolutions(first, second *axisSolution, axis int) Input {
	mean := func(a, b figures) figures { return figures{(a.gain + b.gain) / 2, (a.response + b.response) / 2} }
	value, standardErrors := mean(first.value, second.value), mean(first.standardErrors, second.standardErrors)
	uncertainty := mean(first.uncertainty, second.uncertainty)
	uncertainty.gain = max(uncertainty.gain, math.Abs(first.value.gain-value.gain)+standardErrors.gain)
	uncertainty.response = max(uncertainty.response, math.Abs(first.value.response-value.response)+standardErrors.response)
	if !first.estimate.hasExternalExcitation { // Both solutions then share the bias of the feedback.
		uncertainty = figures{2 * uncertainty.gain, 2 * uncertainty.response}
	}
	total := addStructuralError(uncertainty, value, axis)

	scale := value.response / first.value.response // The finer series resolves lag from delay better.
	in := Input{
		Gain: value.gain, Lag: scale * first.input.Lag, Delay: scale * first.input.Delay,
		GainUncertainty: total.gain, ResponseUncertainty: total.response,
	}
	p := first.estimate.problem
	switch detail := describeExcessUncertainty(value, uncertainty); {
	case detail != "":
		statistical := figures{2 * standardErrors.gain, 2 * standardErrors.response}
		in.RejectionReason = first.estimate.explainRejection(detail, describeExcessUncertainty(value, statistical) == "")
	case in.Gain < 1.0/maxGainFactor || in.Gain > maxGainFactor:
		in.RejectionReason = fmt.Sprintf("the gain is %.2g, expected about 1: the command must be an acceleration in m/s², in the state's frame", in.Gain)
	case first.value.response > 0.99*p.maxResponseSteps*p.series.step:
		in.RejectionReason = fmt.Sprintf("lag plus delay is at least %.2g s: check that states and commands are on one clock", first.value.response)
	}
	return in
}

func addStructuralError(uncertainty, value figures, axis int) figures {
	return figures{math.Hypot(uncertainty.gain, structuralGainErrors[axis]*value.gain), math.Hypot(uncertainty.response, structuralResponseError*value.response)}
}

// describeExcessUncertainty names the tolerance that an axis exceeds, or returns "". uncertainty is the fit's own.
func describeExcessUncertainty(value, uncertainty figures) string {
	if relative := uncertainty.gain / math.Abs(value.gain); !(relative <= GainTolerance) {
		return describeGainUncertainty(relative, GainTolerance)
	}
	relativeLimit := min(RelativeResponseTolerance*value.response, math.Hypot(maxFitResponseUncertainty, structuralResponseError*value.response))
	total := math.Hypot(uncertainty.response, structuralResponseError*value.response)
	if limit := max(ResponseTolerance, relativeLimit); !(total <= limit) {
		return fmt.Sprintf("lag plus delay is known to ±%.0f ms, and ±%.0f ms is required", math.Ceil(1000*total), math.Floor(1000*limit))
	}
	return ""
}

func describeGainUncertainty(relative, tolerance float64) string {
	if !(relative < 1) {
		return "the gain is undetermined"
	}
	return fmt.Sprintf("the gain is known to ±%.0f%%, and ±%.0f%% is required", math.Ceil(100*relative), 100*tolerance)
}

// explainRejection prefixes a detail with the cause of the uncertainty. isSystematic says that the
// standard errors alone would have been small enough.
func (e *estimate) explainRejection(detail string, isSystematic bool) string {
	switch {
	case !e.hasExternalExcitation:
		return fmt.Sprintf("%v: the command only reacts to the disturbance, and %s", ErrExcitation, detail)
	case e.mismatchFactor > 2:
		return "a linear model leaves part of the response unexplained, as with saturation, friction or unlogged states: " + detail
	case isSystematic:
		return "the fit depends on which frequencies it weights, as with saturation, a periodic path or a smoothed state: " + detail
	}
	return fmt.Sprintf("%v: %s", ErrExcitation, detail)
}
