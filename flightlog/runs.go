package flightlog

import "slices"

// A RowRange is the rows from First to Last, inclusive.
type RowRange struct{ First, Last int }

// FindRuns returns the runs of at least minDuration seconds in which every row that has a state
// satisfies a condition, which is called on those rows in order.
func (l *Log) FindRuns(minDuration float64, condition func(Row) bool) []RowRange {
	var runs []RowRange
	isOpen := false
	for k, row := range l.Rows {
		switch {
		case row.State == nil:
		case !condition(row):
			isOpen = false
		case isOpen:
			runs[len(runs)-1].Last = k
		default:
			runs, isOpen = append(runs, RowRange{k, k}), true
		}
	}
	return slices.DeleteFunc(runs, func(r RowRange) bool { return l.Rows[r.Last].Time-l.Rows[r.First].Time < minDuration })
}
