package controller

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func ballAndBeam() Config {
	return Config{
		Rate: 50, Model: Model{A: []float64{0, 0, 1, 0, 0, 0, 0, 1, 0, -7, 0, 0, 0, 0, 0, 0}, B: []float64{0, 0, 0, 5}, Continuous: true},
		Cost: Cost{State: []float64{20, 10, 1, 0.5}, Input: []float64{1}}, Limits: Limits{Min: []float64{-4}, Max: []float64{4}},
	}
}

func flexibleJoint() Config {
	return Config{
		Rate: 200, Cost: Cost{State: []float64{1, 40, 0.01, 0.1}, Input: []float64{1}}, Limits: Limits{Min: []float64{-5}, Max: []float64{5}},
		Model: Model{A: []float64{0, 0, 1, 0, 0, 0, 0, 1, -300, 300, -1, 0, 150, -150, 0, -0.1}, B: []float64{0, 0, 40, 0}, Continuous: true},
	}
}

// withPositionSensors measures the first two of four states.
func withPositionSensors(cfg Config) Config {
	cfg.Model.C = []float64{1, 0, 0, 0, 0, 1, 0, 0}
	return cfg
}

func measurePositions(x []float64) []float64 { return x[:2] }

// Each encoder rests until its first count, which must not pass for a large motion.
func TestOutputFeedbackStartsOnEncoders(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		resolution, position, load := 0.005+0.02*random.Float64(), 0.1*random.Float64(), turbulence(seed, 0.3)
		plain := linearPlant{x: []float64{position}, measure: newEncoder(resolution, 50), load: load}.simulate(withLearner(ballAndBeam(), None), 10)
		encoder := newEncoder(resolution, 50)
		learned := linearPlant{x: []float64{position}, measure: func(x []float64) []float64 { return encoder(x)[:2] }, load: load}.simulate(withPositionSensors(ballAndBeam()), 10)
		assertAtMost(t, fmt.Sprintf("seed %d: the cost relative to LQR on differenced velocities", seed), learned.cost/plain.cost, 1.5)
	}
}

// selfBalancing is a two-wheeled robot with exact sensors on its position and pitch.
func selfBalancing() Config {
	return withPositionSensors(Config{
		Rate: 200, Cost: Cost{State: []float64{10, 30, 2, 0.3}, Input: []float64{1}}, Limits: Limits{Min: []float64{-12}, Max: []float64{12}},
		Model: Model{
			A: []float64{0, 0, 1, 0, 0, 0, 0, 1, 0, -5, -1, 0, 0, 50, 3, 0}, B: []float64{0, 0, 2, -7}, Continuous: true,
		},
	})
}

func TestOutputFeedbackWithFaultySamples(t *testing.T) {
	for seed := range uint64(8) {
		random, gusts := rand.New(rand.NewPCG(seed, 2)), turbulence(seed, 0.5)
		load := func(time float64) float64 { return 1 + gusts(4*time) }
		clean := linearPlant{measure: measurePositions, load: load}.simulate(selfBalancing(), 30)
		for _, fault := range []struct {
			name        string
			probability float64
			corrupt     func(x []float64) []float64
		}{
			{"missing", 0.3, func([]float64) []float64 { return nil }},
			{"invalid", 0.3, func(x []float64) []float64 { return []float64{math.NaN(), x[1]} }},
			{"spike", 0.005, func(x []float64) []float64 { return []float64{x[0] + 0.1, x[1]} }},
		} {
			faulty := linearPlant{load: load, measure: func(x []float64) []float64 {
				if random.Float64() < fault.probability {
					return fault.corrupt(x)
				}
				return x[:2]
			}}.simulate(selfBalancing(), 30)
			assertAtMost(t, fmt.Sprintf("seed %d, %s samples: the cost relative to that on clean ones", seed, fault.name), faulty.cost/clean.cost, 1.5)
		}
	}
}

