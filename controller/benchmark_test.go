package controller

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

// axes is several of the documented double integrators, side by side.
func axes(count int, rate float64) Config {
	n := 2 * count
	cfg := Config{
		Rate: rate, Model: Model{A: make([]float64, n*n), B: make([]float64, n*count), Continuous: true},
		Cost:   Cost{State: slices.Repeat([]float64{16, 2}, count), Input: slices.Repeat([]float64{1}, count)},
		Limits: Limits{Min: slices.Repeat([]float64{-6}, count), Max: slices.Repeat([]float64{6}, count)},
	}
	for j := range count {
		cfg.Model.A[2*j*n+2*j+1], cfg.Model.B[(2*j+1)*count+j] = 1, 1
	}
	return cfg
}

// coupled is a random plant in which every state and input touches every other.
func coupled(n, du int, rate float64, seed uint64) Config {
	random := rand.New(rand.NewPCG(seed, 0))
	draw := func(count int, size, mean float64) []float64 {
		v := make([]float64, count)
		for i := range v {
			v[i] = mean + size*(2*random.Float64()-1)
		}
		return v
	}
	cfg := Config{
		Rate: rate, Model: Model{A: draw(n*n, 1.5/math.Sqrt(float64(n)), 0), B: draw(n*du, 1, 0), Continuous: true},
		Cost: Cost{State: draw(n, 1, 2), Input: draw(du, 0.5, 1)}, Limits: Limits{Min: draw(du, 0, -100), Max: draw(du, 0, 100)},
	}
	for i := range n {
		cfg.Model.A[i*n+i] -= 0.8
	}
	return cfg
}

// fixture flies a design's own model through a tone over coloured noise on every
// input, and optionally noise on every state as well.
type fixture struct {
	c       *Controller
	advance linalg.Sparse
	z, next []float64
	winds   [][]float64 // by step: w
	step    int
}

func newFixture(cfg Config, everyState bool) *fixture {
	c := must(New(cfg))
	d := c.Design()
	rows, columns := d.Augmented.Transition.Dims()
	r := &fixture{c: c, advance: linalg.NewSparse(d.Augmented.Transition), z: make([]float64, columns), next: make([]float64, rows)}
	random, noise, push := rand.New(rand.NewPCG(1, 1)), make([]float64, d.Inputs), make([]float64, d.Inputs)
	h := 1 / cfg.Rate
	for step := range 4000 {
		for j := range push {
			noise[j] += -h*noise[j] + 0.3*math.Sqrt(h)*random.NormFloat64()
			push[j] = noise[j] + math.Sin(2*math.Pi*math.Round(4000*h*0.4+float64(j))*float64(step)/4000)
		}
		w := make([]float64, d.States)
		mat.NewVecDense(len(w), w).MulVec(d.Problem.Plant.B, mat.NewVecDense(len(push), push))
		for i := 0; everyState && i < len(w); i++ {
			w[i] += 0.01 * h * random.NormFloat64()
		}
		r.winds = append(r.winds, w)
	}
	for range 3 * d.Horizon {
		r.push(c.Step(r.input()))
	}
	return r
}

func (r *fixture) input() Input { return Input{State: r.z[:len(r.c.measurement)]} }

func (r *fixture) push(u []float64) {
	copy(r.z[len(r.next):], u)
	r.advance.Mul(r.next, r.z)
	copy(r.z, r.next)
	for i, w := range r.winds[r.step] {
		r.z[i] += w
	}
	if r.step++; r.step == len(r.winds) {
		r.step = 0
	}
}

