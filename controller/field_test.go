package controller

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/sim/wind"
)

// linearPlant simulates a configuration's own single-input model, behind an actuator and a sensor.
type linearPlant struct {
	x          []float64
	actuate    func(u float64) float64     // nil for an exact actuator
	measure    func(x []float64) []float64 // a result of nil is a sample that does not arrive
	load, hint func(t float64) float64
	setpoint   []float64
	perturb    func(step int, x []float64) // changes the state after a step
}

// run is the outcome of a simulation. The errors are over its second half.
type run struct {
	cost, rmsError, rmsCommand, peak float64
	controller                       *Controller
}

func (p linearPlant) simulate(cfg Config, seconds float64) run {
	r := run{controller: must(New(cfg))}
	d := r.controller.Design()
	a, rx := linalg.NewSparse(d.Problem.Plant.A), linalg.NewQuadraticForm(d.Problem.Rx)
	x, next := make([]float64, d.States), make([]float64, d.States)
	copy(x, p.x)
	stepCount, elapsedSteps, command := int(seconds*cfg.Rate), 0.0, 0.0
	for step := range stepCount {
		y := x
		if p.measure != nil {
			y = p.measure(x)
		}
		if p.hint != nil {
			r.controller.Estimate(0, []float64{p.hint(float64(step) / cfg.Rate)})
		}
		if elapsedSteps++; y != nil {
			command, elapsedSteps = r.controller.Step(Input{State: y, Reference: p.setpoint, Steps: elapsedSteps})[0], 0
		}
		u := command
		r.cost, r.peak = r.cost+rx.Evaluate(x)+d.Problem.Ru.At(0, 0)*u*u, max(r.peak, floats.Norm(x, math.Inf(1)))
		if trackingError := x[0]; step >= stepCount/2 {
			if p.setpoint != nil {
				trackingError -= p.setpoint[0]
			}
			r.rmsError, r.rmsCommand = r.rmsError+trackingError*trackingError, r.rmsCommand+u*u
		}
		if p.actuate != nil {
			u = p.actuate(u)
		}
		if p.load != nil {
			u += p.load(float64(step) / cfg.Rate)
		}
		a.Mul(next, x)
		for i := range x {
			x[i] = next[i] + d.Problem.Plant.B.At(i, 0)*u
		}
		if p.perturb != nil {
			p.perturb(step, x)
		}
	}
	r.rmsError, r.rmsCommand = math.Sqrt(2*r.rmsError/float64(stepCount)), math.Sqrt(2*r.rmsCommand/float64(stepCount))
	return r
}

// compareWithLQR simulates a new plant under the default learner, and another under plain LQR.
func compareWithLQR(cfg Config, seconds float64, newPlant func() linearPlant) (learned, plain run) {
	return newPlant().simulate(cfg, seconds), newPlant().simulate(withLearner(cfg, None), seconds)
}

func newNoisySensor(seed uint64, deviations ...float64) func([]float64) []float64 {
	random, y := rand.New(rand.NewPCG(seed, 9)), make([]float64, len(deviations))
	return func(x []float64) []float64 {
		for i, deviation := range deviations {
			y[i] = x[i] + deviation*random.NormFloat64()
		}
		return y
	}
}

// newEncoder quantises the first half of the state, and differences it for the second half.
func newEncoder(resolution, rate float64) func([]float64) []float64 {
	var y []float64
	return func(x []float64) []float64 {
		isFirst, half := y == nil, len(x)/2
		if isFirst {
			y = make([]float64, len(x))
		}
		for i, position := range x[:half] {
			count := resolution * math.Round(position/resolution)
			if !isFirst {
				y[half+i] = (count - y[i]) * rate
			}
			y[i] = count
		}
		return y
	}
}

func cartPole() Config {
	cfg := must(Load("../config/cartpole.yaml"))
	cfg.Wiring.Joints = nil
	return cfg
}

func servo() Config {
	return Config{
		Rate: 500, Model: Model{A: []float64{0, 1, 0, -5}, B: []float64{0, 100}, Continuous: true},
		Cost: Cost{State: []float64{30, 0.02}, InputRate: []float64{1e-4}}, Limits: Limits{Min: []float64{-12}, Max: []float64{12}},
	}
}

