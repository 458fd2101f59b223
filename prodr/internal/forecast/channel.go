package forecast

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// channel predicts one scalar signal z's contribution to the target.
type channel struct {
	bank        *filterBank
	forecastSum *forecastSum
	entry       []float64  // p, for z's direction
	responses   []response // by input

	sampleCount float64 // since it started; 0 while it is idle
	s           featureVector
	noise       float64 // mean squared error of the blend's next sample
	bandPower   float64 // mean square of z between the mean and the medium low-pass filter
	peak        float64 // of z's distance from its mean

	newest          moments // since the last fit
	fitCount        int     // passes over all forecasters
	samplesSinceFit float64
	forecasters     [forecasterCount]forecaster
	tracker         sinusoidTracker
	warmup          warmup

	predictorWeights   predictorVector // the blend's weights
	squaredErrors      predictorVector // squared errors since the last weight update
	samplesSinceUpdate int
}

// response maps a channel's state to one input's target.
type response struct {
	gain          float64                        // Σ G_i, the target of a steady z = 1
	absoluteGain  float64                        // Σ |G_i|, the largest target of any |z| ≤ 1
	weights       [forecasterCount]featureVector // a forecaster's summed forecast is weightsᵀs
	sinusoidTable sinusoidTable
}

const restartRatio = 1000

// hasScaleChanged reports whether z's scale differs from that of the running statistics by more
// than restartRatio, as after a constant signal or an extreme outlier.
func (c *channel) hasScaleChanged(z, delta float64) bool {
	return (math.Abs(delta) > restartRatio*c.peak && delta*delta > restartRatio*c.noise) ||
		math.Abs(c.s[meanIndex]) > 100*restartRatio*(math.Abs(z)+math.Abs(c.s[mediumLowPassIndex]))
}

func (c *channel) start(z float64) {
	c.sampleCount, c.s, c.noise, c.bandPower, c.peak = 1, featureVector{levelIndex: z}, 0, 0, 0
	c.newest, c.samplesSinceFit, c.squaredErrors, c.samplesSinceUpdate = moments{}, 0, predictorVector{}, 0
	for k := range c.forecasters {
		f := &c.forecasters[k]
		f.moments, f.theta = moments{}, featureVector{}
	}
	for j := range c.responses {
		clear(c.responses[j].weights[:])
	}
	c.tracker, c.warmup, c.fitCount = sinusoidTracker{}, warmup{meanWeight: 1}, 0
	c.predictorWeights = predictorVector{1, 1, 1, 1, 0.5, 0.5, 0.5, hyperparameters.sinusoidPrior, hyperparameters.zeroPrior}
	floats.Scale(1/floats.Sum(c.predictorWeights[:]), c.predictorWeights[:])
}

// observe takes the next sample.
func (c *channel) observe(z float64) {
	s, b := &c.s, c.bank
	delta := z - s[levelIndex]
	if c.sampleCount == 0 || (c.sampleCount > b.tau && c.hasScaleChanged(z, delta)) {
		c.start(z)
		return
	}
	f := &c.forecasters
	residuals := predictorVector{
		delta, delta + s[mediumLowPassIndex], delta + s[fastLowPassIndex], delta + s[meanIndex],
		delta - f[0].theta.dot(s), delta - f[1].theta.dot(s), delta - f[2].theta.dot(s), delta - c.tracker.v, z,
	}
	blended := c.predictorWeights.dot(&residuals)

	// Cap a sample's weighted squared error at outlierThreshold times the noise, so that
	// neither an outlier nor the filters' response to it biases the fit.
	squared, weight := blended*blended, 1.0
	if threshold := hyperparameters.outlierThreshold * c.noise; squared > threshold && c.sampleCount > 5 {
		weight = fastMax(threshold/squared, 1.0/restartRatio)
	}
	c.sampleCount++
	sampleFraction := 1 / c.sampleCount
	c.noise += (weight*squared-c.noise)*fastMax(sampleFraction*(1+2*sampleFraction), b.noiseFilterGain) + subnormalGuard
	c.newest.add(s, delta, weight)
	c.samplesSinceFit++
	c.tracker.observe(b, delta, weight, c.noise)
	c.updateWeights(&residuals, weight/c.noise)

	b.advance(s, delta, 1-sampleFraction)
	if !c.warmup.isDone {
		c.warmup.observe(c)
	}
	inBand := s[meanIndex] - s[mediumLowPassIndex]
	c.bandPower += (inBand*inBand-c.bandPower)*fastMax(sampleFraction, b.bandFilterGain) + subnormalGuard
	c.peak = fastMax(math.Abs(s[meanIndex]), c.peak*b.peakForgettingFactor) + subnormalGuard
}

