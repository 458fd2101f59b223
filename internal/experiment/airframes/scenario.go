// Package airframes compares ProDR, given only the airframe, with INDI and L1 tuned for each airframe.
//
// A flight starts in a hover, lasts 20 s, and is scored from 6 s, so the time that ProDR needs to tune
// itself counts against it.
package airframes

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/metrics"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/wind"
)

// Times of a flight, in seconds.
const (
	flightDuration = 20
	scoreStart     = 6
)

const height = 10 // m

// A Scenario is one flight, for any airframe and controller.
type Scenario struct {
	Name     string
	Periodic bool // the disturbance is predictable
	Flight   sim.Flight
	Airframe sim.Airframe // without its Model
}

// windStep is a wind that starts at a time, in seconds.
type windStep struct {
	time     float64
	velocity r3.Vec
}

func (w windStep) Start(uint64) wind.Wind {
	return func(t float64) r3.Vec { return r3.Scale(min(max((t-w.time)/0.2, 0), 1), w.velocity) }
}

// ListScenarios returns the suite. The seed draws the noise, the wind's directions and frequencies, and the
// times of events.
func ListScenarios(seed uint64) []Scenario {
	random := rand.New(rand.NewPCG(seed, 0xa12f))
	drawUniform := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	drawWind := func(g wind.Generated) wind.Generated {
		g.Direction = drawUniform(0, 360)
		return g
	}
	var scenarios []Scenario
	add := func(name string, w wind.Model) *Scenario {
		scenarios = append(scenarios, Scenario{Name: name, Flight: sim.Flight{
			Wind: w, Path: sim.Path{Height: height}, Noise: sim.MotionCaptureNoise, Seed: random.Uint64(), Duration: flightDuration, Settle: scoreStart,
		}})
		return &scenarios[len(scenarios)-1]
	}
	add("calm hover", nil)
	add("steady wind", drawWind(wind.Steady(6)))
	sin, cos := math.Sincos(drawUniform(0, 2*math.Pi))
	add("wind step", windStep{drawUniform(8, 12), r3.Vec{X: 5 * cos, Y: 5 * sin}})
	add("slow sinusoidal wind", drawWind(wind.Gust(drawUniform(0.2, 0.4)))).Periodic = true
	add("fast sinusoidal wind", drawWind(wind.Gust(drawUniform(0.5, 1)))).Periodic = true
	add("light turbulence", drawWind(wind.Dryden(3)))
	add("strong turbulence", drawWind(wind.Dryden(6)))
	add("changing wind", wind.Regimes{Period: 7, Speed: 4})
	add("2 m/s eight in turbulence", drawWind(wind.Dryden(3))).Flight.Path = sim.Path{Height: height, Amplitude: 2, Period: 9}
	add("5 m/s eight", nil).Flight.Path = sim.Path{Height: height, Amplitude: 6, Period: 10.7}
	add("irregular steps", nil).Flight.Path = sim.Path{Height: height, StepSize: 0.15}
	add("payload +30%", nil).Airframe.Fault = sim.Fault{Time: drawUniform(8, 12), Payload: 0.3}
	add("rotor −30%", nil).Airframe.Fault = sim.Fault{Time: drawUniform(8, 12), RotorLoss: 0.3}
	load := add("slung load", nil)
	load.Airframe.Load, load.Periodic, load.Flight.Path = true, true, sim.Path{Height: height, Amplitude: 1, Period: drawUniform(4.5, 6)}
	add("GNSS-like estimator", drawWind(wind.Dryden(3))).Flight.Noise = sim.MotionCaptureNoise.WithDrift()
	return scenarios
}

// rotorSampleTicks is the interval at which the roughness of rotor commands is measured: 20 ms.
const rotorSampleTicks = 5

// rotorRecorder scores the rotor commands of the controller that it wraps.
type rotorRecorder struct {
	sim.Controller
	scorer    metrics.Scorer
	tickCount int
}

func (r *rotorRecorder) UpdateAttitude(command sim.Command, measured sim.State) []float64 {
	speeds := r.Controller.UpdateAttitude(command, measured)
	if r.tickCount++; r.tickCount%rotorSampleTicks == 0 && float64(r.tickCount)*sim.Tick >= scoreStart {
		r.scorer.Add(0, speeds, 1)
	}
	return speeds
}

// Fly returns the score of a new controller. Its roughness is the RMS change of a rotor's command in 20 ms,
// as a fraction of the hover speed.
func (s Scenario) Fly(ctx context.Context, model *sim.Model, c sim.Controller) (sim.Score, error) {
	s.Airframe.Model = model
	vehicle, recorder := sim.NewQuadrotor(s.Airframe), &rotorRecorder{Controller: c}
	vehicle.StartInHover(r3.Vec{Z: height})
	score, err := s.Flight.Fly(ctx, vehicle, recorder)
	score.Roughness = recorder.scorer.Score().Roughness / math.Sqrt(float64(len(model.Rotors))) / model.HoverSpeed()
	return score, err
}
