// Package lqr designs the linear-quadratic regulator, and the regression target that
// ProDR-control learns on top of it.
package lqr

import (
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// Problem is a discrete-time plant, its actuators and a quadratic cost, in the user's
// states and inputs. The shapes must agree.
type Problem struct {
	Rate      float64 // Hz
	Plant     lti.StateSpace
	Actuators []lti.Actuator // one per input
	Rx, Ru    *mat.Dense
	RateCost  []float64 // weight on each input's change per second: all zero or all positive
}

// Period returns the duration of a step, in seconds.
func (p *Problem) Period() float64 { return 1 / p.Rate }

// HasInputRateCost reports whether the designed input is the command's rate.
func (p *Problem) HasInputRateCost() bool { return p.RateCost[0] > 0 }

// System is the model that the feedback is designed on. Its state is
//
//	[ x | for each input: its delay line, then its lag | the last command ].
//
// The last command is a state only under a cost on the input's rate, and the input is
// then that rate, per second.
type System struct {
	A, B, Rx, Ru *mat.Dense
}

// buildSystem adds the costs, and the input's rate, to the augmented plant.
func (p *Problem) buildSystem(transition *mat.Dense) System {
	n, _ := transition.Dims()
	m := len(p.Actuators)
	b := linalg.Block(transition, 0, n, n, m)
	if !p.HasInputRateCost() {
		s := System{A: mat.DenseCopyOf(linalg.Block(transition, 0, 0, n, n)), B: mat.DenseCopyOf(b), Rx: mat.NewDense(n, n, nil), Ru: p.Ru}
		s.Rx.Copy(p.Rx)
		return s
	}
	// u[t] = u[t−1] + period·v[t]. Ru weights the command once it has become a state.
	s := System{
		A: mat.NewDense(n+m, n+m, nil), B: mat.NewDense(n+m, m, nil),
		Rx: mat.NewDense(n+m, n+m, nil), Ru: mat.DenseCopyOf(mat.NewDiagDense(m, p.RateCost)),
	}
	s.A.Copy(transition)
	linalg.Block(s.B, 0, 0, n, m).Scale(p.Period(), b)
	for j := range m {
		s.A.Set(n+j, n+j, 1)
		s.B.Set(n+j, j, p.Period())
	}
	s.Rx.Copy(p.Rx)
	linalg.Block(s.Rx, n, n, m, m).Copy(p.Ru)
	return s
}
