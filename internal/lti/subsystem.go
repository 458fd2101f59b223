package lti

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/linalg"
)

// Subsystem is states, inputs and outputs that interact with no others.
type Subsystem struct{ States, Inputs, Outputs []int }

// SplitSubsystems returns the independent parts of a plant with the output matrix c.
func SplitSubsystems(plant StateSpace, c mat.Matrix) []Subsystem {
	stateCount, inputCount := plant.Dims()
	outputCount, _ := c.Dims()
	links := linalg.Identity(stateCount + inputCount + outputCount)
	linalg.MarkNonzero(links, 0, 0, plant.A)
	linalg.MarkNonzero(links, 0, stateCount, plant.B)
	linalg.MarkNonzero(links, stateCount+inputCount, 0, c)
	var subsystems []Subsystem
	for _, component := range linalg.Components(links) {
		var s Subsystem
		s.States, s.Inputs, s.Outputs = linalg.PartitionIndices(slices.Sorted(slices.Values(component.Rows)), stateCount, inputCount)
		if len(s.States) > 0 {
			subsystems = append(subsystems, s)
		}
	}
	return subsystems
}
