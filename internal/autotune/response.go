package autotune

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/lti"
)

const (
	lagCount   = 16
	delayCount = 16

	hypothesisCount = lagCount * delayCount

	// channelCount is the number of axes that share one response: roll and pitch, or x and y.
	channelCount = 2

	// maxUnexplained is the largest fraction of a block's output power that its best hypothesis may leave.
	// A block above it is dominated by noise or by a disturbance, which bias a closed-loop estimate.
	maxUnexplained = 0.2
	// blockForgetting is the factor by which each accepted block discounts the earlier ones.
	blockForgetting = 0.85
	// confidenceRatio bounds the cost of a plausible hypothesis, relative to the least cost.
	confidenceRatio = 1.1
	// gridResolution is the fraction of the output power that the spacing of the grid can leave unexplained. With
	// precise sensors, a shorter lag plus a delay may fit better by this much, which is no reason to change.
	gridResolution = 0.02
	// changeRatio is the cost of the estimate in a block, relative to the least, that shows a change.
	changeRatio = 4
	// The range of a plausible gain.
	minGain, maxGain = 0.25, 4
)

// responseOptions configure a responseEstimator. Times are in seconds.
type responseOptions struct {
	period         float64 // at which the signals are resampled; also the resolution of the delay
	blockLength    int     // in periods
	minLag, maxLag float64
	highPass       float64 // corner frequency below which disturbances are rejected, rad/s
	crossover      float64 // typical of the loop around the actuator, rad/s
	integrating    bool    // the output is the integral of the actuator's output
}

type channels = [channelCount]float64

// moments are the sums from which each hypothesis' least-squares gain and cost follow.
type moments struct {
	output      float64
	cross, auto [hypothesisCount]float64 // by hypothesis.getIndex
}

// A hypothesis indexes the grid of lags and delays.
type hypothesis struct{ lag, delay int }

func (h hypothesis) getIndex() int { return h.delay*lagCount + h.lag }

func (m *moments) getCost(h hypothesis) float64 {
	gain := m.getGain(h)
	if !(gain >= minGain && gain <= maxGain) {
		return m.output
	}
	return max(m.output-gain*m.cross[h.getIndex()], 1e-6*m.output)
}

func (m *moments) getGain(h hypothesis) float64 {
	return m.cross[h.getIndex()] / m.auto[h.getIndex()]
}

func (m *moments) findBest() (best hypothesis, cost float64) {
	cost = math.Inf(1)
	for lag := range lagCount {
		for delay := range delayCount {
			if c := m.getCost(hypothesis{lag, delay}); c < cost {
				best, cost = hypothesis{lag, delay}, c
			}
		}
	}
	return best, cost
}

// A Response is an identified actuator.
type Response struct {
	Actuator lti.Actuator
	// Uncertainty is the time by which the phase delay at the loop's crossover could plausibly be longer, s.
	Uncertainty float64
	Silent      bool // the sensor was constant in the last block, so it is probably not there
	BlockCount  int  // of accepted blocks since the actuator last changed; zero means that nothing is known
}

// responseEstimator fits a gain, a lag and a delay to a command and a sensor that measures its effect
// directly, such as a gyroscope for the motors. It scores a grid of hypotheses by their output error, over
// blocks of samples, and keeps only blocks that some hypothesis explains.
type responseEstimator struct {
	options  responseOptions
	response Response

	// The resampler.
	started          bool
	elapsed          float64 // in the current period
	inputIntegral    channels
	lastOutput, edge channels // the output at the last sample, and at the start of the current period

	inputFilter, outputFilter [channelCount]highPassFilter
	lags                      [lagCount]float64
	lagFilters                [lagCount][channelCount]lti.ActuatorFilter
	regressors                regressors
	sampleCount               int

	block, total moments
	current      hypothesis
}

// regressors are the lag filters' recent outputs and their power, in rings of one row for each delay. Each ring is
// stored twice, so that the rows from the newest on are contiguous, and in the order of the hypotheses.
type regressors struct {
	outputs [channelCount][2 * hypothesisCount]float64
	power   [2 * hypothesisCount]float64
}

func newResponseEstimator(o responseOptions) *responseEstimator {
	e := &responseEstimator{options: o}
	floats.LogSpan(e.lags[:], o.minLag, o.maxLag)
	for i, lag := range e.lags {
		for c := range channelCount {
			e.lagFilters[i][c].Configure(lti.Actuator{Gain: 1, Lag: lag}, o.period)
		}
	}
	return e
}

// interrupt discards the current block, after a gap in the signals.
func (e *responseEstimator) interrupt() { e.started = false }

// update takes the input that was held for the last dt seconds, and the output at the end of that time.
func (e *responseEstimator) update(input, output channels, dt float64) {
	if !e.started {
		e.restart(input, output)
		return
	}
	period := e.options.period
	for remaining := dt; remaining > 0; {
		step := min(remaining, period-e.elapsed)
		remaining, e.elapsed = remaining-step, e.elapsed+step
		for c := range channelCount {
			e.inputIntegral[c] += step * input[c]
		}
		if e.elapsed >= period*(1-1e-6) {
			var edge channels
			for c := range channelCount {
				edge[c] = output[c] + remaining/dt*(e.lastOutput[c]-output[c])
			}
			e.addPeriod(edge)
		}
	}
	e.lastOutput = output
}

