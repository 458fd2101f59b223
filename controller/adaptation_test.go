package controller

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// newToneInNoise returns a sinusoid over first-order noise. It must be called once for each step.
func newToneInNoise(seed uint64, rate, hertz, noiseDensity float64) func(float64) float64 {
	random, noise := rand.New(rand.NewPCG(seed, 3)), 0.0
	return func(t float64) float64 {
		noise += -noise/rate + noiseDensity*random.NormFloat64()/math.Sqrt(rate)
		return noise + math.Sin(2*math.Pi*hertz*t)
	}
}

func TestExactModelNotChanged(t *testing.T) {
	for _, c := range []struct{ rate, seconds, hertz, noiseDensity float64 }{
		{1000, 10, 0.4, 0.3}, // The command responds within a sample of the coarser levels.
		{20, 1000, 0.4, 0.2}, // The learner predicts the sinusoid better than the search does.
		{50, 400, 0.8, 0.1},
	} {
		r := linearPlant{load: newToneInNoise(1, c.rate, c.hertz, c.noiseDensity)}.simulate(axes(1, c.rate), c.seconds)
		if s := r.controller.Status(); s.Identifications > 0 || s.Fallbacks > 0 {
			t.Errorf("%+v: %d identifications and %d fallbacks, expected none", c, s.Identifications, s.Fallbacks)
		}
	}
}

func TestActuatorIdentifiedAtHighRate(t *testing.T) {
	for _, noise := range []float64{0, 0.001} {
		learned, plain := compareWithLQR(axes(1, 500), 60, func() linearPlant {
			return linearPlant{
				actuate: lti.Actuator{Gain: 1, Lag: 0.08, Delay: 0.1}.NewFilter(0.002).Step,
				measure: newNoisySensor(1, noise, 4*noise), load: newToneInNoise(1, 500, 0.1, 0.5),
			}
		})
		estimate := learned.controller.Status().Actuators[0]
		assertNear(t, fmt.Sprintf("noise %g: lag plus delay", noise), estimate.Lag+estimate.Delay, 0.18, 0.06)
		assertAtMost(t, fmt.Sprintf("noise %g: the cost relative to LQR", noise), learned.cost/plain.cost, 0.8)
	}
}

func TestActuatorIdentifiedUnderHints(t *testing.T) {
	wind, other := gustyTurbulence(1), turbulence(2, 0.1)
	for name, hint := range map[string]func(float64) float64{
		"exact": wind, "unrelated": other, "inexact": func(t float64) float64 { return 0.8*wind(t) + other(t) },
		"ten steps late": func(t float64) float64 { return wind(t - 10*dt) },
	} {
		for _, actual := range []lti.Actuator{{Gain: 1}, {Gain: 1, Lag: 0.08, Delay: 0.1}} {
			r := linearPlant{actuate: actual.NewFilter(dt).Step, load: wind, hint: hint}.simulate(axis(), 60)
			estimate := r.controller.Status().Actuators[0]
			assertNear(t, name+": lag plus delay", estimate.Lag+estimate.Delay, actual.Lag+actual.Delay, 0.25*(actual.Lag+actual.Delay))
			assertNear(t, name+": the gain", estimate.Gain, 1, 0.1)
			assertAtMost(t, name+": the last check's mismatch", r.controller.adaptation.actuators.Check.Mismatch, 1)
		}
	}
}

func TestHarmfulLearnerWithdrawnUnderHints(t *testing.T) {
	learned, plain := compareWithLQR(axis(), 120, func() linearPlant {
		wind := turbulence(1, 0.01)
		return linearPlant{load: wind, hint: wind, actuate: func(u float64) float64 { return u - linalg.Clamp(u, -0.3, 0.3) }}
	})
	assertAtMost(t, "the cost relative to LQR", learned.cost/plain.cost, 1.2)
}
