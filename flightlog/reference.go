package flightlog

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// maxReferenceInterval is the longest time, in seconds, between the updates of a moving reference.
// A reference that changes less often is a sequence of steps, and has no velocity.
const maxReferenceInterval = 0.3

// differentiateReference returns the velocity of a position reference, at the same times.
//
// A logger may repeat a reference between its updates, so slopes are taken between changes. The
// median of three neighbouring slopes removes the spike of a step, and a moving mean the jitter of the stamps.
func differentiateReference(position signal) signal {
	velocity := signal{time: position.time}
	for _, column := range position.columns {
		var changes []int // indices of the samples that differ from the previous one
		for k := range column {
			if k == 0 || column[k] != column[k-1] {
				changes = append(changes, k)
			}
		}
		slopes := make([]float64, len(changes)+3) // slopes[i+2] starts at changes[i]; the padding is zero
		for i := range len(changes) - 1 {
			from, to := changes[i], changes[i+1]
			interval := position.time[to] - position.time[from]
			if slope := (column[to] - column[from]) / interval; interval <= maxReferenceInterval && !isInvalid(slope) {
				slopes[i+2] = slope
			}
		}
		filter := func(i int) float64 {
			return max(min(slopes[i-1], slopes[i]), min(max(slopes[i-1], slopes[i]), slopes[i+1]))
		}
		derivative := make([]float64, len(column))
		for i := range len(changes) - 1 {
			from, to := changes[i], changes[i+1]
			if slopes[i+2] == 0 {
				continue
			}
			for k := from; k < to; k++ {
				derivative[k] = filter(i + 2)
			}
			if to == from+1 { // A central difference has no delay.
				derivative[from] = (filter(i+1) + filter(i+2)) / 2
			}
		}
		velocity.columns = append(velocity.columns, computeMovingMean(position.time, derivative))
	}
	return velocity
}

// computeMovingMean returns, at each of the increasing times, the mean of the values within 50 ms.
func computeMovingMean(time, values []float64) []float64 {
	const halfWidth = 0.0505 // s; not a multiple of a common interval, so that the window is symmetric
	sums, means := floats.CumSum(make([]float64, len(values)+1), append([]float64{0}, values...)), make([]float64, len(values))
	first, end := 0, 0
	for k, t := range time {
		for time[first] < t-halfWidth {
			first++
		}
		for end < len(time) && time[end] <= t+halfWidth {
			end++
		}
		means[k] = (sums[end] - sums[first]) / float64(end-first)
	}
	return means
}

// addReferenceVelocity completes the reference of a quadrotor's log that has only its position.
func (l *Log) addReferenceVelocity() {
	moving := false
	for start := 0; start < len(l.Rows); {
		// A segment has references and increasing times throughout.
		position, end := signal{columns: make([][]float64, 3)}, start
		for ; end < len(l.Rows) && l.Rows[end].Reference != nil && (end == start || l.Rows[end].Time >= l.Rows[end-1].Time); end++ {
			position.time = append(position.time, l.Rows[end].Time)
			for axis := range position.columns {
				position.columns[axis] = append(position.columns[axis], l.Rows[end].Reference[axis])
			}
		}
		velocity := differentiateReference(newSignal(position.time, position.columns...))
		for _, row := range l.Rows[start:end] {
			velocity.hold(row.Reference[3:], row.Time, math.Inf(1))
			moving = moving || slices.ContainsFunc(row.Reference[3:], func(v float64) bool { return v != 0 })
		}
		start = max(end, start+1)
	}
	if moving {
		l.References = l.States
		l.addNote("The reference has no velocity, so its position is differentiated.")
	}
}

// differentiateState returns the velocity of a measured position by central differences.
func differentiateState(position signal) signal {
	k, maxGap := -1, position.computeMaxGap()
	return position.mapSamples(len(position.columns), func(dst []float64, _ float64, _ []float64) {
		k++
		if k == 0 || k == len(position.time)-1 || position.time[k+1]-position.time[k-1] > maxGap {
			fillNaN(dst)
			return
		}
		for i, column := range position.columns {
			dst[i] = (column[k+1] - column[k-1]) / (position.time[k+1] - position.time[k-1])
		}
	})
}
