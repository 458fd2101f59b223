package controller

import (
	"math"
	"testing"
)

func TestExternalEstimates(t *testing.T) {
	wind, other := turbulence(7, 1), turbulence(8, 1)
	for _, use := range []string{UseHint, UseTruth} {
		for noise, exactBound := range map[float64]float64{0: 1, 0.002: 0.93} {
			fly := func(wind func(float64) float64, estimate func(c *Controller, now float64)) float64 {
				c, plant := must(New(with(stiffAxis(), func(c *Config) { c.Disturbance.Use = use }))), newCart()
				plant.lag, plant.noise = 0.12, noise
				return plant.fly(c, 120, wind, func(*Input) { estimate(c, plant.time()) })
			}
			// An exact sensor shows the wind one step after an exact estimate, which matters only if it changes fast.
			fastWind := func(now float64) float64 { return wind(8 * now) }
			informed := fly(fastWind, func(c *Controller, now float64) { c.Estimate(0, []float64{fastWind(now)}) })
			assertAtMost(t, "the error with an exact estimate, relative to none", informed/fly(fastWind, func(*Controller, float64) {}), 0.93)
			without := fly(wind, func(*Controller, float64) {})
			for _, source := range []struct {
				name  string
				age   int
				value func(now float64) float64
				bound float64
			}{
				{"exact", 0, wind, exactBound},
				{"late, and stamped so", 10, func(now float64) float64 { return wind(now - 10*dt) }, 1.02},
				{"late, but stamped now", 0, func(now float64) float64 { return wind(now - 10*dt) }, 1.02},
				{"of another wind", 0, other, 1.02},
				{"of the wrong sign", 0, func(now float64) float64 { return -wind(now) }, 1.02},
				{"constant", 0, steady(3), 1.02},
				{"implausible", 0, func(now float64) float64 { return 1e6 * math.Sin(now) }, 1.02},
			} {
				got := fly(wind, func(c *Controller, now float64) { c.Estimate(source.age, []float64{source.value(now)}) })
				if got > source.bound*without {
					t.Errorf("%s, noise %g: an estimate that is %s gives %.3f of the error, expected at most %g", use, noise, source.name, got/without, source.bound)
				}
			}
		}
	}
}
