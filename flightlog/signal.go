package flightlog

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/internal/linalg"
)

// signal is a vector that is sampled at increasing times. The zero value has no samples.
type signal struct {
	time    []float64   // s
	columns [][]float64 // by entry, then by sample
}

// newSignal sorts samples by time. It leaves out those without a finite time, and keeps the last
// of those with equal times. It does not change its arguments, but may share their memory.
func newSignal(time []float64, columns ...[]float64) signal {
	increasing := len(time) == 0 || linalg.IsFinite(time[0]) && linalg.IsFinite(time[len(time)-1])
	for k := 1; k < len(time) && increasing; k++ {
		increasing = time[k] > time[k-1]
	}
	if increasing {
		return signal{time, columns}
	}
	var order []int
	for k, t := range slices.Backward(time) {
		if linalg.IsFinite(t) {
			order = append(order, k)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(time[a], time[b]) })
	return signal{time, columns}.selectSamples(slices.CompactFunc(order, func(a, b int) bool { return time[a] == time[b] }))
}

// readSignal returns fields of a topic at the topic's times. It has no samples if t is nil or lacks a field.
func readSignal(t *topic.Topic, fields ...string) signal {
	if t == nil {
		return signal{}
	}
	return readSignalAt(t.Time, t, fields...)
}

// readSignalAt is readSignal with other times for the topic's messages.
func readSignalAt(time []float64, t *topic.Topic, fields ...string) signal {
	columns := make([][]float64, len(fields))
	for i, field := range fields {
		if columns[i] = t.GetColumn(field); columns[i] == nil {
			return signal{}
		}
	}
	return newSignal(time, columns...)
}

func (s signal) isEmpty() bool { return len(s.time) == 0 }

func (s signal) selectSamples(indices []int) signal {
	gather := func(values []float64) []float64 {
		gathered := make([]float64, len(indices))
		for i, index := range indices {
			gathered[i] = values[index]
		}
		return gathered
	}
	selected := signal{time: gather(s.time)}
	for _, column := range s.columns {
		selected.columns = append(selected.columns, gather(column))
	}
	return selected
}

// dropInvalid leaves out the samples that have an invalid entry.
func (s signal) dropInvalid() signal {
	var valid []int
	for k := range s.time {
		if !slices.ContainsFunc(s.columns, func(column []float64) bool { return isInvalid(column[k]) }) {
			valid = append(valid, k)
		}
	}
	if len(valid) == len(s.time) {
		return s
	}
	return s.selectSamples(valid)
}

func (s signal) copySample(dst []float64, index int) {
	for i, column := range s.columns {
		dst[i] = column[index]
	}
}

// mapSamples returns the signal of width entries that convert computes from each sample.
func (s signal) mapSamples(width int, convert func(dst []float64, time float64, sample []float64)) signal {
	mapped := signal{time: s.time, columns: make([][]float64, width)}
	for i := range mapped.columns {
		mapped.columns[i] = make([]float64, len(s.time))
	}
	sample, result := make([]float64, len(s.columns)), make([]float64, width)
	for k, time := range s.time {
		s.copySample(sample, k)
		convert(result, time, sample)
		for i, value := range result {
			mapped.columns[i][k] = value
		}
	}
	return mapped
}

// findIndex returns the index of the last sample at or before time, or -1.
func (s signal) findIndex(time float64) int {
	return sort.Search(len(s.time), func(k int) bool { return s.time[k] > time }) - 1
}

// hold stores in dst the last sample at or before time, or NaN if there is none within maxAge seconds.
func (s signal) hold(dst []float64, time, maxAge float64) {
	if k := s.findIndex(time); k >= 0 && time-s.time[k] <= maxAge {
		s.copySample(dst, k)
	} else {
		fillNaN(dst)
	}
}

// interpolate stores in dst the linear interpolation at time, or NaN outside the signal and
// between samples that are more than maxGap seconds apart.
func (s signal) interpolate(dst []float64, time, maxGap float64) {
	switch k := s.findIndex(time); {
	case k >= 0 && s.time[k] == time:
		s.copySample(dst, k)
	case k < 0 || k == len(s.time)-1 || s.time[k+1]-s.time[k] > maxGap:
		fillNaN(dst)
	default:
		fraction := (time - s.time[k]) / (s.time[k+1] - s.time[k])
		for i, column := range s.columns {
			dst[i] = column[k] + fraction*(column[k+1]-column[k])
		}
	}
}

// computeInterval returns the median time between samples, or 0 if there are fewer than two.
func (s signal) computeInterval() float64 {
	var intervals []float64
	for k := 1; k < len(s.time); k++ {
		intervals = append(intervals, s.time[k]-s.time[k-1])
	}
	return linalg.SortAndGetMedian(intervals)
}

// computeMaxGap returns the longest time between samples that is not a dropout. The floor allows
// for messages that arrive in bursts.
func (s signal) computeMaxGap() float64 { return max(5*s.computeInterval(), 0.25) }

// stackSignals joins the entries of signals, which are interpolated at the times of the first.
func stackSignals(first signal, others ...signal) signal {
	stacked := signal{first.time, slices.Clone(first.columns)}
	for _, other := range others {
		if other.isEmpty() {
			return signal{}
		}
		if !slices.Equal(other.time, first.time) {
			source, maxGap := other, other.computeMaxGap()
			other = signal{time: first.time}.mapSamples(len(source.columns), func(dst []float64, time float64, _ []float64) {
				source.interpolate(dst, time, maxGap)
			})
		}
		stacked.columns = append(stacked.columns, other.columns...)
	}
	return stacked
}

// mergeTimes returns the times of all the signals, ascending and without duplicates.
func mergeTimes(signals ...signal) []float64 {
	var times []float64
	for _, s := range signals {
		times = append(times, s.time...)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

func fillNaN(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}

func isInvalid(x float64) bool { return !(math.Abs(x) <= linalg.MaxMagnitude) }