// Four tanks, of which only the lower two are measured. The pumps mostly fill the upper ones, which gives
// the plant an unstable zero.
func TestOutputFeedbackBehindUnstableZero(t *testing.T) {
	const lower, upper = 1.0 / 60, 1.0 / 30
	tanks := Config{
		Rate: 2, Cost: Cost{State: []float64{10, 10, 0, 0}, Input: []float64{1, 1}}, Limits: Limits{Min: []float64{-5, -5}, Max: []float64{5, 5}},
		Model: Model{
			A: []float64{-lower, 0, upper, 0, 0, -lower, 0, upper, 0, 0, -upper, 0, 0, 0, 0, -upper},
			B: []float64{0.03, 0, 0, 0.03, 0, 0.04, 0.04, 0}, C: []float64{1, 0, 0, 0, 0, 1, 0, 0}, Continuous: true,
		},
	}
	for seed := range uint64(8) {
		c, loads := must(New(tanks)), [2]func(float64) float64{turbulence(seed, 0.3), turbulence(100+seed, 0.3)}
		transition, z, peak := c.Design().Augmented.Transition, mat.NewVecDense(6, nil), 0.0
		var next mat.VecDense
		for step := range 6000 {
			for j, u := range c.Step(Input{State: z.RawVector().Data[:2]}) {
				z.SetVec(4+j, u+loads[j](float64(step)*dt))
			}
			next.MulVec(transition, z)
			z.CopyVec(&next)
			peak = max(peak, math.Abs(z.AtVec(0)), math.Abs(z.AtVec(1)))
		}
		assertAtMost(t, fmt.Sprintf("seed %d: the largest level", seed), peak, 1)
	}
}

func TestOutputFeedbackStartsAtEquilibrium(t *testing.T) {
	rest := []float64{2, 2, 0, 0}
	for side := range 2 {
		cfg := flexibleJoint()
		cfg.Model.C = make([]float64, 4)
		cfg.Model.C[side] = 1
		sensor, peak := newNoisySensor(1, 1e-3), 0.0
		linearPlant{x: rest, setpoint: rest, measure: func(x []float64) []float64 {
			peak = max(peak, math.Abs(x[1]-rest[1]))
			return sensor(x[side:])
		}}.simulate(cfg, 5)
		assertAtMost(t, fmt.Sprintf("the load's excursion with a sensor on state %d", side), peak, 0.02)
	}
}

// The springs' error is smooth. Taken for noise on the motor's position, it would leave the motor's velocity unobserved.
func TestOutputFeedbackWithWrongStiffness(t *testing.T) {
	for _, ratios := range [][2]float64{{0.7, 1.3}, {1.3, 0.7}, {0.7, 0.7}, {1.3, 1.3}, {1, 0.7}, {1, 1.3}} {
		cfg := flexibleJoint()
		plant := linearPlant{load: steady(0.5), perturb: func(_ int, x []float64) {
			twist := (x[1] - x[0]) / cfg.Rate
			x[2], x[3] = x[2]+(ratios[0]-1)*300*twist, x[3]-(ratios[1]-1)*150*twist
			x[0], x[1] = x[0]+(ratios[0]-1)*150*twist/cfg.Rate, x[1]-(ratios[1]-1)*75*twist/cfg.Rate
		}}
		plain := plant.simulate(withLearner(cfg, None), 20)
		plant.measure = measurePositions
		assertAtMost(t, fmt.Sprintf("stiffness ratios %v: the cost relative to LQR on the full state", ratios), plant.simulate(withPositionSensors(cfg), 20).cost/plain.cost, 1.5)
	}
}

// A step in a position is a sensor's new origin, and one in a velocity is an impact. Position sensors show that one sample late.
func TestOutputFeedbackAfterStateStep(t *testing.T) {
	for index, size := range []float64{0.1, 0.05, 0.3, 0.5} {
		for seed := range uint64(6) {
			plant := linearPlant{load: turbulence(seed, 0.02), perturb: func(step int, x []float64) {
				if step%250 == 200 {
					x[index] += size
				}
			}}
			late := make([]float64, 4)
			plant.measure = func(x []float64) []float64 {
				y := late
				late = slices.Clone(x)
				return y
			}
			plain := plant.simulate(withLearner(ballAndBeam(), None), 20)
			plant.measure = measurePositions
			learned := plant.simulate(withPositionSensors(ballAndBeam()), 20)
			assertAtMost(t, fmt.Sprintf("state %d, seed %d: the cost relative to LQR on the last full state", index, seed), learned.cost/plain.cost, 1.5)
		}
	}
}

