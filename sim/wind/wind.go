// Package wind makes the wind of simulated flights: steady, gusting, turbulent, changing or recorded.
//
// Velocities are in m/s in the world frame (x east, y north, z up). Times are in seconds from the start
// of the flight. The same model and seed give the same wind, however it is sampled.
package wind

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
)

// A Wind gives the air's velocity at a time. It serves one goroutine. It is fast when time moves
// forwards in small steps; when time goes back, it starts again and gives the same values as before.
type Wind func(t float64) r3.Vec

// A Model describes a wind. It never changes, so flights may share one.
type Model interface {
	Start(seed uint64) Wind
}

// Generated is a mean wind, with a sinusoidal gust along it and Dryden turbulence. The zero value is calm.
type Generated struct {
	Speed      float64 // of the mean wind, m/s
	Direction  float64 // that it blows towards, in degrees anticlockwise from x
	Amplitude  float64 // of the gust, m/s
	Frequency  float64 // of the gust, Hz
	Turbulence float64 // 1 is the Dryden model's intensity for this mean wind; 0 is none
	Height     float64 // above the ground, which sets the size of the eddies, m; at least 3 is used
}

// Steady is a constant wind along x.
func Steady(speed float64) Generated { return Generated{Speed: speed} }

// Gust is 5 ± 3 m/s along x, at a frequency in Hz.
func Gust(frequency float64) Generated {
	return Generated{Speed: 5, Amplitude: 3, Frequency: frequency}
}

// Dryden is turbulence near the ground, around a mean wind along x.
func Dryden(speed float64) Generated { return Generated{Speed: speed, Turbulence: 1} }

// Start implements Model.
func (g Generated) Start(seed uint64) Wind {
	sin, cos := math.Sincos(g.Direction * math.Pi / 180)
	turbulence := func(float64) r3.Vec { return r3.Vec{} }
	if g.Turbulence > 0 && g.Speed > 0 {
		turbulence = newDryden(g, seed).at
	}
	return func(t float64) r3.Vec {
		v := turbulence(t)
		v.X += g.Speed + g.Amplitude*math.Sin(2*math.Pi*g.Frequency*t)
		return r3.Vec{X: cos*v.X - sin*v.Y, Y: sin*v.X + cos*v.Y, Z: v.Z}
	}
}

// Regimes is a wind that changes abruptly: a slow gust, turbulence, a fast gust, a lull, and round again.
// The seed draws each regime's speed, direction and frequency.
type Regimes struct {
	Period float64 // of each regime, s; must be positive
	Speed  float64 // typical mean wind, m/s
}

// Start implements Model.
func (r Regimes) Start(seed uint64) Wind {
	var current Wind
	var index uint64
	return func(t float64) r3.Vec {
		if i := uint64(max(t, 0) / r.Period); current == nil || i != index {
			current, index = r.startRegime(i, seed), i
		}
		return current(t - float64(index)*r.Period)
	}
}

func (r Regimes) startRegime(index, seed uint64) Wind {
	random := rand.New(rand.NewPCG(seed, index))
	drawUniform := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	g := Generated{Speed: r.Speed * drawUniform(0.7, 1.2), Direction: drawUniform(0, 360), Turbulence: 0.3}
	switch index % 4 {
	case 0:
		g.Amplitude, g.Frequency = 0.6*g.Speed, drawUniform(0.2, 0.5)
	case 1:
		g.Turbulence = 1
	case 2:
		g.Amplitude, g.Frequency = 0.4*g.Speed, drawUniform(0.5, 0.9)
	case 3:
		g.Speed *= 0.3
	}
	return g.Start(random.Uint64())
}
