package identify

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// realization is a fitted regression in state-space form and in the log's units:
//
//	x[k+1] = A x[k] + B u[k] + residualGain · residual[k]
//
// x has one entry for each state term: the output, or its backward difference per second. It has
// one for each input term above order 0: the previous value of the next lower difference.
type realization struct {
	plant        lti.StateSpace
	residualGain *mat.Dense
}

// countStates is the order of the problem's realization.
func (p *problem) countStates() int { return p.countTerms() - len(p.inputs) }

// realize converts the entries of [F G] at the start of theta.
func (p *problem) realize(theta []float64) realization {
	n, inputCount, outputCount := p.countStates(), len(p.inputs), len(p.outputs)
	// Every quantity is a row vector over [x[k], u[k], residual[k]].
	transition := mat.NewDense(n, n+inputCount+outputCount, nil)
	unit := func(index int) []float64 {
		row := make([]float64, n+inputCount+outputCount)
		row[index] = 1
		return row
	}
	findLowerOrder := func(terms []term, t term) int {
		return slices.IndexFunc(terms, func(other term) bool { return other.channel == t.channel && other.order == t.order-1 })
	}

	var regressors [][]float64 // by term, before standardisation
	for i, t := range p.stateTerms {
		regressor := unit(i)
		for range t.order {
			regressor[i] *= p.series.step
		}
		regressors = append(regressors, regressor)
	}
	for i, t := range p.inputTerms {
		regressor := unit(n + t.channel)
		if t.order > 0 {
			lower, memory := regressors[len(p.stateTerms)+findLowerOrder(p.inputTerms, t)], len(p.stateTerms)+i-inputCount
			transition.SetRow(memory, lower)
			floats.SubTo(regressor, lower, unit(memory))
		}
		regressors = append(regressors, regressor)
	}

	terms := slices.Concat(p.stateTerms, p.inputTerms)
	for i, t := range p.stateTerms {
		row := transition.RawRowView(i)
		if t.order > 0 {
			lower := findLowerOrder(p.stateTerms, t)
			floats.Scale(1/p.series.step, floats.SubTo(row, transition.RawRowView(lower), unit(lower)))
			continue
		}
		row[i], row[n+inputCount+i] = 1, 1
		for j, regressor := range regressors {
			floats.AddScaled(row, theta[i*len(terms)+j]*p.changeScales[i]/terms[j].scale, regressor)
		}
	}
	copyColumns := func(first, count int) *mat.Dense {
		return mat.DenseCopyOf(linalg.Block(transition, 0, first, n, count))
	}
	return realization{lti.StateSpace{A: copyColumns(0, n), B: copyColumns(n, inputCount)}, copyColumns(n+inputCount, outputCount)}
}

// realizeUncertainty returns bounds on the entries of A and B, which are affine in theta.
func (p *problem) realizeUncertainty(uncertainty []float64) (a, b []float64) {
	theta := make([]float64, p.countCoefficients())
	origin := p.realize(theta).plant
	a, b = make([]float64, len(origin.A.RawMatrix().Data)), make([]float64, len(origin.B.RawMatrix().Data))
	accumulate := func(sum []float64, perturbed, origin *mat.Dense) {
		for i, x := range origin.RawMatrix().Data {
			sum[i] += max(perturbed.RawMatrix().Data[i]-x, x-perturbed.RawMatrix().Data[i])
		}
	}
	for i := range theta {
		theta[i] = uncertainty[i]
		perturbed := p.realize(theta).plant
		theta[i] = 0
		accumulate(a, perturbed.A, origin.A)
		accumulate(b, perturbed.B, origin.B)
	}
	return a, b
}
