package supervisor

import "github.com/prodr/prodr/internal/linalg"

// SectorTest tells a disturbance from a command that has no effect, at the loop's own frequencies.
//
// An actuator with a dead zone, backlash, stiction or a gain error delivers between none and
// maxSectorGain times its modelled output. Only a response outside that sector needs a disturbance to
// explain it. A response is the actuator's output plus its disturbance, as the plant's motion shows it.
type SectorTest struct {
	inputs     []sectorInput
	onsetPower float64 // the largest of a residual that was certainly a disturbance

	// Running means of the low-pass filtered signals.
	exogenousPower, residualPower float64
	drivenMargin                  float64 // output × (response − minDrivenGain × output)
	// Running means of the band-pass filtered signals.
	responsePower, outputPower, crossPower float64
}

type sectorInput struct{ response, output bandPassFilter }

// bandPassFilter is a first-order low-pass filter followed by two high-pass filters with the same corner.
type bandPassFilter struct{ lowPass, firstMean, secondMean float64 }

const (
	maxSectorGain = 2
	// The time constants of the filters and of the means, in those of the closed loop.
	sectorFilterTime, sectorMemory, gainMemory = 0.25, 3, 1
	// An onset explains a residual of up to maxOnsetRatio times its power.
	maxOnsetRatio = 4
	// The least gain from the modelled output to the response: in the low-pass band, and in the pass band,
	// where the squared correlation must also exceed minCoherence.
	minDrivenGain, minResponsiveGain, minCoherence = 0.15, 0.2, 0.6
)

// NewSectorTest returns a test for inputCount inputs.
func NewSectorTest(inputCount int) SectorTest {
	return SectorTest{inputs: make([]sectorInput, inputCount)}
}

func (f *bandPassFilter) update(sample, filterGain float64) (bandPass float64) {
	f.lowPass += filterGain*(sample-f.lowPass) + linalg.SubnormalGuard
	highPass := f.lowPass - f.firstMean
	bandPass = highPass - f.secondMean
	f.firstMean, f.secondMean = f.firstMean+filterGain*highPass, f.secondMean+filterGain*bandPass+linalg.SubnormalGuard
	return bandPass
}

// Update takes each input's response and residual, in half-ranges, the squared size of the residual that
// no actuator can cause, and whether the residual is certainly a disturbance. interval is in time constants.
func (s *SectorTest) Update(responses, residuals []float64, unmatchedPower float64, isExogenous bool, interval float64) {
	var exogenous, residual, driven, response, output, cross float64
	filterGain := min(1, interval/sectorFilterTime)
	for j := range s.inputs {
		in := &s.inputs[j]
		y, u := in.response.update(responses[j], filterGain), in.output.update(responses[j]-residuals[j], filterGain)
		response, output, cross = response+y*y, output+u*u, cross+u*y
		if y, u = in.response.lowPass, in.output.lowPass; y*u <= 0 {
			exogenous += y * y
		} else if y*y > maxSectorGain*y*u {
			exogenous += square(y - maxSectorGain*u)
		}
		residual, driven = residual+square(y-u), driven+u*(y-minDrivenGain*u)
	}
	updateMean(&s.exogenousPower, exogenous+unmatchedPower, interval/sectorMemory)
	updateMean(&s.residualPower, residual+unmatchedPower, interval/sectorMemory)
	updateMean(&s.drivenMargin, driven, interval/gainMemory)
	updateMean(&s.responsePower, response, interval/gainMemory)
	updateMean(&s.outputPower, output, interval/gainMemory)
	updateMean(&s.crossPower, cross, interval/gainMemory)
	if isExogenous {
		s.onsetPower = max(s.onsetPower, linalg.Dot(residuals, residuals))
	}
}

// GetExogenousRatio returns the fraction of the recent residual's power that lies outside the sector. It
// is 1 while an earlier onset explains that power.
func (s *SectorTest) GetExogenousRatio() float64 {
	if s.residualPower <= maxOnsetRatio*s.onsetPower {
		return 1
	}
	return s.exogenousPower / s.residualPower
}

// IsDriven reports whether the command has a net effect, as it must to hold an unstable plant.
func (s *SectorTest) IsDriven() bool { return s.drivenMargin > 0 }

// IsResponsive reports whether the plant has followed the latest changes of the command.
func (s *SectorTest) IsResponsive() bool {
	return s.crossPower > minResponsiveGain*s.outputPower && square(s.crossPower) > minCoherence*s.outputPower*s.responsePower
}

// Reset discards the evidence.
func (s *SectorTest) Reset() {
	clear(s.inputs)
	*s = SectorTest{inputs: s.inputs}
}
