package prodr

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Metric is the weight Σ = VΛVᵀ of the loss ‖q − y‖²_Σ, with the steps of ProDR
// that depend on it.
type Metric struct {
	du    int
	basis []float64 // Vᵀ: one eigenvector a row
	roots []float64 // √λ_j
	z, c  []float64 // workspace
}

// NewMetric factors Σ, which must be symmetric and positive definite.
func NewMetric(sigma mat.Matrix) (*Metric, error) {
	du, cols := sigma.Dims()
	if du != cols || du == 0 {
		return nil, fmt.Errorf("sigma is %d×%d, expected a square matrix", du, cols)
	}
	sym := mat.NewSymDense(du, nil)
	for i := range du {
		for j := i; j < du; j++ {
			a, b := sigma.At(i, j), sigma.At(j, i)
			if !linalg.IsFinite(a) || !linalg.IsFinite(b) {
				return nil, errors.New("sigma has an entry that is not finite")
			}
			if math.Abs(a-b) > 1e-6*math.Sqrt(math.Abs(sigma.At(i, i)))*math.Sqrt(math.Abs(sigma.At(j, j))) {
				return nil, fmt.Errorf("sigma is not symmetric: entry (%d,%d) is %g and (%d,%d) is %g", i, j, a, j, i, b)
			}
			sym.SetSym(i, j, a/2+b/2)
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(sym, true) {
		return nil, errors.New("the eigenvalues of sigma did not converge")
	}
	var v mat.Dense
	eigen.VectorsTo(&v)
	m := &Metric{
		du: du, basis: mat.DenseCopyOf(v.T()).RawMatrix().Data, roots: eigen.Values(nil),
		z: make([]float64, du), c: make([]float64, du),
	}
	for j, value := range m.roots {
		if !(value > 0) {
			return nil, fmt.Errorf("sigma has the eigenvalue %g, expected a positive definite matrix", value)
		}
		m.roots[j] = math.Sqrt(value)
	}
	return m, nil
}

// Dim returns du, the length of q.
func (m *Metric) Dim() int { return m.du }

// axis returns the j-th eigenvector of Σ.
func (m *Metric) axis(j int) []float64 { return m.basis[j*m.du:][:m.du] }

// unrotate sets q = Vz.
func (m *Metric) unrotate(q, z []float64) {
	clear(q)
	for j, x := range z {
		for i, v := range m.axis(j) {
			q[i] += x * v
		}
	}
}

// Distance returns the loss ‖q − y‖²_Σ.
func (m *Metric) Distance(q, y []float64) float64 {
	var sum float64
	for j, root := range m.roots {
		var z float64
		for i, v := range m.axis(j) {
			z += v * (q[i] - y[i])
		}
		sum += (root * z) * (root * z)
	}
	return sum
}

// Apply sets dst = Σv. The two may be the same slice.
func (m *Metric) Apply(dst, v []float64) {
	for j, root := range m.roots {
		m.z[j] = linalg.Dot(m.axis(j), v) * root * root
	}
	m.unrotate(dst, m.z)
}

// Solve sets dst = Σ⁻¹v. The two may be the same slice.
func (m *Metric) Solve(dst, v []float64) {
	for j, root := range m.roots {
		m.z[j] = linalg.Dot(m.axis(j), v) / root / root
	}
	m.unrotate(dst, m.z)
}

// BarrierWeight returns G_t = ‖Λ^½Vᵀ(q̂ + q − 2y)‖₁ for the played q̂, the
// proposal q and the target y. By Hölder's inequality it is just large enough
// that ‖q̂ − y‖²_Σ ≤ ‖q − y‖²_Σ + G_t·S_t.
func (m *Metric) BarrierWeight(played, proposal, target []float64) float64 {
	var sum float64
	for j, root := range m.roots {
		var z float64
		for i, v := range m.axis(j) {
			z += v * (played[i] + proposal[i] - 2*target[i])
		}
		sum += root * math.Abs(z)
	}
	return sum
}
