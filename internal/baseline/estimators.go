package baseline

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
)

// NewObserver returns the disturbance observer q = gain·lowpass(G w), with timeConstant in seconds.
func (d *LQR) NewObserver(timeConstant, gain float64) Estimator {
	filterGain, q := -math.Expm1(-d.Period/timeConstant), 0.0
	return func(w []float64) float64 {
		q += filterGain * (gain*floats.Dot(d.G, w) - q)
		return q
	}
}

// NewGPC returns the gradient perturbation controller (Agarwal et al. 2019): online gradient descent on
// q = Σ M_i G w[t−i], against ProDR's delayed target Σ taps[i]·w[t+i]. The step is stepSize divided by the
// mean energy of the features, so that one range of stepSize suits every plant. Its memory grows with
// every step.
func (d *LQR) NewGPC(taps [][]float64, memory int, stepSize float64) Estimator {
	var flatTaps, residuals []float64
	for _, tap := range taps {
		flatTaps = append(flatTaps, tap...)
	}
	horizon, meanEnergy := len(taps), 0.0
	weights, features := make([]float64, memory), make([]float64, memory)
	return func(w []float64) float64 {
		features, residuals = append(features, floats.Dot(d.G, w)), append(residuals, w...)
		t := len(features) - memory
		current := features[t:]
		meanEnergy += (floats.Dot(current, current) - meanEnergy) / float64(t)
		if t > horizon && meanEnergy > 0 {
			delayed := features[t-horizon:][:memory]
			predictionError := floats.Dot(weights, delayed) - floats.Dot(flatTaps, residuals[len(residuals)-len(flatTaps):])
			floats.AddScaled(weights, -stepSize*predictionError/meanEnergy, delayed)
		}
		return floats.Dot(weights, current)
	}
}

// ResonantOptions configure [LQR.NewResonantObserver].
type ResonantOptions struct {
	Taps        [][]float64 // the G_i of the optimal feed-forward Σ G_i w[t+i]
	Direction   []float64   // the residual that a unit disturbance causes
	Frequencies []float64   // of the sinusoids, Hz

	BiasTimeConstant, SinusoidTimeConstant float64 // s
}

// NewResonantObserver returns an observer of a constant plus sinusoids of known frequencies. It feeds
// forward their predicted future.
func (d *LQR) NewResonantObserver(o ResonantOptions) Estimator {
	count := len(o.Frequencies)
	rotations, gains, phasors := make([]complex128, count), make([]complex128, count), make([]complex128, count)
	for i, frequency := range o.Frequencies {
		rotations[i] = cmplx.Rect(1, 2*math.Pi*frequency*d.Period)
		advance := complex(1, 0)
		for _, tap := range o.Taps {
			gains[i] += complex(floats.Dot(tap, o.Direction), 0) * advance
			advance *= rotations[i]
		}
	}
	biasGain, squaredNorm := floats.Dot(d.G, o.Direction), floats.Dot(o.Direction, o.Direction)
	filterGain, bias := -math.Expm1(-d.Period/o.BiasTimeConstant), 0.0
	return func(w []float64) float64 {
		innovation := floats.Dot(o.Direction, w)/squaredNorm - bias
		for _, phasor := range phasors {
			innovation -= real(phasor)
		}
		bias += filterGain * innovation
		q := 0.0
		for i, rotation := range rotations {
			// The last factor inverts the bias filter at this frequency, so the phasor converges in SinusoidTimeConstant.
			correction := complex(2*d.Period/o.SinusoidTimeConstant*innovation, 0) * (rotation - complex(1-filterGain, 0)) / (rotation - 1)
			phasors[i] = (phasors[i] + correction) * rotation
			bias -= real(correction)
			q += real(gains[i] * phasors[i])
		}
		return q + biasGain*bias
	}
}
