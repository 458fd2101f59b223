package feedforward

import (
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/prodr"
)

func newIntegratorDesign() *lqr.Design {
	return testutil.Must(lqr.NewDesign(lqr.Problem{
		Rate: 50, Plant: lti.StateSpace{A: linalg.Identity(1), B: mat.NewDense(1, 1, []float64{0.02})},
		Actuators: []lti.Actuator{{Gain: 1}}, Rx: linalg.Identity(1), Ru: linalg.Identity(1), RateCost: []float64{0},
	}))
}

func TestDelayedTruthRevisesTargets(t *testing.T) {
	const latency = 10
	d := newIntegratorDesign()
	learner := testutil.Must(NewLearner(d, NewKernel(d.Taps()), Options{
		SafeSet: CompleteSafeSet(prodr.SafeSet{}, d, false), RevisionSteps: ExternalLifetimeSteps(50), OnLoss: func(_, _, _ float64) {},
	}))
	external := NewExternal(d)
	external.IsTruth, external.Weights, external.TimeConstant = true, []float64{1}, d.TimeConstant
	for range 1000 {
		external.Add(latency, []float64{1.05}, learner)
		learner.Update([]float64{0.02}, 1, external)
		external.Advance(1)
	}
	targets, w := learner.targets, []float64{0}
	targets.recall(latency, w)
	testutil.AssertNear(t, "w where the truth has arrived", w[0]/0.02, 1.05, 1e-9)
	targets.recall(2, w)
	testutil.AssertNear(t, "w where it has not", w[0]/0.02, 1, 1e-9)
	if waited := targets.knownRounds - targets.round; waited < d.Horizon+latency-1-targets.stride {
		t.Errorf("the oldest round has waited %d steps, expected the horizon plus the latency", waited)
	}
}

func TestEstimateQueueMatchesByStamp(t *testing.T) {
	const period = 20 * time.Millisecond
	queue := NewEstimateQueue(1, period)
	for _, step := range []time.Duration{2, 0, 3, 1} {
		queue.Push(step*period, 0, []float64{float64(step)})
	}
	var popped [][2]float64
	for _, step := range []time.Duration{0, 2} {
		queue.PopDue(step*period, func(age int, d []float64) bool {
			popped = append(popped, [2]float64{d[0], float64(age)})
			return true
		})
	}
	if expected := [][2]float64{{0, 0}, {1, 1}, {2, 0}}; !slices.Equal(popped, expected) {
		t.Errorf("got the values and ages %v, expected %v", popped, expected)
	}
}
