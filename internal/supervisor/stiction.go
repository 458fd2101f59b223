package supervisor

import "slices"

// StictionDetector detects a measured state that does not move while its residual changes, as under
// static friction or within a count of an encoder. Such a residual is not a disturbance.
type StictionDetector struct {
	lastResidual []float64
	products     []float64 // by state: of the squared ratios of the present run
	hasResidual  bool
}

const (
	// A state sticks if the squared ratio of its change to its residual's stays below maxStictionRatio,
	// until the product of those ratios is below maxStictionProduct.
	maxStictionRatio, maxStictionProduct = 1e-4, 1e-16
	// A squared change of the residual is rounding error below minRelativeStep times the squared
	// residual, and below minWeightedStep in half-ranges of an input.
	minRelativeStep, minWeightedStep = 1e-8, 1e-20
)

// NewStictionDetector returns a detector for stateCount states.
func NewStictionDetector(stateCount int) StictionDetector {
	return StictionDetector{lastResidual: make([]float64, stateCount), products: slices.Repeat([]float64{1}, stateCount)}
}

// Update takes a step's residual and measured change, and reports whether a state sticks. weights
// converts each entry to half-ranges of an input.
func (d *StictionDetector) Update(residual, change, weights []float64) (isStuck bool) {
	last, products := d.lastResidual[:len(residual)], d.products[:len(residual)]
	for i, w := range residual {
		step, motion := square(w-last[i]), square(change[i])
		last[i] = w
		if motion >= maxStictionRatio*step || !d.hasResidual || step < minRelativeStep*w*w || step*square(weights[i]) < minWeightedStep {
			products[i] = 1
		} else if products[i] *= motion / step; products[i] < maxStictionProduct {
			isStuck = true
		}
	}
	d.hasResidual = true
	return isStuck
}

// Reset discards the last residual.
func (d *StictionDetector) Reset() { d.hasResidual = false }
