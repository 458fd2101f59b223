package lti

import (
	"math"
	"math/cmplx"
)

// SecondOrderActuator has the transfer function
//
//	Gain · e^(−s·Delay) / (1 + Lag·s + Kappa·Lag²·s²).
//
// With Kappa = 0 it is an [Actuator]; Kappa = 1/(4ζ²) gives the damping ratio ζ. An attitude
// loop is of second order, and a first-order fit to it overstates both gain and delay.
type SecondOrderActuator struct {
	Gain       float64
	Lag, Delay float64 // s
	Kappa      float64 // 0 to 1
}

// ReduceOrder returns the first-order actuator with the same Lag + Delay, and about the same
// magnitude at the frequency 1/Lag.
func (a SecondOrderActuator) ReduceOrder() Actuator {
	return Actuator{Gain: a.Gain, Lag: a.Lag * (1 - a.Kappa), Delay: a.Delay + a.Lag*a.Kappa}
}

// IntegrateResponse returns the exact integral of the output up to each of the increasing
// stamps, plus a constant. commands[k] is held from commandTimes[k]; the actuator is at rest
// under commands[0] before that. Times are in seconds and may be unevenly spaced.
//
// The transfer function is split into two first-order modes, which may be complex. The
// integral of a mode's output y is the integral of its input minus τ·y.
func (a SecondOrderActuator) IntegrateResponse(commandTimes, commands, stamps []float64) []float64 {
	modes := a.splitModes(commands[0])
	integral := make([]float64, len(stamps))
	k, commandIntegral := 0, 0.0
	for i, stamp := range stamps {
		// Subtract stamps first: they may be large, and Delay is small.
		for ; k+1 < len(commandTimes) && stamp-commandTimes[k+1] >= a.Delay; k++ {
			interval := commandTimes[k+1] - commandTimes[k]
			commandIntegral += commands[k] * interval
			for m := range modes {
				modes[m].output = modes[m].predictOutput(interval, commands[k], &modes[m].commandDecay)
			}
		}
		elapsed := stamp - commandTimes[k] - a.Delay
		sum := commandIntegral + commands[k]*elapsed
		for m := range modes {
			sum -= real(modes[m].weight * modes[m].predictOutput(max(elapsed, 0), commands[k], &modes[m].stampDecay))
		}
		integral[i] = a.Gain * sum
	}
	return integral
}

// splitModes returns the partial fractions of the transfer function, at rest under a command.
func (a SecondOrderActuator) splitModes(command float64) []mode {
	const minDiscriminant = 1e-8 // separates a double pole
	discriminant := 1 - 4*a.Kappa
	if math.Abs(discriminant) < minDiscriminant {
		discriminant = minDiscriminant
	}
	root := cmplx.Sqrt(complex(discriminant, 0))
	var modes []mode
	for _, sign := range []complex128{1, -1} {
		fraction := (1 + sign*root) / 2
		if tau := fraction * complex(a.Lag, 0); real(tau) > 0 {
			modes = append(modes, mode{rate: 1 / tau, weight: sign * fraction * tau / root, output: complex(command, 0)})
		}
	}
	return modes
}

// mode is one first-order term: rate is 1/τ, and weight is its residue times τ.
type mode struct {
	rate, weight, output     complex128
	commandDecay, stampDecay decayCache
}

// decayCache holds e^(−interval/τ) for a recent interval. Most intervals differ only by jitter.
type decayCache struct {
	interval float64
	factor   complex128
}

// predictOutput returns the output after a command has been held for interval seconds.
func (m *mode) predictOutput(interval, command float64, cache *decayCache) complex128 {
	const maxExpansion = 1e-3 // the second-order series of e^x is exact to 2e-10 within it
	x := complex(cache.interval-interval, 0) * m.rate
	if cache.factor == 0 || math.Abs(real(x))+math.Abs(imag(x)) > maxExpansion {
		*cache, x = decayCache{interval, cmplx.Exp(complex(-interval, 0) * m.rate)}, 0
	}
	return complex(command, 0) + cache.factor*(1+x*(1+0.5*x))*(m.output-complex(command, 0))
}
