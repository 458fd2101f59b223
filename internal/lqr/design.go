package lqr

import (
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// Design is the solution of a [Problem]. It is immutable, so goroutines may share it.
//
// It reduces control to regression (Foster and Simchowitz 2020): with u = −K z − q, the
// cost above that of a controller that knows the future is Σ_t ‖q[t] − q*[t]‖²_Σ, where
//
//	q*[t] = Σ_{i≥0} G_i w[t+i],   G_i = Σ⁻¹Bᵀ(Aclᵀ)^i P.
//
// Disturbances act on the user's states only, so each G_i has one column for each of those.
type Design struct {
	Problem        Problem
	States, Inputs int // of the user's model
	Augmented      lti.Augmented
	System         System
	Solution

	Readout         *mat.Dense // Σ⁻¹Bᵀ
	G               *mat.Dense // Σ_i G_i: the best feed-forward for a constant w
	SteadyStateGain *mat.Dense // from a constant term in the designed input to the command that it leads to
	Stiffness       *mat.Dense // the steady-state command, negated, per unit of a constant state

	TimeScale // of the slowest pole
	// Dominant is that of the response to a disturbance on the inputs, and never slower than the slowest pole. A slow mode
	// that such a disturbance hardly excites, such as a weak integrator's or a temperature, does not lengthen it.
	Dominant TimeScale

	getLoci func() []locusPoint // computed on first use
}

// ErrIllConditioned is returned by [NewDesign] when the weights differ by too many orders
// of magnitude.
var ErrIllConditioned = errors.New("the weights are too far apart to solve for")

// NewDesign solves a problem. Its errors are those of [SolveDARE], and [ErrIllConditioned].
func NewDesign(p Problem) (*Design, error) {
	d := &Design{Problem: p, Augmented: lti.Augment(p.Plant, p.Actuators, p.Period())}
	d.States, d.Inputs = p.Plant.Dims()
	d.System = p.buildSystem(d.Augmented.Transition)
	solution, err := SolveDARE(d.System.A, d.System.B, d.System.Rx, d.System.Ru)
	if err != nil {
		return nil, err
	}
	d.Solution = *solution
	n, _ := d.System.A.Dims()
	d.Readout = linalg.SolveDense(d.Sigma, d.System.B.T())
	decay := linalg.Identity(n)
	decay.Sub(decay, d.Acl.T())
	sum := linalg.SolveDense(decay, d.Entry())
	if d.Readout == nil || sum == nil {
		return nil, ErrIllConditioned
	}
	d.G = linalg.Product(d.Readout, sum)
	d.SteadyStateGain = d.computeSteadyStateGain()
	d.Stiffness = linalg.Product(d.SteadyStateGain, linalg.Block(d.K, 0, 0, d.Inputs, d.States))
	d.chooseTimeScales()
	d.getLoci = sync.OnceValue(d.computeLoci)
	return d, nil
}

// Entry returns the columns of P for the user's states, through which w enters q*.
func (d *Design) Entry() *mat.Dense {
	n, _ := d.P.Dims()
	return linalg.Block(d.P, 0, 0, n, d.States)
}

// computeSteadyStateGain inverts the feedback from the actuators' own states.
func (d *Design) computeSteadyStateGain() *mat.Dense {
	inputIndex, balance := slices.Clone(d.Augmented.InputIndex), linalg.Identity(d.Inputs)
	if d.Problem.HasInputRateCost() {
		balance.Zero()
		for j := range d.Inputs {
			inputIndex = append(inputIndex, j)
		}
	}
	for i, input := range inputIndex {
		column := balance.ColView(input).(*mat.VecDense)
		column.AddVec(column, d.K.ColView(d.States+i))
	}
	if inverse := linalg.SolveDense(balance, linalg.Identity(d.Inputs)); inverse != nil {
		return inverse
	}
	return linalg.Identity(d.Inputs)
}

// Taps returns G_0 … G_{h−1}, with the tail Σ_{i≥h} G_i folded into the last.
func (d *Design) Taps() []*mat.Dense { return d.ComputeTaps(d.Horizon) }

// ComputeTaps is [Design.Taps] for another horizon.
func (d *Design) ComputeTaps(horizon int) []*mat.Dense {
	taps := make([]*mat.Dense, horizon)
	tail := mat.DenseCopyOf(d.G)
	row, next := mat.DenseCopyOf(d.Readout), &mat.Dense{}
	transition, entry := mat.DenseCopyOf(d.Acl.T()), d.Entry()
	for i := range horizon - 1 {
		taps[i] = &mat.Dense{}
		taps[i].Mul(row, entry)
		tail.Sub(tail, taps[i])
		next.Mul(row, transition)
		row, next = next, row
	}
	taps[horizon-1] = tail
	return taps
}

// Detune returns the design for the same plant with the state's weight multiplied by factor.
func (d *Design) Detune(factor float64) (*Design, error) {
	p := d.Problem
	p.Rx, p.Ru = mat.DenseCopyOf(p.Rx), mat.DenseCopyOf(p.Ru)
	p.Rx.Scale(factor, p.Rx)
	if p.HasInputRateCost() {
		// With a cost on the rate alone, the gain margin is about 2 for every state weight. A
		// cost on the command keeps the inner loop fast while the outer one slows.
		bandwidth := 2 / (d.Dominant.TimeConstant * p.Period())
		for j, weight := range p.RateCost {
			p.Ru.Set(j, j, p.Ru.At(j, j)+weight*bandwidth*bandwidth)
		}
	}
	return NewDesign(p)
}

// ComputeHoldingGain returns what to add to G so that the input is charged about its steady value.
// For a constant w, q = G w trades the state's error against the input; with this term added, the
// steady state is the one of least error. It is zero for a plant that needs no input to hold a state.
func (d *Design) ComputeHoldingGain() *mat.Dense {
	n, _ := d.Acl.Dims()
	decay, sources := linalg.Identity(n), mat.NewDense(n, d.Inputs+d.States, nil)
	decay.Sub(decay, d.Acl)
	sources.Copy(d.System.B)
	disturbance := linalg.Block(sources, 0, d.Inputs, n, d.States)
	disturbance.Copy(linalg.Identity(d.States))
	disturbance.Sub(disturbance, linalg.Product(d.System.B, d.G))
	// The steady state is fromDisturbance·w − fromInput·δ, where δ is added to q.
	steady := linalg.SolveDense(decay, sources)
	fromInput, fromDisturbance := linalg.Block(steady, 0, 0, d.States, d.Inputs), linalg.Block(steady, 0, d.Inputs, d.States, d.States)
	var normal mat.Dense
	normal.Scale(1e-12, d.Sigma) // for inputs that are redundant, or have no steady effect
	normal.Add(&normal, linalg.Product(fromInput.T(), d.Problem.Rx, fromInput))
	gain := linalg.SolveDense(&normal, linalg.Product(fromInput.T(), d.Problem.Rx, fromDisturbance))
	if gain == nil || mat.Norm(gain, 2) < 1e-7*mat.Norm(d.G, 2) {
		return mat.NewDense(d.Inputs, d.States, nil)
	}
	return gain
}

// EvaluateUnitLoss returns ‖gain·w‖²_Σ for a unit disturbance w on an input, summed over the inputs.
func (d *Design) EvaluateUnitLoss(gain *mat.Dense) float64 {
	feedforward := linalg.Product(gain, d.Problem.Plant.B)
	return mat.Trace(linalg.Product(feedforward.T(), d.Sigma, feedforward))
}

// ComputeSteadyCost returns the matrix M for which plain LQR's cost per step under a constant
// disturbance w is wᵀM w.
func (d *Design) ComputeSteadyCost() *mat.Dense {
	n, _ := d.Acl.Dims()
	decay := linalg.Identity(n)
	decay.Sub(decay, d.Acl)
	steady := linalg.SolveDense(decay, linalg.Block(linalg.Identity(n), 0, 0, n, d.States))
	cost := linalg.Product(d.K.T(), d.System.Ru, d.K)
	cost.Add(cost, d.System.Rx)
	return linalg.Product(steady.T(), cost, steady)
}
