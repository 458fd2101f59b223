package replay

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/linalg"
)

// maxTuningFraction is the largest part of a log that is left to self-tuning, unscored.
const maxTuningFraction = 1.0 / 3

// AddLog gives the engine every row of a log, without the checks of [Predict]. A quadrotor's log
// without a reference is taken for a hover at its median position. A reference that has a
// velocity is a trajectory, which ProDR previews as it does in the node.
func (e *Engine) AddLog(log *flightlog.Log) error {
	if err := e.checkDimensions(log); err != nil {
		return err
	}
	e.tuningSteps = min(e.tuningSteps, int(maxTuningFraction*log.MeasureActiveTime()/e.period))
	var hoverReference []float64
	if e.isQuadrotor && log.References == 0 {
		hoverReference = findMedianPosition(log)
	}
	future := preview{period: e.period, maxInterval: e.maxInterval}
	if e.isQuadrotor && slices.ContainsFunc(log.Rows, hasReferenceVelocity) {
		for range e.design.Horizon {
			future.references = append(future.references, make([]float64, log.States))
		}
		e.preview, e.scoring.counts.Previewed = future.getReferences, true
		defer func() { e.preview = nil }()
	}
	lastStateIndex, meanCommand := 0, make([]float64, log.Inputs)
	for i, row := range log.Rows {
		if hoverReference != nil {
			row.Reference = hoverReference
		}
		if future.rows = log.Rows[lastStateIndex:]; row.State != nil {
			lastStateIndex = i
		}
		// A sample of a faster controller's command is not held: the mean up to the next row is nearer.
		if next := log.Rows[min(i+1, len(log.Rows)-1)]; log.CommandSampled && !next.Grounded && next.Time-row.Time < e.maxInterval {
			interpolate(meanCommand, row.Command, next.Command, 0.5)
			row.Command = meanCommand
		}
		e.Add(Sample{Time: row.Time, State: row.State, Reference: row.Reference, Command: row.Command, Grounded: row.Grounded})
	}
	if e.scoring.flown.SampleCount() == 0 {
		return fmt.Errorf("nothing to compare: the log needs over %.2g s off the ground, with states at most %.2g s apart (is its time in seconds?)",
			float64(e.scoring.unscoredSteps)*e.period, e.maxInterval)
	}
	return nil
}

func (e *Engine) checkDimensions(log *flightlog.Log) error {
	if log.States != e.outputs.outputCount && log.States != e.outputs.stateCount || log.Inputs != e.design.Inputs {
		return fmt.Errorf("the log has %d states and %d inputs, but the model has %d and %d", log.States, log.Inputs, e.outputs.outputCount, e.design.Inputs)
	}
	return nil
}

func hasReferenceVelocity(row flightlog.Row) bool {
	return row.Reference != nil && floats.Norm(row.Reference[flightlog.Quadrotor.Inputs:], 1) > 0
}

// findMedianPosition returns a state at rest there, or nil if the vehicle never flew.
func findMedianPosition(log *flightlog.Log) []float64 {
	state := make([]float64, log.States)
	for axis := range log.Inputs {
		var positions []float64
		for _, row := range log.Rows {
			if row.State != nil && !row.Grounded {
				positions = append(positions, row.State[axis])
			}
		}
		if len(positions) == 0 {
			return nil
		}
		state[axis] = linalg.SortAndGetMedian(positions)
	}
	return state
}
