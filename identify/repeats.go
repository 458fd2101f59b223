package identify

import (
	"slices"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/linalg"
)

// dropStaleStates returns the log without the states that repeat the previous one because the
// logger ran faster than the sensor. Two kinds of repeats are measurements, and stay: those of a
// quantised sensor, and runs much longer than the sensor's period, in which the plant is at rest.
func dropStaleStates(log *flightlog.Log) *flightlog.Log {
	runs := findEqualStateRuns(log)
	if !slices.ContainsFunc(runs, func(run []int) bool { return len(run) > 1 }) || isQuantised(log) {
		return log
	}
	lengths := make([]int, len(runs))
	for i, run := range runs {
		lengths[i] = len(run)
	}
	maxStaleLength := 2 * linalg.SortAndGetMedian(lengths)
	filtered := *log
	filtered.Rows = slices.Clone(log.Rows)
	for _, run := range runs {
		if len(run) <= maxStaleLength {
			for _, index := range run[1:] {
				filtered.Rows[index].State = nil
			}
		}
	}
	return &filtered
}

// findEqualStateRuns groups the indices of the rows that have a state into runs of equal states.
func findEqualStateRuns(log *flightlog.Log) [][]int {
	var runs [][]int
	var last []float64
	for index, row := range log.Rows {
		if row.State == nil {
			continue
		}
		if !slices.Equal(row.State, last) {
			runs, last = append(runs, nil), row.State
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], index)
	}
	return runs
}

// isQuantised reports whether most changes of every state are a single quantum: the median
// change is then about the smallest.
func isQuantised(log *flightlog.Log) bool {
	for i := range log.States {
		if changes := sortStateChanges(log, i); len(changes) > 0 && changes[len(changes)/2] > 1.5*changes[len(changes)/50] {
			return false
		}
	}
	return true
}
