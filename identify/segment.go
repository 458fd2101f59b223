package identify

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/flightlog"
)

const (
	gapSteps   = 5.5 // an interval between states of more log steps than this ends a segment
	jumpFactor = 6   // a change of this many times the 99th percentile ends a segment
)

// segment is a part of a log without a gap, a jump of the state or time on the ground.
type segment struct {
	logIndex     int
	stamps       []float64   // s, of the states
	states       [][]float64 // by stamp
	commandTimes []float64   // s
	commands     [][]float64 // by input, then by command time
}

func (s *segment) getDuration() float64 { return s.stamps[len(s.stamps)-1] - s.stamps[0] }

// interpolateCommands returns the segment with the commands of a controller that ran at rate (Hz),
// interpolated between the logged ones.
func (s segment) interpolateCommands(rate float64) *segment {
	loggedTimes, logged := s.commandTimes, s.commands
	s.commandTimes, s.commands = nil, make([][]float64, len(logged))
	for k, start := range loggedTimes {
		next := min(k+1, len(loggedTimes)-1)
		interval := loggedTimes[next] - start
		const maxPartCount = 25 // bounds the memory for a slow log
		partCount := max(1, min(maxPartCount, math.Round(interval*rate)))
		for part := 0.0; part < partCount; part++ {
			s.commandTimes = append(s.commandTimes, start+interval*part/partCount)
			for j, commands := range logged {
				s.commands[j] = append(s.commands[j], commands[k]+(commands[next]-commands[k])*part/partCount)
			}
		}
	}
	return &s
}

// splitLog cuts a log whose states are logStep apart into segments of at most maxDuration.
// Both are in seconds.
func splitLog(log *flightlog.Log, logStep, maxDuration float64) []*segment {
	thresholds := findJumpThresholds(log)
	var segments []*segment
	var s *segment
	for _, row := range log.Rows {
		if s != nil {
			elapsed := row.Time - s.stamps[len(s.stamps)-1]
			if row.Time < s.commandTimes[len(s.commandTimes)-1] && elapsed > -gapSteps*logStep {
				continue // out of order
			}
			if row.Grounded || math.Abs(elapsed) >= gapSteps*logStep || s.getDuration() > maxDuration ||
				isJump(s.states[len(s.states)-1], row.State, thresholds) {
				s = nil
			}
		}
		if s == nil {
			if row.State == nil || row.Grounded {
				continue
			}
			s = &segment{commands: make([][]float64, log.Inputs)}
			segments = append(segments, s)
		}
		s.commandTimes = append(s.commandTimes, row.Time)
		for j, command := range row.Command {
			s.commands[j] = append(s.commands[j], command)
		}
		if row.State != nil && (len(s.stamps) == 0 || row.Time > s.stamps[len(s.stamps)-1]) {
			s.stamps, s.states = append(s.stamps, row.Time), append(s.states, row.State)
		}
	}
	return segments
}

// findJumpThresholds returns, for each state, the change between rows above which it is a
// glitch or a reset of the estimator.
func findJumpThresholds(log *flightlog.Log) []float64 {
	thresholds := make([]float64, log.States)
	for i := range thresholds {
		if changes := sortStateChanges(log, i); len(changes) > 0 {
			thresholds[i] = jumpFactor * stat.Quantile(0.99, stat.Empirical, changes, nil)
		}
	}
	return thresholds
}

// sortStateChanges returns the magnitudes of a state's non-zero changes, in increasing order.
func sortStateChanges(log *flightlog.Log, state int) []float64 {
	var changes []float64
	last := math.NaN()
	for _, row := range log.Rows {
		if row.State != nil && !row.Grounded {
			if change := math.Abs(row.State[state] - last); change > 0 {
				changes = append(changes, change)
			}
			last = row.State[state]
		}
	}
	slices.Sort(changes)
	return changes
}

func isJump(from, to, thresholds []float64) bool {
	for i, x := range to {
		if math.Abs(x-from[i]) > thresholds[i] {
			return true
		}
	}
	return false
}

// selectMostExcited keeps, in their order, the segments whose commands vary most, up to a total
// of maxDuration seconds.
func selectMostExcited(segments []*segment, maxDuration float64) []*segment {
	excitation := map[*segment]float64{}
	for _, s := range segments {
		for _, commands := range s.commands {
			excitation[s] += math.Pow(floats.Distance(commands[1:], commands[:len(commands)-1], 2), 2) / float64(len(commands))
		}
	}
	isSelected := map[*segment]bool{}
	for _, s := range slices.SortedStableFunc(slices.Values(segments), func(a, b *segment) int { return cmp.Compare(excitation[b], excitation[a]) }) {
		maxDuration -= s.getDuration()
		isSelected[s] = maxDuration >= 0
	}
	return slices.DeleteFunc(segments, func(s *segment) bool { return !isSelected[s] })
}
