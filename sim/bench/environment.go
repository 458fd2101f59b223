package bench

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/metrics"
)

// Score is a controller's result in a scenario, as means over its steps.
type Score struct {
	Cost      float64 `json:"cost"`      // xᵀRx x + uᵀRu u
	Regret    float64 `json:"regret"`    // the cost above the clairvoyant's; on exact plants only
	Error     float64 `json:"rms_error"` // of the first state
	Roughness float64 `json:"roughness"` // RMS of the command's change per second
}

// settlingSteps is the number of steps that error and roughness leave out, since every
// controller starts from rest under a disturbance that is already present. Cost and regret count all.
const settlingSteps = 10 * rate

// environment is a scenario with its LQR design and its optimal feed-forward.
type environment struct {
	scenario
	plain              *controller.Design // the plant without lag, under its plain cost
	a                  linalg.Sparse
	b                  []float64
	optimalFeedforward [flightCount][]float64 // q*
}

func newEnvironment(s scenario) (*environment, error) {
	cfg := s.config
	if s.group == Position {
		cfg = newDoubleIntegrator()
	}
	plain, err := controller.NewDesign(cfg)
	if err != nil {
		return nil, err
	}
	e := &environment{scenario: s, plain: plain, a: linalg.NewSparse(plain.System.A), b: mat.Col(nil, 0, plain.System.B)}
	if e.disturbanceInput == nil {
		e.disturbanceInput = e.b
	}
	for i, d := range s.disturbances {
		e.optimalFeedforward[i] = e.computeOptimalFeedforward(d)
	}
	return e, nil
}

// computeOptimalFeedforward returns q*[t] = Σ⁻¹Bᵀ s[t], where s[t] = P w[t] + Aclᵀ s[t+1].
func (e *environment) computeOptimalFeedforward(d signal) []float64 {
	adjoint, gain := linalg.NewSparse(e.plain.Acl.T()), linalg.NewSparse(e.plain.P)
	costGradient, s, next := make([]float64, len(e.b)), make([]float64, len(e.b)), make([]float64, len(e.b))
	gain.Mul(costGradient, e.disturbanceInput)
	best := make([]float64, len(d))
	for t := len(d) - 1; t >= 0; t-- {
		adjoint.Mul(next, s)
		floats.AddScaledTo(s, next, d[t], costGradient)
		best[t] = floats.Dot(e.b, s) / e.plain.Sigma.At(0, 0)
	}
	return best
}

// evaluate scores a controller over all flights of the scenario.
func (e *environment) evaluate(newPolicy policyFactory) (Score, error) {
	var total totals
	for flight := range flightCount {
		policy, err := newPolicy()
		if err != nil {
			return Score{}, err
		}
		e.runFlight(flight, policy, &total)
	}
	tracking := total.tracking.Score()
	return Score{
		Cost: total.cost / (flightCount * stepCount), Regret: total.regret / (flightCount * stepCount),
		Error: tracking.RMSError, Roughness: tracking.Roughness,
	}, nil
}

// totals accumulates the flights of one controller.
type totals struct {
	cost, regret float64
	tracking     metrics.Scorer
}

// runFlight simulates one flight and adds it to total.
func (e *environment) runFlight(flight int, policy baseline.Policy, total *totals) {
	cfg, n := e.plain.Config, len(e.b)
	k, sigma := e.plain.K.RawRowView(0), e.plain.Sigma.At(0, 0)
	noise := rand.New(rand.NewPCG(e.seed, uint64(flight)))
	actuator := lti.Actuator{Gain: e.modelMismatch.gain, Lag: e.modelMismatch.lag, Delay: e.modelMismatch.delay}.NewFilter(dt)
	x, next, measured := make([]float64, n), make([]float64, n), make([]float64, n)
	for t, d := range e.disturbances[flight][:stepCount] {
		copy(measured, x)
		for i, deviation := range e.modelMismatch.noise {
			measured[i] += deviation * noise.NormFloat64()
		}
		u := min(max(policy(measured), e.config.Limits.Min[0]), e.config.Limits.Max[0])
		total.cost += cfg.Cost.Input[0] * u * u
		for i, weight := range cfg.Cost.State {
			total.cost += weight * x[i] * x[i]
		}
		feedforwardError := -u - floats.Dot(k, x) - e.optimalFeedforward[flight][t]
		total.regret += sigma * feedforwardError * feedforwardError
		if t >= settlingSteps {
			total.tracking.Add(math.Abs(x[0]), []float64{u}, dt)
		} else {
			total.tracking.Skip([]float64{u})
		}
		e.a.Mul(next, x)
		force := actuator.Step(u)
		for i := range x {
			x[i] = next[i] + e.b[i]*force + e.disturbanceInput[i]*d
		}
	}
}