func TestUnmodelledActuatorIdentified(t *testing.T) {
	for seed := range uint64(4) {
		learned, plain := compareWithLQR(axis(), 120, func() linearPlant {
			return linearPlant{
				actuate: lti.Actuator{Gain: 1.3, Lag: 0.08, Delay: 0.14}.NewFilter(dt).Step,
				measure: newNoisySensor(seed, 0.003, 0.012), load: gustyTurbulence(seed),
			}
		})
		estimate := learned.controller.Status().Actuators[0]
		assertAtMost(t, "the cost relative to LQR", learned.cost/plain.cost, 0.8)
		assertNear(t, "lag plus delay", estimate.Lag+estimate.Delay, 0.22, 0.05)
	}
}

func gustyTurbulence(seed uint64) func(float64) float64 {
	wind := turbulence(seed, 0.4)
	return func(t float64) float64 { return 1 + wind(t) }
}

// The recording is the file that PRODR_WIND names: 400 s or more, as for prodr bench --wind. Each run takes
// another axis or start. With -v the test prints its cost, and that of a controller given the true actuator.
func TestUnmodelledActuatorInRecordedWind(t *testing.T) {
	path := os.Getenv("PRODR_WIND")
	if path == "" {
		t.Skip("PRODR_WIND names no recording")
	}
	const drag = 0.4 // m/s² per m/s
	velocityAt, actuator := must(wind.Parse(path)).Start(0), lti.Actuator{Gain: 1.3, Lag: 0.08, Delay: 0.14}
	informed := with(axis(), func(c *Config) {
		floats.Scale(actuator.Gain, c.Model.B)
		c.Model.Lag, c.Model.Delay = []float64{actuator.Lag}, []float64{actuator.Delay}
	})
	var ratios []float64
	for index := range 24 {
		newPlant := func(a lti.Actuator, loadScale float64) linearPlant {
			return linearPlant{actuate: a.NewFilter(dt).Step, measure: newNoisySensor(uint64(301+index), 0.003, 0.012), load: func(t float64) float64 {
				v := velocityAt(t + float64(index/2)*25)
				return loadScale * drag * [...]float64{v.X, v.Y}[index%2]
			}}
		}
		learned, plain := compareWithLQR(axis(), 120, func() linearPlant { return newPlant(actuator, 1) })
		// The informed model's B holds the gain.
		known := newPlant(lti.Actuator{Gain: 1, Lag: actuator.Lag, Delay: actuator.Delay}, 1/actuator.Gain).simulate(informed, 120)
		ratios = append(ratios, learned.cost/plain.cost)
		t.Logf("run %d: cost %.2f of LQR's; %.2f given the actuator", index, ratios[index], known.cost/plain.cost)
	}
	t.Logf("geometric mean %.2f", stat.GeometricMean(ratios, nil))
	assertAtMost(t, "the geometric mean of the cost relative to LQR", stat.GeometricMean(ratios, nil), 0.7)
	assertAtMost(t, "the worst cost relative to LQR", floats.Max(ratios), 1)
}

// With -v the test prints each run's error.
func TestEncoderOnlyServo(t *testing.T) {
	const resolution = 2 * math.Pi / 512
	for run := range uint64(12) {
		amplitude, hertz, phase := 2.0, 1.0, 0.0
		if random := rand.New(rand.NewPCG(300+run, 1)); run > 0 {
			amplitude, hertz, phase = 1+2*random.Float64(), 0.5+1.5*random.Float64(), 2*math.Pi*random.Float64()
		}
		load := func(t float64) float64 { return amplitude * math.Sin(2*math.Pi*hertz*t+phase) }
		plain := linearPlant{measure: newEncoder(resolution, 500), load: load}.simulate(withLearner(servo(), None), 20)
		encoder := newEncoder(resolution, 500)
		learned := linearPlant{measure: func(x []float64) []float64 { return encoder(x)[:1] }, load: load}.
			simulate(with(servo(), func(c *Config) { c.Model.C = []float64{1, 0} }), 20)
		t.Logf("load %.1f at %.1f Hz: error %.2f of LQR's", amplitude, hertz, learned.rmsError/plain.rmsError)
		assertAtMost(t, "the error relative to LQR on differenced velocity", learned.rmsError/plain.rmsError, 0.2)
	}
}

