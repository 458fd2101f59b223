package identify

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// A model with unmeasured states is accepted if its frequency response has a relative uncertainty of
// at most maxResponseError over a band whose ends have a ratio of at least minBandRatio.
const maxResponseError, minBandRatio = 0.2, 5

// judgeFrequencyResponse accepts or rejects the inputs of a model with unmeasured states. Its matrices
// are one realization of many, so their entries can be uncertain although the response is not.
func (e *estimate) judgeFrequencyResponse(r *Result) {
	const frequencyCount = 60
	p := e.problem
	// From two cycles in the data to a quarter of the sampling rate.
	frequencies := floats.LogSpan(make([]float64, frequencyCount), 2*r.Rate/float64(len(p.noise.steps)), r.Rate/4)
	relativeErrors := make([]float64, frequencyCount)
	first, best := 0, [2]int{} // the current and the widest run of determined frequencies
	for i, frequency := range frequencies {
		if relativeErrors[i] = e.findResponseUncertainty(2 * math.Pi * frequency); !(relativeErrors[i] <= maxResponseError) {
			first = i + 1
		} else if i-first > best[1]-best[0] {
			best = [2]int{first, i}
		}
	}
	r.Band = []float64{frequencies[best[0]], frequencies[best[1]]}
	for j := range r.Inputs {
		in := &r.Inputs[j]
		if r.Band[1] < minBandRatio*r.Band[0] {
			in.RejectionReason = e.explainRejection(fmt.Sprintf("with %d states the response is not known to ±%.0f%% over a band of 1 to %d",
				p.countStates(), 100*maxResponseError, minBandRatio), false)
			continue
		}
		in.RejectionReason, in.GainUncertainty = "", floats.Sum(relativeErrors[best[0]:best[1]+1])/float64(best[1]+1-best[0])
	}
}

// findResponseUncertainty returns the relative uncertainty of the response at omega rad/s: the largest
// over the outputs and over the inputs, each in the norm of its standardised responses.
func (e *estimate) findResponseUncertainty(omega float64) float64 {
	const increment = 1e-3 // standard errors, for a finite difference
	p, m := e.problem, e.optimum.model
	nominal := p.computeFrequencyResponse(m, omega)
	// Each of these is indexed as nominal is, and holds squared magnitudes.
	power, variance, bias := make([]float64, len(nominal)), make([]float64, len(nominal)), make([]float64, len(nominal))
	for i, response := range nominal {
		power[i] = math.Pow(cmplx.Abs(response), 2)
	}
	for row := range m.theta {
		perturbed := model{slices.Clone(m.theta), m.actuatorSize}
		for i := range perturbed.theta {
			lower, upper := p.getBounds(m, i)
			perturbed.theta[i] = max(lower, min(upper, m.theta[i]+increment*e.covarianceRoot.At(row, i)))
		}
		for i, response := range p.computeFrequencyResponse(perturbed, omega) {
			variance[i] += math.Pow(cmplx.Abs(response-nominal[i])/increment, 2)
		}
	}
	for _, alternative := range e.alternatives {
		for i, response := range p.computeFrequencyResponse(alternative, omega) {
			bias[i] = max(bias[i], math.Pow(cmplx.Abs(response-nominal[i]), 2))
		}
	}
	worst := 0.0
	addGroup := func(start, stride, count int) {
		var powerSum, varianceSum, biasSum float64
		for i := start; i < start+stride*count; i += stride {
			powerSum, varianceSum, biasSum = powerSum+power[i], varianceSum+variance[i], biasSum+bias[i]
		}
		standardError := math.Sqrt(varianceSum)
		worst = max(worst, max(e.coverageFactor*standardError, math.Sqrt(biasSum)+standardError)/math.Sqrt(powerSum))
	}
	for i := range p.outputs {
		addGroup(i*len(p.inputs), 1, len(p.inputs))
	}
	for j := range p.inputs {
		addGroup(j, len(p.inputs), len(p.outputs))
	}
	return worst
}

// computeFrequencyResponse returns the response of each standardised output to each standardised
// command at omega rad/s, row-major. It is NaN at a pole.
func (p *problem) computeFrequencyResponse(m model, omega float64) []complex128 {
	plant := p.realize(m.theta).plant
	n, inputCount := plant.Dims()
	// (zI − A) x = B as real equations in the real and imaginary parts of x.
	system, input := mat.NewDense(2*n, 2*n, nil), mat.NewDense(2*n, inputCount, nil)
	input.Copy(plant.B)
	sine, cosine := math.Sincos(omega * p.series.step)
	for _, offset := range []int{0, n} {
		linalg.Block(system, offset, offset, n, n).Scale(-1, plant.A)
	}
	for i := range n {
		system.Set(i, i, system.At(i, i)+cosine)
		system.Set(n+i, n+i, system.At(i, i))
		system.Set(i, n+i, -sine)
		system.Set(n+i, i, sine)
	}
	responses := slices.Repeat([]complex128{cmplx.NaN()}, len(p.outputs)*inputCount)
	x := linalg.SolveDense(system, input)
	if x == nil {
		return responses
	}
	for j := range inputCount {
		a := p.getActuator(m, j)
		actuator := cmplx.Rect(p.inputTerms[j].scale, -omega*a.Delay) / complex(1, omega*a.Lag)
		for i := range p.outputs {
			responses[i*inputCount+j] = actuator * complex(x.At(i, j), x.At(n+i, j)) / complex(p.stateTerms[i].scale, 0)
		}
	}
	return responses
}
