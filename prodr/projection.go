package prodr

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// Project is ProDR's min-max projection of a finite proposal q on the ball of
// safe commands. It sets played to the q̂ with ‖q̂‖ ≤ radius that minimises
// ‖Λ^½Vᵀ(q̂ − q)‖∞, sets gradient to ∂S/∂q, and returns that minimum, the
// barrier S. Inside the ball q̂ = q, and S and its gradient are zero.
//
// With z = Vᵀq, the minimiser is the soft threshold
// ẑ_j = sign(z_j)·max(0, |z_j| − S/√λ_j) that lands on the sphere, and
// ∂S/∂z = ẑ / Σ_j(|ẑ_j|/√λ_j). At radius 0 the gradient is the limit of that.
func (m *Metric) Project(played, gradient, q []float64, radius float64) float64 {
	if computeNorm(q) <= radius {
		copy(played, q)
		clear(gradient)
		return 0
	}
	for j, root := range m.roots {
		m.z[j] = linalg.Dot(m.axis(j), q)
		m.c[j] = math.Abs(m.z[j]) * root // the S at which ẑ_j reaches zero
	}
	breakpoint, step := m.solveThreshold(radius)
	var slope float64
	for j, root := range m.roots {
		var unit float64 // |ẑ_j| / radius
		if m.c[j] >= breakpoint {
			unit = (m.computeExcess(j, breakpoint, radius) + step) / root
		}
		slope += unit / root
		m.z[j] = math.Copysign(unit, m.z[j])
	}
	m.unrotate(gradient, m.z)
	for i, unit := range gradient {
		played[i], gradient[i] = unit*radius, unit/slope
	}
	return max(0, breakpoint-step*radius)
}

// solveThreshold solves ‖ẑ(S)‖ = radius, a piecewise quadratic, for
// S = breakpoint − step·radius, where breakpoint is the first above S. Working
// from there, in units of the radius, avoids cancellation when the proposal
// is far outside the ball.
func (m *Metric) solveThreshold(radius float64) (breakpoint, step float64) {
	breakpoint = math.Inf(1)
	for _, s := range m.c {
		if s >= breakpoint {
			continue
		}
		if a, b, c := m.computeCoefficients(s, radius); c < 1 {
			breakpoint, step = s, (1-c)/(b+math.Sqrt(b*b+a*(1-c)))
		}
	}
	return breakpoint, step
}

// computeCoefficients returns the coefficients of ‖ẑ‖²/radius² = a·step² + 2b·step + c just
// below the given breakpoint.
func (m *Metric) computeCoefficients(breakpoint, radius float64) (a, b, c float64) {
	for j, root := range m.roots {
		if m.c[j] >= breakpoint {
			e := m.computeExcess(j, breakpoint, radius) / root
			a += 1 / (root * root)
			b += e / root
			c += e * e
		}
	}
	return a, b, c
}

// computeExcess returns how far c[j] lies above breakpoint, in units of the radius.
func (m *Metric) computeExcess(j int, breakpoint, radius float64) float64 {
	if m.c[j] == breakpoint {
		return 0 // also when the radius is zero
	}
	return (m.c[j] - breakpoint) / radius
}
