package identify

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/likelihood"
)

// filterBank is a cascade of all-pass sections, given by their poles. Its states are an
// orthonormal basis of a signal's past: single steps for the poles at zero, and longer spans
// for those near one.
type filterBank []float64

var (
	shortBank  = filterBank{0, 0, 0.4, 0.6, 0.75, 0.85, 0.9, 0.95}
	mediumBank = filterBank{0, 0, 0, 0.3, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.85, 0.9, 0.9, 0.93, 0.95, 0.95}
	longBank   = slices.Concat(mediumBank, filterBank{0, 0, 0, 0, 0.3, 0.3, 0.5, 0.5, 0.7, 0.7, 0.85, 0.97})
	// slowPoles extend a bank for a plant whose time constants are hundreds of steps. Sensor
	// noise enters its residual through the plant's own poles.
	slowPoles = filterBank{0.98, 0.99, 0.997}
)

// push advances the bank's states by one sample.
func (b filterBank) push(states []float64, x float64) {
	for i, pole := range b {
		gain := math.Sqrt(1 - pole*pole)
		states[i], x = pole*states[i]+gain*x, gain*states[i]-pole*x
	}
}

// minNoiseFloor is a variance, relative to that of a state's change per step, that keeps a
// log without noise well posed.
const minNoiseFloor = 1e-8

// noiseModel is the structure of the autoregression that stands for disturbance and sensor noise.
type noiseModel struct {
	series     *series
	bank       filterBank
	noiseFloor float64
	steps      []int     // those that are scored
	weights    []float64 // by step of the series: the factor on its innovation
	// leadInSteps at the start of each segment depend on commands from before it, and are ignored.
	leadInSteps int
}

func newNoiseModel(s *series, bank filterBank) noiseModel {
	return noiseModel{series: s, bank: bank, noiseFloor: minNoiseFloor, steps: s.listSteps(s.warmupSteps), weights: repeatOne(len(s.offsets))}
}

// buildRegressors returns a matrix with one weighted column for each scored step. Its rows are the
// bank's states for the past of each of pastSignals, a constant, and each of presentSignals.
func (n noiseModel) buildRegressors(pastSignals, presentSignals [][]float64) *mat.Dense {
	regressors := mat.NewDense(len(n.bank)*len(pastSignals)+1+len(presentSignals), len(n.steps), nil)
	rowCount := 0
	appendRow := func(signal []float64) {
		row := regressors.RawRowView(rowCount)
		for column, k := range n.steps {
			row[column] = signal[k] * n.weights[k]
		}
		rowCount++
	}
	offsets := n.series.offsets
	states, sectionInput := make([]float64, len(offsets)), make([]float64, len(offsets))
	for _, signal := range pastSignals {
		copy(sectionInput, signal)
		for _, pole := range n.bank { // as in push, but one section at a time
			gain, state := math.Sqrt(1-pole*pole), 0.0
			for k, x := range sectionInput {
				if offsets[k] <= n.leadInSteps {
					state = 0
				}
				states[k] = state
				state, sectionInput[k] = pole*state+gain*x, gain*state-pole*x
			}
			appendRow(states)
		}
	}
	appendRow(repeatOne(len(offsets)))
	for _, signal := range presentSignals {
		appendRow(signal)
	}
	return regressors
}

func repeatOne(count int) []float64 { return slices.Repeat([]float64{1}, count) }

// noiseFit is the best linear prediction of residuals from their own past.
type noiseFit struct {
	regression   *likelihood.Autoregression
	past         mat.Matrix // regressors × scored steps, weighted
	coefficients *mat.Dense // residual ≈ coefficientsᵀ · past
	whitening    *mat.Dense
	innovations  *mat.Dense // outputs × scored steps, weighted and whitened
	cost         float64    // negative log-likelihood
}

var errDegenerate = errors.New("the residuals are degenerate")

// solveRegression regresses the last channelCount rows of data on the others, and returns the
// negative log-likelihood.
func (n noiseModel) solveRegression(data *mat.Dense, channelCount int) (*likelihood.Autoregression, float64) {
	rowCount, stepCount := data.Dims()
	var moments mat.SymDense
	moments.SymOuterK(1, data)
	regression := likelihood.NewAutoregression(rowCount-channelCount, channelCount)
	return regression, regression.Fit(&moments, float64(stepCount), n.noiseFloor)
}

// scoreRegression returns the negative log-likelihood of presentSignals given the past of pastSignals.
func (n noiseModel) scoreRegression(pastSignals, presentSignals [][]float64) float64 {
	_, cost := n.solveRegression(n.buildRegressors(pastSignals, presentSignals), len(presentSignals))
	return cost
}

// fit predicts the residuals from their own past, and from that of extraRegressors.
func (n noiseModel) fit(residuals [][]float64, extraRegressors ...[]float64) (*noiseFit, error) {
	data := n.buildRegressors(slices.Concat(residuals, extraRegressors), residuals)
	rowCount, stepCount := data.Dims()
	pastCount := rowCount - len(residuals)
	f := &noiseFit{past: data.Slice(0, pastCount, 0, stepCount)}
	if f.regression, f.cost = n.solveRegression(data, len(residuals)); math.IsInf(f.cost, 0) {
		return nil, errDegenerate
	}
	f.coefficients, f.whitening, f.innovations = f.regression.Coefficients(), f.regression.Whitening(), &mat.Dense{}
	var predictionErrors mat.Dense
	predictionErrors.Mul(f.coefficients.T(), f.past)
	predictionErrors.Sub(data.Slice(pastCount, rowCount, 0, stepCount), &predictionErrors)
	f.innovations.Mul(f.whitening.T(), &predictionErrors)
	return f, nil
}

// projectOutPast subtracts from each row of m its regression on the past.
func (f *noiseFit) projectOutPast(m *mat.Dense) {
	var coefficients, explained mat.Dense
	coefficients.Mul(f.past, m.T())
	f.regression.SolveNormalEquations(&coefficients)
	explained.Mul(coefficients.T(), f.past)
	m.Sub(m, &explained)
}

// reweight returns the noise model with Huber's weights for the innovations of a fit. Estimator
// corrections and sudden gusts are far from Gaussian, and feedback reacts strongly to them, so
// that a few would otherwise dominate the fit.
func (n noiseModel) reweight(f *noiseFit) noiseModel {
	const threshold = 2 // times the typical norm of an innovation
	norms := make([]float64, len(n.steps))
	for column, k := range n.steps {
		norms[column] = mat.Norm(f.innovations.ColView(column), 2) / n.weights[k]
	}
	// The second term holds where most innovations are zero, as for a coarsely quantised sensor.
	typical := max(slices.Sorted(slices.Values(norms))[len(norms)*2/3], 0.5*floats.Sum(norms)/float64(len(norms)), math.SmallestNonzeroFloat64)
	n.weights = repeatOne(len(n.series.offsets))
	for column, k := range n.steps {
		n.weights[k] = min(1, threshold*typical/norms[column])
	}
	return n
}
