package campaign

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// A stage is one step of an actuator's response: command in, output out.
type stage func(float64) float64

// plant is one simulated run's true system. Two plants from the same seed are identical.
type plant struct {
	kind   plantKind
	design *controller.Design
	random *rand.Rand

	period      float64 // s
	delayMargin float64 // s, of plain LQR, at most its time scale
	timeScale   float64 // steps: the inverse of the slowest pole's natural frequency
	stepCount   int
	limit       float64
	stateScales []float64 // by state: the error that would take the command to its limit

	actuatorStages [][]stage // by input
	sensorStages   []func(y []float64)
	friction       float64 // Coulomb friction at each input, in its units
	loads          []func(step int) float64
}

func newPlant(kind plantKind, design *controller.Design, delayMargin float64, random *rand.Rand) *plant {
	p := &plant{
		kind: kind, design: design, random: random, period: design.Problem.Period(), limit: design.Limiter.High[0],
		actuatorStages: make([][]stage, design.Inputs), stateScales: make([]float64, design.States),
	}
	slowest := slices.MaxFunc(design.Poles, func(a, b complex128) int { return int(math.Copysign(1, cmplx.Abs(a)-cmplx.Abs(b))) })
	p.timeScale = 1 / cmplx.Abs(cmplx.Log(slowest))
	p.delayMargin = min(delayMargin, p.timeScale*p.period)
	p.stepCount = int(linalg.Clamp(150*design.TimeConstant, 2000, 8000))
	for i := range p.stateScales {
		p.stateScales[i] = p.limit / mat.Norm(design.Stiffness.ColView(i), math.Inf(1))
	}
	return p
}

func (p *plant) drawLogUniform(low, high float64) float64 {
	return low * math.Pow(high/low, p.random.Float64())
}

// drawTime returns seconds, between two fractions of the delay margin.
func (p *plant) drawTime(low, high float64) float64 {
	return p.delayMargin * p.drawLogUniform(low, high)
}

func (p *plant) addActuatorStage(newStage func() stage) {
	for j := range p.actuatorStages {
		p.actuatorStages[j] = append(p.actuatorStages[j], newStage())
	}
}

func (p *plant) addLinearActuator(a lti.Actuator) {
	p.addActuatorStage(func() stage { return a.NewFilter(p.period).Step })
}

// maxExcursion is the state, in units of stateScales, beyond which a plant counts as lost.
const maxExcursion = 20

// simulate returns the mean cost per step of the true state and the command, or +Inf if the
// controller loses the plant. Half of the runs start away from zero.
func (p *plant) simulate(c *controller.Controller) float64 {
	problem := &p.design.Problem
	p.addLinearActuator(problem.Actuators[0])
	a, b := linalg.NewSparse(problem.Plant.A), linalg.NewSparse(problem.Plant.B)
	rx, ru := linalg.NewSparse(problem.Rx), linalg.NewSparse(problem.Ru)
	newState := func() []float64 { return make([]float64, p.design.States) }
	x, y, next, workspace := newState(), newState(), newState(), newState()
	force, previous := make([]float64, p.design.Inputs), make([]float64, p.design.Inputs)
	x[0] = float64(p.random.IntN(2)) * p.stateScales[0] * p.drawLogUniform(0.02, 0.3)
	cost := 0.0
	for step := range p.stepCount {
		copy(y, x)
		for _, measure := range p.sensorStages {
			measure(y)
		}
		u := c.Step(controller.Input{State: y})
		rx.Mul(workspace, x)
		ru.Mul(force, u)
		cost += floats.Dot(x, workspace) + floats.Dot(u, force)
		for j, command := range u {
			rate := (command - previous[j]) / p.period
			cost += problem.RateCost[j] * rate * rate
			previous[j] = command
			for _, respond := range p.actuatorStages[j] {
				command = respond(command)
			}
			force[j] = command + p.loads[j](step)
		}
		a.Mul(next, x)
		b.Mul(workspace, force)
		floats.AddTo(x, next, workspace)
		p.applyFriction(x)
		for i, scale := range p.stateScales {
			if !(math.Abs(x[i]) < maxExcursion*scale) {
				return math.Inf(1)
			}
		}
	}
	return cost / float64(p.stepCount)
}

// applyFriction opposes the state that each input drives most directly, and stops it if it can.
func (p *plant) applyFriction(x []float64) {
	b := p.design.Problem.Plant.B
	for j := 0; p.friction > 0 && j < p.design.Inputs; j++ {
		driven := 0
		for i := range x {
			if math.Abs(b.At(i, j)) > math.Abs(b.At(driven, j)) {
				driven = i
			}
		}
		force := linalg.Clamp(-x[driven]/b.At(driven, j), -p.friction, p.friction)
		for i := range x {
			x[i] += b.At(i, j) * force
		}
	}
}
