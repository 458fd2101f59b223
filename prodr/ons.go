package prodr

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// ons is Online Newton Step on the box (Hazan, Agarwal and Kale, "Logarithmic
// regret algorithms for online convex optimization", 2007). With gradients
// already multiplied by its constant β, a step is
//
//	A ← A + ggᵀ,   θ ← argmin over the box of ‖· − (θ − A⁻¹g)‖_A
//
// It keeps a factor S of A⁻¹ = SSᵀ (Potter's form), which rounding cannot make
// indefinite.
type ons struct {
	theta []float64
	root  []float64 // S
}

func newONS(d int) ons { return ons{make([]float64, d), make([]float64, d*d)} }

func (o *ons) row(i int) []float64 { return o.root[i*len(o.theta):][:len(o.theta)] }

// restart begins at theta, with A = εI.
func (o *ons) restart(theta []float64, epsilon float64) {
	copy(o.theta, theta)
	clear(o.root)
	for i := range o.theta {
		o.row(i)[i] = 1 / math.Sqrt(epsilon)
	}
}

// step takes one gradient, and leaves θ to be projected. work is as long as θ.
func (o *ons) step(g, work []float64) {
	clear(work)
	for i, x := range g {
		floats.AddScaled(work, x, o.row(i)) // Sᵀg
	}
	n := 1 + floats.Dot(work, work)
	if !linalg.IsFinite(n) {
		return
	}
	shrink := 1 / (n + math.Sqrt(n))
	for i := range o.theta {
		row := o.row(i)
		direction := floats.Dot(row, work) // entry i of A⁻¹g, for the old A
		o.theta[i] -= direction / n
		floats.AddScaled(row, -shrink*direction, work)
	}
}
