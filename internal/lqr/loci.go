package lqr

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// locusPoint holds the eigenvalues of the closed loop's frequency response from an error added to
// the plant's input to the command. An eigenvalue keeps its index from one point to the next.
type locusPoint struct {
	frequency   float64 // rad per step
	eigenvalues []complex128
}

// computeLoci samples the characteristic loci from zero to the Nyquist frequency, densely enough
// for linear interpolation. The grid starts from a geometric series and the resonances.
func (d *Design) computeLoci() []locusPoint {
	const (
		maxRelativeStep = 0.07
		maxBisections   = 10
	)
	var grid []float64
	for frequency := math.Pi; frequency > 0.01/d.TimeConstant; frequency /= 1.5 {
		grid = append(grid, frequency)
	}
	for _, pole := range d.Poles {
		if angle := cmplx.Phase(pole); angle > 2*(1-cmplx.Abs(pole)) {
			grid = append(grid, angle)
		}
	}
	slices.Sort(grid)

	loci := []locusPoint{d.computeLocusPoint(0)}
	var appendRefined func(next locusPoint, depth int)
	appendRefined = func(next locusPoint, depth int) {
		previous := loci[len(loci)-1]
		if depth < maxBisections && matchEigenvalues(previous.eigenvalues, next.eigenvalues) > maxRelativeStep {
			appendRefined(d.computeLocusPoint((previous.frequency+next.frequency)/2), depth+1)
			appendRefined(next, depth+1)
			return
		}
		matchEigenvalues(previous.eigenvalues, next.eigenvalues)
		loci = append(loci, next)
	}
	for _, frequency := range slices.Compact(grid) {
		appendRefined(d.computeLocusPoint(frequency), 0)
	}
	return loci
}

// matchEigenvalues reorders next so that each entry is the nearest to that of previous, and returns
// the largest relative distance. A magnitude below 1/maxGainFactor cannot set a margin.
func matchEigenvalues(previous, next []complex128) (maxDistance float64) {
	for i, value := range previous {
		for j := i + 1; j < len(next); j++ {
			if cmplx.Abs(next[j]-value) < cmplx.Abs(next[i]-value) {
				next[i], next[j] = next[j], next[i]
			}
		}
		maxDistance = max(maxDistance, cmplx.Abs(next[i]-value)/max(cmplx.Abs(value), 1.0/maxGainFactor))
	}
	return maxDistance
}

// computeLocusPoint solves for the command u under an input error e, at z = exp(i·frequency):
//
//	(zI − A) x − B(z) u = B(z) e,   Kx x + D(z) u = 0.
//
// B(z) includes the actuators, and D(z) the feedback from the controller's own states, so the size
// of the system does not grow with the delay lines. The eigenvalues are NaN if it is singular.
func (d *Design) computeLocusPoint(frequency float64) locusPoint {
	z, transition := cmplx.Rect(1, frequency), d.Augmented.Transition
	augmentedCount, _ := transition.Dims()
	n, m := d.States, d.Inputs
	actuatorStates := d.computeActuatorResponse(z)
	// applyRow returns a row's product with the actuator states that one input drives.
	applyRow := func(row []float64, input int) (sum complex128) {
		for i, state := range actuatorStates {
			if d.Augmented.InputIndex[i] == input {
				sum += complex(row[n+i], 0) * state
			}
		}
		return sum
	}
	inputResponse := func(i, input int) complex128 {
		return complex(transition.At(i, augmentedCount+input), 0) + applyRow(transition.RawRowView(i), input)
	}
	diagonal := complex(1, 0)
	if d.Problem.HasInputRateCost() {
		diagonal = (1 - 1/z) * complex(d.Problem.Rate, 0)
	}
	system := embedComplex(n+m, n+m, func(i, j int) (entry complex128) {
		switch {
		case i < n && j < n:
			if entry = complex(-transition.At(i, j), 0); i == j {
				entry += z
			}
		case i < n:
			entry = -inputResponse(i, j-n)
		case j < n:
			entry = complex(d.K.At(i-n, j), 0)
		default:
			if entry = applyRow(d.K.RawRowView(i-n), j-n); i == j {
				entry += diagonal
			}
			if d.Problem.HasInputRateCost() {
				entry += complex(d.K.At(i-n, augmentedCount+j-n), 0) / z
			}
		}
		return entry
	})
	solution := linalg.SolveDense(system, embedComplex(n+m, m, func(i, j int) complex128 {
		if i < n {
			return inputResponse(i, j)
		}
		return 0
	}))
	point := locusPoint{frequency, slices.Repeat([]complex128{cmplx.NaN()}, m)}
	if solution != nil {
		copy(point.eigenvalues, computeComplexEigenvalues(linalg.Block(solution, 2*n, 0, 2*m, 2*m)))
	}
	return point
}

// computeActuatorResponse returns each actuator state's response to its own input at z, by forward
// substitution: the actuators' block of the transition matrix is lower triangular.
func (d *Design) computeActuatorResponse(z complex128) []complex128 {
	response := make([]complex128, len(d.Augmented.InputIndex))
	for i, input := range d.Augmented.InputIndex {
		row := d.Augmented.Transition.RawRowView(d.States + i)[d.States:]
		sum := complex(row[len(response)+input], 0)
		for j, state := range response[:i] {
			sum += complex(row[j], 0) * state
		}
		response[i] = sum / (z - complex(row[i], 0))
	}
	return response
}

// embedComplex returns the real form of a complex matrix: a + ib becomes the block [a −b; b a].
func embedComplex(rows, columns int, getEntry func(i, j int) complex128) *mat.Dense {
	embedded := mat.NewDense(2*rows, 2*columns, nil)
	for i := range rows {
		upper, lower := embedded.RawRowView(2*i), embedded.RawRowView(2*i+1)
		for j := range columns {
			entry := getEntry(i, j)
			upper[2*j], upper[2*j+1], lower[2*j], lower[2*j+1] = real(entry), -imag(entry), imag(entry), real(entry)
		}
	}
	return embedded
}

// computeComplexEigenvalues returns the eigenvalues of a complex matrix, given and overwriting its
// real form, or nil if they do not converge. The real form also has their conjugates; an imaginary
// shift beyond the spectral radius moves the two sets into separate half-planes.
func computeComplexEigenvalues(embedded *mat.Dense) (eigenvalues []complex128) {
	size, _ := embedded.Dims()
	shift := 2*mat.Norm(embedded, 1) + 1e-3
	for i := 0; i < size; i += 2 {
		embedded.Set(i, i+1, embedded.At(i, i+1)-shift)
		embedded.Set(i+1, i, embedded.At(i+1, i)+shift)
	}
	var eigen mat.Eigen
	if !eigen.Factorize(embedded, mat.EigenNone) {
		return nil
	}
	for _, value := range eigen.Values(nil) {
		if imag(value) > 0 {
			eigenvalues = append(eigenvalues, value-complex(0, shift))
		}
	}
	return eigenvalues
}
