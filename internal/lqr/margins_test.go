package lqr

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// simulateStability is the reference for [Design.IsStable]. It simulates the linear loop from a
// random state, and reports whether the norm decays.
func simulateStability(d *Design, delay, gain float64) bool {
	transition, k := linalg.NewSparse(d.Augmented.Transition), linalg.NewSparse(d.K)
	n, columns := d.Augmented.Transition.Dims()
	du, delaySteps := d.Inputs, delay/d.Problem.Period()
	whole, fraction := int(delaySteps), delaySteps-math.Floor(delaySteps)

	// One slice holds the whole state, so that it can be rescaled at once.
	state := make([]float64, 2*columns+(whole+2)*du)
	plant, predicted, sent := state[:columns], state[columns:2*columns], state[2*columns:]
	random := rand.New(rand.NewPCG(1, 1))
	for i := range d.States {
		plant[i] = random.NormFloat64()
	}
	next, input := make([]float64, n), make([]float64, du)
	slot := func(t int) []float64 { return sent[(t+whole+2)%(whole+2)*du:][:du] }

	const spans = 60
	span, growth := int(2*d.TimeConstant)+2*whole+n, [spans]float64{}
	logNorm := 0.0
	for t := range spans * span {
		copy(predicted, plant[:d.States])
		k.Mul(input, predicted)
		if d.Problem.HasInputRateCost() {
			floats.AddScaled(predicted[n:], -d.Problem.Period(), input)
		} else {
			floats.ScaleTo(predicted[n:], -1, input)
		}
		copy(slot(t), predicted[n:])
		floats.ScaleTo(plant[n:], gain*(1-fraction), slot(t-whole))
		floats.AddScaled(plant[n:], gain*fraction, slot(t-whole-1))
		for _, z := range [2][]float64{plant, predicted} {
			transition.Mul(next, z)
			copy(z, next)
		}
		if t%span == span-1 {
			size := floats.Norm(state, 2)
			if size == 0 || !(size < math.Inf(1)) {
				return size == 0
			}
			floats.Scale(1/size, state)
			logNorm += math.Log(size)
			growth[t/span] = logNorm
		}
	}
	// Peaks are compared, because an oscillation's norm ripples.
	return floats.Max(growth[2*spans/3:]) < floats.Max(growth[spans/3:2*spans/3])
}

// newRandomDesign returns the design for a coupled plant, which may be unstable.
func newRandomDesign(t testing.TB, seed uint64, stateCount, inputCount int, rate float64, actuator lti.Actuator, rateCost float64) *Design {
	random := rand.New(rand.NewPCG(seed, 0))
	a, b := mat.NewDense(stateCount, stateCount, nil), mat.NewDense(stateCount, inputCount, nil)
	a.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() / math.Sqrt(float64(stateCount)) }, a)
	b.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, b)
	return newTestDesign(t, lti.Discretize(a, b, 1/rate), rate, actuator, rateCost)
}

func newTestDesign(t testing.TB, plant lti.StateSpace, rate float64, actuator lti.Actuator, rateCost float64) *Design {
	stateCount, inputCount := plant.Dims()
	p := Problem{Rate: rate, Plant: plant, Rx: linalg.Identity(stateCount), Ru: linalg.Identity(inputCount)}
	for range inputCount {
		p.Actuators, p.RateCost = append(p.Actuators, actuator), append(p.RateCost, rateCost)
	}
	d, err := NewDesign(p)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestMarginsMatchSimulation(t *testing.T) {
	for seed := range uint64(12) {
		actuator := []lti.Actuator{{Gain: 1}, {Gain: 1.2, Lag: 0.2}, {Gain: 0.9, Lag: 0.1, Delay: 0.13}}[seed%3]
		d := newRandomDesign(t, seed, 4, 2+int(seed/6), 10, actuator, 0.05*float64(seed%2))
		assertStability := func(delay, gain float64, expected bool) {
			if d.IsStable(delay, gain) != expected || simulateStability(d, delay, gain) != expected {
				t.Errorf("seed %d, delay %g s, gain %g: IsStable is %v, expected %v of it and of the simulation", seed, delay, gain, d.IsStable(delay, gain), expected)
			}
		}
		for _, gain := range []float64{0.9, 1, 1.1} {
			delay := d.DelayMargin(gain)
			assertStability(0.98*delay, gain, true)
			assertStability(1.02*delay, gain, false)
		}
		low, high := d.GainMargins()
		assertStability(0, 1.02*low, true)
		assertStability(0, 0.98*high, true)
		if low > 1.01/maxGainFactor {
			assertStability(0, 0.98*low, false)
		}
		if high < 0.99*maxGainFactor {
			assertStability(0, 1.02*high, false)
		}
	}
}

// Each axis has the pole a − gain·k, so the eigenvalues of the frequency response are repeated.
func TestGainMarginsOfIdenticalAxes(t *testing.T) {
	const a = 1.2
	d := newTestDesign(t, lti.StateSpace{A: mat.NewDense(2, 2, []float64{a, 0, 0, a}), B: linalg.Identity(2)}, 1, lti.Actuator{Gain: 1}, 0)
	low, high := d.GainMargins()
	if k := d.K.At(0, 0); math.Abs(low*k/(a-1)-1) > 0.002 || math.Abs(high*k/(a+1)-1) > 0.002 {
		t.Errorf("gain margins %g and %g, expected %g and %g", low, high, (a-1)/k, (a+1)/k)
	}
}

func BenchmarkMargins(b *testing.B) {
	for b.Loop() {
		d := newRandomDesign(b, 1, 30, 10, 1000, lti.Actuator{Gain: 1}, 0)
		d.GainMargins()
		d.DelayMargin(1)
	}
}
