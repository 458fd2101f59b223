package adaptation

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

const period, timeConstant = 0.02, 0.6

// identify drives an actuator with random steps, under a drifting disturbance.
func identify(t *testing.T, configured, actual lti.Actuator) Estimate {
	e, filter, random := NewActuatorEstimator([]lti.Actuator{configured}, []float64{6}, period, timeConstant), actual.NewFilter(period), rand.New(rand.NewPCG(1, 1))
	command, response, disturbance := []float64{0}, []float64{0}, 0.0
	allocations := testing.AllocsPerRun(3, func() { // The mean is rounded down, which hides a stray allocation by the runtime.
		for range 500 {
			if random.Float64() < 0.2 {
				command[0] = random.NormFloat64()
				e.MarkExcitation()
			}
			disturbance += 0.02 * random.NormFloat64()
			response[0] = filter.Step(command[0]) + disturbance
			e.Update(command, response, []float64{0}, 1)
		}
	})
	testutil.AssertNear(t, "the allocations", allocations, 0, 0)
	return e.Estimates[0]
}

func TestActuatorIdentified(t *testing.T) {
	for _, actual := range []lti.Actuator{{Gain: 1.3, Lag: 0.08, Delay: 0.14}, {Gain: 0.7}, {Gain: 1, Delay: 0.1}, {Gain: 1.6, Lag: 0.25}} {
		got := identify(t, lti.Actuator{Gain: 1}, actual)
		testutil.AssertNear(t, "the gain", got.Gain, actual.Gain, 0.1*actual.Gain)
		testutil.AssertNear(t, "lag plus delay", got.Lag+got.Delay, actual.Lag+actual.Delay, 0.03)
		testutil.AssertAtMost(t, "the uncertainty of lag plus delay", got.ResponseUncertainty, 0.05)
	}
}

func TestEstimateUnchanged(t *testing.T) {
	configured := lti.Actuator{Gain: 1, Lag: 0.1, Delay: 0.04}
	for name, actual := range map[string]lti.Actuator{
		"exact": configured, "nearly exact": {Gain: 1.03, Lag: 0.104, Delay: 0.04}, "stuck": {}, "far too weak": {Gain: 0.2, Lag: 0.1, Delay: 0.04},
	} {
		if got := identify(t, configured, actual); got.Actuator != configured {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// A controller that cancels a sinusoid leaves almost no response, which a slow actuator would also explain.
func TestCancelledSinusoidNotTakenForLag(t *testing.T) {
	configured := lti.Actuator{Gain: 1, Lag: 0.07, Delay: 0.06}
	e, filter, random := NewActuatorEstimator([]lti.Actuator{configured}, []float64{6}, period, 0.36), configured.NewFilter(period), rand.New(rand.NewPCG(1, 1))
	for step := range 5000 {
		output := filter.Step(math.Sin(float64(step) / 12))
		e.Update([]float64{math.Sin(float64(step) / 12)}, []float64{0.02*output + 0.05*random.NormFloat64()}, []float64{0}, 1)
	}
	if got := e.Estimates[0].Actuator; got != configured {
		t.Errorf("got %+v", got)
	}
}