func TestOutputFeedbackIgnoresShortBursts(t *testing.T) {
	load := turbulence(1, 0.3)
	clean := linearPlant{measure: measurePositions, load: load}.simulate(selfBalancing(), 20)
	for _, offsets := range [][]float64{{0.2, 0.2}, {0.2, 0.2, 0.2}, {0.2, -0.5, 0.1}, {30, 70, 90}, slices.Repeat([]float64{-5}, 8)} {
		step := 0
		faulty := linearPlant{load: load, measure: func(x []float64) []float64 {
			y := []float64{x[0], x[1]}
			if step++; step >= 500 && step%500 < len(offsets) {
				y[0] += offsets[step%500]
			}
			return y
		}}.simulate(selfBalancing(), 20)
		assertAtMost(t, fmt.Sprintf("offsets %v: the cost relative to that on clean samples", offsets), faulty.cost/clean.cost, 1.1)
	}
}

// simulateSlowSamples returns the cost in turbulence, if only one sample of each interval arrives. The outputs are the first states.
func simulateSlowSamples(cfg Config, interval int) float64 {
	step, outputCount, load := -1, must(NewDesign(cfg)).Outputs, turbulence(1, 1)
	return linearPlant{load: func(float64) float64 { return load(float64(step) * dt) }, measure: func(x []float64) []float64 {
		if step++; step%interval != 0 {
			return nil
		}
		return x[:outputCount]
	}}.simulate(cfg, 5000/cfg.Rate).cost
}

// The states are a motor's angle, its current and its speed. The current settles between two samples.
func TestOutputFeedbackWithFastPole(t *testing.T) {
	motor := Config{
		Rate: 1000, Cost: Cost{State: []float64{200, 0, 0.01}, Input: []float64{1}}, Limits: Limits{Min: []float64{-24}, Max: []float64{24}},
		Model: Model{A: []float64{0, 0, 1, 0, -400, -10, 0, 200, -1}, B: []float64{0, 300, 0}, Continuous: true},
	}
	outputsOnly := with(motor, func(cfg *Config) { cfg.Model.C = []float64{1, 0, 0, 0, 1, 0} })
	for _, interval := range []int{4, 8, 12} {
		ratio := simulateSlowSamples(outputsOnly, interval) / simulateSlowSamples(withLearner(motor, None), interval)
		assertAtMost(t, fmt.Sprintf("interval %d: the cost relative to LQR on the full state", interval), ratio, 1.5)
	}
}

func TestOutputFeedbackWithSamplesBeyondTimeout(t *testing.T) {
	cfg := with(withLearner(axis(), None), func(cfg *Config) { cfg.Model.C = []float64{1, 0} })
	expected := simulateSlowSamples(with(cfg, func(cfg *Config) { cfg.Failsafe.Timeout = 1 }), 14)
	assertAtMost(t, "the cost relative to that with a longer failsafe.timeout", simulateSlowSamples(cfg, 14)/expected, 1.1)
}

// Outliers reset the estimate without a filter, so any run of them must leave it finite and able to recover.
func TestOutputEstimateRecoversFromAnySamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := must(New(withLearner(withPositionSensors(flexibleJoint()), None)))
		for range rapid.IntRange(0, 100).Draw(t, "samples at rest") {
			c.Step(Input{State: []float64{0, 0}})
		}
		value := rapid.OneOf(rapid.Float64Range(-1, 1), rapid.Float64Range(-1e15, 1e15))
		for _, y := range rapid.SliceOfN(rapid.SliceOfN(value, 2, 2), 1, 20).Draw(t, "outputs") {
			for range rapid.IntRange(1, 40).Draw(t, "repeats") {
				if u := c.Step(Input{State: y})[0]; !(math.Abs(u) <= 5) {
					t.Fatalf("the command is %g, expected within ±5", u)
				}
			}
		}
		sensor := newNoisySensor(1, 1e-6, 1e-6)
		for range 2000 {
			c.Step(Input{State: sensor([]float64{0, 0})})
			c.SetApplied([]float64{0})
		}
		if size := floats.Norm(c.estimator.State[:2], 2); !(size < 1e-3) {
			t.Fatalf("the estimated positions of a plant at rest have size %g, expected below 0.001", size)
		}
	})
}
