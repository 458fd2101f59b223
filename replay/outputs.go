package replay

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/estimation"
	"github.com/prodr/prodr/internal/linalg"
)

// outputMap converts between a model's state and its measured outputs, y = C x. Without model.c the
// two are the same. A log may hold either: the node records its estimate of the state, and another
// program the outputs.
type outputMap struct {
	stateCount, outputCount int
	output                  linalg.Sparse // C
	equilibrium             *mat.Dense    // from outputs to the state at rest that has them
	sparseEquilibrium       linalg.Sparse
	angles                  []estimation.Angle
}

func newOutputMap(d *controller.Design) outputMap {
	c := getModel(d).GetOutputMatrix()
	m := outputMap{stateCount: d.States, outputCount: d.Outputs, output: linalg.NewSparse(c), equilibrium: c}
	if d.OutputMatrix != nil {
		m.equilibrium = solveEquilibrium(d)
	}
	m.sparseEquilibrium = linalg.NewSparse(m.equilibrium)
	for _, index := range d.Config.Model.Angles {
		if output := slices.Index(mat.Col(nil, int(index), c), 1); output >= 0 {
			m.angles = append(m.angles, estimation.Angle{Output: output, State: int(index)})
		}
	}
	return m
}

// solveEquilibrium returns the matrix from y to the x for which C x = y, and x is as nearly at rest
// under a constant command as it can be: the least-squares solution of [A − I, B] [x; u] = 0.
func solveEquilibrium(d *controller.Design) *mat.Dense {
	const outputWeight, rankTolerance = 1e4, 1e-12
	n, plant := d.States, d.Problem.Plant
	system, target := mat.NewDense(n+d.Outputs, n+d.Inputs, nil), mat.NewDense(n+d.Outputs, d.Outputs, nil)
	linalg.Block(system, 0, 0, n, n).Sub(plant.A, linalg.Identity(n))
	linalg.Block(system, 0, n, n, d.Inputs).Copy(plant.B)
	linalg.Block(system, n, 0, d.Outputs, n).Scale(outputWeight, d.OutputMatrix)
	linalg.Block(target, n, 0, d.Outputs, d.Outputs).Scale(outputWeight, linalg.Identity(d.Outputs))
	var svd mat.SVD
	var solution mat.Dense
	if !svd.Factorize(system, mat.SVDThin) || svd.Rank(rankTolerance) == 0 {
		return mat.DenseCopyOf(d.OutputMatrix.T())
	}
	svd.SolveTo(&solution, target, svd.Rank(rankTolerance))
	return mat.DenseCopyOf(linalg.Block(&solution, 0, 0, n, d.Outputs))
}

// readOutputs sets dst to the outputs in a vector of outputs or of states. It returns false, and
// leaves dst, if the vector is invalid.
func (m *outputMap) readOutputs(dst, vector []float64) bool {
	switch {
	case linalg.IsValid(vector, m.outputCount):
		copy(dst, vector)
	case linalg.IsValid(vector, m.stateCount):
		m.output.Mul(dst, vector)
	default:
		return false
	}
	return true
}

// readReference is the counterpart of readOutputs that gives a whole state.
func (m *outputMap) readReference(dst, vector []float64) bool {
	switch {
	case linalg.IsValid(vector, m.stateCount):
		copy(dst, vector)
	case linalg.IsValid(vector, m.outputCount):
		m.sparseEquilibrium.Mul(dst, vector)
	default:
		return false
	}
	return true
}

// unwrapAngles moves each angle in outputs to within π of its previous value, and each angle in the
// reference to within π of that.
func (m *outputMap) unwrapAngles(outputs, previousOutputs, reference []float64) {
	for _, a := range m.angles {
		outputs[a.Output] = previousOutputs[a.Output] + math.Remainder(outputs[a.Output]-previousOutputs[a.Output], 2*math.Pi)
		reference[a.State] = outputs[a.Output] + math.Remainder(reference[a.State]-outputs[a.Output], 2*math.Pi)
	}
}

// projectLog returns a log of the outputs: the same log, unless it holds whole states.
func (m *outputMap) projectLog(log *flightlog.Log) *flightlog.Log {
	if log.States == m.outputCount {
		return log
	}
	project := func(vector []float64) []float64 {
		if outputs := make([]float64, m.outputCount); m.readOutputs(outputs, vector) {
			return outputs
		}
		return nil
	}
	projected := *log
	projected.States, projected.References, projected.StateNames = m.outputCount, min(log.References, m.outputCount), nil
	projected.Rows = slices.Clone(log.Rows)
	for k, row := range log.Rows {
		projected.Rows[k].State, projected.Rows[k].Reference = project(row.State), project(row.Reference)
	}
	return &projected
}
