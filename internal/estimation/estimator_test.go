package estimation

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

const period = 0.02

var (
	doubleIntegrator = lti.StateSpace{A: mat.NewDense(2, 2, []float64{1, period, 0, 1}), B: mat.NewDense(2, 1, []float64{period * period / 2, period})}
	positionOnly     = mat.NewDense(1, 2, []float64{1, 0})
	unitWeights      = []float64{1, 1}
)

func updateWithoutInput(e *Estimator, s Sample) {
	s.Steps, s.MeanSteps = 1, 1
	e.Update([]float64{e.State[0] + period*e.State[1], e.State[1]}, &s, unitWeights)
}

// The reference is the dual Riccati equation, solved by doubling.
func TestKalmanGainMatchesRiccatiSolution(t *testing.T) {
	f := newKalmanFilter(doubleIntegrator.A, doubleIntegrator.B, positionOnly, []int{0, 1}, []int{0}, []int{0}, 32, false)
	f.outputVariance[0] = 1e-4
	f.start(10, 1)
	for range 3000 {
		f.iterateRiccati()
	}
	transition, output := mat.NewDense(3, 3, f.transition), mat.NewDense(1, 3, f.outputRows[0])
	p := testutil.Must(lqr.SolveDARE(transition.T(), output.T(), mat.NewDiagDense(3, f.processVariance), mat.NewDense(1, 1, f.outputVariance))).P
	for i, gain := range f.steady.gains[0] {
		expected := p.At(i, 0) / (p.At(0, 0) + f.outputVariance[0])
		testutil.AssertNear(t, "a gain", gain, expected, 1e-6*expected)
	}
}

func TestPositionOnlyEstimateAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-3, 1, 1e3} {
		random, e := rand.New(rand.NewPCG(1, 1)), New(doubleIntegrator, positionOnly, 30, []float64{6e3})
		e.Initialize([]float64{0})
		squaredError := 0.0
		for step := 1.0; step <= 6000; step++ {
			updateWithoutInput(e, Sample{Measurement: []float64{scale * (1e-3*random.NormFloat64() + 0.1*math.Sin(step*period))}})
			if step > 3000 {
				squaredError += math.Pow(e.State[1]/scale-0.1*math.Cos(step*period), 2) / 3000
			}
		}
		testutil.AssertNear(t, "the noise", e.GetNoise([]float64{0})[0]/scale, 1e-3, 2.5e-4)
		// Differencing the position would give 0.07.
		testutil.AssertAtMost(t, "the velocity's RMS error", math.Sqrt(squaredError), 0.012)
	}
}

func TestFilteredStateStaysNearMeasurement(t *testing.T) {
	random, e := rand.New(rand.NewPCG(2, 2)), New(doubleIntegrator, nil, 30, []float64{6})
	e.Initialize([]float64{0, 0})
	for step := range 2003 {
		y := []float64{1e-3*random.NormFloat64() + 0.1*float64(step/2000), 1e-2 * random.NormFloat64()}
		if updateWithoutInput(e, Sample{Measurement: y}); step >= 2000 {
			testutil.AssertAtMost(t, "the distance from a position that has stepped", math.Abs(e.State[0]-y[0]), 0.01)
		}
	}
	if !e.IsFiltering() {
		t.Error("the noise was not detected")
	}
}

func TestOutlierCoasting(t *testing.T) {
	e := New(doubleIntegrator, nil, 30, []float64{6})
	e.Initialize([]float64{0, 0})
	for _, expected := range []float64{0, 50} { // The first is replaced by the prediction; the second is followed.
		updateWithoutInput(e, Sample{Measurement: []float64{50, 0}, Coast: true})
		if !e.Rejected || e.State[0] != expected || e.Residual[0] != 0 {
			t.Errorf("got the state %v and the residual %v, expected a position of %g", e.State, e.Residual, expected)
		}
	}
}

func TestResolutionDetected(t *testing.T) {
	e := New(doubleIntegrator, nil, 30, []float64{6})
	e.Initialize([]float64{0, 0})
	for step := range 100 {
		updateWithoutInput(e, Sample{Measurement: []float64{0.01 * float64(step/7), 0.07 + 1e-3*math.Sin(float64(step))}})
	}
	testutil.AssertNear(t, "the position's resolution", e.Resolution[0], 0.01, 1e-12)
	testutil.AssertNear(t, "the velocity's resolution", e.Resolution[1], 0, 0)
}