func TestFilteredVelocityOnLightlyDampedMode(t *testing.T) {
	const omega = 2 * math.Pi * 8
	for _, weight := range []float64{0.03, 0.3, 1} {
		cfg := Config{
			Rate: 500, Model: Model{A: []float64{0, 1, -omega * omega, -0.02 * omega}, B: []float64{0, omega * omega}, Continuous: true},
			Cost: Cost{State: []float64{weight, 0}, Input: []float64{1}}, Limits: Limits{Min: []float64{-3}, Max: []float64{3}},
		}
		for name, load := range map[string]func(float64) float64{"turbulent": turbulence(1, 0.2), "constant": steady(0.3), "periodic": func(t float64) float64 { return 0.2 * math.Sin(30*t) }} {
			learned, plain := compareWithLQR(cfg, 20, func() linearPlant {
				filter := lti.Actuator{Gain: 1, Lag: 0.02}.NewFilter(0.002)
				return linearPlant{measure: func(x []float64) []float64 { return []float64{x[0], filter.Step(x[1])} }, load: load}
			})
			assertAtMost(t, name+": the cost relative to LQR", learned.cost/plain.cost, 1.2)
		}
	}
}

func TestCartPoleBehindSlewLimit(t *testing.T) {
	for _, noise := range []float64{0, 1e-4} {
		for _, background := range []float64{0, 0.05} {
			learned, plain := compareWithLQR(cartPole(), 15, func() linearPlant {
				force, delay, wind := 0.0, lti.Actuator{Gain: 1, Delay: 0.01}.NewFilter(0.01), turbulence(1, background)
				return linearPlant{
					actuate: func(u float64) float64 { force = linalg.Clamp(delay.Step(u), force-1, force+1); return force },
					measure: newNoisySensor(1, noise, noise, 10*noise, 10*noise),
					load: func(t float64) float64 {
						if t >= 5 && t < 5.1 {
							return 10
						}
						return wind(t)
					},
				}
			})
			assertAtMost(t, "the largest state relative to LQR's", learned.peak/plain.peak, 3)
			assertAtMost(t, "the cart's position afterwards", learned.rmsError, 0.02)
		}
	}
}

func TestCartPoleWithEncoderAtRest(t *testing.T) {
	learned, plain := compareWithLQR(cartPole(), 60, func() linearPlant {
		return linearPlant{x: []float64{0, 0.01}, actuate: lti.Actuator{Gain: 1, Delay: 0.01}.NewFilter(0.01).Step, measure: newEncoder(2*math.Pi/4096, 100)}
	})
	assertAtMost(t, "the command relative to LQR's", learned.rmsCommand/plain.rmsCommand, 1.2)
}

func motor() Config {
	return Config{
		Rate: 50, Model: Model{A: []float64{-2}, B: []float64{2}, Continuous: true},
		Cost: Cost{State: []float64{1}, Input: []float64{1}}, Limits: Limits{Min: []float64{-24}, Max: []float64{24}},
	}
}

func TestSetpointReachedWithoutOffset(t *testing.T) {
	assertAtMost(t, "plain LQR's error", linearPlant{setpoint: []float64{10}}.simulate(withLearner(motor(), None), 20).rmsError, 1e-6)
	for name, p := range map[string]linearPlant{
		"exact":      {},
		"load":       {load: steady(-3)},
		"gain error": {load: steady(-3), actuate: func(u float64) float64 { return 0.7 * u }},
		"lag":        {load: steady(2), actuate: lti.Actuator{Gain: 1.2, Lag: 0.1, Delay: 0.04}.NewFilter(dt).Step},
		"noise":      {load: steady(-3), measure: newNoisySensor(1, 0.003)},
	} {
		p.setpoint = []float64{10}
		r := p.simulate(motor(), 60)
		assertAtMost(t, name+": the error", r.rmsError, 0.01)
	}
}

