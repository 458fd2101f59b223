package campaign

import (
	"math"

	"github.com/prodr/prodr/controller"
)

// plantKind is a family of plants. Its constants are drawn within about ±40% of the values below.
type plantKind struct {
	name string
	// velocityOf maps the index of each velocity state to that of its position.
	velocityOf map[int]int
	// build returns the model that the controller is given. vary perturbs a constant.
	build func(vary func(float64) float64) controller.Config
}

// newConfig returns a continuous-time model whose inputs share a weight and a symmetric limit.
func newConfig(rate float64, a, b, stateCost []float64, inputCost, limit float64) controller.Config {
	cfg := controller.Config{Rate: rate, Model: controller.Model{A: a, B: b, Continuous: true}, Cost: controller.Cost{State: stateCost}}
	for range len(b) / int(math.Sqrt(float64(len(a)))) {
		cfg.Cost.Input = append(cfg.Cost.Input, inputCost)
		cfg.Limits.Min, cfg.Limits.Max = append(cfg.Limits.Min, -limit), append(cfg.Limits.Max, limit)
	}
	return cfg
}

type values = []float64

var plantKinds = []plantKind{
	{"double integrator", map[int]int{1: 0}, func(vary func(float64) float64) controller.Config {
		return newConfig(50, values{0, 1, 0, 0}, values{0, 1}, values{vary(16), vary(2)}, 1, 6)
	}},
	{"stiff axis", map[int]int{1: 0}, func(vary func(float64) float64) controller.Config {
		cfg := newConfig(50, values{0, 1, 0, 0}, values{0, 1}, values{vary(2e4), 0}, 0, 6)
		cfg.Model.Lag, cfg.Cost.InputRate = values{vary(0.1)}, values{1}
		return cfg
	}},
	{"cart-pole", map[int]int{2: 0, 3: 1}, func(vary func(float64) float64) controller.Config {
		pole, length := vary(0.2), vary(1)
		return newConfig(100, values{0, 0, 1, 0, 0, 0, 0, 1, 0, -pole * 9.81, 0, 0, 0, (1 + pole) * 9.81 / length, 0, 0},
			values{0, 0, 1, -1 / length}, values{vary(100), vary(100), 1, 1}, 1, 20)
	}},
	{"ball and beam", map[int]int{1: 0, 3: 2}, func(vary func(float64) float64) controller.Config {
		return newConfig(50, values{0, 1, 0, 0, 0, 0, -7, 0, 0, 0, 0, 1, 0, 0, 0, 0}, values{0, 0, 0, vary(5)}, values{vary(20), 1, vary(10), 0.5}, 1, 4)
	}},
	{"magnetic levitation", map[int]int{1: 0}, func(vary func(float64) float64) controller.Config {
		return newConfig(1000, values{0, 1, vary(1500), 0}, values{0, vary(20)}, values{vary(2e4), 1}, 1, 2)
	}},
	{"unstable scalar", nil, func(vary func(float64) float64) controller.Config {
		return newConfig(20, values{vary(0.8)}, values{1}, values{vary(4)}, 1, 10)
	}},
	{"lightly damped mode", map[int]int{1: 0}, func(vary func(float64) float64) controller.Config {
		omega := 2 * math.Pi * vary(8)
		return newConfig(500, values{0, 1, -omega * omega, -0.02 * omega}, values{0, omega * omega}, values{vary(0.3), 0}, 1, 3)
	}},
	{"flexible joint", map[int]int{2: 0, 3: 1}, func(vary func(float64) float64) controller.Config {
		spring := vary(150)
		return newConfig(200, values{0, 0, 1, 0, 0, 0, 0, 1, -2 * spring, 2 * spring, -1, 0, spring, -spring, 0, -0.1},
			values{0, 0, 40, 0}, values{1, vary(40), 0.01, 0.1}, 1, 5)
	}},
	{"non-minimum-phase", nil, func(vary func(float64) float64) controller.Config {
		slope := vary(0.5) // The output is x0 − slope·x1, which has a zero at 1/slope.
		return newConfig(20, values{0, 1, -2, -3}, values{0, 2}, values{20, -20 * slope, -20 * slope, 20*slope*slope + 0.01}, 1, 5)
	}},
	{"coupled masses", map[int]int{2: 0, 3: 1}, func(vary func(float64) float64) controller.Config {
		spring := vary(10)
		return newConfig(100, values{0, 0, 1, 0, 0, 0, 0, 1, -spring, spring, -0.2, 0, spring / 2, -spring / 2, 0, -0.1},
			values{0, 0, 0, 0, 1, 0.3, -0.2, 0.5}, values{vary(200), vary(200), 5, 5}, 1, 10)
	}},
	{"heater", nil, func(vary func(float64) float64) controller.Config {
		slow, fast := 1/vary(150), 1/vary(20)
		return newConfig(1, values{-slow, slow, 0, -fast}, values{0, fast}, values{vary(50), 0}, 1, 50)
	}},
	{"motor speed", nil, func(vary func(float64) float64) controller.Config {
		return newConfig(100, values{-vary(2)}, values{vary(2)}, values{vary(10)}, 1, 24)
	}},
	{"servo", map[int]int{1: 0}, func(vary func(float64) float64) controller.Config {
		return newConfig(500, values{0, 1, 0, -vary(5)}, values{0, vary(100)}, values{vary(100), 0.02}, 1, 12)
	}},
}
