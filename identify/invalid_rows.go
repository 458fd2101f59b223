package identify

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
)

// findInterpolatedRows returns the parts of a quadrotor's log in which position and velocity both
// change at exactly constant rates. No motion does that: an exporter has filled in a dropout.
func findInterpolatedRows(log *flightlog.Log) []flightlog.RowRange {
	const (
		minDuration = 0.5  // s
		tolerance   = 3e-6 // m or m/s; allows for rounding to six decimals
		minChange   = 1e-4 // m/s per row
	)
	var previous [2]flightlog.Row
	return log.FindRuns(minDuration, func(row flightlog.Row) bool {
		a, b := previous[0], previous[1]
		previous = [2]flightlog.Row{b, row}
		if a.State == nil || row.Grounded || floats.Distance(row.State[axisCount:], b.State[axisCount:], 1) < minChange {
			return false
		}
		for i, x := range row.State {
			change := (b.State[i] - a.State[i]) * (row.Time - b.Time) / (b.Time - a.Time)
			if !(math.Abs(x-b.State[i]-change) <= tolerance+1e-3*math.Abs(change)) {
				return false
			}
		}
		return true
	})
}

// markInvalidRows returns a copy of a quadrotor's log in which interpolated rows and rows on the
// ground are marked as Grounded.
func markInvalidRows(log *flightlog.Log) *flightlog.Log {
	marked := *log
	marked.Rows = slices.Clone(log.Rows)
	for _, find := range []func(*flightlog.Log) []flightlog.RowRange{findInterpolatedRows, (*flightlog.Log).FindUnmarkedGround} {
		for _, r := range find(&marked) {
			for k := r.First; k <= r.Last; k++ {
				marked.Rows[k].Grounded = true
			}
		}
	}
	return &marked
}

// describeRanges lists some ranges in seconds after the log's first row.
func describeRanges(log *flightlog.Log, ranges []flightlog.RowRange) string {
	const maxListedCount = 4
	var parts []string
	for _, r := range ranges[:min(len(ranges), maxListedCount)] {
		parts = append(parts, fmt.Sprintf("%.1f to %.1f s", log.Rows[r.First].Time-log.Rows[0].Time, log.Rows[r.Last].Time-log.Rows[0].Time))
	}
	return strings.Join(parts, " and ")
}