// Plain LQR comes to rest inside the deadband, up to 0.08 from the setpoint.
func TestSetpointReachedThroughDeadband(t *testing.T) {
	dampedAxis := with(axes(1, 50), func(c *Config) { c.Model.A[3] = -2 })
	for _, setpoint := range []float64{0.05, 0.3, 1} {
		learned, plain := compareWithLQR(dampedAxis, 60, func() linearPlant {
			return linearPlant{setpoint: []float64{setpoint, 0}, actuate: func(u float64) float64 { return u - linalg.Clamp(u, -0.3, 0.3) }}
		})
		assertAtMost(t, "the error relative to LQR's", learned.rmsError/plain.rmsError, 0.2)
	}
}

// Plain LQR's command stays within the backlash, and a learner that crosses it moves the plant away. Single runs still do.
func TestCostAtInitialSetpointWithBacklash(t *testing.T) {
	var ratios []float64
	dampedAxis := with(axes(1, 50), func(c *Config) { c.Model.A[3] = -1 })
	for seed := range uint64(6) {
		learned, plain := compareWithLQR(dampedAxis, 100, func() linearPlant {
			random, output := rand.New(rand.NewPCG(seed, 1)), 0.0
			return linearPlant{
				setpoint: []float64{0, 0}, load: func(float64) float64 { return 0.005 * random.NormFloat64() },
				actuate: func(u float64) float64 {
					output = linalg.Clamp(output, u-0.04, u+0.04)
					return output
				},
			}
		})
		ratios = append(ratios, learned.cost/plain.cost)
	}
	assertAtMost(t, "the geometric mean of the cost relative to LQR's", stat.GeometricMean(ratios, nil), 1.5)
}

// Nothing moves, as in a dead zone, so only a weakened command can show the load.
func TestLoadLearnedFromSteadyState(t *testing.T) {
	c, plant := must(New(stiffAxis())), newCart()
	plant.lag = 0.12
	c.Enable(false)
	plant.fly(c, 10, steady(2), nil)
	offset := plant.x
	c.Enable(true)
	plant.fly(c, 5, steady(2), nil)
	assertAtMost(t, "the error relative to LQR's", plant.fly(c, 1, steady(2), nil)/offset, 0.01)
}

func TestWithoutReferenceCostIsPapers(t *testing.T) {
	// The steady state that minimises x² + u² subject to x = u + 3.
	assertNear(t, "the state", linearPlant{load: steady(3)}.simulate(motor(), 30).rmsError, 1.5, 1e-3)
}

func TestWrappedAngle(t *testing.T) {
	for _, c := range [][]float64{nil, {1, 0}} {
		cfg := with(axis(), func(cfg *Config) { cfg.Model.Angles, cfg.Model.C = []float64{0}, c })
		wrap := func(x []float64) []float64 { return []float64{math.Remainder(x[0], 2*math.Pi), x[1]}[:2-len(c)/2] }
		// The shorter way from −3 to 3.1 is through −π, and the wind then pushes it across and back.
		r := linearPlant{x: []float64{-3, 0}, measure: wrap, load: gust(0.3), setpoint: []float64{3.1, 0}}.simulate(cfg, 30)
		assertNear(t, "the distance from the unwrapped setpoint", r.rmsError, 2*math.Pi, 0.05)
		assertAtMost(t, "the largest angle", r.peak, 3.5)
	}
}

func TestJointsHoldNearestEquilibrium(t *testing.T) {
	r := linearPlant{x: []float64{1.5, 0.01}, actuate: lti.Actuator{Gain: 1, Delay: 0.01}.NewFilter(0.01).Step}.simulate(must(Load("../config/cartpole.yaml")), 20)
	assertNear(t, "the cart's position", r.rmsError, 1.5, 1e-3)
	assertAtMost(t, "the command", r.rmsCommand, 1e-3)
}

