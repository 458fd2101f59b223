package feedforward

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/prodr"
)

// defaultSafeGain is the sum of the default safe set's bounds, relative to ‖G‖.
const defaultSafeGain = 15

// CompleteSafeSet derives the fields of set that are zero from a design. paper says that
// the set is for the paper's algorithm, whose cost is quadratic in the memory.
func CompleteSafeSet(set prodr.SafeSet, d *lqr.Design, paper bool) prodr.SafeSet {
	if set.Memory == 0 {
		set.Memory = 2 * d.Horizon
		if paper {
			set.Memory = prodr.PaperMemory(d.States, d.Inputs)
		}
	}
	if set.Decay == 0 {
		set.Decay = math.Exp(-1 / d.TimeConstant)
	}
	if set.Radius == 0 {
		sum := 0.0
		for i := range set.Memory {
			sum += math.Pow(set.Decay, float64(i))
		}
		set.Radius = defaultSafeGain * max(operatorNorm(d.G), operatorNorm(linalg.Product(d.Readout, d.Entry()))) / sum
	}
	return set
}

func operatorNorm(m mat.Matrix) float64 {
	var svd mat.SVD
	if !svd.Factorize(m, mat.SVDNone) {
		return mat.Norm(m, 2) // the Frobenius norm, an upper bound
	}
	return svd.Values(nil)[0]
}
