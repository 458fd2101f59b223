package controller

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/estimation"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lqr"
)

// setOutputs checks model.c and model.angles against the plant's A.
func (d *Design) setOutputs(a *mat.Dense) error {
	stateCount, _ := a.Dims()
	c, entries := linalg.Identity(stateCount), d.Config.Model.C
	switch {
	case len(entries)%stateCount != 0:
		return fmt.Errorf("model.c: got %d numbers, expected a multiple of %d: a column for each state of model.a", len(entries), stateCount)
	case len(entries) > MaxStates*stateCount:
		return fmt.Errorf("model.c: got %d outputs, expected at most %d", len(entries)/stateCount, MaxStates)
	case len(entries) > 0 && !slices.Equal(entries, c.RawMatrix().Data):
		c = mat.NewDense(len(entries)/stateCount, stateCount, slices.Clone(entries))
		d.OutputMatrix = c
	}
	d.Outputs, _ = c.Dims()
	if d.OutputMatrix != nil {
		if _, err := lqr.SolveDARE(a.T(), c.T(), linalg.Identity(stateCount), linalg.Identity(d.Outputs)); err != nil {
			return errors.New("model.c: the outputs do not show a mode that does not decay by itself, expected a sensor for every such mode")
		}
	}
	for _, index := range d.Config.Model.Angles {
		if index != math.Trunc(index) || index >= float64(stateCount) {
			return fmt.Errorf("model.angles: got %g, expected the index of a state, from 0 to %d", index, stateCount-1)
		}
		for output := range d.Outputs {
			row := c.RawRowView(output)
			if row[int(index)] == 0 {
				continue
			}
			if row[int(index)] != 1 || floats.Norm(row, 1) != 1 {
				return fmt.Errorf("model.angles: output %d scales state %g or mixes it with others, expected a row of model.c with a single 1", output, index)
			}
			d.angles = append(d.angles, estimation.Angle{Output: output, State: int(index)})
		}
	}
	return nil
}

func (m Model) angleIndices() (indices []int) {
	for _, index := range m.Angles {
		indices = append(indices, int(index))
	}
	return indices
}
