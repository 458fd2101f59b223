package controller

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/limits"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/lti"
)

// buildProblem turns a complete configuration into matrices and limits. It checks what a
// single row of [Parameters] cannot: shapes and definiteness.
func buildProblem(cfg Config) (p lqr.Problem, limiter *limits.Limiter, err error) {
	var cone limits.Cone
	if cfg.Model.Kind == KindQuadrotor {
		if cfg, err = quadrotorAsLinear(cfg); err != nil {
			return p, nil, err
		}
		cone = limits.Cone{TiltTangent: math.Tan(cfg.Limits.Tilt), Gravity: Gravity, ReplacesBox: cfg.Wiring.Output == OutputRotorSpeeds}
	}
	p.Rate = cfg.Rate
	if p.Plant, err = buildPlant(cfg.Model, p.Period()); err != nil {
		return p, nil, err
	}
	stateCount, inputCount := p.Plant.Dims()
	if p.Actuators, err = buildActuators(cfg.Model, stateCount, inputCount, p.Period()); err != nil {
		return p, nil, err
	}
	if err = setCosts(&p, cfg.Cost); err != nil {
		return p, nil, err
	}
	rates, err := expandPerInput("limits.rate", cfg.Limits.Rate, inputCount)
	if err != nil {
		return p, nil, err
	}
	if err = checkLimits(cfg, inputCount); err != nil {
		return p, nil, err
	}
	return p, limits.New(cfg.Limits.Min, cfg.Limits.Max, rates, p.Period(), cone), nil
}

// minThrustFraction is the fraction of its weight that a quadrotor always carries, because
// stopped rotors give no torque.
const minThrustFraction = 0.2

// quadrotorAsLinear writes a quadrotor out as three double integrators with a cost on
// position and on the command's rate.
func quadrotorAsLinear(cfg Config) (Config, error) {
	maxThrust := cfg.Limits.Thrust / cfg.Model.Mass
	if maxThrust < 1.1*Gravity {
		return cfg, fmt.Errorf("limits.thrust: got %g N, expected at least %.4g N: 1.1 times the weight of model.mass", cfg.Limits.Thrust, 1.1*Gravity*cfg.Model.Mass)
	}
	dt, lateral := 1/cfg.Rate, min(Gravity*math.Tan(cfg.Limits.Tilt), maxThrust)
	cfg.Model.A, cfg.Model.B = make([]float64, 6*6), make([]float64, 6*3)
	cfg.Cost.State, cfg.Cost.InputRate = make([]float64, 6), []float64{1}
	for p := range 3 {
		v := p + 3
		cfg.Model.A[6*p+p], cfg.Model.A[6*p+v], cfg.Model.A[6*v+v] = 1, dt, 1
		cfg.Model.B[3*p+p], cfg.Model.B[3*v+p] = dt*dt/2, dt
		cfg.Cost.State[p] = getStartingStiffness(cfg, p)
	}
	cfg.Limits.Min = []float64{-lateral, -lateral, (minThrustFraction - 1) * Gravity}
	cfg.Limits.Max = []float64{lateral, lateral, maxThrust - Gravity}
	return cfg, nil
}

func buildPlant(m Model, period float64) (plant lti.StateSpace, err error) {
	stateCount := int(math.Round(math.Sqrt(float64(len(m.A)))))
	inputCount := len(m.B) / stateCount
	switch {
	case stateCount*stateCount != len(m.A):
		return plant, fmt.Errorf("model.a: got %d numbers, expected a square matrix (1, 4, 9, 16… numbers)", len(m.A))
	case stateCount > MaxStates:
		return plant, fmt.Errorf("model.a: got %d states, expected at most %d", stateCount, MaxStates)
	case stateCount*inputCount != len(m.B):
		return plant, fmt.Errorf("model.b: got %d numbers, expected a multiple of %d: a row for each state of model.a", len(m.B), stateCount)
	case inputCount > MaxInputs:
		return plant, fmt.Errorf("model.b: got %d inputs, expected at most %d", inputCount, MaxInputs)
	}
	a, b := mat.NewDense(stateCount, stateCount, slices.Clone(m.A)), mat.NewDense(stateCount, inputCount, slices.Clone(m.B))
	if !m.Continuous {
		return lti.StateSpace{A: a, B: b}, nil
	}
	if mat.Norm(a, 1)*period > 1e9 || mat.Norm(b, 1)*period > 1e30 {
		return plant, errors.New("model.a, model.b: too large to discretise at this rate")
	}
	return lti.Discretize(a, b, period), nil
}

