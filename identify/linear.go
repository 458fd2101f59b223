package identify

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
)

// The uncertainties up to which a linear model is accepted.
const (
	maxLinearGainUncertainty = 0.1 // of the best determined entry in each column of B
	maxDynamicsUncertainty   = 0.5 // of any entry, relative to the norm of its row of [F G]

	maxReportedUncertainty = 1e6 // JSON has no infinity
)

// fitLinear fits A and B, with a lag and a delay on each input and with unmeasured states where
// the data shows them.
func fitLinear(logs []*flightlog.Log, options Options) (*Result, error) {
	const stageCount = 4
	layout, names := logs[0].Layout, getChannelNames(logs[0])
	if options.Order != 0 && (options.Order < layout.States || options.Order > MaxStates) {
		return nil, fmt.Errorf("the order is %d, expected %d (the logged states) to %d", options.Order, layout.States, MaxStates)
	}
	step := 0.0
	if options.Rate > 0 {
		step = 1 / options.Rate
	}
	// The work grows with steps × states × parameters.
	maxSteps := min(MaxSteps, 9_000_000/(layout.States*layout.States*(layout.States+layout.Inputs)))
	s, err := resampleLogs(logs, sampling{step: step, minSteps: minFitSteps, maxSteps: maxSteps})
	if err != nil {
		return nil, err
	}
	p, err := newProblem(s, listIndices(layout.States), listIndices(layout.Inputs), names)
	if err != nil {
		return nil, err
	}
	banks := selectLinearBanks(p)
	p.noise.bank, p.maxResponseSteps = banks[0], findMaxResponseSteps(s)
	optimum, err := p.searchActuators()
	if err != nil {
		return nil, err
	}
	p = p.withLeadIn(optimum.model)
	if optimum, err = p.minimize(optimum.model); err != nil {
		return nil, err
	}
	options.reportProgress(1, stageCount)

	isDriven, order := slices.Contains(findDrivenStates(logs), true), options.Order
	if order == 0 && !isDriven && !p.hasIndependentCommands() {
		order = layout.States // Further states would model the disturbance.
	}
	if p, optimum, err = p.selectOrder(optimum, order); err != nil {
		return nil, err
	}
	options.reportProgress(2, stageCount)

	if p, optimum, err = p.refineRobustly(optimum.model); err != nil {
		return nil, err
	}
	var alternatives []*problem
	for _, bank := range banks[1:] {
		alternatives = append(alternatives, p.withBank(bank))
	}
	e, err := p.estimateUncertainty(optimum, isDriven, p.findMismatchFactor(optimum), alternatives)
	if err != nil {
		return nil, err
	}
	options.reportProgress(3, stageCount)

	result := newResult(s, false, names)
	result.setLinearModel(e)
	if result.Checks, err = p.validate(optimum.model); err != nil {
		return nil, err
	}
	result.rejectIfInvalidated()
	options.reportProgress(stageCount, stageCount)
	return result, nil
}

// rejectIfInvalidated rejects a linear model whose predictions of held-out data are far worse than a constant.
func (r *Result) rejectIfInvalidated() {
	for _, c := range r.Checks {
		for j, in := range r.Inputs {
			if !(c.Fit > -1) && in.IsAccepted() {
				r.Inputs[j].RejectionReason = fmt.Sprintf("the fitted model does not predict %s on held-out data", r.StateName(c.State))
			}
		}
	}
}

// selectLinearBanks returns the noise model's filter bank, followed by the alternatives to it.
func selectLinearBanks(p *problem) []filterBank {
	const maxSmallOutputCount, maxMediumOutputCount = 2, 6
	switch {
	case len(p.outputs) > maxMediumOutputCount || len(p.noise.steps) < 20*len(p.outputs)*len(mediumBank):
		return []filterBank{shortBank, mediumBank}
	case len(p.outputs) > maxSmallOutputCount:
		return []filterBank{mediumBank, shortBank, longBank}
	}
	return []filterBank{slices.Concat(mediumBank, slowPoles), slices.Concat(shortBank, slowPoles), slices.Concat(longBank, slowPoles)}
}

func (r *Result) setLinearModel(e *estimate) {
	p := e.problem
	plant := p.realize(e.optimum.model.theta).plant
	r.A, r.B = plant.A.RawMatrix().Data, plant.B.RawMatrix().Data
	r.AUncertainty, r.BUncertainty = p.realizeUncertainty(e.uncertainty)
	for j := range r.Inputs {
		r.Inputs[j] = e.describeActuator(j)
		r.Inputs[j].GainUncertainty = min(e.findGainUncertainty(j), maxReportedUncertainty)
		r.Inputs[j].RejectionReason = e.judgeMatrices(j, r.names)
	}
	if n := p.countStates(); n > len(p.outputs) {
		r.C = make([]float64, len(p.outputs)*n)
		for i := range p.outputs {
			r.C[i*n+i] = 1
		}
		e.judgeFrequencyResponse(r)
	}
	maxResponse := p.maxResponseSteps * p.series.step
	for j, in := range r.Inputs {
		if in.Lag+in.Delay > 0.99*maxResponse {
			r.Inputs[j].RejectionReason = fmt.Sprintf("lag plus delay is at least %.3g s, the most that this log can show; record for longer, or lower the rate", maxResponse)
		}
	}
}

// findGainUncertainty returns the relative uncertainty of the best determined entry in column j of B.
func (e *estimate) findGainUncertainty(j int) float64 {
	p, relative := e.problem, math.Inf(1)
	for i := range p.outputs {
		entry := i*p.countTerms() + len(p.stateTerms) + j
		relative = min(relative, e.uncertainty[entry]/math.Abs(e.optimum.model.theta[entry]))
	}
	return relative
}

// judgeMatrices returns why the data does not determine A and column j of B, or "". Entries
// are compared in standardised units: by how much of a state's change they explain.
func (e *estimate) judgeMatrices(j int, names channelNames) string {
	p, theta := e.problem, e.optimum.model.theta
	column := len(p.stateTerms) + j
	for i := range p.outputs {
		row, uncertainty := theta[i*p.countTerms():][:p.countTerms()], e.uncertainty[i*p.countTerms():]
		if !(max(slices.Max(uncertainty[:len(p.stateTerms)]), uncertainty[column]) <= maxDynamicsUncertainty*floats.Norm(row, 2)) {
			return e.explainRejection(fmt.Sprintf("the dynamics of %s are undetermined", names.states[i]), false)
		}
	}
	if gainUncertainty := e.findGainUncertainty(j); !(gainUncertainty <= maxLinearGainUncertainty) {
		return e.explainRejection(describeGainUncertainty(gainUncertainty, maxLinearGainUncertainty), false)
	}
	return ""
}
