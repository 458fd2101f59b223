package estimation

import (
	"math"
	"slices"

	"github.com/prodr/prodr/internal/linalg"
)

// innovationBlock stores a block of a filter's innovations, and computes the likelihood's
// gradient in the noise variances from them.
//
// A backward pass over the block (Koopman's disturbance smoother) gives a score for each variance:
// the sum of squares of that noise's smoothed, normalised values. The gradient is proportional to
// the score minus its expectation, so a variance is too small by about the ratio of the two.
type innovationBlock struct {
	capacity, outputCount int
	innovations           []float64 // by sample, then output
	energy                float64   // sum of the squared normalised innovations
	count                 int       // of blocks since the start
	startupSamples        int       // for which the gains still change with every sample

	observed, expected []float64 // scores: each entry's process noise, then each output's noise
	adjoint, next      []float64 // workspace
	impulse            []float64
}

const (
	// outlierEnergyRatio is the innovation energy, relative to that expected of a whole block, that ends
	// a block early.
	outlierEnergyRatio = 3
	minBlockLength     = 4
	// After settlingBlocks blocks, only one in blockStride is used, unless it ends early.
	settlingBlocks = 24
	blockStride    = 4
	minFitGain     = 0.3

	// A variance is not reduced below these degrees of freedom per block, at which it has no effect.
	minDegreesOfFreedom            = 0.01
	minDisturbanceDegreesOfFreedom = 0.1

	// An output's variance grows by at most maxNoiseGrowth per block, so that a sudden load makes the filter faster. Where
	// the noise bounds the correction, a step in the state must hardly inflate it.
	maxNoiseGrowth, maxBoundingNoiseGrowth = 100, 2
	// Elsewhere it is at least minRoughnessRatio times the innovations' roughness, or an exact sensor's filter would be
	// ill-conditioned.
	minRoughnessRatio = 1e-3
	// maxRoughnessRatio bounds the process noise in an output likewise. White noise cannot exceed 1; the rest is for sampling error.
	maxRoughnessRatio = 4
	// It also bounds the output's noise, down to retainedNoiseRatio times its scale. A gradual fit would ignore a sensor
	// for minutes after a fault.
	retainedNoiseRatio = 0.01

	// maxCorrelationBlocks bounds the correlation length of a quantisation error, or the filter of a plant at rest would stop.
	maxCorrelationBlocks = 0.25

	maxRiccatiIterations = 12
	riccatiTolerance     = 0.01
	// minVariance keeps every innovation variance positive.
	minVariance = 1e-200
)

// getBlockLength returns the samples in a block, for a time constant in steps.
func getBlockLength(timeConstant float64) int { return int(linalg.Clamp(timeConstant, 16, 128)) }

func newInnovationBlock(size, outputCount, capacity int) innovationBlock {
	return innovationBlock{
		capacity: capacity, outputCount: outputCount, innovations: make([]float64, 0, capacity*outputCount),
		observed: make([]float64, size+outputCount), expected: make([]float64, size+outputCount),
		adjoint: make([]float64, size), next: make([]float64, size), impulse: make([]float64, outputCount),
	}
}

func (b *innovationBlock) reset() {
	b.innovations, b.energy, b.count, b.startupSamples = b.innovations[:0], 0, 0, b.capacity
}

func (b *innovationBlock) add(innovation, variance float64) {
	b.innovations = append(b.innovations, innovation)
	b.energy += innovation * innovation / variance
}

// stepBackward takes one sample's innovations, and adds weight times its squared terms to scores.
func (b *innovationBlock) stepBackward(f *kalmanFilter, innovations, scores []float64, weight float64) {
	n, adjoint := f.size, b.adjoint
	for o := b.outputCount - 1; o >= 0; o-- {
		noise := innovations[o]/f.steady.innovationVariance[o] - linalg.Dot(adjoint, f.steady.gains[o])
		scores[n+o] += weight * noise * noise
		for i, c := range f.outputRows[o][:len(adjoint)] {
			adjoint[i] += c * noise
		}
	}
	next := b.next[:len(adjoint)]
	clear(next)
	for i, x := range adjoint {
		scores[i] += weight * x * x
		for j, a := range f.transition[i*n:][:len(next)] {
			next[j] += a * x
		}
	}
	b.adjoint, b.next = next, adjoint
}

func (b *innovationBlock) computeObservedScores(f *kalmanFilter, length int) {
	clear(b.observed)
	clear(b.adjoint)
	for t := length - 1; t >= 0; t-- {
		b.stepBackward(f, b.innovations[t*b.outputCount:], b.observed, 1)
	}
}