func TestExactStateGivesPapersResidual(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	c, x := must(New(axis())), []float64{0, 0}
	u := c.Step(Input{State: x})[0]
	for step := range 20_000 {
		w := []float64{1e-3 * random.NormFloat64(), 0.02 * (random.NormFloat64() + math.Sin(float64(step)/20))}
		x = []float64{x[0] + dt*x[1] + dt*dt/2*u + w[0], x[1] + dt*u + w[1]}
		u = c.Step(Input{State: x})[0]
		if s := c.Status(); !floats.EqualApprox(s.Residual, w, 1e-12) || !floats.Equal(s.State, x) {
			t.Fatalf("step %d: residual %v, expected %v", step, s.Residual, w)
		}
	}
}

func TestSensorNoiseEstimated(t *testing.T) {
	r := linearPlant{measure: newNoisySensor(1, 0.002, 0.03), load: gust(0.3)}.simulate(axis(), 60)
	noise := r.controller.GetSensorNoise()
	assertNear(t, "the position's noise", noise[0], 0.002, 0.0006)
	assertNear(t, "the velocity's noise", noise[1], 0.03, 0.009)
}

func TestQuietPlantCostAboutLQR(t *testing.T) {
	for name, newPlant := range map[string]func() linearPlant{
		"noise": func() linearPlant { return linearPlant{measure: newNoisySensor(1, 0.01, 0.04)} },
		"quantisation": func() linearPlant {
			return linearPlant{load: turbulence(1, 0.003), measure: func(x []float64) []float64 {
				return []float64{math.Round(x[0]*100) / 100, math.Round(x[1]*50) / 50}
			}}
		},
		"deadband": func() linearPlant {
			return linearPlant{load: turbulence(1, 0.01), actuate: func(u float64) float64 { return u - linalg.Clamp(u, -0.3, 0.3) }}
		},
		"tighter limits": func() linearPlant {
			return linearPlant{x: []float64{1, 0}, actuate: func(u float64) float64 { return linalg.Clamp(u, -1, 1) }}
		},
	} {
		learned, plain := compareWithLQR(axis(), 120, newPlant)
		assertAtMost(t, name+": the cost relative to LQR", learned.cost/plain.cost, 1.2)
	}
}

func TestReconfigureKeepsWhatWasLearned(t *testing.T) {
	c, plant := must(New(stiffAxis())), newCart()
	plant.lag = 0.12
	plant.fly(c, 20, gust(0.5), nil)
	before := plant.fly(c, 2, gust(0.5), nil)
	if err := c.Reconfigure(with(stiffAxis(), func(c *Config) { c.Cost.State = []float64{2e5, 0} })); err != nil {
		t.Fatal(err)
	}
	assertAtMost(t, "the error in the second after the change", plant.fly(c, 1, gust(0.5), nil), 2*before)
}

func TestActuatorIdentifiedUnderOutputFeedback(t *testing.T) {
	sensor := newNoisySensor(1, 1e-5, 0)
	r := linearPlant{
		actuate: lti.Actuator{Gain: 1, Lag: 0.06, Delay: 0.1}.NewFilter(dt).Step, load: gustyTurbulence(1),
		measure: func(x []float64) []float64 { return sensor(x)[:1] },
	}.simulate(with(axis(), func(c *Config) { c.Model.C = []float64{1, 0} }), 60)
	estimate := r.controller.Status().Actuators[0]
	assertNear(t, "lag plus delay", estimate.Lag+estimate.Delay, 0.16, 0.05)
}

// An encoder that turns by more than a count per sample never shows a staircase, though its differenced velocity does.
func TestLearningOnTurningEncoder(t *testing.T) {
	for _, speed := range []float64{0, 2, -5} {
		measureError := func(learner string) float64 {
			c, encoder, plant := must(New(withLearner(axis(), learner))), newEncoder(2*math.Pi/512, 1/dt), newCart()
			return plant.fly(c, 60, gust(0.3), func(in *Input) { // The cart's state is the tracking error.
				in.State, in.Reference = encoder([]float64{in.State[0] + speed*plant.time(), 0}), []float64{speed * plant.time(), speed}
			})
		}
		assertAtMost(t, fmt.Sprintf("at %g rad/s, the error relative to LQR's", speed), measureError(Fast)/measureError(None), 0.5)
	}
}