func buildActuators(m Model, stateCount, inputCount int, period float64) ([]lti.Actuator, error) {
	gain, gainErr := expandPerInput("model.gain", m.Gain, inputCount)
	lag, lagErr := expandPerInput("model.lag", m.Lag, inputCount)
	delay, delayErr := expandPerInput("model.delay", m.Delay, inputCount)
	if err := errors.Join(gainErr, lagErr, delayErr); err != nil {
		return nil, err
	}
	actuators, total := make([]lti.Actuator, inputCount), stateCount+inputCount
	for j := range actuators {
		actuators[j] = lti.Actuator{Gain: gain[j], Lag: lag[j], Delay: delay[j]}
		total += actuators[j].StateCount(period)
	}
	if total > MaxTotalStates {
		return nil, fmt.Errorf("model.delay: at this rate the model would have %d states, expected at most %d; lower the rate, or give part of the delay as model.lag", total, MaxTotalStates)
	}
	return actuators, nil
}

func expandPerInput(name string, values []float64, inputCount int) ([]float64, error) {
	if len(values) == 1 {
		return slices.Repeat(values, inputCount), nil
	}
	if len(values) != inputCount {
		return nil, fmt.Errorf("%s: got %d numbers, expected 1, or %d: one per input", name, len(values), inputCount)
	}
	return values, nil
}

func setCosts(p *lqr.Problem, c Cost) (err error) {
	stateCount, inputCount := p.Plant.Dims()
	if p.RateCost, err = expandPerInput("cost.input_rate", c.InputRate, inputCount); err != nil {
		return err
	}
	if (slices.Min(p.RateCost) > 0) != (slices.Max(p.RateCost) > 0) {
		return errors.New("cost.input_rate: got both zero and positive weights, expected all of one or the other")
	}
	if p.Rx, err = buildCostMatrix("cost.state", c.State, stateCount); err != nil {
		return err
	}
	if len(c.Input) == 0 && p.HasInputRateCost() {
		c.Input = make([]float64, inputCount)
	}
	p.Ru, err = buildCostMatrix("cost.input", c.Input, inputCount)
	return err
}

// buildCostMatrix reads an n×n weight given whole or as its diagonal.
func buildCostMatrix(name string, values []float64, n int) (*mat.Dense, error) {
	var m *mat.Dense
	switch len(values) {
	case n:
		m = mat.DenseCopyOf(mat.NewDiagDense(n, values))
	case n * n:
		m = mat.NewDense(n, n, slices.Clone(values))
	default:
		return nil, fmt.Errorf("%s: got %d numbers, expected %d (the diagonal) or %d (the whole %d×%d matrix)", name, len(values), n, n*n, n, n)
	}
	if !mat.EqualApprox(m, m.T(), 1e-9) {
		return nil, fmt.Errorf("%s: the matrix is not symmetric, expected a symmetric one", name)
	}
	linalg.Symmetrize(m)
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, m.RawMatrix().Data), false) {
		return nil, fmt.Errorf("%s: the numbers are too large to factor", name)
	}
	spectrum := eigen.Values(nil)
	if minEigenvalue := spectrum[0]; minEigenvalue < -1e-12*spectrum[n-1] || slices.Min(linalg.Diagonal(m)) < 0 {
		return nil, fmt.Errorf("%s: the least eigenvalue is %g, expected a positive semidefinite weight", name, minEigenvalue)
	}
	return m, nil
}

func checkLimits(cfg Config, inputCount int) error {
	low, high, failsafe := cfg.Limits.Min, cfg.Limits.Max, cfg.Failsafe.Command
	if len(low) != inputCount {
		return fmt.Errorf("limits.min: got %d numbers, expected %d: one per input", len(low), inputCount)
	}
	if len(high) != inputCount {
		return fmt.Errorf("limits.max: got %d numbers, expected %d: one per input", len(high), inputCount)
	}
	if len(failsafe) != 0 && len(failsafe) != inputCount {
		return fmt.Errorf("failsafe.command: got %d numbers, expected %d: one per input", len(failsafe), inputCount)
	}
	for j := range inputCount {
		if low[j] >= high[j] {
			return fmt.Errorf("limits.min: got %g for input %d, expected less than limits.max, %g", low[j], j, high[j])
		}
		if len(failsafe) != 0 && (failsafe[j] < low[j] || failsafe[j] > high[j]) {
			return fmt.Errorf("failsafe.command: got %g for input %d, expected %g to %g, within the limits", failsafe[j], j, low[j], high[j])
		}
	}
	return nil
}
