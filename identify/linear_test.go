package identify

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

func (s simulation) discretize() Model {
	m := Model{Plant: lti.Discretize(testutil.DenseFromRows(s.a), testutil.DenseFromRows(s.b), s.period), Period: s.period}
	for j, gain := range s.gain {
		m.Actuators = append(m.Actuators, lti.Actuator{Gain: gain, Lag: s.lag[j], Delay: s.delay[j]})
	}
	return m
}

// computeFrequencyResponse returns the response of one output to the first input, at omega rad/s.
// It does not depend on the coordinates of the state.
func computeFrequencyResponse(m Model, output int, omega float64) complex128 {
	n, _ := m.Plant.Dims()
	sine, cosine := math.Sincos(omega * m.Period)
	// (zI − A) x = B, as real equations.
	system, input := mat.NewDense(2*n, 2*n, nil), mat.NewVecDense(2*n, nil)
	for i := range n {
		for j := range n {
			system.Set(i, j, -m.Plant.A.At(i, j))
			system.Set(n+i, n+j, -m.Plant.A.At(i, j))
		}
		system.Set(i, i, system.At(i, i)+cosine)
		system.Set(n+i, n+i, system.At(n+i, n+i)+cosine)
		system.Set(i, n+i, -sine)
		system.Set(n+i, i, sine)
		input.SetVec(i, m.Plant.B.At(i, 0))
	}
	var x mat.VecDense
	_ = x.SolveVec(system, input)
	row, a := m.GetOutputMatrix().RowView(output), m.Actuators[0]
	return complex(mat.Dot(row, x.SliceVec(0, n)), mat.Dot(row, x.SliceVec(n, 2*n))) * cmplx.Rect(a.Gain, -omega*a.Delay) / complex(1, omega*a.Lag)
}

func TestCartPoleMatricesInAnyUnits(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newCartPole()
	s.lag[0], s.delay[0] = 0.02, 0.01
	log := s.run(1)
	units := []float64{1000, 1000, 1e-3, 1} // of each state, in the log
	for _, row := range log.Rows {
		for i, unit := range units {
			row.State[i] *= unit
		}
	}
	r := fitLogs(t, log)
	requireNoError(t, r.Err())
	if r.C != nil {
		t.Fatalf("unmeasured states were added to a complete state:\n%v", r)
	}
	expected := s.discretize().Plant
	for _, i := range []int{1, 3} {
		testutil.AssertNear(t, "B of a velocity, relative", r.B[i]/units[i]/expected.B.At(i, 0), 1, 0.1)
	}
	testutil.AssertNear(t, "A from angle to rate, relative", r.A[3*4+2]*units[2]/units[3]/expected.A.At(3, 2), 1, 0.2)
	testutil.AssertNear(t, "lag plus delay", r.Inputs[0].Lag+r.Inputs[0].Delay, 0.03, 0.005)
}

// Without noise, the noise model could replace part of the plant.
func TestLinearFitWithoutNoise(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for seed := range uint64(4) {
		s := newCartPole()
		s.noise, s.wind, s.gust, s.duration, s.delay[0] = make([]float64, 4), 0, 0, 20, 0.02*float64(seed%2)
		r := fitLogs(t, s.run(seed))
		requireNoError(t, r.Err())
		testutil.AssertNear(t, "A from angle to rate, per second", r.A[3*4+2]*r.Rate, 23.5, 0.2)
		testutil.AssertNear(t, "lag plus delay", r.Inputs[0].Lag+r.Inputs[0].Delay, s.delay[0], 1e-3)
	}
}

func TestLinearFitRejectsRegulationWithoutExcitation(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	s := newCartPole()
	s.stepSizes = make([]float64, 4)
	result := fitLogs(t, s.run(1))
	if err := result.Err(); !errors.Is(err, ErrExcitation) {
		t.Errorf("got %v, expected %v:\n%v", err, ErrExcitation, result)
	}
}

func TestAccuracyWithLongDeadTime(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	for seed := range *seedCount {
		for _, c := range []struct {
			timeConstant, lag float64
			deadTime          int
			quantum           float64
		}{{150, 10, 90, 1e-3}, {60, 5, 180, 0.5}} {
			r := fitLogs(t, recordHeater(c.timeConstant, c.lag, c.deadTime, c.quantum, seed))
			if r.Err() != nil || r.C != nil || r.Rate != 1 {
				t.Fatalf("%+v, seed %d: expected a first-order model at 1 Hz, got\n%v", c, seed, r)
			}
			testutil.AssertNear(t, "time constant", -1/math.Log(r.A[0]), c.timeConstant, 0.05*c.timeConstant)
			testutil.AssertNear(t, "static gain", r.B[0]/(1-r.A[0]), 0.8, 0.04)
			testutil.AssertNear(t, "dead time", r.Inputs[0].Delay, float64(c.deadTime), 3)
			testutil.AssertNear(t, "lag plus delay", r.Inputs[0].Lag+r.Inputs[0].Delay, c.lag+float64(c.deadTime), 1.5)
		}
	}
}

