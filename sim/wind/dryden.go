package wind

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
)

// drydenRate is how often turbulence is drawn, in Hz. Between draws it is interpolated.
const drydenRate = 100

// dryden is the low-altitude Dryden turbulence of MIL-F-8785C, carried past a hovering vehicle by the mean
// wind. Along the wind, white noise passes 1/(1+Ts); across it and upwards, (1+√3Ts)/(1+Ts)², where T is
// the time that an eddy takes to pass.
type dryden struct {
	seed   uint64
	sigma  r3.Vec // standard deviations, m/s
	axes   [3]shapingFilter
	random *rand.Rand

	step       int64 // of next
	last, next r3.Vec
}

// A shapingFilter is two lags in series, driven so that the first has unit variance.
type shapingFilter struct{ decay, first, second float64 }

func newDryden(g Generated, seed uint64) *dryden {
	const foot = 0.3048
	height := min(max(g.Height, 3), 1000*foot)
	shape := 0.177 + 0.000823*height/foot
	vertical := 0.1 * g.Speed * g.Turbulence
	horizontal := vertical / math.Pow(shape, 0.4)
	d := &dryden{seed: seed, sigma: r3.Vec{X: horizontal, Y: horizontal, Z: vertical}}
	for i, length := range [3]float64{height / math.Pow(shape, 1.2), height / math.Pow(shape, 1.2), height} {
		d.axes[i].decay = math.Exp(-g.Speed / length / drydenRate)
	}
	d.reset()
	return d
}

// reset draws the filters' states from their stationary distribution.
func (d *dryden) reset() {
	d.random, d.step = rand.New(rand.NewPCG(d.seed, 0xd27de)), -1
	for i := range d.axes {
		e := &d.axes[i]
		e.first = d.random.NormFloat64()
		e.second = (e.first + d.random.NormFloat64()) / 2
	}
	d.advance()
}

func (d *dryden) advance() {
	for i := range d.axes {
		e := &d.axes[i]
		before := e.first
		e.first = e.decay*e.first + math.Sqrt(1-e.decay*e.decay)*d.random.NormFloat64()
		e.second += (1 - e.decay) * ((before+e.first)/2 - e.second)
	}
	d.step++
	d.last, d.next = d.next, r3.Vec{
		X: d.sigma.X * d.axes[0].first, Y: d.sigma.Y * d.axes[1].getLateralOutput(), Z: d.sigma.Z * d.axes[2].getLateralOutput(),
	}
}

// getLateralOutput is the second-order filter's output, with unit variance.
func (e shapingFilter) getLateralOutput() float64 {
	root3 := math.Sqrt(3)
	return (root3*e.first + (1-root3)*e.second) / math.Sqrt2
}

func (d *dryden) at(t float64) r3.Vec {
	whole, fraction := math.Modf(max(t, 0) * drydenRate)
	next := int64(whole) + 1
	if next < d.step {
		d.reset()
	}
	for d.step < next {
		d.advance()
	}
	return lerp(d.last, d.next, fraction)
}

func lerp(a, b r3.Vec, fraction float64) r3.Vec {
	return r3.Add(a, r3.Scale(fraction, r3.Sub(b, a)))
}
