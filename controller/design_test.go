package controller

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/testutil"
)

// The optimal controller is found by least squares over the whole sequence of
// commands, without any Riccati equation.
func TestRegretEqualsRegressionLoss(t *testing.T) {
	const n, du, disturbed, steps = 3, 2, 25, 150
	cfg := coupled(n, du, 2, 4)
	d := must(NewDesign(cfg))
	a, b := d.System.A, d.System.B
	random := rand.New(rand.NewPCG(5, 6))
	draw := func(size, step int) *mat.Dense {
		v := mat.NewDense(size, 1, nil)
		if step < disturbed {
			v.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, v)
		}
		return v
	}
	w := make([]*mat.Dense, steps)
	for step := range w {
		w[step] = draw(n, step)
	}

	// Each state is affine in the commands: x = X·[u; 1]. The weights are diagonal.
	rows := mat.NewDense(steps*(n+du), steps*du+1, nil)
	x := mat.NewDense(n, steps*du+1, nil)
	for step := range steps {
		x = linalg.Product(a, x)
		linalg.Block(x, 0, step*du, n, du).Copy(b)
		offset := linalg.Block(x, 0, steps*du, n, 1)
		offset.Add(offset, w[step])
		for i := range n {
			linalg.Block(rows, step*(n+du)+i, 0, 1, steps*du+1).Scale(math.Sqrt(cfg.Cost.State[i]), linalg.Block(x, i, 0, 1, steps*du+1))
		}
		for j := range du {
			rows.Set(step*(n+du)+n+j, step*du+j, math.Sqrt(cfg.Cost.Input[j]))
		}
	}
	free, constant := linalg.Block(rows, 0, 0, steps*(n+du), steps*du), linalg.Block(rows, 0, steps*du, steps*(n+du), 1)
	residual := linalg.Product(free, linalg.SolveDense(free, constant))
	residual.Sub(residual, constant)
	optimum := math.Pow(mat.Norm(residual, 2), 2)

	d.Horizon = steps // The identity holds for the whole sum.
	taps, state := d.Taps(), mat.NewDense(n, 1, nil)
	cost, loss := 0.0, 0.0
	for step := range steps {
		q := draw(du, step)
		u := linalg.Product(d.K, state)
		u.Add(u, q)
		u.Scale(-1, u)
		cost += linalg.Product(state.T(), d.System.Rx, state).At(0, 0) + linalg.Product(u.T(), d.System.Ru, u).At(0, 0)
		for i := 0; step+i < disturbed; i++ {
			q.Sub(q, linalg.Product(taps[i], w[step+i]))
		}
		loss += linalg.Product(q.T(), d.Sigma, q).At(0, 0)
		state = linalg.Product(a, state)
		state.Add(state, linalg.Product(b, u))
		state.Add(state, w[step])
	}
	if loss < 1 {
		t.Fatalf("the loss is only %g", loss)
	}
	assertNear(t, "the cost above the optimum", cost-optimum, loss, 1e-6*loss)
}

func TestTapsSumToG(t *testing.T) {
	d := must(NewDesign(stiffAxis()))
	sum := mat.NewDense(1, 2, nil)
	for _, tap := range d.Taps() {
		sum.Add(sum, tap)
	}
	assertAtMost(t, "the error", testutil.RelativeError(sum, d.G), 1e-12)
	// A steady push of 1 m/s² is cancelled by a command of 1.
	assertNear(t, "the settled feed-forward", linalg.Product(d.SteadyStateGain, d.G, d.Problem.Plant.B).At(0, 0), 1, 1e-9)
}

func TestContinuousModelIsDiscretised(t *testing.T) {
	cfg := axis()
	cfg.Model = Model{A: []float64{0, 1, 0, 0}, B: []float64{0, 1}, Continuous: true}
	assertAtMost(t, "K's error", testutil.RelativeError(must(NewDesign(cfg)).K, must(NewDesign(axis())).K), 1e-10)
}

func TestModelledActuatorLeavesNoResidual(t *testing.T) {
	cfg := stiffAxis()
	cfg.Model.Gain, cfg.Model.Delay = []float64{0.8}, []float64{3 * dt}
	c, plant := must(New(cfg)), newCart()
	plant.x, plant.gain, plant.lag, plant.queue = 0.05, 0.8, 0.12, make([]float64, 3)
	largest := 0.0
	plant.fly(c, 4, steady(0), func(*Input) { largest = max(largest, math.Abs(c.Status().Residual[1])/dt) })
	assertAtMost(t, "the largest residual in m/s²", largest, 0.005)
	assertAtMost(t, "the final position", math.Abs(plant.x), 1e-4)
}

func TestFractionalDelayInterpolates(t *testing.T) {
	margin := func(delay float64) float64 {
		return must(NewDesign(with(stiffAxis(), func(c *Config) { c.Model.Delay = []float64{delay} }))).Stiffness.At(0, 0)
	}
	assertNear(t, "the stiffness at 1.5 steps", margin(1.5*dt), (margin(dt)+margin(2*dt))/2, 0.1*(margin(dt)-margin(2*dt)))
}

// The reference is the phase margin of the loop's frequency response.
func TestMarginsMatchFrequencyResponse(t *testing.T) {
	d := must(NewDesign(axis()))
	loop := func(omega float64) complex128 {
		z := cmplx.Rect(1, omega*dt)
		velocity := dt / (z - 1)
		return complex(d.K.At(0, 0), 0)*(dt*velocity+dt*dt/2)/(z-1) + complex(d.K.At(0, 1), 0)*velocity
	}
	for _, gain := range []float64{0.7, 1, 2} {
		omega := 0.1
		for gain*cmplx.Abs(loop(omega)) > 1 {
			omega *= 1.0001
		}
		expected := cmplx.Phase(-loop(omega)) / omega
		assertNear(t, "the delay margin", d.DelayMargin(gain), expected, 0.04*expected)
	}
	stiff := must(NewDesign(with(axis(), func(c *Config) { c.Cost.State = []float64{1e4, 300} })))
	d = stiff
	_, high := stiff.GainMargins()
	expected := 1 / cmplx.Abs(loop(math.Pi/dt))
	assertNear(t, "the gain margin", high, expected, 0.03*expected)
}

func TestPresetMargins(t *testing.T) {
	paths := must(filepath.Glob("../config/*.yaml"))
	if len(paths) < 2 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		d := must(NewDesign(must(Load(path))))
		for _, gain := range []float64{0.7, 1, 1.3} {
			if !d.IsStable(0.06, gain) {
				t.Errorf("%s does not stand 60 ms at gain %g", path, gain)
			}
		}
	}
}

func TestRiccatiSolutionSatisfiesTheEquation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 8).Draw(t, "states")
		cfg := coupled(n, rapid.IntRange((n+1)/2, n).Draw(t, "inputs"), 50, rapid.Uint64().Draw(t, "seed"))
		d := must(NewDesign(cfg))
		s := d.System
		next := linalg.Product(d.Acl.T(), d.P, d.Acl)
		next.Add(next, s.Rx)
		next.Add(next, linalg.Product(d.K.T(), s.Ru, d.K))
		if e := testutil.RelativeError(next, d.P); e > 1e-8 || d.SpectralRadius() >= 1 {
			t.Fatalf("the residual is %g and the spectral radius %g", e, d.SpectralRadius())
		}
	})
}
