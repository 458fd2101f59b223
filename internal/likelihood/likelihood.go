// Package likelihood scores a plant model by the innovations of its residual. It is the
// criterion of both the offline identification and the online actuator estimator.
//
// The residual holds the disturbance, which is correlated in time and, through feedback, with
// the command. Its innovation, the part that a regression on its own past cannot predict, is
// independent of all earlier commands. Minimising the innovation's variance therefore gives a
// consistent estimate in closed loop (the direct prediction-error method).
package likelihood

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// Autoregression is the least-squares fit of a residual to regressors from its own past.
type Autoregression struct {
	pastCount, channelCount int
	sampleCount             float64
	factor                  blas64.Symmetric // the upper Cholesky factor of the moments
}

// NewAutoregression returns the workspace for a residual with channelCount entries that is
// predicted from pastCount regressors.
func NewAutoregression(pastCount, channelCount int) *Autoregression {
	n := pastCount + channelCount
	return &Autoregression{
		pastCount: pastCount, channelCount: channelCount,
		factor: blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: make([]float64, n*n)},
	}
}

// Fit solves the regression and returns the negative log-likelihood of Gaussian innovations,
// sampleCount/2 · log det(covariance), without its constant term.
//
// moments is Σ z zᵀ over sampleCount samples of z = [past regressors, residual]; under
// exponential forgetting sampleCount is the sum of the weights. noiseFloor is a variance that
// is added to every entry of z, so that noise-free data is well posed. The result is +Inf if
// the moments are not finite and positive definite. Fit does not allocate for up to 64 entries.
func (a *Autoregression) Fit(moments *mat.SymDense, sampleCount, noiseFloor float64) float64 {
	n, raw := a.factor.N, moments.RawSymmetric()
	for i := range n {
		copy(a.factor.Data[i*n+i:(i+1)*n], raw.Data[i*raw.Stride+i:])
		a.factor.Data[i*n+i] += noiseFloor * sampleCount
	}
	a.sampleCount = sampleCount
	if _, ok := lapack64.Potrf(a.factor); !ok {
		return math.Inf(1)
	}
	// The factor's trailing block is that of the Schur complement, sampleCount · covariance.
	cost := 0.0
	for i := a.pastCount; i < n; i++ {
		cost += sampleCount * math.Log(a.factor.Data[i*n+i]/math.Sqrt(sampleCount))
	}
	if math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

// Coefficients returns the pastCount × channelCount matrix of the last successful Fit, for
// which residual ≈ past · coefficients.
func (a *Autoregression) Coefficients() *mat.Dense {
	n := a.factor.N
	coefficients := mat.DenseCopyOf(mat.NewDense(n, n, a.factor.Data).Slice(0, a.pastCount, a.pastCount, n))
	blas64.Trsm(blas.Left, blas.NoTrans, 1, a.diagonalBlock(0, a.pastCount), coefficients.RawMatrix())
	return coefficients
}

// Whitening returns the matrix W of the last successful Fit for which the row vector
// innovation · W has unit covariance.
func (a *Autoregression) Whitening() *mat.Dense {
	whitening := mat.NewDense(a.channelCount, a.channelCount, nil)
	for i := range a.channelCount {
		whitening.Set(i, i, math.Sqrt(a.sampleCount))
	}
	blas64.Trsm(blas.Left, blas.NoTrans, 1, a.diagonalBlock(a.pastCount, a.channelCount), whitening.RawMatrix())
	return whitening
}

// SolveNormalEquations replaces crossMoments, which is Σ past · yᵀ for any signals y, by the
// coefficients of their regression on the past regressors of the last successful Fit.
func (a *Autoregression) SolveNormalEquations(crossMoments *mat.Dense) {
	lapack64.Potrs(a.diagonalBlock(0, a.pastCount), crossMoments.RawMatrix())
}

func (a *Autoregression) diagonalBlock(offset, size int) blas64.Triangular {
	n := a.factor.N
	return blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: size, Stride: n, Data: a.factor.Data[offset*n+offset:]}
}
