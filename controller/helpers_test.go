package controller

import (
	"math"
	"math/rand/v2"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/testutil"
)

const dt = 0.02

// axis is the documented file: one double integrator at 50 Hz.
func axis() Config {
	return Config{
		Rate:   50,
		Model:  Model{A: []float64{1, dt, 0, 1}, B: []float64{dt * dt / 2, dt}},
		Cost:   Cost{State: []float64{16, 2}, Input: []float64{1}},
		Limits: Limits{Min: []float64{-6}, Max: []float64{6}},
	}
}

// stiffAxis has a lag, and a cost on position and on the command's rate.
func stiffAxis() Config {
	cfg := axis()
	cfg.Model.Lag, cfg.Cost = []float64{0.12}, Cost{State: []float64{1e5, 0}, InputRate: []float64{1}}
	return cfg
}

func preset() Config {
	return Config{Rate: 50, Model: Model{Kind: KindQuadrotor, Mass: 2}, Limits: Limits{Tilt: 0.6, Thrust: 48}}
}

func with(cfg Config, change func(*Config)) Config {
	change(&cfg)
	return cfg
}

func withLearner(cfg Config, learner string) Config {
	cfg.Learner = learner
	return cfg
}

// cart is a double integrator, written apart from the package's own models.
type cart struct {
	x, v       float64
	gain, lag  float64
	force      float64
	queue      []float64 // one entry for each step of delay
	noise      float64   // on x; four times that on v
	random     *rand.Rand
	step       int
	cost, peak float64
}

func newCart() *cart { return &cart{gain: 1, random: rand.New(rand.NewPCG(1, 2))} }

func (c *cart) state() []float64 {
	return []float64{c.x + c.noise*c.random.NormFloat64(), c.v + 4*c.noise*c.random.NormFloat64()}
}

func (c *cart) time() float64 { return float64(c.step) * dt }

func (c *cart) push(u, d float64) {
	c.cost += 16*c.x*c.x + 2*c.v*c.v + u*u
	c.queue = append(c.queue, u)
	u, c.queue = c.queue[0], c.queue[1:]
	const parts = 10
	for range parts {
		c.force += (u - c.force) * -math.Expm1(-dt/parts/c.lag) / 2
		a := c.gain*c.force + d
		c.force += (u - c.force) * -math.Expm1(-dt/parts/c.lag) / 2
		c.x, c.v = c.x+dt/parts*(c.v+dt/parts*a/2), c.v+dt/parts*a
	}
	c.step++
	c.peak = max(c.peak, math.Abs(c.x))
}

// fly runs the loop and returns the RMS position. change may alter each input.
func (c *cart) fly(ctl *Controller, seconds float64, wind func(t float64) float64, change func(*Input)) float64 {
	sum, n := 0.0, int(math.Round(seconds/dt))
	for range n {
		in := Input{State: c.state()}
		if change != nil {
			change(&in)
		}
		u := ctl.Step(in)[0]
		if c.lag == 0 {
			c.force = u
			if len(c.queue) > 0 {
				c.force = c.queue[0]
			}
		}
		c.push(u, wind(c.time()))
		sum += c.x * c.x
	}
	return math.Sqrt(sum / float64(n))
}

func steady(d float64) func(float64) float64 { return func(float64) float64 { return d } }

func gust(hertz float64) func(float64) float64 {
	return func(t float64) float64 { return 1 + 1.2*math.Sin(2*math.Pi*hertz*t) }
}

// turbulence is the same for the same seed, however often it is asked.
func turbulence(seed uint64, size float64) func(float64) float64 {
	random, samples := rand.New(rand.NewPCG(seed, 0)), []float64{0}
	return func(t float64) float64 {
		for len(samples) <= int(t/dt+0.5) {
			samples = append(samples, 0.98*samples[len(samples)-1]+0.2*size*random.NormFloat64())
		}
		return samples[int(max(t, 0)/dt+0.5)]
	}
}

func drain(c *Controller) (events []Event) {
	for e, ok := c.NextEvent(); ok; e, ok = c.NextEvent() {
		events = append(events, e)
	}
	return events
}

// plainLQR is the documented file's command, from SciPy's gains.
func plainLQR(x []float64) float64 {
	return linalg.Clamp(-3.8754936958259902*x[0]-3.102969354497431*x[1], -6, 6)
}

var (
	assertNear   = testutil.AssertNear
	assertAtMost = testutil.AssertAtMost
)

func must[T any](value T, err error) T { return testutil.Must(value, err) }
