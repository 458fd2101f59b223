package flightlog

import (
	"math"
	"slices"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/internal/linalg"
)

// stampFields are the fields that hold the stamp of a ROS message: its header's, or that of px4_msgs.
var stampFields = []string{"header.stamp.sec", "header.stamp.nanosec", "timestamp", "timestamp_sample"}

// maxClockOffset is the largest difference, in seconds, between two stamps of one event on one clock.
const maxClockOffset = 0.5

// bagClock puts the messages of a bag on the clock of the state's stamps. That may be a simulator's
// or an autopilot's, while the recorder's times of reception are on the wall clock.
type bagClock struct {
	stamps signal // of the state, by time of reception; empty if it has no usable stamps
}

func newBagClock(state *topic.Topic) bagClock {
	stamps := readStamps(state)
	if stamps == nil {
		return bagClock{}
	}
	return bagClock{newSignal(state.Time, stamps)}
}

// newMappedClock returns the clock of the topic that has the first of the state's fields.
func newMappedClock(set *topic.Set, state []column) bagClock {
	if len(state) > 0 {
		if t, _, err := findField(set, state[0].name); err == nil {
			return newBagClock(t)
		}
	}
	return bagClock{}
}

// readStamps returns the stamps of a topic in seconds, or nil unless they mostly increase and
// span one run of their clock. A publisher may leave them zero, and a simulator may restart.
func readStamps(t *topic.Topic) []float64 {
	var stamps []float64
	if seconds, nanoseconds := t.GetColumn(stampFields[0]), t.GetColumn(stampFields[1]); seconds != nil && nanoseconds != nil {
		for k := range seconds {
			stamps = append(stamps, seconds[k]+1e-9*nanoseconds[k])
		}
	} else {
		microseconds := t.GetColumn("timestamp_sample")
		if !slices.ContainsFunc(microseconds, func(stamp float64) bool { return stamp != 0 }) {
			microseconds = t.GetColumn("timestamp")
		}
		for _, stamp := range microseconds {
			stamps = append(stamps, 1e-6*stamp)
		}
	}
	increaseCount := 0
	for k := 1; k < len(stamps); k++ {
		isReset := k+1 < len(stamps) && max(stamps[k], stamps[k+1]) < stamps[k-1]-maxClockOffset
		if isReset {
			return nil
		}
		if stamps[k] > stamps[k-1] {
			increaseCount++
		}
	}
	if 2*increaseCount < len(stamps) {
		return nil
	}
	return stamps
}

// getTimes returns the times of a topic's messages: its stamps if they are on the state's clock,
// and otherwise the times of reception, converted to that clock.
func (c bagClock) getTimes(t *topic.Topic) []float64 {
	if c.stamps.isEmpty() {
		return t.Time
	}
	converted := make([]float64, len(t.Time))
	for k, received := range t.Time {
		converted[k] = c.convertReceptionTime(received)
	}
	for _, candidate := range [][]float64{readStamps(t), t.Time} {
		offsets := make([]float64, len(candidate))
		for k := range candidate {
			offsets[k] = math.Abs(candidate[k] - converted[k])
		}
		if candidate != nil && linalg.SortAndGetMedian(offsets) < maxClockOffset {
			return candidate
		}
	}
	return converted
}

func (c bagClock) convertReceptionTime(received float64) float64 {
	var stamp [1]float64
	if c.stamps.interpolate(stamp[:], received, math.Inf(1)); math.IsNaN(stamp[0]) {
		nearest := max(c.stamps.findIndex(received), 0)
		return c.stamps.columns[0][nearest] + received - c.stamps.time[nearest]
	}
	return stamp[0]
}
