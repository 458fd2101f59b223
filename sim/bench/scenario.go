package bench

import (
	"fmt"
	"math/rand/v2"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/sim/wind"
)

// The groups of scenarios.
const (
	Structured   = "structured"
	Unstructured = "unstructured"
	Mismatched   = "flawed"
	Position     = "position"
)

// flightCount is how often a scenario is flown, each time with other noise and phases.
const flightCount = 3

// scenario is a plant, what the controller is told of it, and what disturbs it.
type scenario struct {
	name, group      string
	config           controller.Config
	disturbanceInput []float64 // how the disturbance enters the state, per step; nil for B
	modelMismatch    modelMismatch
	frequencies      []float64 // Hz, that a resonant observer is told
	disturbances     [flightCount]signal
	seed             uint64 // of the sensor's noise
}

// modelMismatch describes the true actuator and sensors of the plant.
type modelMismatch struct {
	gain, lag, delay float64   // 1, s, s
	noise            []float64 // standard deviation, by state
}

// newDoubleIntegrator is one axis of a vehicle that is commanded in acceleration.
func newDoubleIntegrator() controller.Config {
	return controller.Config{
		Rate:   rate,
		Model:  controller.Model{A: []float64{1, dt, 0, 1}, B: []float64{dt * dt / 2, dt}},
		Cost:   controller.Cost{State: []float64{16, 2}, Input: []float64{1}},
		Limits: controller.Limits{Min: []float64{-6}, Max: []float64{6}},
	}
}

// actuatorLag is the lag of the position scenarios' plant, in seconds.
const actuatorLag = 0.12

// newLaggedIntegrator is the same axis with its actuator's lag, and a cost on what a
// flight is scored on: position error and the command's rate.
func newLaggedIntegrator() controller.Config {
	cfg := newDoubleIntegrator()
	cfg.Model.Lag = []float64{actuatorLag}
	cfg.Cost = controller.Cost{State: []float64{5e5, 0}, InputRate: []float64{1}}
	return cfg
}

// newCartPole is a 1 kg cart with a 0.2 kg pole whose mass is 0.5 m up. Its state is
// the cart's position and speed, and the pole's angle and rate.
func newCartPole() controller.Config {
	const cart, pole, arm, g = 1.0, 0.2, 0.5, controller.Gravity
	return controller.Config{
		Rate: rate,
		Model: controller.Model{
			Continuous: true,
			A:          []float64{0, 1, 0, 0, 0, 0, -pole * g / cart, 0, 0, 0, 0, 1, 0, 0, (cart + pole) * g / (cart * arm), 0},
			B:          []float64{0, 1 / cart, 0, -1 / (cart * arm)},
		},
		Cost:   controller.Cost{State: []float64{10, 1, 100, 1}, Input: []float64{0.1}},
		Limits: controller.Limits{Min: []float64{-30}, Max: []float64{30}},
	}
}

// drag turns a wind in m/s into m/s², as for the 2 kg quadrotor.
const drag = 0.4

// suiteBuilder draws the scenarios for a seed.
type suiteBuilder struct {
	signalGenerator
	noise     float64
	scenarios []scenario
}

// add draws a scenario's disturbances, and returns it to be adjusted.
func (c *suiteBuilder) add(group, name string, draw func() signal, frequencies ...float64) *scenario {
	s := scenario{name: name, group: group, config: newDoubleIntegrator(), modelMismatch: modelMismatch{gain: 1}, frequencies: frequencies, seed: c.Uint64()}
	for i := range s.disturbances {
		s.disturbances[i] = draw()
	}
	c.scenarios = append(c.scenarios, s)
	return &c.scenarios[len(c.scenarios)-1]
}

// generateScenarios returns the suite. Without a recorded wind, its scenarios are left out.
func generateScenarios(o Options) []scenario {
	c := &suiteBuilder{signalGenerator: signalGenerator{rand.New(rand.NewPCG(o.Seed, 0x70726f6472))}, noise: o.Noise}
	c.addStructured()
	c.addUnstructured(o.Recorded)
	c.addPosition()
	c.addMismatched()
	return c.scenarios
}

// drawBackground is the coloured noise under every structured disturbance.
func (c *suiteBuilder) drawBackground() signal { return c.drawColouredNoise(c.noise, 1) }

func (c *suiteBuilder) newGustSource(frequency float64) func() signal {
	return func() signal {
		return addSignals(c.drawConstant(1), c.drawSinusoid(c.drawUniform(1, 1.5), frequency), c.drawBackground())
	}
}

