package forecast

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// featureVector is a channel's features. The first is its last sample z. The others are
// filters driven by z's increments δ, so that a constant offset leaves them at zero:
//
//	s ← D s + b δ.
type featureVector [featureCount]float64

// The index of each filter in a [featureVector]. A resonator has two entries.
const (
	levelIndex = iota
	mediumLowPassIndex
	fastLowPassIndex
	slowResonatorIndex
	_
	fastResonatorIndex
	_
	meanIndex
)

var (
	lowPassIndices   = [3]int{mediumLowPassIndex, fastLowPassIndex, meanIndex} // each holds z minus its low-pass
	resonatorIndices = [2]int{slowResonatorIndex, fastResonatorIndex}
)

// filterBank is the filters D and b, and the other constants that the time constant fixes.
type filterBank struct {
	tau                  float64
	skipWarmUp           bool // see [Options]
	weightUpdateInterval int  // rounds between changes to a blend
	stride               int
	lowPassPoles         [3]float64    // the low-pass filters' poles
	resonatorPoles       [2]complex128 // the resonators'
	inputGains           featureVector // b
	ridge                featureVector

	peakForgettingFactor, noiseFilterGain, bandFilterGain float64 // of a channel's running statistics, per sample

	sinusoidForgettingFactor float64
	sinusoidRidge            [3]float64
	priorSquaredFrequency    float64 // ω², per round
	maxFrequency, tableScale float64 // ω, per round, and the table's entries per unit of it
}

func newFilterBank(tau float64, stride int) *filterBank {
	b := &filterBank{tau: tau, stride: stride, peakForgettingFactor: math.Exp(-hyperparameters.peakDecay / tau), noiseFilterGain: 1 / (hyperparameters.noiseMemory * tau), bandFilterGain: 1 / (5 * tau)}
	b.weightUpdateInterval = max(4, int(tau/8))
	b.inputGains[levelIndex] = 1
	for i, index := range lowPassIndices {
		b.lowPassPoles[i] = math.Exp(-hyperparameters.smoothing[i] / tau)
		b.inputGains[index] = b.lowPassPoles[i]
	}
	for i, index := range resonatorIndices {
		magnitude := math.Exp(-hyperparameters.bandwidth[i] / tau)
		sine, cosine := math.Sincos(hyperparameters.resonance[i] / tau)
		b.resonatorPoles[i], b.inputGains[index] = complex(magnitude*cosine, magnitude*sine), magnitude
	}
	sampleDensity := tau / nominalTimeConstant
	b.sinusoidForgettingFactor, b.priorSquaredFrequency = math.Exp(-1/(hyperparameters.sinusoidMemory*tau)), hyperparameters.priorFrequency*hyperparameters.priorFrequency/(tau*tau)
	b.sinusoidRidge = [3]float64{hyperparameters.sinusoidRidge[0] * sampleDensity, hyperparameters.sinusoidRidge[1] * sampleDensity * tau * tau, hyperparameters.sinusoidRidge[2] * math.Pow(tau, 4)}
	b.maxFrequency = hyperparameters.maxFrequency / tau
	b.tableScale = tableSize / b.maxFrequency
	r := hyperparameters.featureRidge
	b.ridge = featureVector{r[0], r[1], r[2], r[3], r[3], r[4], r[4], r[5]}
	return b
}

// advance takes an increment. While maxPole is below a low-pass filter's pole, that
// filter is the mean of all samples so far, so that it starts without a lag.
func (b *filterBank) advance(s *featureVector, delta, maxPole float64) {
	s[levelIndex] += delta
	s[mediumLowPassIndex] = fastMin(b.lowPassPoles[0], maxPole) * (s[mediumLowPassIndex] + delta)
	s[fastLowPassIndex] = fastMin(b.lowPassPoles[1], maxPole) * (s[fastLowPassIndex] + delta)
	s[meanIndex] = fastMin(b.lowPassPoles[2], maxPole) * (s[meanIndex] + delta)
	slow := b.resonatorPoles[0] * complex(s[slowResonatorIndex], s[slowResonatorIndex+1])
	s[slowResonatorIndex], s[slowResonatorIndex+1] = real(slow)+b.inputGains[slowResonatorIndex]*delta, imag(slow)
	fast := b.resonatorPoles[1] * complex(s[fastResonatorIndex], s[fastResonatorIndex+1])
	s[fastResonatorIndex], s[fastResonatorIndex+1] = real(fast)+b.inputGains[fastResonatorIndex]*delta, imag(fast)
}

// buildBlocks returns D's diagonal blocks, by their index in the feature vector.
func (b *filterBank) buildBlocks() [featureCount]*mat.Dense {
	blocks := [featureCount]*mat.Dense{levelIndex: mat.NewDense(1, 1, []float64{1})}
	for i, index := range lowPassIndices {
		blocks[index] = mat.NewDense(1, 1, []float64{b.lowPassPoles[i]})
	}
	for i, index := range resonatorIndices {
		re, im := real(b.resonatorPoles[i]), imag(b.resonatorPoles[i])
		blocks[index] = mat.NewDense(2, 2, []float64{re, -im, im, re})
	}
	return blocks
}

func (s *featureVector) dot(t *featureVector) float64 {
	return (s[0]*t[0] + s[1]*t[1] + (s[2]*t[2] + s[3]*t[3])) + (s[4]*t[4] + s[5]*t[5] + (s[6]*t[6] + s[7]*t[7]))
}

// fastMin and fastMax are min and max without the handling of NaN, which triples the cost.
func fastMin(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func fastMax(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
