package controller

import (
	"fmt"
	"math"
	"testing"

	"github.com/prodr/prodr/internal/linalg"
)

// newContinuousConfig returns a single-input plant with a unit input cost.
func newContinuousConfig(rate float64, a, b, stateCost []float64, limit float64) Config {
	return Config{
		Rate: rate, Model: Model{A: a, B: b, Continuous: true}, Cost: Cost{State: stateCost, Input: []float64{1}},
		Limits: Limits{Min: []float64{-limit}, Max: []float64{limit}},
	}
}

// LQR has almost no gain on this crane's swing rate, so that sensor's noise shows only in the residual.
func TestNoisySensorWithoutFeedbackGain(t *testing.T) {
	crane := newContinuousConfig(50, []float64{0, 0, 1, 0, 0, 0, 0, 1, 0, 4, -0.2, 0, 0, -6.9, 0.1, 0}, []float64{0, 0, 1, -0.5}, []float64{9, 64, 1, 1}, 4)
	for seed := range uint64(3) {
		learned, plain := compareWithLQR(crane, 60, func() linearPlant {
			return linearPlant{measure: newNoisySensor(seed, 0.01, 0.01, 0.01, 20)}
		})
		assertAtMost(t, "the cost relative to LQR", learned.cost/plain.cost, 1.2)
	}
}

func TestLearnedCommandStaysWithinUndeclaredSaturation(t *testing.T) {
	learned, plain := compareWithLQR(axis(), 60, func() linearPlant {
		return linearPlant{actuate: func(u float64) float64 { return linalg.Clamp(u, -1, 1) }, load: func(t float64) float64 { return 1.2 * math.Sin(1.5*t) }}
	})
	assertNear(t, "the saturation", learned.controller.Status().Actuators[0].Saturation, 1, 0.4)
	assertAtMost(t, "the cost relative to LQR", learned.cost/plain.cost, 0.6)
}

// The reference is met only by a correction far above the feedback, which mostly damps this mode.
func TestSetpointReachedUnderWeakFeedback(t *testing.T) {
	mode := newContinuousConfig(100, []float64{0, 1, -100, -0.2}, []float64{0, 10}, []float64{0.1, 0.1}, 10)
	run := linearPlant{load: steady(2), setpoint: []float64{0.1, 0}, measure: newNoisySensor(1, 1e-4, 1e-3)}.simulate(mode, 60)
	assertAtMost(t, "the error", run.rmsError, 2e-3)
}

func TestApproachOnlyAfterTransient(t *testing.T) {
	c := must(New(axis()))
	for step := range 200 {
		if c.Step(Input{State: []float64{0.02 * float64(step), 1}}); c.supervision.isApproaching {
			t.Fatalf("step %d: isApproaching is true for an error that has grown gradually, expected false", step)
		}
	}
	c.Reset()
	for range 3 {
		c.Step(Input{State: []float64{4, 0}})
	}
	if !c.supervision.isApproaching {
		t.Error("isApproaching is false for a large initial error, expected true")
	}
}

// Cancelling each push as if it were a lasting load would take far more effort than plain LQR's whole response.
func TestBriefPushesCostAboutAsMuchAsUnderLQR(t *testing.T) {
	for _, duration := range []float64{0.02, 0.04, 0.1, 0.3} {
		learned, plain := compareWithLQR(axis(), 60, func() linearPlant {
			return linearPlant{load: func(t float64) float64 {
				if math.Mod(t+5.01, 11) < duration {
					return 3
				}
				return 0
			}}
		})
		assertAtMost(t, fmt.Sprintf("the cost relative to LQR under pushes of %g s", duration), learned.cost/plain.cost, 1.4)
	}
}

// The second half of this gust undoes the first, so plain LQR has little to do.
func TestReversingGustsCostAboutAsMuchAsUnderLQR(t *testing.T) {
	for _, period := range []float64{0.2, 0.4, 0.8} {
		learned, plain := compareWithLQR(axis(), 60, func() linearPlant {
			return linearPlant{load: func(t float64) float64 { return 3 * math.Sin(2*math.Pi*min(math.Mod(t+5, 11)/period, 1)) }}
		})
		assertAtMost(t, fmt.Sprintf("the cost relative to LQR under gusts of %g s", period), learned.cost/plain.cost, 1.4)
	}
}

// Plain LQR meets this load with the command at its rate limit. A larger command would overshoot, and lose the plant.
func TestLearnerLeavesRateLimitToFeedback(t *testing.T) {
	ballAndBeam := newContinuousConfig(50, []float64{0, 1, 0, 0, 0, 0, -7, 0, 0, 0, 0, 1, 0, 0, 0, 0}, []float64{0, 0, 0, 5}, []float64{20, 1, 10, 0.5}, 4)
	for _, rate := range []float64{4.25, 4.5, 4.75, 6} {
		ballAndBeam.Limits.Rate = []float64{rate}
		learned, plain := compareWithLQR(ballAndBeam, 60, func() linearPlant { return linearPlant{load: steady(0.8)} })
		assertAtMost(t, "plain LQR's peak", plain.peak, 2)
		assertAtMost(t, fmt.Sprintf("the cost relative to LQR at a rate of %g", rate), learned.cost/plain.cost, 0.9)
	}
}

// In calm air all of plain LQR's cost is its response to the noise.
func TestFilterRemovesMostSensorNoise(t *testing.T) {
	for seed := range uint64(3) {
		learned, plain := compareWithLQR(axis(), 120, func() linearPlant { return linearPlant{measure: newNoisySensor(seed, 0.01, 0.05)} })
		assertAtMost(t, "the cost relative to LQR", learned.cost/plain.cost, 0.15)
	}
}

func TestFilterAppliesInFullDuringRamp(t *testing.T) {
	c, plant, measure := must(New(axis())), newCart(), newNoisySensor(1, 0.01, 0.05)
	var power, plainPower float64
	for range 1000 {
		y := measure(plant.state())
		u := c.Step(Input{State: y})[0]
		if authority := c.Status().Authority; authority > 0 && authority < 0.3 {
			power, plainPower = power+u*u, plainPower+math.Pow(plainLQR(y), 2)
		}
		plant.push(u, 0)
	}
	assertAtMost(t, "the command's power relative to LQR's", power/plainPower, 0.3)
}