// restart puts every filter at rest under the given signals.
func (e *responseEstimator) restart(input, output channels) {
	e.started, e.elapsed, e.inputIntegral, e.lastOutput, e.edge = true, 0, channels{}, output, output
	e.block, e.sampleCount, e.regressors = moments{}, 0, regressors{}
	for c := range channelCount {
		e.inputFilter[c], e.outputFilter[c] = highPassFilter{previous: input[c]}, highPassFilter{previous: output[c]}
		if e.options.integrating {
			e.outputFilter[c].previous = 0
		}
		for i := range lagCount {
			e.lagFilters[i][c].Reset(0)
		}
	}
}

// highPassFilter is s/(s+a)², up to a constant factor.
type highPassFilter struct{ previous, first, second float64 }

func (f *highPassFilter) apply(value, pole float64) float64 {
	f.first = pole*f.first + value - f.previous
	f.previous, f.second = value, pole*f.second+f.first
	return f.second
}

// addPeriod takes the output at the end of a period.
func (e *responseEstimator) addPeriod(edge channels) {
	o, r, newest := &e.options, &e.regressors, (delayCount-1-e.sampleCount%delayCount)*lagCount
	pole := 1 - o.highPass*o.period
	var power [lagCount]float64
	for c := range channelCount {
		// The actuator's mean output over the period.
		mean := (edge[c] + e.edge[c]) / 2
		if o.integrating {
			mean = (edge[c] - e.edge[c]) / o.period
		}
		output := e.outputFilter[c].apply(mean, pole)
		input := e.inputFilter[c].apply(e.inputIntegral[c]/o.period, pole)
		for i := range lagCount {
			x := e.lagFilters[i][c].Step(input)
			r.outputs[c][newest+i], r.outputs[c][newest+hypothesisCount+i] = x, x
			power[i] += x * x
		}
		e.block.output += output * output
		floats.AddScaled(e.block.cross[:], output, r.outputs[c][newest:][:hypothesisCount])
	}
	e.edge, e.elapsed, e.inputIntegral = edge, 0, channels{}
	copy(r.power[newest:], power[:])
	copy(r.power[newest+hypothesisCount:], power[:])
	floats.Add(e.block.auto[:], r.power[newest:][:hypothesisCount])
	if e.sampleCount++; e.sampleCount%o.blockLength == 0 {
		e.finishBlock()
		e.block = moments{}
	}
}

// finishBlock adds the block to the total, weighted by the inverse of its residual power, if it is explained.
func (e *responseEstimator) finishBlock() {
	const minOutputPower = 1e-12
	_, cost := e.block.findBest()
	e.response.Silent = e.block.output <= minOutputPower
	if e.response.Silent || !(cost <= maxUnexplained*e.block.output) {
		return
	}
	if e.response.BlockCount >= convergedBlockCount && e.block.getCost(e.current) > max(changeRatio*cost, maxUnexplained*e.block.output) {
		// The actuator seems to have changed. Without excitation a block may show the controller's inverse
		// instead, so this one is discarded too, and the excitation starts again.
		e.total, e.response.BlockCount = moments{}, 0
		return
	}
	e.total.output = blockForgetting*e.total.output + e.block.output/cost
	for i := range hypothesisCount {
		e.total.cross[i] = blockForgetting*e.total.cross[i] + e.block.cross[i]/cost
		e.total.auto[i] = blockForgetting*e.total.auto[i] + e.block.auto[i]/cost
	}
	e.updateResponse()
}

// updateResponse keeps the current hypothesis for as long as it is plausible, so that later blocks with a
// narrow spectrum, which cannot tell lag from delay, do not move it.
func (e *responseEstimator) updateResponse() {
	best, leastCost := e.total.findBest()
	r := &e.response
	if r.BlockCount++; r.BlockCount <= convergedBlockCount || e.total.getCost(e.current) > max(confidenceRatio*leastCost, gridResolution*e.total.output) {
		e.current, r.Uncertainty = best, math.Inf(1)
	}
	getLatency := func(h hypothesis) float64 {
		return math.Atan(e.options.crossover*e.lags[h.lag])/e.options.crossover + float64(h.delay)*e.options.period
	}
	longest := 0.0
	for lag := range lagCount {
		for delay := range delayCount {
			if h := (hypothesis{lag, delay}); e.total.getCost(h) <= confidenceRatio*leastCost {
				longest = max(longest, getLatency(h))
			}
		}
	}
	r.Uncertainty = min(r.Uncertainty, longest-getLatency(e.current))
	r.Actuator = lti.Actuator{Gain: e.total.getGain(e.current), Lag: e.lags[e.current.lag], Delay: float64(e.current.delay) * e.options.period}
}
