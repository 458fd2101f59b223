// Package regulator steps one LQR design: it predicts the plant and its actuators, and computes
// the command from a state, a reference and a feed-forward.
package regulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/internal/trajectory"
)

// Regulator is an immutable design, in sparse form, and the state of its actuator model.
type Regulator struct {
	Design   *lqr.Design
	Kernel   feedforward.Kernel
	Approach *trajectory.Approach
	// Weights converts each entry of a residual to the fraction of an input's half-range that
	// cancels it.
	Weights []float64
	// HoldingRatio is the size of what a reference adds to q for a load on the inputs, relative to the best feed-forward.
	HoldingRatio float64

	A, B      linalg.Sparse // of the plant alone
	Stiffness linalg.Sparse

	transition, k, g, holdingGain           linalg.Sparse
	steadyCost, stateCost, inputCost, value linalg.QuadraticForm

	unitLosses []float64 // by state: ‖K e‖²_Σ for a unit error

	hasRateCost bool

	z                       []float64 // [x, the actuators' states, the command]
	actuatorEnd             int       // index of the command in z
	trackingError, feedback []float64 // z − r within its limits, and K times that
	referenceFeedforward    []float64
	e, next, input          []float64 // workspace
	sum, constant, preview  []float64
}

// New returns a regulator whose actuators are at rest under a zero command.
func New(d *lqr.Design, approach *trajectory.Approach, inputHalfRange []float64) *Regulator {
	rows, columns := d.Augmented.Transition.Dims()
	newVector := func(n int) []float64 { return make([]float64, n) }
	holdingGain := d.ComputeHoldingGain()
	r := &Regulator{
		Design: d, Kernel: feedforward.NewKernel(d.Taps()), Approach: approach, Weights: newVector(d.States),
		A: linalg.NewSparse(d.Problem.Plant.A), B: linalg.NewSparse(d.Problem.Plant.B), Stiffness: linalg.NewSparse(d.Stiffness),
		transition: linalg.NewSparse(d.Augmented.Transition), k: linalg.NewSparse(d.K), g: linalg.NewSparse(d.G),
		holdingGain: linalg.NewSparse(holdingGain), steadyCost: linalg.NewQuadraticForm(d.ComputeSteadyCost()),
		stateCost: linalg.NewQuadraticForm(d.System.Rx), inputCost: linalg.NewQuadraticForm(d.System.Ru), value: linalg.NewQuadraticForm(d.P),
		hasRateCost: d.Problem.HasInputRateCost(),
		z:           newVector(columns), actuatorEnd: rows, e: newVector(columns), next: newVector(columns),
		trackingError: newVector(columns), feedback: newVector(d.Inputs), referenceFeedforward: newVector(d.Inputs), preview: feedforward.NewPreviewWorkspace(d),
		input: newVector(d.Inputs), sum: newVector(d.Inputs), constant: newVector(d.States),
	}
	r.unitLosses = linalg.Diagonal(linalg.Product(d.K.T(), d.Sigma, d.K))
	if loss := d.EvaluateUnitLoss(d.G); loss > 0 {
		r.HoldingRatio = math.Sqrt(d.EvaluateUnitLoss(holdingGain) / loss)
	}
	var cancellation mat.Dense
	cancellation.Mul(d.SteadyStateGain, d.G)
	for i := range r.Weights {
		for j, halfRange := range inputHalfRange {
			r.Weights[i] = max(r.Weights[i], math.Abs(cancellation.At(j, i))/halfRange)
		}
	}
	return r
}

// HasRateCost reports whether the model's input is the command's rate.
func (r *Regulator) HasRateCost() bool { return r.hasRateCost }

// InitActuatorStates puts the actuators at rest under a command.
func (r *Regulator) InitActuatorStates(command []float64) {
	for i, input := range r.Design.Augmented.InputIndex {
		r.z[r.Design.States+i] = command[input]
	}
}

// Predict advances the actuators by a number of steps under a command, and returns where the plant
// goes from state without a disturbance. A fraction of a step is interpolated, linearly for the
// actuators and quadratically for the plant.
func (r *Regulator) Predict(state, command []float64, steps float64) []float64 {
	copy(r.z, state)
	copy(r.z[r.actuatorEnd:], command)
	for ; steps >= 1; steps-- {
		r.transition.Mul(r.next, r.z)
		copy(r.z, r.next[:r.actuatorEnd])
	}
	if steps > 0 {
		copy(r.next[r.actuatorEnd:], command)
		r.transition.Mul(r.next, r.z)
		r.transition.Mul(r.e, r.next)
		for i := range r.actuatorEnd {
			slope := r.next[i] - r.z[i]
			if r.z[i] += steps * slope; i < len(state) {
				r.z[i] += steps * (steps - 1) / 2 * (r.e[i] - r.next[i] - slope)
			}
		}
	}
	return r.z[:len(state)]
}

// Request is what a command is computed from.
type Request struct {
	LastCommand []float64
	Reference   *feedforward.Reference
	Future      [][]float64 // of the reference; may be nil
	// Feedforward is the learned q, and Load the slow mean of the disturbance. Both are nil for
	// plain LQR.
	Feedforward, Load []float64
	// HoldSteps is the number of steps for which the command is expected to be held.
	HoldSteps float64
	// Slew lowers the gains under a rate limit. It may be nil.
	Slew *SlewSchedule
}

