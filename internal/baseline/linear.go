package baseline

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// A Policy returns the command of a single-input plant for its measured state. It is called once per step.
type Policy func(x []float64) float64

// An Estimator maps the latest residual w[t−1] to the feed-forward q[t]. It is called once per step.
type Estimator func(w []float64) float64

// LQR is a solved design for a single-input plant. Its state z starts with the plant's state, which the
// states of the actuator may follow.
type LQR struct {
	Period   float64    // s
	A, B     *mat.Dense // z[t+1] = A z[t] + B v[t]
	K        []float64  // the feedback gain on z
	G        []float64  // the optimal feed-forward gain for a constant residual
	Min, Max float64    // limits of the command
	// InputIsRate says that v is the command's rate, and that the previous command is the last entry of z.
	InputIsRate bool
}

func (d *LQR) saturate(u float64) float64 { return min(max(u, d.Min), d.Max) }

// NewPolicy returns the policy v = −Kz − q, with q from estimate. A nil estimate gives plain LQR.
func (d *LQR) NewPolicy(estimate Estimator) Policy {
	transition, b := linalg.NewSparse(d.A), mat.Col(nil, 0, d.B)
	z, next, w := make([]float64, len(b)), make([]float64, len(b)), make([]float64, len(d.G))
	started := false
	return func(x []float64) float64 {
		floats.SubTo(w, x, z[:len(x)])
		copy(z, x)
		input := -floats.Dot(d.K, z)
		if started && estimate != nil {
			input -= estimate(w)
		}
		started = true
		u := d.saturate(input)
		if last := z[len(z)-1]; d.InputIsRate {
			u = d.saturate(last + d.Period*input)
			input = (u - last) / d.Period
		} else {
			input = u
		}
		transition.Mul(next, z)
		floats.AddScaledTo(z, next, input, b)
		return u
	}
}

// AugmentWithIntegrator returns the matrices of the LQI problem: the integral of the first state is
// appended to the state, with integralWeight times the first state's weight.
func (d *LQR) AugmentWithIntegrator(stateCost mat.Matrix, integralWeight float64) (a, b, cost *mat.Dense) {
	n := len(d.K)
	a, b, cost = mat.NewDense(n+1, n+1, nil), mat.NewDense(n+1, 1, nil), mat.NewDense(n+1, n+1, nil)
	a.Copy(d.A)
	a.Set(n, 0, d.Period)
	a.Set(n, n, 1)
	b.Copy(d.B)
	cost.Copy(stateCost)
	cost.Set(n, n, integralWeight*cost.At(0, 0))
	return a, b, cost
}

// NewLQIPolicy returns the policy for the gain k that solves the problem of [LQR.AugmentWithIntegrator].
// The integrator stops while the command saturates.
func (d *LQR) NewLQIPolicy(k []float64) Policy {
	n, integral := len(d.K), 0.0
	return func(x []float64) float64 {
		u := -floats.Dot(k[:n], x) - k[n]*integral
		if d.saturate(u) == u {
			integral += d.Period * x[0]
		}
		return u
	}
}
