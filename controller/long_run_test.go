package controller

import (
	"math"
	"testing"
)

// These runs are long enough for a rare false alarm to occur, and to show whether its effect ends.

func TestLearnerStaysEngagedInLongTurbulence(t *testing.T) {
	for seed := range uint64(6) {
		c, plant, gusts := must(New(axis())), newCart(), turbulence(seed, 0.6)
		wind := func(time float64) float64 { return 0.7*gusts(3*time) + 0.3*gusts(3*time+dt) }
		plant.fly(c, 600, wind, nil)
		const seconds = 600
		authority := 0.0
		for range seconds {
			plant.fly(c, 1, wind, nil)
			authority += c.Status().Authority / seconds
		}
		assertNear(t, "the mean authority on an exact model", authority, 1, 0.25)
	}
}

func TestGustsLeaveNoLastingActuatorLimit(t *testing.T) {
	const seconds = 1200
	limitedFraction := 0.0
	for seed := range uint64(6) {
		c, plant, gusts := must(New(axis())), newCart(), turbulence(seed, 1)
		wind := func(time float64) float64 {
			if math.Mod(time, 37) < 2 {
				return gusts(time)
			}
			return 0.02 * gusts(time)
		}
		for range seconds {
			plant.fly(c, 1, wind, nil)
			if a := c.Status().Actuators[0]; !math.IsInf(min(a.Saturation, a.SlewLimit), 1) {
				limitedFraction += 1.0 / (6 * seconds)
			}
		}
	}
	assertAtMost(t, "the fraction of the time with a limit on a linear actuator", limitedFraction, 0.03)
}

// A gust that ends during a trial loses it, and the calm after it has no cost that could outweigh the gust's.
func TestSetpointRegainedAfterGust(t *testing.T) {
	for seed := range uint64(40) {
		c, plant, gusts := must(New(axis())), newCart(), turbulence(seed, 1)
		plant.noise = 1e-4
		wind := func(time float64) float64 {
			if time > 20 && time < 22+float64(seed%5) {
				return 0.05 + gusts(3*time)
			}
			return 0.05
		}
		c.SetReference([]float64{0, 0})
		plant.fly(c, 120, wind, nil)
		assertAtMost(t, "the error, which is 0.013 under plain LQR", plant.fly(c, 20, wind, nil), 0.003)
	}
}

func TestFalseSlewLimitRefutedOncePhaseLeadActs(t *testing.T) {
	c, plant := must(New(axis())), newCart()
	plant.fly(c, 200, steady(0), nil)
	estimate := &c.adaptation.actuators.Estimates[0]
	estimate.SlewLimit, plant.x = 0.5, 1
	if plant.fly(c, 3, steady(0), nil); !math.IsInf(estimate.SlewLimit, 1) {
		t.Errorf("SlewLimit is %g after 3 s, expected +Inf", estimate.SlewLimit)
	}
}