func TestAccuracyWithUnmeasuredStates(t *testing.T) {
	testutil.SkipIfShort(t, "fits many flights")
	twoMasses := newSpring() // The force acts on the measured mass, so the response has zeros.
	twoMasses.a = [][]float64{{0, 1, 0, 0}, {-34, -1.5, 30, 0.5}, {0, 0, 0, 1}, {30, 0.5, -30, -0.5}}
	twoMasses.b, twoMasses.k = [][]float64{{0}, {4}, {0}, {0}}, [][]float64{{2, 0, 0, 0}}
	twoMasses.noise, twoMasses.stepSizes, twoMasses.period, twoMasses.duration = []float64{0.002, 0, 0, 0}, []float64{1, 0, 0, 0}, 0.05, 120
	cartPole := newCartPole()
	cartPole.dither, cartPole.duration = 0.5, 40
	for name, c := range map[string]struct {
		simulation simulation
		outputs    []int
	}{"spring": {newSpring(), []int{0}}, "cart-pole": {cartPole, []int{0, 2}}, "two masses": {twoMasses, []int{0}}} {
		t.Run(name, func(t *testing.T) {
			for seed := range *seedCount {
				r := fitLogs(t, selectStates(c.simulation.run(seed), c.outputs...))
				if r.Err() != nil || r.C == nil {
					t.Fatalf("seed %d: expected unmeasured states, got\n%v", seed, r)
				}
				worstError := 0.0
				for i, state := range c.outputs {
					for _, omega := range []float64{2, 4, 8} {
						ratio := computeFrequencyResponse(r.LinearModel(), i, omega) / computeFrequencyResponse(c.simulation.discretize(), state, omega)
						worstError = max(worstError, cmplx.Abs(ratio-1))
					}
				}
				t.Logf("seed %d: %d states, frequency response within %.1f%%", seed, len(r.B), 100*worstError)
				testutil.AssertAtMost(t, "relative error of the frequency response", worstError, 0.15)
			}
		})
	}
}

// With too low an order, the standard errors alone would be small.
func TestLinearFitRejectsWrongStructure(t *testing.T) {
	s := newSpring()
	s.a[1][1], s.noise[0], s.wind, s.duration = -4, 1e-4, 1e-3, 20
	result := testutil.Must(FitLogs([]*flightlog.Log{selectStates(s.run(0), 0)}, Options{Order: 1}))
	assertErrorContains(t, result.Err(), "leaves part of the response unexplained")
}

func TestOrderOption(t *testing.T) {
	s := newSpring()
	s.duration = 15
	logs := []*flightlog.Log{selectStates(s.run(0), 0)}
	if r := testutil.Must(FitLogs(logs, Options{Order: 1})); len(r.A) != 1 {
		t.Errorf("got %d entries in A, expected 1", len(r.A))
	}
	_, err := FitLogs(logs, Options{Order: MaxStates + 1})
	assertErrorContains(t, err, "the order is 13")
}

func TestDropStaleStates(t *testing.T) {
	for name, c := range map[string]struct {
		read         func(k int) float64
		expectedStep float64
	}{
		"slow sensor": {func(k int) float64 { return math.Sin(float64(k / 4)) }, 4},
		"quantised":   {func(k int) float64 { return math.Round(20 * math.Sin(float64(k)/100)) }, 1},
		"long rest":   {func(k int) float64 { return math.Sin(float64(max(k, 700))) }, 1},
	} {
		log := &flightlog.Log{Layout: flightlog.Layout{States: 1, Inputs: 1}}
		for k := range 1000 {
			log.Rows = append(log.Rows, flightlog.Row{Time: float64(k), State: []float64{c.read(k)}})
		}
		filtered := dropStaleStates(log)
		droppedCount := len(slices.DeleteFunc(slices.Clone(filtered.Rows), func(row flightlog.Row) bool { return row.State != nil }))
		if filtered.Step() != c.expectedStep || (droppedCount > 0) != (c.expectedStep > 1) {
			t.Errorf("%s: step %g after dropping %d states, expected %g", name, filtered.Step(), droppedCount, c.expectedStep)
		}
	}
}

func TestFitErrors(t *testing.T) {
	s := newCartPole()
	s.duration = 15
	for expected, corrupt := range map[string]func(*flightlog.Log){
		"109 usable steps": func(log *flightlog.Log) { log.Rows = log.Rows[:150] },
		"0 usable":         func(log *flightlog.Log) { log.Rows = log.Rows[:1] },
		"at most 12":       func(log *flightlog.Log) { log.States = MaxStates + 1 },
		"command force never changes": func(log *flightlog.Log) {
			log.CommandNames = []string{"force"}
			for _, row := range log.Rows {
				row.Command[0] = 3
			}
		},
		"state x2 never changes": func(log *flightlog.Log) {
			for _, row := range log.Rows {
				row.State[2] = 0
			}
		},
	} {
		log := s.run(1)
		corrupt(log)
		_, err := Fit(log, 0)
		assertErrorContains(t, err, expected)
	}
}
