package lqr

import (
	"math"
	"math/cmplx"
)

// Search ranges of the margins.
const (
	maxGainFactor         = 20
	maxDelayTimeConstants = 10
)

// IsStable reports whether plain LQR, without limits, stays stable when every command reaches
// the plant delay seconds later, and gain times larger, than the model says. The controller's
// own actuator states follow the undelayed command.
//
// It applies the generalised Nyquist criterion. With Δ(z) the extra gain and delay, and λ the
// eigenvalues of a [locusPoint], the phase of Π(1 − (Δ − 1)λ) falls by π from zero to the Nyquist
// frequency for each unstable pole.
func (d *Design) IsStable(delay, gain float64) bool {
	const maxPhaseStep = 0.05 // of Δ between two evaluations, rad
	delaySteps := delay / d.Problem.Period()
	wholeSteps, fraction := math.Modf(delaySteps)
	computeModelError := func(frequency float64) complex128 {
		return cmplx.Rect(gain*(1-fraction), -frequency*wholeSteps) + cmplx.Rect(gain*fraction, -frequency*(wholeSteps+1)) - 1
	}
	loci, phase := d.getLoci(), 0.0
	for k, end := range loci[1:] {
		start := loci[k]
		width := end.frequency - start.frequency
		startError, endError := computeModelError(start.frequency), computeModelError(end.frequency)
		for i, first := range start.eigenvalues {
			last, previous := end.eigenvalues[i], 1-startError*first
			// Only a factor that can reach zero needs the rotation of Δ resolved.
			if (1+math.Abs(gain))*max(cmplx.Abs(first), cmplx.Abs(last)) >= 1 {
				stepCount := math.Ceil(width * delaySteps / maxPhaseStep)
				for step := 1.0; step < stepCount; step++ {
					position := step / stepCount
					factor := 1 - computeModelError(start.frequency+position*width)*(first+complex(position, 0)*(last-first))
					phase, previous = phase+cmplx.Phase(factor/previous), factor
				}
			}
			phase += cmplx.Phase((1 - endError*last) / previous)
		}
	}
	return math.Abs(phase) < math.Pi/2
}

// DelayMargin returns the extra delay, in seconds, up to which [Design.IsStable] holds at this
// gain. The result is at most ten time constants.
func (d *Design) DelayMargin(gain float64) float64 {
	if !d.IsStable(0, gain) {
		return 0
	}
	limit := maxDelayTimeConstants * d.TimeConstant * d.Problem.Period()
	return findBoundary(limit, func(delay float64) bool { return d.IsStable(delay, gain) })
}

// GainMargins returns the lowest and the highest gain, between 1/20 and 20, at which
// [Design.IsStable] holds without extra delay.
func (d *Design) GainMargins() (low, high float64) {
	limit := math.Log(maxGainFactor)
	return math.Exp(-findBoundary(limit, func(x float64) bool { return d.IsStable(0, math.Exp(-x)) })),
		math.Exp(findBoundary(limit, func(x float64) bool { return d.IsStable(0, math.Exp(x)) }))
}

// findBoundary returns how far from 0 towards limit a condition holds, to within 0.1%.
func findBoundary(limit float64, holds func(float64) bool) float64 {
	inside, outside := 0.0, limit/(1<<16)
	for holds(outside) {
		if outside >= limit {
			return limit
		}
		inside, outside = outside, 2*outside
	}
	for range 10 {
		if middle := (inside + outside) / 2; holds(middle) {
			inside = middle
		} else {
			outside = middle
		}
	}
	return inside
}