func (c *suiteBuilder) addStructured() {
	for _, band := range [][2]float64{{0.2, 0.3}, {0.35, 0.6}, {0.7, 1}} {
		f := c.drawUniform(band[0], band[1])
		c.add(Structured, fmt.Sprintf("gust %.2f Hz", f), c.newGustSource(f), f)
	}
	for _, band := range [][2]float64{{0.3, 0.6}, {0.6, 1}} {
		f := c.drawUniform(band[0], band[1])
		c.add(Structured, fmt.Sprintf("slung load %.2f Hz", f), func() signal { return addSignals(c.drawPendulum(1.2, f), c.drawBackground()) }, f)
	}
	low, high := c.drawUniform(0.2, 0.4), c.drawUniform(0.6, 1)
	c.add(Structured, fmt.Sprintf("tones %.2f and %.2f Hz", low, high), func() signal {
		return addSignals(c.drawConstant(0.5), c.drawSinusoid(1, low), c.drawSinusoid(0.8, high), c.drawBackground())
	}, low, high)
	from, to := c.drawUniform(0.2, 0.35), c.drawUniform(0.6, 0.9)
	c.add(Structured, fmt.Sprintf("drift %.2f to %.2f Hz", from, to), func() signal {
		return addSignals(c.drawConstant(0.5), c.drawChirp(1.2, from, to), c.drawBackground())
	})
	c.add(Structured, "regimes of 30 s", func() signal {
		return addSignals(c.drawBackground(), c.drawSwitching(30, func() signal {
			return addSignals(c.drawConstant(c.drawUniform(0, 1.2)), c.drawSinusoid(c.drawUniform(0.8, 1.6), c.drawUniform(0.2, 1)))
		}))
	})
	f := c.drawUniform(0.25, 0.8)
	pole := c.add(Structured, fmt.Sprintf("cart-pole %.2f Hz", f), func() signal { return addSignals(c.drawSinusoid(1.2, f), c.drawBackground()) }, f)
	pole.config, pole.disturbanceInput = newCartPole(), []float64{0, 0, dt * dt / 2, dt} // A torque on the pole, which no force on the cart cancels.
}

func (c *suiteBuilder) newTurbulenceSource(seconds float64) func() signal {
	return func() signal { return addSignals(c.drawConstant(1), c.drawColouredNoise(0.7, seconds)) }
}

func (c *suiteBuilder) addUnstructured(recorded wind.Model) {
	c.add(Unstructured, "steady", func() signal { return addSignals(c.drawConstant(1.5), c.drawBackground()) })
	c.add(Unstructured, "steps", func() signal {
		return addSignals(c.drawBackground(), c.drawSwitching(c.drawUniform(7, 15), func() signal { return c.drawConstant(c.drawUniform(0, 2)) }))
	})
	c.add(Unstructured, "slow turbulence", c.newTurbulenceSource(c.drawUniform(2, 5)))
	c.add(Unstructured, "fast turbulence", c.newTurbulenceSource(c.drawUniform(0.2, 0.5)))
	if recorded == nil {
		return
	}
	flight := 0
	c.add(Unstructured, "recorded", func() signal {
		at, start, sideways := recorded.Start(0), c.drawUniform(0, 300), flight%2 == 1
		flight++
		return sampleSignal(func(t float64) float64 {
			v := at(start + t)
			if sideways {
				return drag * v.Y
			}
			return drag * v.X
		})
	})
}

// addPosition repeats the double integrator's scenarios on a plant with lag, with
// clean and with noisy sensors.
func (c *suiteBuilder) addPosition() {
	for _, s := range c.scenarios {
		if s.disturbanceInput != nil {
			continue
		}
		s.group, s.config, s.modelMismatch = Position, newLaggedIntegrator(), modelMismatch{gain: 1, lag: actuatorLag}
		noisy := s
		noisy.name, noisy.modelMismatch.noise = s.name+", noisy", []float64{0.001, 0.004}
		c.scenarios = append(c.scenarios, s, noisy)
	}
}

func (c *suiteBuilder) addMismatched() {
	const lag = 0.08
	slow, fast := c.drawUniform(0.2, 0.5), c.drawUniform(0.5, 1)
	for _, w := range []struct {
		name string
		draw func() signal
	}{
		{fmt.Sprintf("gust %.2f Hz", slow), c.newGustSource(slow)},
		{fmt.Sprintf("gust %.2f Hz", fast), c.newGustSource(fast)},
		{"turbulence", c.newTurbulenceSource(c.drawUniform(0.5, 3))},
	} {
		for _, f := range []struct {
			name          string
			modelMismatch modelMismatch
		}{
			{"gain 0.65", modelMismatch{gain: 0.65, lag: lag}},
			{"gain 1.7", modelMismatch{gain: 1.7, lag: lag}},
			{"noise", modelMismatch{gain: 1, lag: lag, noise: []float64{0.02, 0.08}}},
			{"100 ms", modelMismatch{gain: 1, lag: lag, delay: 0.1}},
			{"140 ms, gain 1.3", modelMismatch{gain: 1.3, lag: lag, delay: 0.14}},
		} {
			c.add(Mismatched, f.name+", "+w.name, w.draw).modelMismatch = f.modelMismatch
		}
	}
}
