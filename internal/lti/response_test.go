package lti

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// The reference is Euler integration of the differential equation.
func TestIntegrateResponseAtUnevenStamps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := SecondOrderActuator{
			Gain: 1.2, Lag: rapid.Float64Range(0.02, 0.3).Draw(t, "lag"), Delay: rapid.Float64Range(0, 0.2).Draw(t, "delay"),
			Kappa: rapid.SampledFrom([]float64{0, 0.1, 0.25, 0.8}).Draw(t, "kappa"),
		}
		times, commands := []float64{0}, rapid.SliceOfN(rapid.Float64Range(-1, 1), 12, 12).Draw(t, "commands")
		for k := range len(commands) - 1 {
			times = append(times, times[k]+rapid.Float64Range(0.01, 0.1).Draw(t, "interval"))
		}
		integral := a.IntegrateResponse(times, commands, times)

		const dt = 1e-5
		output, rate, expected, index, now := commands[0], 0.0, 0.0, 0, 0.0
		for k, stamp := range times {
			for ; now < stamp; now += dt {
				if index+1 < len(times) && now-a.Delay >= times[index+1] {
					index++
				}
				if a.Kappa == 0 {
					rate = (commands[index] - output) / a.Lag
				} else {
					rate += dt * (commands[index] - output - a.Lag*rate) / (a.Kappa * a.Lag * a.Lag)
				}
				output += dt * rate
				expected += dt * a.Gain * output
			}
			if !(math.Abs(integral[k]-integral[0]-expected) < 2e-4) {
				t.Fatalf("integral %g at %g s, expected %g", integral[k]-integral[0], stamp, expected)
			}
		}
	})
}

// A model that is identified in continuous time must be the one that the controller uses.
func TestIntegrateResponseMatchesFilter(t *testing.T) {
	a := SecondOrderActuator{Gain: 0.8, Lag: 0.07, Delay: 2 * period}
	times, commands := make([]float64, 40), make([]float64, 40)
	for k := range times {
		times[k], commands[k] = float64(k)*period, math.Sin(float64(k*k))
	}
	integral, filter := a.IntegrateResponse(times, commands, times), a.ReduceOrder().NewFilter(period)
	for k := range len(times) - 1 {
		if mean, expected := (integral[k+1]-integral[k])/period, filter.Step(commands[k]); math.Abs(mean-expected) > 1e-9 {
			t.Fatalf("step %d: mean output %g, expected %g", k, mean, expected)
		}
	}
}
