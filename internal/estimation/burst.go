package estimation

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// outlierBurst classifies consecutive outliers of a state that is not wholly measured. A filter must not see them: it
// would take a jump of a sensor for a large velocity, and an impact for a large load.
//
// Meanwhile the state is only predicted. Innovations that return were a spike. Those on a line show a wrong state, and the line
// is flat for a jump. Any others are noise.
type outlierBurst struct {
	length int
	steps  float64 // since the first outlier

	// By output, relative to its scale.
	first, last []float64 // innovations
	slope       []float64 // from first to last, per step
	power       []float64 // the sum of the squared innovations

	scales       responseScales
	slopeInverse linalg.Sparse // from slope to the least unmeasured state that causes it
}

// burstKind is what an [outlierBurst] has turned out to be.
type burstKind int

const (
	burstUndecided burstKind = iota
	burstWrongState
	burstNoise
)

const (
	// Two samples confirm an impact of up to maxImpactSize: see [outlierBurst.getSize]. Any other burst takes minBurstLength.
	maxImpactSize, minBurstLength = 4, 4
	// A burst above minFaultSize is taken for a sensor fault, until it has lasted maxFaultTime times the scales' steps.
	minFaultSize, maxFaultTime = 100, 0.4
	// maxLineError is the largest distance of an innovation from the line through those before, relative to its size.
	maxLineError = 0.25
)

func newOutlierBurst(plant lti.StateSpace, c *mat.Dense, scales responseScales) outlierBurst {
	outputCount, _ := c.Dims()
	// An output that the inputs hardly move within two steps is a position, whose slope shows a velocity best.
	weights, toOutputs := linalg.Identity(outputCount), mat.NewDiagDense(outputCount, scales.outputs)
	for o, scale := range newResponseScales(plant, c, scales.inputs, 2).outputs {
		weights.Set(o, o, 1/scale)
	}
	unmeasured := linalg.NullSpaceProjector(linalg.Product(linalg.PseudoInverse(c), c), 0.5)
	response := linalg.Product(plant.A, unmeasured)
	newVector := func() []float64 { return make([]float64, outputCount) }
	return outlierBurst{
		first: newVector(), last: newVector(), slope: newVector(), power: newVector(), scales: scales,
		slopeInverse: linalg.NewSparse(linalg.Product(response, linalg.PseudoInverse(linalg.Product(weights, c, response)), weights, toOutputs)),
	}
}

// persists reports whether a burst has begun, and an innovation has at least half the size of its first.
func (b *outlierBurst) persists(innovation []float64) bool {
	if b.length == 0 {
		return false
	}
	floats.DivTo(b.last, innovation, b.scales.outputs)
	return 2*floats.Norm(b.last, 2) > floats.Norm(b.first, 2)
}

// add takes an outlier's innovation, a number of steps after the last sample.
func (b *outlierBurst) add(innovation []float64, steps float64) burstKind {
	floats.DivTo(b.last, innovation, b.scales.outputs)
	if b.length++; b.length == 1 {
		copy(b.first, b.last)
		floats.MulTo(b.power, b.last, b.last)
		b.steps = 0
		return burstUndecided
	}
	b.steps += steps
	floats.AddScaledTo(b.slope, b.first, b.steps, b.slope)
	lineError := floats.Distance(b.slope, b.last, 2)
	for o, x := range b.last {
		b.slope[o], b.power[o] = (x-b.first[o])/b.steps, b.power[o]+x*x
	}
	first, last, growth := floats.Norm(b.first, 2), floats.Norm(b.last, 2), floats.Distance(b.last, b.first, 2)
	// An impact cannot wait: its second innovation has the direction of the first, and about twice the size or more.
	isImpact := b.length == 2 && last > max(first, growth) && 2*growth > first && growth*float64(b.scales.stepCount) < maxImpactSize*b.steps
	mayBeFault := b.getSize() > minFaultSize && b.steps < maxFaultTime*float64(b.scales.stepCount)
	switch {
	case !isImpact && (b.length < minBurstLength || mayBeFault):
		return burstUndecided
	case isImpact || lineError < maxLineError*last:
		return burstWrongState
	}
	return burstNoise
}

// getSize returns the output scales that a motion covers in their steps, if each adds the last innovation.
func (b *outlierBurst) getSize() float64 { return floats.Norm(b.last, 2) * float64(b.scales.stepCount) }

// getVariance returns the mean square of an output's innovations.
func (b *outlierBurst) getVariance(output int) float64 {
	return b.power[output] * b.scales.outputs[output] * b.scales.outputs[output] / float64(b.length)
}
