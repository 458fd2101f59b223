package estimation

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// This file starts the filters of a state that is not wholly measured. They must run from the first sample, when
// nothing is known about the noise.

const (
	// Such a filter starts with an uncertain state: see [kalmanFilter.start].
	outputProcessRatio, outputPriorRatio = 2, 10
	// initialNoiseRatio is an output's noise until one has changed, relative to its scale.
	initialNoiseRatio = 1e-5
	// initialMotionRatio is the first state's expected distance from an equilibrium, relative to that equilibrium's from zero.
	initialMotionRatio = 0.01
)

// computeRestingInverse returns the right inverse of c that gives the state nearest to an equilibrium. The least state
// would put the two sides of a flexible joint far apart.
func computeRestingInverse(plant lti.StateSpace, c *mat.Dense) *mat.Dense {
	prior := plant.ComputeEquilibriumProjector()
	for i := range c.RawMatrix().Cols {
		prior.Set(i, i, prior.At(i, i)+initialMotionRatio)
	}
	return linalg.Product(prior, linalg.PseudoInverse(linalg.Product(c, prior)))
}

// restartOnFirstChange takes each output's first change for one quantisation step, before a filter corrects with it.
// An output that has been constant seems exact, so that one count, or one sample of noise, would otherwise pass for
// a large motion of the unmeasured states.
func (e *Estimator) restartOnFirstChange(measurement []float64) {
	for _, f := range e.filters {
		noiseRatio := 0.0
		for o, output := range f.outputs {
			if s := &e.sensors[output]; !s.hasChanged() {
				variance := computeQuantizationVariance(measurement[output] - s.lastValue)
				f.outputVariance[o], noiseRatio = max(f.outputVariance[o], variance), max(noiseRatio, math.Sqrt(variance)/e.scales.outputs[output])
			}
		}
		if noiseRatio > 0 {
			e.startOutputFilter(f, noiseRatio, measurement)
		}
	}
}

// startOutputFilter gives the outputs that have yet to change a noise of at least noiseRatio times their scales, and starts f.
func (e *Estimator) startOutputFilter(f *kalmanFilter, noiseRatio float64, measurement []float64) {
	for o, output := range f.outputs {
		if s, noise := &e.sensors[output], noiseRatio*e.scales.outputs[output]; !s.hasChanged() && measurement[output] == s.lastValue {
			f.outputVariance[o] = max(f.outputVariance[o], noise*noise)
		}
	}
	f.start(outputProcessRatio, outputPriorRatio)
}