var benchmarked = []struct {
	name       string
	config     Config
	everyState bool
}{
	{"6x3", axes(3, 50), false},
	{"6x3-noisy", axes(3, 50), true},
	{"quadrotor", preset(), false},
	{"quadrotor-noisy", preset(), true},
	{"1x1", coupled(1, 1, 50, 7), false},
	{"2x1", axes(1, 50), false},
	{"2x1-position", with(axes(1, 50), func(cfg *Config) { cfg.Model.C = []float64{1, 0} }), false},
	{"4x1-positions", withPositionSensors(ballAndBeam()), false},
	{"4x1", coupled(4, 1, 50, 1), false},
	{"6x3-20Hz", axes(3, 20), false},
	{"6x3-1kHz", axes(3, 1000), false},
	{"30x15", axes(15, 50), true},
	{"30x10-coupled", coupled(30, 10, 50, 1), true},
	{"30x10-coupled-1kHz", coupled(30, 10, 1000, 1), true},
	{"60x20-coupled", coupled(60, 20, 50, 1), true},
	{"2x1-paper", withLearner(axes(1, 50), Paper), false},
	{"quadrotor-paper", withLearner(preset(), Paper), true},
}

// BenchmarkStep times the public step in closed loop. The plant's own update, some
// tens of nanoseconds on the small models, is included.
func BenchmarkStep(b *testing.B) {
	for _, c := range benchmarked {
		b.Run(c.name, func(b *testing.B) {
			r := newFixture(c.config, c.everyState)
			b.ReportAllocs()
			for b.Loop() {
				r.push(r.c.Step(r.input()))
			}
			if s := r.c.Status(); s.Event != (Event{Mode: Learning, Reason: ReasonNominal}) {
				b.Fatalf("the controller ended in %v", s.Event)
			}
		})
	}
}

// BenchmarkLatency times each step alone, for the median and the slowest.
func BenchmarkLatency(b *testing.B) {
	for _, c := range benchmarked {
		b.Run(c.name, func(b *testing.B) {
			r, times := newFixture(c.config, c.everyState), make([]time.Duration, b.N)
			b.ResetTimer()
			for i := range times {
				start := time.Now()
				u := r.c.Step(r.input())
				times[i] = time.Since(start)
				r.push(u)
			}
			b.StopTimer()
			slices.Sort(times)
			b.ReportMetric(float64(times[b.N/2]), "median-ns")
			b.ReportMetric(float64(times[b.N*999/1000]), "p99.9-ns")
		})
	}
}

// BenchmarkQuadrotorUpdate times all that follows an odometry message, on a point mass that hovers or
// flies back and forth: also sensor fusion, tuning, the flight phase and the reference's preview.
func BenchmarkQuadrotorUpdate(b *testing.B) {
	const period = 20 * time.Millisecond
	for name, distance := range map[string]float64{"hover": 0, "moving": 4} {
		b.Run(name, func(b *testing.B) {
			q := must(NewQuadrotor(with(preset(), func(c *Config) { c.Wiring.Output = OutputAcceleration })))
			o, acceleration, h := Odometry{Position: r3.Vec{Z: 5}, Orientation: quat.Number{Real: 1}}, r3.Vec{}, period.Seconds()
			b.ReportAllocs()
			for step := 0; b.Loop(); step++ {
				if o.Stamp += period; step%200 == 0 {
					q.SetPose(r3.Vec{X: distance * float64(step/200%2), Z: 5}, 0)
				}
				command, _ := q.Update(o)
				acceleration = r3.Add(acceleration, r3.Scale(0.15, r3.Sub(command.Acceleration, acceleration)))
				wind := r3.Scale(math.Sin(2*o.Stamp.Seconds()), r3.Vec{X: 0.3, Y: 0.3, Z: 0.2})
				change := r3.Scale(h, r3.Add(acceleration, wind))
				o.Position, o.Velocity = r3.Add(o.Position, r3.Scale(h, r3.Add(o.Velocity, r3.Scale(0.5, change)))), r3.Add(o.Velocity, change)
			}
			if q.Mode() != Learning || q.Phase() != PhaseFlight {
				b.Fatalf("the controller ended in mode %v and phase %v", q.Mode(), q.Phase())
			}
		})
	}
}

// BenchmarkNew times start-up: three Riccati designs and their learners.
func BenchmarkNew(b *testing.B) {
	for _, c := range benchmarked {
		if !c.everyState {
			continue
		}
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(New(c.config))
			}
		})
	}
}
