package estimation

import "github.com/prodr/prodr/internal/linalg"

// InnovationGate is a chi-square test that tells a disturbance from a fault in the measurement.
// Innovations are weighted so that a size of 1 takes half of an input's range to cancel.
//
// The test's variance is the larger of the measured noise and a prior: a disturbance may step
// by as much as the actuators can meet.
type InnovationGate struct {
	// Variance is the mean square of the weighted innovation about its running mean.
	Variance float64
	// Power is the mean square of the weighted innovation.
	Power float64

	maxGrowth    float64 // of an innovation, relative to the recent ones
	runningMean  []float64
	meanGain     float64 // of runningMean, at the last accepted innovation
	sampleCount  float64
	countPower   float64 // the weighted square of one quantisation step in every state
	lastRejected bool
	rejected     []float64 // the last innovation, if lastRejected
}

const (
	maxDisturbanceStep = 2 // the whole range of an input
	maxDeviations      = 6 // standard deviations of the noise
	maxCounts          = 3 // quantisation steps; a differenced velocity may go from one count up to one down
	minPower           = 1e-24
	gateMemory         = 50 // samples
	meanFilterGain     = 0.25

	// A measured state's growth is bounded for limits that are set far too wide. Outputs need a lower bound, since an
	// accepted spike also corrupts the unmeasured states.
	maxStateGrowth, maxOutputGrowth = 1000, 30
)

func newInnovationGate(stateCount int) InnovationGate {
	return InnovationGate{maxGrowth: maxStateGrowth, runningMean: make([]float64, stateCount), rejected: make([]float64, stateCount)}
}

// Accept reports whether an innovation is plausible, and if so updates the statistics. Each
// rejection raises the threshold, so that a lasting change is accepted in the end.
func (g *InnovationGate) Accept(innovation, weights []float64) bool {
	deviation, power := 0.0, 0.0
	mean, weights := g.runningMean[:len(innovation)], weights[:len(innovation)]
	for i, x := range innovation {
		offset, whole := weights[i]*(x-mean[i]), weights[i]*x
		deviation, power = deviation+offset*offset, power+whole*whole
	}
	threshold := float64(maxDisturbanceStep * maxDisturbanceStep)
	if g.Power > 0 && !g.confirmsRejected(innovation, weights) {
		threshold = min(threshold, g.maxGrowth*g.maxGrowth*g.Power)
	}
	threshold = max(threshold, maxDeviations*maxDeviations*g.Variance, maxCounts*maxCounts*g.countPower)
	if g.lastRejected = !(deviation <= threshold); g.lastRejected {
		g.Variance = 1.5 * threshold / (maxDeviations * maxDeviations)
		copy(g.rejected, innovation)
		return false
	}
	g.sampleCount = min(g.sampleCount+1, gateMemory)
	filterGain := 1 / g.sampleCount
	if g.sampleCount > 1 {
		g.Variance += (deviation-g.Variance)*min(filterGain, 0.125) + linalg.SubnormalGuard
	}
	if g.Power += (power - g.Power) * filterGain; g.Power < minPower {
		g.Power = 0
	}
	g.meanGain = max(meanFilterGain, filterGain)
	linalg.UpdateMeans(mean, innovation, g.meanGain)
	return true
}

// setResolution takes each state's quantisation step. Rare steps hardly raise Variance, and are no outliers.
func (g *InnovationGate) setResolution(resolution, weights []float64) {
	g.countPower = 0
	for i, step := range resolution {
		g.countPower += weights[i] * weights[i] * step * step
	}
}

// confirmsRejected reports whether an innovation has the direction of the one just rejected,
// as a disturbance does and the end of a spike does not.
func (g *InnovationGate) confirmsRejected(innovation, weights []float64) bool {
	if !g.lastRejected {
		return false
	}
	product := 0.0
	for i, x := range innovation {
		product += weights[i] * weights[i] * x * g.rejected[i]
	}
	return product > 0
}

func (g *InnovationGate) reset() {
	clear(g.runningMean)
	g.Variance, g.Power, g.sampleCount, g.countPower, g.lastRejected = 0, 0, 0, 0, false
}
