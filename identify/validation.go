package identify

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// horizonSteps is the length of the predictions that validate a model.
const horizonSteps = 10

// Check compares how a state changed over [Result.Horizon] with the prediction from the commands
// and the past, on data that was held out of the fit.
type Check struct {
	State int `json:"state"`
	// Fit is 1 − RMS(measured − predicted) / SD(measured). Sensor noise and the unpredictable part
	// of the disturbance keep it below 1.
	Fit float64 `json:"fit"`

	Time      []float64 `json:"-"` // s, at the start of each prediction
	Measured  []float64 `json:"-"`
	Predicted []float64 `json:"-"`
}

// splitHeldOut holds out one block of steps in four.
func splitHeldOut(steps []int) (training, heldOut []int) {
	blockSteps := min(100, len(steps)/4)
	for i, k := range steps {
		if i/blockSteps%4 == 2 {
			heldOut = append(heldOut, k)
		} else {
			training = append(training, k)
		}
	}
	return training, heldOut
}

// validate refits a model without the held-out steps, and predicts from each of those whose
// horizon is held out too.
func (p *problem) validate(m model) ([]Check, error) {
	training, validation := p.noise, p.noise
	var heldOut []int
	training.steps, heldOut = splitHeldOut(p.noise.steps)
	e, err := p.withNoiseModel(training).minimize(m)
	if err != nil {
		return nil, err
	}
	validation.steps, validation.weights = nil, repeatOne(len(p.series.offsets))
	for i, k := range heldOut[:len(heldOut)-horizonSteps+1] {
		if heldOut[i+horizonSteps-1] == k+horizonSteps-1 {
			validation.steps = append(validation.steps, k)
		}
	}
	checks := make([]Check, len(p.outputs))
	for i, state := range p.outputs {
		checks[i].State = state
	}
	if len(validation.steps) == 0 {
		return checks, nil
	}
	past, realization := validation.buildRegressors(e.residuals, nil), p.realize(e.model.theta)
	for column, k := range validation.steps {
		predictionError := p.computePredictionError(e, realization, k, mat.Col(nil, column, past))
		for i := range checks {
			c := &checks[i]
			measured := floats.Sum(p.changes[i][k:k+horizonSteps]) * p.changeScales[i] // without the mean change
			c.Time, c.Measured = append(c.Time, p.series.times[k]), append(c.Measured, measured)
			c.Predicted = append(c.Predicted, measured+predictionError.AtVec(i))
		}
	}
	for i, c := range checks {
		if deviation := stat.PopStdDev(c.Measured, nil); deviation > 0 {
			checks[i].Fit = 1 - floats.Distance(c.Measured, c.Predicted, 2)/math.Sqrt(float64(len(c.Measured)))/deviation
		}
	}
	return checks, nil
}

// computePredictionError runs the model over the horizon from step k on predicted residuals, and
// returns its final state minus the logged one. It overwrites past, the noise model's regressors.
func (p *problem) computePredictionError(e *evaluation, r realization, k int, past []float64) *mat.VecDense {
	stateCount, _ := r.plant.Dims()
	predictionError, forcing := mat.NewVecDense(stateCount, nil), mat.NewVecDense(stateCount, nil)
	residualError := mat.NewVecDense(len(p.outputs), nil)
	for step := k; step < k+horizonSteps; step++ {
		residualError.MulVec(e.noise.coefficients.T(), mat.NewVecDense(len(past), past))
		for i := range p.outputs {
			predicted := residualError.AtVec(i)
			p.noise.bank.push(past[i*len(p.noise.bank):], predicted)
			residualError.SetVec(i, (predicted-e.residuals[i][step])*p.changeScales[i])
		}
		forcing.MulVec(r.residualGain, residualError)
		predictionError.MulVec(r.plant.A, predictionError)
		predictionError.AddVec(predictionError, forcing)
	}
	return predictionError
}
