package forecast

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// forecastSum sums a forecast through the G_i in closed form. A forecaster predicts that
// the next increment is θᵀs, so that the features move by T = D + bθᵀ. An
// increment persists, so it adds C Fⁱ p to the target if it comes i rounds on,
// with p = (I − F)⁻¹P. All of them together add C S s, where S = pθᵀ + F S T.
//
// With m = p + F S b that reads S = mθᵀ + F S D, whose solution has the columns
// S_l = Σ_k θ_k X_kl m for X_kl = Σ_i (Dⁱ)_kl Fⁱ. What is left is one n×n system,
//
//	(I − Σ_k θ_k U_k) m = p,   U_k = F Σ_l b_l X_kl.
type forecastSum struct {
	n        int
	u        []featureVector // by entry of the n×n matrix: U_k for each k
	readouts []readout
	system   []float64
	m        []float64
}

// readout is C X_kl, for a pair of features that share a block of D.
type readout struct {
	k, l int
	rows []float64 // du×n
}

var errUnstableTransition = errors.New("the Transition matrix has an eigenvalue on the unit circle")

// newForecastSum also returns (I − F)⁻¹.
func newForecastSum(c, f *mat.Dense, b *filterBank) (*forecastSum, mat.Matrix, error) {
	n, _ := f.Dims()
	s := &forecastSum{n: n, u: make([]featureVector, n*n), system: make([]float64, n*n), m: make([]float64, n)}
	var persistent mat.Matrix
	for index, block := range b.buildBlocks() {
		if block == nil {
			continue
		}
		size, _ := block.Dims()
		var x mat.Dense
		x.Kronecker(block, f)
		x.Sub(linalg.Identity(size*n), &x)
		inverse := linalg.SolveDense(&x, linalg.Identity(size*n))
		if inverse == nil {
			return nil, nil, errUnstableTransition
		}
		for k := range size {
			for l := range size {
				xkl := inverse.Slice(k*n, k*n+n, l*n, l*n+n)
				s.readouts = append(s.readouts, readout{index + k, index + l, linalg.Product(c, xkl).RawMatrix().Data})
				for i, entry := range linalg.Product(f, xkl).RawMatrix().Data {
					s.u[i][index+k] += b.inputGains[index+l] * entry
				}
			}
		}
		if index == levelIndex {
			persistent = inverse
		}
	}
	return s, persistent, nil
}

// computeWeights sets a forecaster's weights in responses to the rows of C S, or to zero if the forecast has no finite sum.
func (s *forecastSum) computeWeights(responses []response, forecaster int, theta *featureVector, p []float64) {
	n, system := s.n, s.system[:len(s.u)]
	for i := range s.u {
		system[i] = -theta.dot(&s.u[i])
	}
	for i := range n {
		system[i*n+i]++
	}
	copy(s.m, p)
	linalg.Solve(system, s.m)
	isFinite := linalg.AllFinite(s.m)
	for j := range responses {
		var weights featureVector
		for i := 0; isFinite && i < len(s.readouts); i++ {
			if r := &s.readouts[i]; theta[r.k] != 0 {
				weights[r.l] += theta[r.k] * linalg.Dot(s.m, r.rows[j*n:])
			}
		}
		responses[j].weights[forecaster] = weights
	}
}
