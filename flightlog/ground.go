package flightlog

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

// groundClearance is the height, in metres, above a known ground up to which a vehicle may touch it.
const groundClearance = 0.15

// detectGround marks the time on the ground in a quadrotor's log that has no land detector's output.
// The controller's [multirotor.LandDetector] tests for contact by lowering the thrust, which is
// impossible on a recorded flight. Offline, the later rows are available instead.
func (l *Log) detectGround() {
	l.markGroundAtEnds()
	l.markRestWithoutLift()
	groundedCount := 0
	for _, row := range l.Rows {
		if row.Grounded {
			groundedCount++
		}
	}
	if groundedCount > 0 {
		l.addNote("%d of %d rows are on the ground, and are left out.", groundedCount, len(l.Rows))
	}
}

// extendGround completes the output of an autopilot's land detector, which reports flight from the
// start of the take-off ramp until well after touch-down.
func (l *Log) extendGround() {
	const maxRestSpeed = 1 // m/s; a VTOL's flight on its wings is marked too, and has no ground
	type transition struct{ index, direction int }
	var transitions []transition // from the ground to flight, forwards or backwards in time
	for k := 1; k < len(l.Rows); k++ {
		if before, after := l.Rows[k-1].Grounded, l.Rows[k].Grounded; before && !after {
			transitions = append(transitions, transition{k, 1})
		} else if after && !before {
			transitions = append(transitions, transition{k - 1, -1})
		}
	}
	for _, t := range transitions {
		k := t.index - t.direction
		for k > 0 && k < len(l.Rows)-1 && l.Rows[k].State == nil && l.Rows[k].Grounded {
			k -= t.direction
		}
		if state := l.Rows[k].State; state != nil && floats.Norm(state[3:], 2) < maxRestSpeed {
			l.markUntilClear(t.index, t.direction, state[2])
		}
	}
	l.markRestWithoutLift()
}

// markGroundAtEnds marks the rows at either end that lie near the lowest height of a flight that
// climbs. A lowest height far from the frame's origin is a hover, and not the ground.
func (l *Log) markGroundAtEnds() {
	const minClimb = 0.5 // m
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, row := range l.Rows {
		if row.State != nil {
			lowest, highest = min(lowest, row.State[2]), max(highest, row.State[2])
		}
	}
	if highest >= lowest+minClimb && math.Abs(lowest) <= minClimb {
		l.markUntilClear(0, 1, lowest)
		l.markUntilClear(len(l.Rows)-1, -1, lowest)
	}
}

// markRestWithoutLift marks where the vehicle stays slow under too little lift to carry it, with
// the touch-down before and the lift-off after.
func (l *Log) markRestWithoutLift() {
	const maxClimbRate, minDuration = 1, 0.4 // m/s and s; a free vehicle crosses these rates in 0.34 s
	isAtRest := func(row Row) bool {
		return math.Abs(row.State[5]) <= maxClimbRate && row.Command[2]+multirotor.Gravity <= 2*multirotor.MinLift
	}
	for _, rest := range l.FindRuns(minDuration, isAtRest) {
		l.markUntilClear(rest.First-1, -1, l.Rows[rest.First].State[2])
		l.markUntilClear(rest.Last+1, 1, l.Rows[rest.Last].State[2])
		for i := rest.First; i <= rest.Last; i++ {
			l.Rows[i].Grounded = true
		}
	}
}

// markUntilClear marks rows from index on, in a direction of 1 or -1, until one is clear of the ground or is already marked.
func (l *Log) markUntilClear(index, direction int, groundHeight float64) {
	for ; index >= 0 && index < len(l.Rows) && !l.Rows[index].Grounded; index += direction {
		if state := l.Rows[index].State; state != nil && state[2] > groundHeight+groundClearance {
			return
		}
		l.Rows[index].Grounded = true
	}
}

// FindUnmarkedGround returns the parts of a quadrotor's log that are not marked as on the ground, but in
// which the vehicle rests at its lowest height although its command or its reference should move it.
// That is likely but not certain, so [Read] leaves these rows to the caller.
func (l *Log) FindUnmarkedGround() []RowRange {
	const (
		maxRestSpeed     = 0.15 // m/s
		minRestDuration  = 0.5  // s
		maxClearance     = 0.3  // m above the lowest height
		minClimb         = 0.5  // m above that; less may be a hover
		minCommandOffset = 2.5  // m/s², from the vertical command in flight
		freeFallCommand  = -6   // m/s²; no vehicle hovers under it
		minHeightError   = 0.3  // m
	)
	var heights []float64
	for _, row := range l.Rows {
		if row.State != nil && !row.Grounded {
			heights = append(heights, row.State[2])
		}
	}
	if len(heights) == 0 {
		return nil
	}
	lowest := slices.Min(heights)
	hasClimbed := slices.Max(heights) > lowest+minClimb
	trim := l.FindMedianThrust(func(row Row) bool { return row.State[2] > lowest+maxClearance })
	var ranges []RowRange
	for _, rest := range l.FindRuns(minRestDuration, func(row Row) bool {
		return !row.Grounded && row.State[2] < lowest+maxClearance && floats.Norm(row.State[3:], 2) < maxRestSpeed
	}) {
		part := &Log{Rows: l.Rows[rest.First : rest.Last+1]}
		isContradictory := func(row Row) bool {
			if !hasClimbed {
				return row.Command[2] < freeFallCommand
			}
			hasHeightError := row.Reference != nil && math.Abs(row.Reference[2]-row.State[2]) > minHeightError && l.References > 2
			isIdle := floats.Norm(row.Command, 1) == 0
			return math.Abs(row.Command[2]-trim) > minCommandOffset || hasHeightError || isIdle
		}
		if len(part.FindRuns(minRestDuration, isContradictory)) > 0 {
			ranges = append(ranges, rest)
		}
	}
	return ranges
}

// FindMedianThrust returns the median vertical command, in m/s², of the rows off the ground that have
// a state and satisfy a condition; 0 if there are none.
func (l *Log) FindMedianThrust(condition func(Row) bool) float64 {
	var commands []float64
	for _, row := range l.Rows {
		if row.State != nil && !row.Grounded && condition(row) {
			commands = append(commands, row.Command[2])
		}
	}
	return linalg.SortAndGetMedian(commands)
}
