package identify

import (
	"math"
	"slices"

	"github.com/prodr/prodr/flightlog"
)

// findDrivenStates reports, for each state, whether its reference changes in more than a quarter
// of the parts of the logs. A reference is excitation that does not depend on the disturbance.
func findDrivenStates(logs []*flightlog.Log) []bool {
	const partCount = 16 // per log
	isDriven := make([]bool, logs[0].States)
	for i := range isDriven {
		movingParts := map[int]bool{}
		for logIndex, log := range logs {
			for k := 1; k < len(log.Rows); k++ {
				if a, b := log.Rows[k-1].Reference, log.Rows[k].Reference; a != nil && b != nil && a[i] != b[i] {
					movingParts[logIndex*partCount+k*partCount/len(log.Rows)] = true
				}
			}
		}
		isDriven[i] = len(movingParts) > partCount*len(logs)/4
	}
	return isDriven
}

// hasIndependentCommands reports whether every command is partly independent of the states: in
// an open-loop test, or with a test signal added to the feedback.
func (p *problem) hasIndependentCommands() bool {
	const (
		minUnexplainedVariance = 0.1  // fraction of the command's variance that the states leave
		maxOpenLoopGain        = 0.05 // log-likelihood per step that they add to its own past
	)
	integratorPoles := filterBank{0.99, 0.998, 0.9997} // for the memory of a controller's integrator
	var states [][]float64
	for i := range p.series.segments[0].states[0] {
		if level, _ := p.series.resampleState(i); p.series.standardize(level) > 0 {
			states = append(states, append(level[1:], 0)) // advanced, so that its past includes the present
		}
	}
	noise := newNoiseModel(p.series, slices.Concat(shortBank, integratorPoles))
	stepCount := float64(len(noise.steps))
	for _, command := range p.computeInputSignals(model{theta: make([]float64, p.countCoefficients())})[:len(p.inputs)] {
		present := [][]float64{command}
		fromStates, fromItself := noise.scoreRegression(states, present), noise.scoreRegression(present, present)
		fromBoth := noise.scoreRegression(slices.Concat(states, present), present)
		if math.Exp(2*fromStates/stepCount) < minUnexplainedVariance && !(fromItself-fromBoth < maxOpenLoopGain*stepCount) {
			return false
		}
	}
	return true
}

// withoutPeriodicEvidence lets the noise model read the distant past of the commands, so that
// sinusoids in them carry no information. A sinusoid that no reference caused is the response to
// one in the disturbance, which a wrong gain and lag can cancel exactly.
func (p problem) withoutPeriodicEvidence() *problem {
	for _, command := range p.computeInputSignals(model{theta: make([]float64, p.countCoefficients())})[:len(p.inputs)] {
		p.extraRegressors = append(p.extraRegressors, slices.Concat(make([]float64, p.series.warmupSteps+p.noise.leadInSteps), command))
	}
	return &p
}