// computeExpectedScores sums the backward pass's response to an impulse of one standard deviation
// in each output, which is the expectation for white innovations.
func (b *innovationBlock) computeExpectedScores(f *kalmanFilter, length int) {
	clear(b.expected)
	for o, variance := range f.steady.innovationVariance {
		clear(b.adjoint)
		b.impulse[o] = math.Sqrt(variance)
		for remaining := length; remaining > 0; remaining-- {
			b.stepBackward(f, b.impulse, b.expected, float64(remaining))
			b.impulse[o] = 0
		}
	}
}

// getRoughness returns half the mean squared difference of an output's consecutive innovations.
// Its white noise cannot be larger.
func (b *innovationBlock) getRoughness(output, length int) float64 {
	sum := 0.0
	for t := 1; t < length; t++ {
		difference := b.innovations[t*b.outputCount+output] - b.innovations[(t-1)*b.outputCount+output]
		sum += difference * difference
	}
	return sum / float64(2*(length-1))
}

// adapt refits the noise variances and the gains, if a block is complete.
func (f *kalmanFilter) adapt(sensors []sensor, scales *responseScales) {
	b := &f.block
	length := len(b.innovations) / b.outputCount
	isOutlier := b.energy > outlierEnergyRatio*float64(cap(b.innovations))
	if length < b.capacity && (!isOutlier || length < minBlockLength) {
		return
	}
	if b.count++; isOutlier || b.count <= settlingBlocks || b.count%blockStride == 0 {
		f.fitVariances(sensors, scales, length)
		for i := 0; i < maxRiccatiIterations && (f.iterateRiccati() > riccatiTolerance || i < 2); i++ {
		}
	}
	b.innovations, b.energy = b.innovations[:0], 0
}

// raiseNoise makes the outputs at least as noisy as a burst of outliers was, and starts the fit again.
func (f *kalmanFilter) raiseNoise(burst *outlierBurst) {
	for o, output := range f.outputs {
		f.outputVariance[o] = max(f.outputVariance[o], burst.getVariance(output))
	}
	f.block.reset()
}

// boundProcessNoise limits the process noise of the states that enter an output, by the roughness of its innovations. A
// smooth error, as from a wrong stiffness, would otherwise pass for noise on a measured position, which then says nothing
// about its velocity.
func (f *kalmanFilter) boundProcessNoise(output int, roughness float64) {
	for i, c := range f.outputRows[output] {
		if c != 0 && !slices.ContainsFunc(f.outputRows[:output], func(row []float64) bool { return row[i] != 0 }) {
			f.processVariance[i] = min(f.processVariance[i], max(maxRoughnessRatio*roughness/(c*c), minVariance))
		}
	}
}

func (f *kalmanFilter) fitVariances(sensors []sensor, scales *responseScales, length int) {
	b := &f.block
	b.computeObservedScores(f, length)
	b.computeExpectedScores(f, length)
	fitGain := max(minFitGain, 1/float64(b.count+1))
	fit := func(variance float64, index int, minDegrees float64) float64 {
		ratio := b.observed[index] / b.expected[index]
		if !(ratio < math.Inf(1)) || (ratio < 1 && variance*b.expected[index] < minDegrees) {
			return variance
		}
		return variance * (1 + fitGain*(ratio-1))
	}
	for i, variance := range f.processVariance {
		minDegrees := minDegreesOfFreedom
		if i >= len(f.states) {
			minDegrees = minDisturbanceDegreesOfFreedom
		}
		f.processVariance[i] = fit(variance, i, minDegrees)
	}
	maxGrowth, minRatio := float64(maxNoiseGrowth), minRoughnessRatio
	if f.isBounded {
		maxGrowth, minRatio = maxBoundingNoiseGrowth, 0
	}
	for o, variance := range f.outputVariance {
		sensor := &sensors[f.outputs[o]]
		quantization := computeQuantizationVariance(sensor.getResolution())
		f.correlatedVariance[o] = quantization * sensor.getCorrelationLength(maxCorrelationBlocks*float64(b.capacity))
		roughness := b.getRoughness(o, length)
		if !f.isBounded {
			f.boundProcessNoise(o, roughness)
			retained := retainedNoiseRatio * scales.outputs[f.outputs[o]]
			variance = min(variance, max(retained*retained, maxRoughnessRatio*roughness))
		}
		variance = min(fit(variance, f.size+o, minDegreesOfFreedom), max(variance, roughness), maxGrowth*variance)
		f.outputVariance[o] = max(variance, minRatio*roughness, quantization, minVariance)
	}
}
