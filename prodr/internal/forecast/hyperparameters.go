package forecast

// The sizes of the fast learner.
const (
	featureCount    = 8 // of a channel: see [filterBank]
	observerCount   = 4 // the last sample, and three low-pass filters
	forecasterCount = 3
	predictorCount  = observerCount + forecasterCount + 2 // and the tracker, and zero

	predictorTracker = predictorCount - 2
	predictorZero    = predictorCount - 1
)

// nominalTimeConstant is the time constant, in rounds, at which the hyperparameters count samples.
const nominalTimeConstant = 32

// hyperparameters are the fast learner's constants. Times are in the target's time
// constant, and rates in its inverse. They were fitted by coordinate search on
// randomly drawn sinusoids, oscillations, drifts, steps and turbulence, with exact and with
// mismatched models. None is tied to a frequency or to a scale.
var hyperparameters = struct {
	// The bank.
	smoothing            [3]float64 // the low-pass filters' rates: medium, fast, and the mean's
	resonance, bandwidth [2]float64 // the resonators' angular frequencies and rates of decay

	// The forecasters.
	featureCounts  [forecasterCount]int     // how many of the features each reads
	memory, growth [forecasterCount]float64 // its time constant is the minimum of memory and growth × its age
	ridge          [forecasterCount]float64 // in samples
	featureRidge   [6]float64               // relative: the level, then each filter in the features' order
	refitInterval  float64                  // time between fits
	bandFraction   float64                  // of the power in the band, which caps the ridge's scale
	maxDeviation   float64                  // of a forecast from the mean, relative to the recent peak
	peakDecay      float64

	// The tracker.
	sinusoidMemory, sinusoidDamping float64
	sinusoidRidge                   [3]float64 // on v, a and ω², in samples at nominalTimeConstant
	priorFrequency, maxFrequency    float64    // angular frequencies: the prior's, and the table's last
	sinusoidPrior                   float64    // its initial weight in the blend, relative to an observer's

	// The warm-up.
	rampTime, significanceThreshold float64 // its duration, and the squared standard errors that its mean must exceed

	// The blend within a channel.
	outlierThreshold, noiseMemory float64 // a squared error beyond outlierThreshold × its mean is weighted down
	zeroPrior                     float64 // zero's initial weight, relative to an observer's
	blendRate, blendFixedShare    float64 // its learning rate per sample, and its fixed share

	// The mixture within a group.
	mixRate, mixFixedShare, lossMemory float64
	blendPrior                         float64 // the blend's initial weight, relative to each predictor's
}{
	smoothing: [3]float64{5, 18, 0.01}, resonance: [2]float64{1.25, 2.35}, bandwidth: [2]float64{0.5, 1.5},

	featureCounts: [forecasterCount]int{5, 8, 8}, memory: [forecasterCount]float64{3.7, 14, 400}, growth: [forecasterCount]float64{3.5, 0.22, 3},
	ridge: [forecasterCount]float64{30, 9, 9}, featureRidge: [6]float64{4, 0.9, 0.2, 30, 2, 55},
	refitInterval: 0.6, bandFraction: 0.18, maxDeviation: 1.4, peakDecay: 0.2,

	sinusoidMemory: 1.2, sinusoidDamping: 0.015, sinusoidRidge: [3]float64{0.1, 0.05, 0.04}, priorFrequency: 2, maxFrequency: 6, sinusoidPrior: 3.5,

	rampTime: 3, significanceThreshold: 6,

	outlierThreshold: 16, noiseMemory: 2.6, zeroPrior: 1, blendRate: 0.37, blendFixedShare: 0.035,

	mixRate: 0.25, mixFixedShare: 0.01, lossMemory: 6, blendPrior: 10,
}