// The encoder passes two counts in a row, whose differences are equal but for rounding, and then rests.
func TestDifferencedEncoderCountsAccepted(t *testing.T) {
	e, position := New(doubleIntegrator, nil, 30, []float64{6}), 0.0
	e.Initialize([]float64{0, 0})
	for step := range 2000 {
		last := position
		position = 0.1 * float64(step/100+(step+1)/100)
		if updateWithoutInput(e, Sample{Measurement: []float64{position, (position - last) / period}}); step > 350 && e.Rejected {
			t.Fatalf("step %d: Rejected is true for a change of at most one count, expected false", step)
		}
	}
	testutil.AssertNear(t, "the velocity's resolution", e.Resolution[1], 0.1/period, 1e-9)
	if updateWithoutInput(e, Sample{Measurement: []float64{position, 10 * e.Resolution[1]}}); !e.Rejected {
		t.Error("Rejected is false for 10 counts, expected true")
	}
}

func TestLoneJumpIsNoQuantisation(t *testing.T) {
	e := New(doubleIntegrator, nil, 30, []float64{6})
	e.Initialize([]float64{0, 0})
	for step := range 100 {
		updateWithoutInput(e, Sample{Measurement: []float64{min(1, float64(step/50)) * (20 - 1e-4*max(0, float64(step-51))), 0}})
	}
	if e.IsQuantized() {
		t.Errorf("Resolution is %v after one jump, expected zeros", e.Resolution)
	}
}

func TestEstimateStaysFinite(t *testing.T) {
	value := rapid.OneOf(rapid.Float64Range(-1, 1), rapid.Just(0.0), rapid.Float64Range(-1e15, 1e15), rapid.Float64Range(-1e-200, 1e-200))
	rapid.Check(t, func(t *rapid.T) {
		e := New(doubleIntegrator, positionOnly, 16, []float64{6})
		e.Initialize([]float64{0})
		for range 8 {
			y, jitter := value.Draw(t, "y"), value.Draw(t, "jitter")
			for step := range rapid.IntRange(1, 200).Draw(t, "count") {
				updateWithoutInput(e, Sample{Measurement: []float64{y + jitter*float64(step%2)}})
				if e.UpdateResponse([]float64{0}); math.IsNaN(linalg.Dot(e.State, unitWeights) + e.Response.Responses[0]) {
					t.Fatalf("the state is %v and the response %v", e.State, e.Response.Responses)
				}
			}
		}
	})
}

func TestFilterRestartsAfterOverflow(t *testing.T) {
	e := New(doubleIntegrator, positionOnly, 16, []float64{6})
	e.Initialize([]float64{0})
	e.filters[0].steady.covariance[0] = math.Inf(1)
	for step := range 100 {
		updateWithoutInput(e, Sample{Measurement: []float64{0.1 * period * float64(step)}})
	}
	testutil.AssertNear(t, "the velocity", e.State[1], 0.1, 1e-3)
}

// Rounding can leave a covariance indefinite, as when a signal grows from rounding error.
func TestKalmanGainBoundedForIndefiniteCovariance(t *testing.T) {
	f := newKalmanFilter(doubleIntegrator.A, doubleIntegrator.B, positionOnly, []int{0, 1}, []int{0}, []int{0}, 32, false)
	f.outputVariance[0] = minVariance
	copy(f.steady.covariance, []float64{0, 1, 1, 1, 1, 0, 1, 0, 1})
	for range 10 {
		if f.iterateRiccati(); !linalg.IsValid(f.steady.gains[0], 3) || !linalg.AllFinite(f.steady.covariance) {
			t.Fatalf("got gains %v and covariance %v, expected finite values", f.steady.gains[0], f.steady.covariance)
		}
	}
}

// The encoder counts about every 65 samples. A filter that takes its error for white noise has an error of 0.28.
func TestVelocityEstimatedBetweenCounts(t *testing.T) {
	const resolution, amplitude, omega = 0.01, 0.04, 0.3
	e, squaredError := New(doubleIntegrator, positionOnly, 128, []float64{6}), 0.0
	e.Initialize([]float64{0})
	for step := 1.0; step <= 12000; step++ {
		sine, cosine := math.Sincos(omega * step * period)
		if updateWithoutInput(e, Sample{Measurement: []float64{resolution * math.Round(amplitude*sine/resolution)}}); step > 6000 {
			velocityError := e.State[1] - amplitude*omega*cosine
			squaredError += velocityError * velocityError / 6000
		}
	}
	testutil.AssertAtMost(t, "the velocity's RMS error, relative to its amplitude", math.Sqrt(squaredError)/(amplitude*omega), 0.23)
}
