package supervisor

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// ModelEvidence draws those conclusions from the paper's residual that hold whatever is wrong with
// the model. It compares the residual with the plant's measured motion; their difference is the
// motion that the model predicted. Both are projected on the inputs, in half-ranges of those.
type ModelEvidence struct {
	// ExogenousFraction is the fraction of the latest residual that is certainly a disturbance: it
	// is new, it stands out from the noise, and a plant that ignored its command would leave less.
	ExogenousFraction float64
	// HasStepped says that the residual has just changed by far more than its noise and the command explain.
	HasStepped bool
	Response   Response

	last        []inputSample // by input
	sampleCount float64

	// All of these are squared norms.
	previousPower, recentPower, meanPower, peakPower float64 // of the residual
	peakPredicted                                    float64 // of the predicted motion and of the command
	noise, motionNoise                               float64 // means of the residual's and the motion's increments
	activity                                         float64 // mean of the predicted and the measured motion's increments
	roughness                                        float64 // mean of the residual's second differences
}

// inputSample is the residual and the predicted motion along one input, and their last increments.
type inputSample struct{ residual, predicted, residualStep, predictedStep float64 }

// differences are squared norms of one step's increments, and of their changes.
type differences struct{ residual, predicted, motion, residualRoughness, predictedRoughness float64 }

// Response is what the plant did about the latest change of its command. A learner that cancels a
// disturbance can give NotFollowed too, so that counts only for a change from outside the loop.
type Response int

// The responses.
const (
	Inconclusive Response = iota
	Followed              // the change did not show in the residual
	NotFollowed           // it showed in the residual, and not in the motion
	Ignored               // the same, for an abrupt change, as behind a slew limit, a dead zone or a delay
)

// Ratios are of squared norms.
const (
	evidenceMemory = 32 // samples

	// A residual is exogenous above these multiples of the predicted motion, the noise and its own mean.
	minPredictedRatio, minNoiseRatio, minOnsetRatio = 4, 25, 4
	// A predicted increment is abrupt above these multiples of the peak residual and of the activity.
	abruptPeakRatio, abruptActivityRatio = 0.25, 4
	// It is also tested above this size, which is a seventh of a half-range.
	largeIncrement = 0.02
	// It is ignored if the motion's is below ignoredRatio times it, and followed if the residual's is
	// below followedRatio times it.
	ignoredRatio, followedRatio = 0.12, 0.25
	// Sensor noise enters the prediction too, so the command must have changed by minCommandRatio times it.
	minCommandRatio = 0.25
	// A change is conclusive above significantRatio times the noise. A probe is probeRatio times the noise.
	significantRatio, probeRatio = 9, 50
	// minWhiteNoise is about a twentieth of a half-range. A command that follows less is far from any rate limit.
	minWhiteNoise = 0.002
	// minProbeSize is a fraction of the learned command.
	minProbeSize = 1e-4
)

// NewModelEvidence returns empty evidence for inputCount inputs.
func NewModelEvidence(inputCount int) ModelEvidence {
	return ModelEvidence{last: make([]inputSample, inputCount)}
}

// Update takes a step's residual and measured motion, the squared sizes of the command, of its change and of the
// sensors' resolution in the same terms, and the step's duration in time constants.
func (m *ModelEvidence) Update(residual, motion []float64, command, commandStep, resolution, interval float64) {
	var power, predictedPower float64
	var d differences
	for j, w := range residual {
		last, predicted := &m.last[j], motion[j]-w
		residualStep, predictedStep := w-last.residual, predicted-last.predicted
		power, predictedPower = power+square(w), predictedPower+square(predicted)
		d.residual += square(residualStep)
		d.predicted += square(predictedStep)
		d.motion += square(predictedStep + residualStep)
		d.residualRoughness += square(residualStep - last.residualStep)
		d.predictedRoughness += square(predictedStep - last.predictedStep)
		*last = inputSample{w, predicted, residualStep, predictedStep}
	}
	m.sampleCount++
	updatePeak(&m.peakPredicted, max(predictedPower, command), interval)
	filterGain := 1 / min(m.sampleCount, evidenceMemory)
	if m.sampleCount > 1 {
		m.Response = m.classifyResponse(&d, commandStep, resolution)
		m.HasStepped = m.sampleCount > evidenceMemory && d.residual > minNoiseRatio*m.noise && d.residual > minPredictedRatio*d.predicted
		updateMean(&m.activity, d.predicted+d.motion, 1.0/evidenceMemory)
		updateMean(&m.motionNoise, d.motion, filterGain)
		m.testExogenous(power, d.residual, resolution)
	}
	if m.sampleCount > 2 {
		updateMean(&m.roughness, d.residualRoughness, 1/min(m.sampleCount-2, evidenceMemory))
	}
	m.previousPower = power
	updateMean(&m.recentPower, power, filterGain)
	updateMean(&m.meanPower, power, interval/4)
	updatePeak(&m.peakPower, power+predictedPower, interval/2)
}