// ComputeFeedback computes K (z − r) for a state of the plant, and the reference's part of q. It keeps
// both for [Regulator.ComputeCommand].
func (r *Regulator) ComputeFeedback(state []float64, request *Request) {
	e := r.trackingError
	linalg.Subtract(e, state, request.Reference.State)
	if len(state) < r.actuatorEnd {
		copy(e[len(state):], r.z[len(state):r.actuatorEnd])
	}
	if r.hasRateCost {
		copy(e[r.actuatorEnd:], request.LastCommand)
	}
	if request.Slew != nil {
		request.Slew.scaleError(e)
	}
	r.Approach.LimitError(e)
	r.k.Mul(r.feedback, e)
	switch reference := request.Reference; {
	case len(r.Kernel) > 0 && request.Future != nil:
		reference.Preview(r.referenceFeedforward, r.Kernel, request.Future, r.preview)
	case reference.IsGiven:
		r.g.Mul(r.referenceFeedforward, reference.Drift)
	default:
		clear(r.referenceFeedforward)
	}
}

// ComputeCommand sets u to −K (z − r) − q, or under a cost on the input's rate to its integral.
func (r *Regulator) ComputeCommand(u []float64, request *Request) {
	q := r.input
	r.computeFeedforward(q, request)
	if request.HoldSteps < 1.5 {
		r.applyLaw(u, r.feedback, q, r.trackingError, request.HoldSteps)
		return
	}
	// A command that is held for several steps is the mean of those that the model would be given.
	d, e, reference, count := r.Design, r.e, request.Reference, math.Round(request.HoldSteps)
	copy(e, r.trackingError)
	clear(r.sum)
	for range int(count) {
		r.k.Mul(u, e)
		r.applyLaw(u, u, q, e, 1)
		floats.AddScaled(r.sum, 1/count, u)
		copy(e[r.actuatorEnd:], u)
		r.transition.Mul(r.next, e)
		copy(e, r.next[:r.actuatorEnd])
		floats.Add(e[:d.States], reference.Drift)
		if request.Load != nil {
			floats.Add(e[:d.States], request.Load)
		}
	}
	copy(u, r.sum)
}

// applyLaw sets u to the command for the error e, whose feedback is K e.
func (r *Regulator) applyLaw(u, feedback, q, e []float64, holdSteps float64) {
	feedback, q = feedback[:len(u)], q[:len(u)]
	for j := range u {
		u[j] = 0 - feedback[j] - q[j] // Subtracting from 0 avoids a command of −0.
	}
	if r.hasRateCost {
		floats.AddScaledTo(u, e[r.actuatorEnd:], r.Design.Problem.Period()*holdSteps, u)
	}
}

// computeFeedforward sums the reference's part of q and the learned part.
func (r *Regulator) computeFeedforward(q []float64, request *Request) {
	reference := request.Reference
	copy(q, r.referenceFeedforward)
	for j, learned := range request.Feedforward {
		q[j] += learned
	}
	if request.Slew != nil && request.Load != nil {
		r.g.Mul(r.sum, request.Load)
		request.Slew.scaleFeedforward(q, request.Feedforward, r.sum)
	}
	if reference.IsGiven && !r.holdingGain.IsZero() {
		copy(r.constant, reference.Drift)
		for i, load := range request.Load {
			r.constant[i] += load
		}
		r.holdingGain.Mul(r.sum, r.constant)
		floats.Add(q, r.sum)
	}
}

// EvaluateCost returns the cost of a state and of the command that led to it, and the cost-to-go of
// plain LQR from there. Commands are charged about holdingCommand.
func (r *Regulator) EvaluateCost(state, reference, command, previousCommand, holdingCommand []float64) (cost, costToGo float64) {
	d, e := r.Design, r.e
	linalg.Subtract(e, state, reference)
	for i, input := range d.Augmented.InputIndex {
		e[d.States+i] = r.z[d.States+i] - holdingCommand[input]
	}
	if r.hasRateCost {
		linalg.Subtract(e[r.actuatorEnd:], command, holdingCommand)
		linalg.Subtract(r.input, command, previousCommand)
		floats.Scale(d.Problem.Rate, r.input)
	} else {
		linalg.Subtract(r.input, command, holdingCommand)
	}
	return r.stateCost.Evaluate(e) + r.inputCost.Evaluate(r.input), r.value.Evaluate(e)
}

// EvaluateSteadyCost returns plain LQR's cost per step under a constant disturbance w.
func (r *Regulator) EvaluateSteadyCost(w []float64) float64 { return r.steadyCost.Evaluate(w) }

// EvaluateResolutionLoss returns the loss of the feedback on one quantisation step of the finest
// state. resolution is zero for a state that is not quantised.
func (r *Regulator) EvaluateResolutionLoss(resolution []float64) (loss float64) {
	for i, step := range resolution {
		if stepLoss := step * step * r.unitLosses[i]; stepLoss > 0 && (stepLoss < loss || loss == 0) {
			loss = stepLoss
		}
	}
	return loss
}
