package estimation

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// minOutputScale is that of an output that no input moves.
const minOutputScale = 1e-9

// responseScales makes sizes independent of units. They are the largest responses, within stepCount steps, to a step of
// half of one input's range.
type responseScales struct {
	inputs, states, outputs []float64
	stepCount               int
}

func newResponseScales(plant lti.StateSpace, c *mat.Dense, inputHalfRange []float64, stepCount int) responseScales {
	outputCount, stateCount := c.Dims()
	s := responseScales{inputs: inputHalfRange, states: make([]float64, stateCount), outputs: make([]float64, outputCount), stepCount: stepCount}
	forcing := linalg.Product(plant.B, mat.NewDiagDense(len(inputHalfRange), inputHalfRange))
	response := mat.DenseCopyOf(forcing)
	for range stepCount {
		outputs := linalg.Product(c, response)
		for i := range s.states {
			s.states[i] = max(s.states[i], mat.Norm(response.RowView(i), math.Inf(1)))
		}
		for o := range s.outputs {
			s.outputs[o] = max(s.outputs[o], mat.Norm(outputs.RowView(o), math.Inf(1)), minOutputScale)
		}
		response.Add(linalg.Product(plant.A, response), forcing)
	}
	return s
}
