package feedforward

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
)

// Reference tracks a reference state r. The error z − r obeys the model with the known
// disturbance A r[t] − r[t+1], the drift, which is fed forward like any other: through the
// G_i where its future is given, and otherwise through G.
type Reference struct {
	State []float64 // r[t]
	Drift []float64 // the median of the newest three

	// IsGiven says that there is a reference. Without one, State is zero and the cost is the paper's.
	IsGiven bool

	a             linalg.Sparse
	angles        []int // the states that wrap at ±π
	previous      []float64
	hasPrevious   bool
	drifts        [3][]float64
	constantSteps int // for which State has not changed
}

// NewReference returns a reference of zero for a design's plant.
func NewReference(d *lqr.Design, angles []int) *Reference {
	newVector := func() []float64 { return make([]float64, d.States) }
	return &Reference{
		a: linalg.NewSparse(d.Problem.Plant.A), State: newVector(), Drift: newVector(), previous: newVector(),
		angles: angles, drifts: [3][]float64{newVector(), newVector(), newVector()},
	}
}

// SetPlant replaces the plant's A.
func (r *Reference) SetPlant(a linalg.Sparse) { r.a = a }

// Set copies a new reference. Each angle is moved to within π of the last, so that a wrap is no step.
func (r *Reference) Set(state []float64) {
	copy(r.State, state)
	for _, i := range r.angles {
		r.State[i] = r.previous[i] + math.Remainder(state[i]-r.previous[i], 2*math.Pi)
	}
	r.IsGiven = true
}

// HasStepped reports whether State has changed since the last [Reference.Advance], after being constant.
func (r *Reference) HasStepped() bool {
	return r.IsGiven && r.constantSteps > 0 && !floats.Equal(r.State, r.previous)
}

// IsMoving reports whether State had changed at the last [Reference.Advance].
func (r *Reference) IsMoving() bool { return r.constantSteps == 0 }

// Advance estimates the drift, given the steps since the last call. The median rejects a
// step in the reference, which is no trend.
func (r *Reference) Advance(steps float64) {
	if !r.hasPrevious {
		copy(r.previous, r.State)
		r.constantSteps = 0
	}
	if r.constantSteps++; r.IsGiven && !floats.Equal(r.State, r.previous) {
		r.constantSteps = 0
	}
	if r.constantSteps > len(r.drifts) {
		return
	}
	newest := r.drifts[2]
	r.drifts = [3][]float64{newest, r.drifts[0], r.drifts[1]}
	r.a.Mul(newest, r.previous)
	for i := range newest {
		newest[i] -= r.previous[i] + (r.State[i]-r.previous[i])/steps
		if !r.hasPrevious {
			r.drifts[1][i], r.drifts[2][i] = newest[i], newest[i]
		}
		x, y, z := newest[i], r.drifts[1][i], r.drifts[2][i]
		r.Drift[i] = max(min(x, y), min(max(x, y), z))
	}
	copy(r.previous, r.State)
	r.hasPrevious = true
}

// ResetDrift discards the reference's past, and keeps its value.
func (r *Reference) ResetDrift() { r.hasPrevious = false }

// NewPreviewWorkspace returns the workspace of [Reference.Preview] for a design.
func NewPreviewWorkspace(d *lqr.Design) []float64 { return make([]float64, 2*d.States*(d.Horizon+1)) }

// Preview sets q to Σ_i G_i (A r[t+i] − r[t+i+1]). The last drift that future gives is held
// to the horizon.
func (r *Reference) Preview(q []float64, kernel Kernel, future [][]float64, workspace []float64) {
	horizon := len(kernel[0].taps)
	stride, count := horizon+1, min(len(future), horizon)
	references, drifts := workspace[:len(workspace)/2], workspace[len(workspace)/2:] // a row for each state
	for state, value := range r.State {
		row := references[state*stride:][:count+1]
		row[0] = value
		for i, next := range future[:count] {
			row[i+1] = next[state]
		}
		floats.ScaleTo(drifts[state*stride:][:count], -1, row[1:])
	}
	r.a.AddProduct(drifts, references, count, stride)
	for _, angle := range r.angles {
		for i := angle * stride; i < angle*stride+count; i++ {
			drifts[i] = math.Remainder(drifts[i], 2*math.Pi)
		}
	}
	for state := range r.State {
		for i := state*stride + count; i < state*stride+horizon; i++ {
			drifts[i] = drifts[i-1]
		}
	}
	clear(q)
	for _, e := range kernel {
		q[e.input] += floats.Dot(e.taps, drifts[e.state*stride:][:horizon])
	}
}
