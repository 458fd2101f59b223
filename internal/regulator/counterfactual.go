package regulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
)

// Counterfactual simulates the feedback alone, under the same disturbances and sensor noise as the
// plant. Where the model's input is −K z plus a correction d, the state exceeds the feedback's own by
//
//	δ[t+1] = Acl δ[t] + B d[t],
//
// and the cost plus the cost-to-go grows faster by ‖d[t] − n[t]‖²_Σ − ‖n[t]‖²_Σ + 2 w[t]ᵀP δ[t+1], where n is
// the feedback on the sensors' noise. Unlike the regret, that needs no future disturbances. Every loss here
// is a squared Σ-norm.
type Counterfactual struct {
	// Correction is d on the latest step. The caller sets it.
	Correction []float64
	// Noise is n on the latest step: K times the measurement less the estimate.
	Noise []float64
	// UnitLoss is the loss of the best feed-forward for a constant unit disturbance, summed over the inputs.
	UnitLoss float64

	transition, stateGain, entry, g linalg.Sparse // [Acl B], K and P for the plant's states, and G
	sigma                           linalg.QuadraticForm

	z                  []float64 // [δ, d]
	noiseLoss          float64   // ‖n‖²_Σ
	next, state, input []float64 // workspace
}

// NewCounterfactual returns a counterfactual that starts from the plant's state.
func NewCounterfactual(d *lqr.Design) *Counterfactual {
	size, _ := d.Acl.Dims()
	var transition mat.Dense
	transition.Augment(d.Acl, d.System.B)
	z := make([]float64, size+d.Inputs)
	return &Counterfactual{
		UnitLoss:   d.EvaluateUnitLoss(d.G),
		Correction: z[size:], z: z, next: make([]float64, size), state: make([]float64, d.States), input: make([]float64, d.Inputs), Noise: make([]float64, d.Inputs),
		transition: linalg.NewSparse(&transition), stateGain: linalg.NewSparse(linalg.Block(d.K, 0, 0, d.Inputs, d.States)),
		entry: linalg.NewSparse(d.Entry().T()), g: linalg.NewSparse(d.G), sigma: linalg.NewQuadraticForm(d.Sigma),
	}
}

// Propose sets Correction to that of a feed-forward q and of feedback on estimate in place of
// measurement, and returns its loss. estimate is nil if the two are the same.
func (c *Counterfactual) Propose(q, estimate, measurement []float64) float64 {
	clear(c.Noise)
	if c.noiseLoss = 0; estimate != nil {
		linalg.Subtract(c.state, measurement, estimate)
		c.stateGain.Mul(c.Noise, c.state)
		c.noiseLoss = c.sigma.Evaluate(c.Noise)
	}
	linalg.Subtract(c.Correction, c.Noise, q)
	return c.sigma.Evaluate(c.Correction)
}

// Advance holds Correction for the nearest whole number of steps, and returns the cost per step that
// it has added under residual.
func (c *Counterfactual) Advance(residual []float64, steps float64) (excess float64) {
	for remaining := max(steps, 1); remaining >= 0.5; remaining-- {
		c.transition.Mul(c.next, c.z)
		z := c.z[:len(c.next)]
		for i, x := range c.next {
			z[i] = x + linalg.SubnormalGuard
		}
	}
	c.entry.Mul(c.state, c.z)
	linalg.Subtract(c.input, c.Correction, c.Noise)
	return c.sigma.Evaluate(c.input) - c.noiseLoss + 2*linalg.Dot(residual, c.state)
}

// EvaluateFeedback returns the loss of the feedback on the counterfactual's error, given the plant's
// measured state.
func (c *Counterfactual) EvaluateFeedback(measurement, reference []float64) float64 {
	state, reference, deviation := c.state[:len(measurement)], reference[:len(measurement)], c.z[:len(measurement)]
	for i, x := range measurement {
		state[i] = x - reference[i] - deviation[i]
	}
	c.stateGain.Mul(c.input, state)
	return c.sigma.Evaluate(c.input)
}

// EvaluateFeedforward returns the loss of the best feed-forward for a constant disturbance w.
func (c *Counterfactual) EvaluateFeedforward(w []float64) float64 {
	c.g.Mul(c.input, w)
	return c.sigma.Evaluate(c.input)
}

// EvaluateInput returns the loss of a change u of the model's input.
func (c *Counterfactual) EvaluateInput(u []float64) float64 { return c.sigma.Evaluate(u) }

// Reset restarts from the plant's state.
func (c *Counterfactual) Reset() { clear(c.z) }
