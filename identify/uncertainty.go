package identify

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// estimate is the optimum of a problem, with the uncertainty of each parameter.
type estimate struct {
	problem                     *problem
	optimum                     *evaluation
	uncertainty, standardErrors []float64 // by parameter
	// covarianceRoot has a deviation of theta in each row; their outer products sum to its covariance.
	covarianceRoot        *mat.TriDense
	alternatives          []model // the optima of the alternative problems
	coverageFactor        float64 // standard errors in an interval
	mismatchFactor        float64
	hasExternalExcitation bool
}

// estimateUncertainty returns intervals of two standard errors, or of one beyond the optimum of
// any alternative problem if that is more. The alternatives differ in what they assume about the
// noise. They disagree where the likelihood rests on that assumption and not on excitation, and
// where the model's structure does not match the plant.
//
// isDriven says that a moving reference excites the plant. mismatchFactor, at least 1, widens the
// standard errors.
func (p *problem) estimateUncertainty(optimum *evaluation, isDriven bool, mismatchFactor float64, alternatives []*problem) (*estimate, error) {
	e := &estimate{problem: p, optimum: optimum, coverageFactor: 2 * mismatchFactor, mismatchFactor: mismatchFactor, hasExternalExcitation: isDriven || p.hasIndependentCommands()}
	conservative := p
	if !isDriven {
		e.coverageFactor *= 1.25
	}
	if !e.hasExternalExcitation {
		conservative = p.withoutPeriodicEvidence()
	}
	e.uncertainty = make([]float64, len(optimum.model.theta))
	for _, alternative := range append([]*problem{conservative}, alternatives...) {
		other, err := alternative.minimize(optimum.model)
		if err == nil && e.standardErrors == nil {
			e.standardErrors, e.covarianceRoot, err = conservative.computeStandardErrors(other)
		}
		if err != nil {
			return nil, err
		}
		e.alternatives = append(e.alternatives, other.model)
		for i, standardError := range e.standardErrors {
			distance := math.Abs(other.model.theta[i] - optimum.model.theta[i])
			e.uncertainty[i] = max(e.uncertainty[i], e.coverageFactor*standardError, distance+standardError)
		}
	}
	return e, nil
}

// findMismatchFactor returns the Birge ratio of the response that the model leaves in the residuals:
// usually 1 for a plant of the model's structure, and more for any other.
func (p *problem) findMismatchFactor(optimum *evaluation) float64 {
	gain, chanceGain := p.scoreUnmodelledResponse(optimum)
	// By chance the gain is half a chi-squared variable, whose variance equals its mean.
	return math.Sqrt(max(1, gain/(chanceGain+2*math.Sqrt(chanceGain))))
}

// computeStandardErrors returns the largest of three: those of the inverse information, and those of
// the sandwich estimator over blocks of steps and over logs. The blocks allow for a disturbance of
// varying strength, and the logs for a plant that differs between them. It also returns the Cholesky
// factor of the inverse information.
func (p *problem) computeStandardErrors(e *evaluation) (standardErrors []float64, covarianceRoot *mat.TriDense, err error) {
	const blockSteps = 25
	jacobian := p.computeJacobian(e)
	var cholesky mat.Cholesky
	var covariance mat.SymDense
	if !cholesky.Factorize(p.computeInformation(e.model, jacobian)) || cholesky.InverseTo(&covariance) != nil {
		return nil, nil, errDegenerate
	}
	steps := p.noise.steps
	byBlock := computeClusteredErrors(e, jacobian, &covariance, func(column int) int { return column / blockSteps })
	byLog := computeClusteredErrors(e, jacobian, &covariance, func(column int) int { return p.series.logIndices[steps[column]] })
	for i := range e.model.theta {
		standardErrors = append(standardErrors, max(math.Sqrt(covariance.At(i, i)), byBlock[i], byLog[i]))
	}
	if !cholesky.Factorize(&covariance) {
		return nil, nil, errDegenerate
	}
	covarianceRoot = &mat.TriDense{}
	cholesky.UTo(covarianceRoot)
	return standardErrors, covarianceRoot, nil
}

// computeClusteredErrors returns the sandwich estimator's standard errors. getCluster maps the index of
// a scored step to that of its cluster, and does not decrease. A single cluster gives zeros.
func computeClusteredErrors(e *evaluation, jacobian *mat.Dense, covariance mat.Symmetric, getCluster func(column int) int) []float64 {
	_, stepCount := e.noise.innovations.Dims()
	innovations, clusterCount := e.noise.innovations.RawMatrix().Data, getCluster(stepCount-1)+1
	standardErrors := make([]float64, len(e.model.theta))
	if getCluster(0) == clusterCount-1 {
		return standardErrors
	}
	scores := mat.NewDense(len(standardErrors), clusterCount, nil)
	for i := range standardErrors {
		for column, derivative := range jacobian.RawRowView(i) {
			scores.RawRowView(i)[getCluster(column%stepCount)] += derivative * innovations[column]
		}
	}
	var influence mat.Dense
	influence.Mul(covariance, scores)
	for i := range standardErrors {
		standardErrors[i] = mat.Norm(influence.RowView(i), 2) * math.Sqrt(float64(clusterCount)/float64(clusterCount-1))
	}
	return standardErrors
}

// describeActuator returns the lag and the delay of input j.
func (e *estimate) describeActuator(j int) Input {
	p, m := e.problem, e.optimum.model
	actuator := p.getActuator(m, j).ReduceOrder()
	in := Input{Gain: 1, Lag: actuator.Lag, Delay: actuator.Delay}
	if m.actuatorSize > 0 {
		in.ResponseUncertainty = p.series.step * p.getActuatorParameters(model{e.uncertainty, m.actuatorSize}, j)[responseParameter]
	}
	return in
}
