package adaptation

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/likelihood"
	"github.com/prodr/prodr/internal/lti"
)

// The orders of the autoregression which models the disturbance's increments: in a search, and to
// verify its result.
const searchOrder, verificationOrder = 12, 30

// relativeNoiseFloor is the innovation variance, relative to that of the commands' increments, below
// which hypotheses differ only by rounding or discretisation error.
const relativeNoiseFloor = 1e-4

// window scores actuator hypotheses on a copy of one input's recent past.
//
// The comparison is unbiased only if the disturbance's model has all the information that the
// commands had. Otherwise a wrong hypothesis gains by mixing the commands into the disturbance.
type window struct {
	commands, responses []float64
	hintIncrements      []float64
	isVerifying         bool    // with verificationOrder
	usesHints           bool    // as further regressors
	interval            float64 // s between samples
	noiseFloor          float64

	filter          lti.ActuatorFilter
	clippedCommands []float64
	increments      []float64        // of the disturbance that a hypothesis implies
	regressions     [2][2]regression // by isVerifying, then usesHints
}

// regression predicts the last of several signals from its own past, and from the past and the
// present of the others.
type regression struct {
	order   int
	moments *mat.SymDense
	solver  *likelihood.Autoregression
}

func newRegression(order, signalCount int) regression {
	size := signalCount * (order + 1)
	return regression{order, mat.NewSymDense(size, nil), likelihood.NewAutoregression(size-1, 1)}
}

func newWindow() window {
	newSignal := func() []float64 { return make([]float64, windowLength) }
	w := window{
		commands: newSignal(), responses: newSignal(), hintIncrements: newSignal(), increments: newSignal(), clippedCommands: newSignal(),
		regressions: [2][2]regression{{newRegression(searchOrder, 1), newRegression(searchOrder, 2)}, {newRegression(verificationOrder, 1), newRegression(verificationOrder, 2)}},
	}
	w.filter.Configure(lti.Actuator{Delay: windowLength}, 1) // allocates the longest delay line
	return w
}

// load copies the newest samples of a level, and reports whether its hints vary.
func (w *window) load(l *level, interval float64) (hasHints bool) {
	length := min(l.count, windowLength)
	w.commands, w.responses, w.hintIncrements, w.increments = w.commands[:length], w.responses[:length], w.hintIncrements[:length], w.increments[:length]
	w.interval, w.usesHints, w.isVerifying = interval, false, false
	lastHint := l.samples[(l.count-length)%windowLength].hint
	for t := range length {
		s := &l.samples[uint(l.count-length+t)%windowLength]
		w.commands[t], w.responses[t], w.hintIncrements[t] = s.command, s.response, s.hint-lastHint
		hasHints, lastHint = hasHints || s.hint != lastHint, s.hint
	}
	roughness := floats.Distance(w.commands[1:], w.commands[:length-1], 2)
	w.noiseFloor = relativeNoiseFloor*roughness*roughness/float64(length) + 1e-200
	return hasHints
}

// getSampleCount returns the number of samples that are scored.
func (w *window) getSampleCount() float64 {
	return float64(len(w.commands) - w.getSkipped() - w.getRegression().order)
}

// getSkipped returns the number of initial samples that depend on the actuator's unknown state.
func (w *window) getSkipped() int { return 1 + len(w.commands)/16 }

// score returns the negative log-likelihood of a hypothesis.
func (w *window) score(a lti.Actuator) float64 { return w.scoreCommands(a, w.commands) }

func (w *window) scoreCommands(a lti.Actuator, commands []float64) float64 {
	w.filter.Configure(a, w.interval)
	w.filter.Reset(commands[0])
	previous, responses, increments := 0.0, w.responses[:len(commands)], w.increments[:len(commands)]
	for t, command := range commands {
		disturbance := responses[t] - w.filter.Step(command)
		increments[t], previous = disturbance-previous, disturbance
	}
	r, signals, n := w.getRegression(), [...][]float64{w.hintIncrements[w.getSkipped():], w.increments[w.getSkipped():]}, w.getSampleCount()
	if w.usesHints {
		r.setMoments(signals[:], int(n))
	} else {
		r.setMoments(signals[1:], int(n))
	}
	variance := math.Exp(2 / n * r.solver.Fit(r.moments, n, 1e-6*w.noiseFloor))
	return n / 2 * math.Log(variance+w.noiseFloor)
}

// computeEffectiveFraction returns the fraction of the samples that carry the last score: a Gaussian's kurtosis over that of
// the increments. The score assumes a steady variance, so after a step or a gust it overstates its evidence by the inverse.
func (w *window) computeEffectiveFraction() float64 {
	const gaussianKurtosis = 3
	increments := w.increments[w.getSkipped():]
	var squares, fourthPowers float64
	for _, x := range increments {
		square := x*x + w.noiseFloor
		squares, fourthPowers = squares+square, fourthPowers+square*square
	}
	return min(1, gaussianKurtosis*squares*squares/(fourthPowers*float64(len(increments))))
}

// setMoments sets entry (i, j) of the block for signals a and b to Σ_{t<n} a[t+i] b[t+j]. Each
// follows from entry (i−1, j−1).
func (r *regression) setMoments(signals [][]float64, n int) {
	raw, order := r.moments.RawSymmetric(), r.order
	for row, a := range signals {
		for column := row; column < len(signals); column++ {
			b, block := signals[column], raw.Data[(order+1)*(row*raw.Stride+column):]
			for lag := order; lag >= 0 || (column > row && lag >= -order); lag-- {
				i, j := max(-lag, 0), max(lag, 0)
				for sum := floats.Dot(a[i:i+n], b[j:j+n]); ; i, j = i+1, j+1 {
					if block[i*raw.Stride+j] = sum; max(i, j) == order {
						break
					}
					sum += a[n+i]*b[n+j] - a[i]*b[j]
				}
			}
		}
	}
}

func (w *window) getRegression() *regression {
	i, j := 0, 0
	if w.isVerifying {
		i = 1
	}
	if w.usesHints {
		j = 1
	}
	return &w.regressions[i][j]
}
