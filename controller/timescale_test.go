package controller

import (
	"math"
	"testing"
)

// The third state is a motor's temperature, with a time constant of a minute.
func TestSlowModeDoesNotSlowLearning(t *testing.T) {
	const filterGain = dt / 60
	withTemperature := with(axis(), func(cfg *Config) {
		cfg.Model.A, cfg.Model.B = []float64{1, dt, 0, 0, 1, 0, 0, 0, 1 - filterGain}, []float64{dt * dt / 2, dt, filterGain}
		cfg.Cost.State = []float64{16, 2, 0.01}
	})
	for _, wind := range []func(float64) float64{gust(0.5), turbulence(1, 1)} {
		expected, plant, temperature := newCart(), newCart(), 0.0
		expected.fly(must(New(axis())), 60, wind, nil)
		plant.fly(must(New(withTemperature)), 60, wind, func(in *Input) {
			temperature += filterGain * (plant.force - temperature)
			in.State = append(in.State, temperature)
		})
		assertAtMost(t, "the logarithm of the cost, relative to that without the temperature", math.Abs(math.Log(plant.cost/expected.cost)), 0.03)
	}
}

func TestExpensiveInputHoldsOnlyMeanLoad(t *testing.T) {
	motor := Config{
		Rate: 100, Model: Model{A: []float64{-2}, B: []float64{2}, Continuous: true},
		Cost: Cost{State: []float64{0.01}, Input: []float64{1}}, Limits: Limits{Min: []float64{-24}, Max: []float64{24}},
	}
	learned, plain := compareWithLQR(motor, 120, func() linearPlant {
		return linearPlant{setpoint: []float64{0}, load: func(time float64) float64 { return 2 * math.Sin(5*time) }}
	})
	assertAtMost(t, "the cost in a periodic load, relative to LQR", learned.cost/plain.cost, 1.5)
	loaded := linearPlant{setpoint: []float64{10}, load: steady(-2)}.simulate(motor, 180)
	assertAtMost(t, "the error under a constant load, which is 2 under plain LQR", loaded.rmsError, 0.01)
}
