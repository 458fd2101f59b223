package trajectory

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Approach bounds the speed towards a distant reference. It scales down the error in the
// plant's positions, the directions along which every state is an equilibrium, until the
// command that they demand is within a bound. Velocity feedback balances that demand at a
// fixed speed.
type Approach struct {
	HasPositions bool

	projector linalg.Sparse // on the positions
	demand    linalg.Sparse // the commands that an error's projection demands, over their bounds
	groups    []ApproachGroup

	positions, demands []float64 // workspace
}

// ApproachGroup is inputs and positions that are scaled together.
type ApproachGroup struct {
	Inputs, States []int
	// DescentFactor, if not zero, multiplies a demand for a lower command: a multirotor
	// descends more slowly than it climbs.
	DescentFactor float64
}

// NewApproach takes a plant's A, its steady-state feedback gain and a bound for each input.
// With nil groups, inputs that share a position are scaled together.
func NewApproach(a, stiffness *mat.Dense, bounds []float64, groups []ApproachGroup) *Approach {
	projector := linalg.EquilibriumProjector(a)
	demand := linalg.Product(stiffness, projector)
	for j, bound := range bounds {
		row := demand.RowView(j).(*mat.VecDense)
		row.ScaleVec(1/bound, row)
	}
	if groups == nil {
		for _, component := range linalg.Components(demand) {
			groups = append(groups, ApproachGroup{Inputs: component.Rows, States: component.Columns})
		}
	}
	inputCount, stateCount := demand.Dims()
	return &Approach{
		HasPositions: mat.Norm(demand, 1) > 0, projector: linalg.NewSparse(projector), demand: linalg.NewSparse(demand), groups: groups,
		positions: make([]float64, stateCount), demands: make([]float64, inputCount),
	}
}

// LimitError changes the tracking error e in place.
func (a *Approach) LimitError(e []float64) {
	a.demand.Mul(a.demands, e)
	if linalg.Dot(a.demands, a.demands) <= 0.25 {
		return
	}
	a.projector.Mul(a.positions, e)
	for _, group := range a.groups {
		sum := 0.0
		for _, j := range group.Inputs {
			if group.DescentFactor > 0 && a.demands[j] > 0 {
				a.demands[j] *= group.DescentFactor
			}
			sum += a.demands[j] * a.demands[j]
		}
		if sum > 1 {
			for _, i := range group.States {
				e[i] = e[i] - a.positions[i] + a.positions[i]/math.Sqrt(sum)
			}
		}
	}
}