func square(x float64) float64 { return x * x }

// updateMean moves a running mean towards a sample. A filterGain above 1 counts as 1.
func updateMean(mean *float64, sample, filterGain float64) {
	if filterGain > 1 {
		filterGain = 1
	}
	*mean += (sample-*mean)*filterGain + linalg.SubnormalGuard
}

// updatePeak lets a peak decay by a fraction, and raises it to a sample.
func updatePeak(peak *float64, sample, decay float64) {
	if updateMean(peak, 0, decay); sample > *peak {
		*peak = sample
	}
}

func (m *ModelEvidence) classifyResponse(d *differences, commandStep, resolution float64) Response {
	isAbrupt := d.predicted > abruptPeakRatio*m.peakPower && d.predicted > abruptActivityRatio*m.activity
	isLarge := d.predicted > largeIncrement && d.predicted > abruptActivityRatio*m.noise
	isResolved := d.predicted > resolution // The sensors may not show less.
	isIgnored := isResolved && commandStep >= minCommandRatio*d.predicted && d.motion < ignoredRatio*d.predicted
	switch {
	case isIgnored && (isAbrupt || isLarge):
		return Ignored
	case d.predicted > significantRatio*m.noise && d.residual < followedRatio*d.predicted:
		return Followed
	case m.sampleCount > evidenceMemory/2 && d.predictedRoughness > significantRatio*m.roughness && d.residualRoughness < followedRatio*d.predictedRoughness:
		return Followed // A sinusoid's increments are large, but change little.
	case isIgnored && d.predicted > significantRatio*m.motionNoise:
		return NotFollowed
	}
	return Inconclusive
}

func (m *ModelEvidence) testExogenous(power, increment, resolution float64) {
	isSteady := increment < power/4
	if limit := 9*m.noise + 1e-6*power; m.sampleCount > 8 && increment > limit {
		increment = limit // A step in the disturbance is no noise.
	}
	updateMean(&m.noise, increment, 1/linalg.Clamp(m.sampleCount-1, 1, evidenceMemory))
	if m.ExogenousFraction = 0; !isSteady || power < minOnsetRatio*m.meanPower {
		return
	}
	noise := max(m.noise*(1+16/square(m.sampleCount)), resolution/4) // The first estimates are uncertain.
	if smaller := min(power, m.previousPower); smaller > max(minNoiseRatio*noise, minPredictedRatio*m.peakPredicted, minOnsetRatio*m.meanPower) {
		m.ExogenousFraction = math.Sqrt(smaller / power)
	}
}

// TestFirstResidual takes the place of the noise level, which one residual cannot give. isMatched
// reports whether the residual lies exactly along the inputs, as sensor noise does not. The
// predicted motion counts as noise, since a slow actuator adds all of it to this residual.
func (m *ModelEvidence) TestFirstResidual(isMatched func() bool) {
	if m.sampleCount == 1 && m.previousPower > minNoiseRatio*m.peakPredicted && isMatched() {
		m.ExogenousFraction = 1
	}
}

// GetProbeSize returns the fraction of the learned command, whose squared size is given, by which a
// change is conclusive. It may exceed 1.
func (m *ModelEvidence) GetProbeSize(learned float64) float64 {
	return math.Sqrt(probeRatio*min(m.noise, m.roughness)/(learned+linalg.SubnormalGuard) + minProbeSize*minProbeSize)
}

// GetPersistence returns plain LQR's cost under the recent residual, relative to that under a constant
// one of the same power. It takes the residual for first-order noise. interval is in time constants.
func (m *ModelEvidence) GetPersistence(interval float64) float64 {
	correlated := 2*m.recentPower*interval + linalg.SubnormalGuard
	return correlated / (correlated + m.noise)
}

// IsWhiteNoise reports whether the recent residuals change by more than minWhiteNoise from one to the next, and their
// correlation is below a half.
func (m *ModelEvidence) IsWhiteNoise() bool {
	return m.sampleCount > evidenceMemory && m.noise > max(m.recentPower, minWhiteNoise)
}

// Reset discards the evidence.
func (m *ModelEvidence) Reset() {
	clear(m.last)
	*m = ModelEvidence{last: m.last}
}