// updateWeights updates predictorWeights by a tempered Gaussian likelihood of the residuals.
func (c *channel) updateWeights(residuals *predictorVector, precision float64) {
	c.squaredErrors.addSquares(precision, residuals)
	if c.samplesSinceUpdate++; c.samplesSinceUpdate >= c.bank.weightUpdateInterval || c.sampleCount < 10 {
		updateExponentialWeights(c.predictorWeights[:], c.squaredErrors[:], hyperparameters.blendRate, hyperparameters.blendFixedShare*float64(c.samplesSinceUpdate)/c.bank.tau)
		c.squaredErrors, c.samplesSinceUpdate = predictorVector{}, 0
	}
}

// predict adds each predictor's contribution to an input's target to expertPredictions, and
// returns their blend. A forecast is limited to what a signal of the recent peak could cause.
func (c *channel) predict(input int, expertPredictions *expertVector) float64 {
	s, r := &c.s, &c.responses[input]
	gain := r.gain
	level, deviation := gain*s[levelIndex], gain*s[meanIndex]
	mean, limit := level-deviation, hyperparameters.maxDeviation*c.peak*r.absoluteGain
	predictions := predictorVector{level, level - gain*s[mediumLowPassIndex], level - gain*s[fastLowPassIndex], mean}
	for k := range forecasterCount {
		predictions[observerCount+k] = mean + linalg.Clamp(deviation+r.weights[k].dot(s), -limit, limit)
	}
	predictions[predictorTracker] = mean + linalg.Clamp(deviation+c.tracker.sumForecast(&r.sinusoidTable), -limit, limit)
	if c.warmup.rampGain < 1 {
		c.warmup.applyRamp(&predictions, mean)
	}
	expertPredictions.getPredictors().add(&predictions)
	return c.predictorWeights.dot(&predictions)
}

// refit fits one forecaster. The first also adds the newest moments to all.
func (c *channel) refit(k int) {
	tau := c.bank.tau
	if k == 0 {
		for i := range c.forecasters {
			c.forecasters[i].accumulateMoments(&c.newest, c.samplesSinceFit/fastMin(hyperparameters.memory[i]*tau, hyperparameters.growth[i]*(c.sampleCount+tau/3)))
		}
		c.newest, c.samplesSinceFit = moments{}, 0
		c.fitCount++
		for i, x := range c.s {
			if x*x < subnormalGuard {
				c.s[i] = 0
			}
		}
	}
	// A long memory changes slowly, so it is fitted at every second or fourth pass.
	if c.sampleCount > 8*tau && c.fitCount%(1<<k) != 0 {
		return
	}
	// The prior on θ shrinks as samples come closer together. A sensor's noise,
	// which lies above the band and calls for large θ, must not tighten it.
	sampleDensity := tau / nominalTimeConstant
	scale := sampleDensity * fastMin(sampleDensity*c.noise, hyperparameters.bandFraction*c.bandPower+1e-3*c.noise)
	f := &c.forecasters[k]
	f.fit(hyperparameters.featureCounts[k], &c.bank.ridge, hyperparameters.ridge[k]*scale)
	c.forecastSum.computeWeights(c.responses, k, &f.theta, c.entry)
}
