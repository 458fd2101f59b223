// Package lti holds linear time-invariant plant models and the actuator model that
// the controller, the identification and the simulators share.
package lti

import (
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// StateSpace is the discrete-time model x[t+1] = A x[t] + B u[t].
type StateSpace struct{ A, B *mat.Dense }

// Dims returns the number of states and of inputs.
func (s StateSpace) Dims() (stateCount, inputCount int) { return s.B.Dims() }

// Discretize returns the exact model of dx/dt = A x + B u under a zero-order hold of
// period seconds.
func Discretize(a, b mat.Matrix, period float64) StateSpace {
	n, m := b.Dims()
	joint := mat.NewDense(n+m, n+m, nil)
	linalg.Block(joint, 0, 0, n, n).Scale(period, a)
	linalg.Block(joint, 0, n, n, m).Scale(period, b)
	var exp mat.Dense
	exp.Exp(joint)
	return StateSpace{A: mat.DenseCopyOf(linalg.Block(&exp, 0, 0, n, n)), B: mat.DenseCopyOf(linalg.Block(&exp, 0, n, n, m))}
}

// ComputeEquilibriumProjector returns the orthogonal projector on the states that some constant
// input holds.
func (s StateSpace) ComputeEquilibriumProjector() *mat.Dense {
	n, _ := s.Dims()
	drift, unreachable := linalg.Identity(n), linalg.Identity(n)
	drift.Sub(s.A, drift)
	unreachable.Sub(unreachable, linalg.Product(s.B, linalg.PseudoInverse(s.B)))
	return linalg.NullSpaceProjector(linalg.Product(unreachable, drift), 1e-9*mat.Norm(drift, 2))
}
