package prodr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/prodr/prodr/internal/linalg"
)

// boxTolerance is how far outside the box an entry may be left to clamping.
const boxTolerance = 1e-9

// boxQP projects a point z on the box |θ_i| ≤ 1 in the norm of A, given
// P = A⁻¹. The answer is θ = z − Pλ, with λ zero but on the faces that θ
// touches, where it has the face's sign. Lawson and Hanson's active-set method
// finds those faces, so the common case of few or none is cheap.
type boxQP struct {
	z     []float64
	faces []face
	gram  []float64 // P on the faces, then its Cholesky factor
	trial []float64
	work  []float64
}

// face is the constraint θ[index] = sign, with its multiplier.
type face struct {
	index        int
	sign, lambda float64
}

func newBoxQP(d int) *boxQP {
	return &boxQP{
		z: make([]float64, d), faces: make([]face, 0, d), gram: make([]float64, d*d),
		trial: make([]float64, d), work: make([]float64, d),
	}
}

// project moves o.theta into the box. If P is too ill-conditioned to factor,
// what is still outside is clamped.
func (b *boxQP) project(o *ons) {
	copy(b.z, o.theta)
	b.faces = b.faces[:0]
	for range 3 * len(b.z) {
		i := b.findMostViolated(o.theta)
		if i < 0 {
			break
		}
		b.faces = append(b.faces, face{index: i, sign: math.Copysign(1, o.theta[i])})
		if !b.updateMultipliers(o) {
			break
		}
		b.updatePrimal(o)
	}
	clamp(o.theta)
}

// findMostViolated returns the entry that lies furthest outside, or −1.
func (b *boxQP) findMostViolated(theta []float64) int {
	index, maxMagnitude := -1, 1+boxTolerance
	for i, x := range theta {
		if math.Abs(x) > maxMagnitude {
			index, maxMagnitude = i, math.Abs(x)
		}
	}
	return index
}

// updateMultipliers moves the multipliers to those that put θ on every face, releasing
// each face whose multiplier reaches zero on the way.
func (b *boxQP) updateMultipliers(o *ons) bool {
	for len(b.faces) > 0 && b.solveMultipliers(o) {
		stepFraction, release := 1.0, -1
		for k, f := range b.faces {
			if b.trial[k]*f.sign < 0 {
				if s := f.lambda / (f.lambda - b.trial[k]); s < stepFraction {
					stepFraction, release = s, k
				}
			}
		}
		for k := range b.faces {
			b.faces[k].lambda += stepFraction * (b.trial[k] - b.faces[k].lambda)
		}
		if release < 0 {
			return true
		}
		b.faces = slices.Delete(b.faces, release, release+1)
	}
	return false
}

// solveMultipliers sets trial to the λ for which z − Pλ lies on every face.
func (b *boxQP) solveMultipliers(o *ons) bool {
	n := len(b.faces)
	for k, f := range b.faces {
		b.trial[k] = b.z[f.index] - f.sign
		for l := k; l < n; l++ {
			b.gram[k*n+l] = floats.Dot(o.row(f.index), o.row(b.faces[l].index))
		}
	}
	// The unblocked factorisation, since the blocked one allocates.
	if !(lapack.Implementation{}).Dpotf2(blas.Upper, n, b.gram, n) {
		return false
	}
	lapack.Implementation{}.Dpotrs(blas.Upper, n, 1, b.gram, n, b.trial, 1)
	return linalg.AllFinite(b.trial[:n])
}

// updatePrimal sets θ = z − Pλ.
func (b *boxQP) updatePrimal(o *ons) {
	clear(b.work)
	for _, f := range b.faces {
		floats.AddScaled(b.work, f.lambda, o.row(f.index))
	}
	for i, z := range b.z {
		o.theta[i] = z - floats.Dot(o.row(i), b.work)
	}
	for _, f := range b.faces {
		o.theta[f.index] = f.sign
	}
}
