package likelihood

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The reference is a QR solution of the same regression.
func TestFitMatchesLeastSquares(t *testing.T) {
	const sampleCount, pastCount, channelCount = 200, 5, 2
	random := rand.New(rand.NewPCG(1, 1))
	data := mat.NewDense(sampleCount, pastCount+channelCount, nil)
	for i := range sampleCount {
		value := 0.0
		for j := range pastCount + channelCount {
			value = 0.8*value + random.NormFloat64()
			data.Set(i, j, value)
		}
	}
	past, residual := data.Slice(0, sampleCount, 0, pastCount), data.Slice(0, sampleCount, pastCount, pastCount+channelCount)
	var coefficients, innovations, whitened, crossMoments mat.Dense
	if err := coefficients.Solve(past, residual); err != nil {
		t.Fatal(err)
	}
	innovations.Mul(past, &coefficients)
	innovations.Sub(residual, &innovations)
	var moments, covariance, whitenedCovariance mat.SymDense
	moments.SymOuterK(1, data.T())
	covariance.SymOuterK(1.0/sampleCount, innovations.T())

	fit := NewAutoregression(pastCount, channelCount)
	if cost, expected := fit.Fit(&moments, sampleCount, 0), sampleCount/2*math.Log(mat.Det(&covariance)); math.Abs(cost-expected) > 1e-9 {
		t.Errorf("cost %g, expected %g", cost, expected)
	}
	crossMoments.Mul(past.T(), residual)
	fit.SolveNormalEquations(&crossMoments)
	if !mat.EqualApprox(fit.Coefficients(), &coefficients, 1e-12) || !mat.EqualApprox(&crossMoments, &coefficients, 1e-12) {
		t.Errorf("coefficients %v and %v, expected %v", fit.Coefficients(), crossMoments, coefficients)
	}
	whitened.Mul(&innovations, fit.Whitening())
	whitenedCovariance.SymOuterK(1.0/sampleCount, whitened.T())
	if !mat.EqualApprox(&whitenedCovariance, mat.NewDiagDense(2, []float64{1, 1}), 1e-12) {
		t.Errorf("whitened covariance %v, expected the identity", mat.Formatted(&whitenedCovariance))
	}
	if count := testing.AllocsPerRun(10, func() { fit.Fit(&moments, sampleCount, 0) }); count != 0 {
		t.Errorf("%g allocations, expected 0", count)
	}
}

func TestFitOnDegenerateMoments(t *testing.T) {
	fit := NewAutoregression(1, 1)
	for _, entry := range []float64{0, math.NaN(), math.Inf(1)} {
		if cost := fit.Fit(mat.NewSymDense(2, []float64{entry, entry, entry, entry}), 10, 0); !math.IsInf(cost, 1) {
			t.Errorf("moments of %g: cost %g, expected +Inf", entry, cost)
		}
	}
	if cost, expected := fit.Fit(mat.NewSymDense(2, nil), 10, 1e-6), 5*math.Log(1e-6); math.Abs(cost-expected) > 1e-9 {
		t.Errorf("zero moments with a noise floor: cost %g, expected %g", cost, expected)
	}
}
