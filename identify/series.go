package identify

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/lti"
)

const (
	maxWarmupSteps = 40  // at the start of a segment, while the noise model's filters fill
	minWarmupSteps = 10  // for a quadrotor's slow log, in which 40 steps would be seconds
	minFitSteps    = 150 // after the warm-up, in all segments together
	minCheckSteps  = 40  // the same, to compare given models
)

// series is one or more logs resampled to steps of equal length, with the segments end to end.
type series struct {
	step        float64 // s
	warmupSteps int
	segments    []*segment
	grids       []grid // by segment

	times      []float64 // by step: s, at its start
	offsets    []int     // by step: its index within its segment
	logIndices []int     // by step
}

// grid locates evenly spaced times among a segment's stamps: point k lies fractions[k] of the
// way from stamp indices[k] to the next.
type grid struct {
	indices   []int
	fractions []float64
}

func newGrid(s *segment, step float64) grid {
	var g grid
	i := 0
	for k := range int(s.getDuration()/step+1e-6) + 1 {
		elapsed := float64(k) * step // relative, because the first stamp may be too large to add to
		for i < len(s.stamps)-2 && s.stamps[i+1]-s.stamps[0] <= elapsed {
			i++
		}
		g.indices = append(g.indices, i)
		g.fractions = append(g.fractions, (elapsed-(s.stamps[i]-s.stamps[0]))/(s.stamps[i+1]-s.stamps[i]))
	}
	return g
}

// interpolate returns, at point k, a quantity that is known at the stamps.
func (g grid) interpolate(k int, valueAt func(stampIndex int) float64) float64 {
	before := valueAt(g.indices[k])
	return before + g.fractions[k]*(valueAt(g.indices[k]+1)-before)
}

// sampling says how logs are resampled.
type sampling struct {
	step float64 // s; the nearest multiple of the slowest log's step is used
	// isModelStep says that step is a model's period. A multiple of it is then used, the nearest to
	// the slowest log's step.
	isModelStep        bool
	minSteps, maxSteps int // after the warm-up; in all
}

// resampleLogs converts logs to a series. Of longer logs it keeps the most excited parts.
func resampleLogs(logs []*flightlog.Log, options sampling) (*series, error) {
	segments, step := selectSegments(logs, options)
	warmupSteps := maxWarmupSteps
	if logs[0].Quadrotor {
		warmupSteps = countQuadrotorWarmupSteps(step)
	}
	return newSeries(segments, step, warmupSteps, options.minSteps)
}

// selectSegments returns the segments to fit, and the step in seconds.
func selectSegments(logs []*flightlog.Log, options sampling) (segments []*segment, step float64) {
	const sampledControllerRate = 100 // Hz; typical of an autopilot's position controller
	freshLogs, logSteps := make([]*flightlog.Log, len(logs)), make([]float64, len(logs))
	for i, log := range logs {
		freshLogs[i] = dropStaleStates(log)
		logSteps[i] = freshLogs[i].Step()
	}
	step = roundToMultiple(options.step, slices.Max(logSteps))
	if options.isModelStep {
		step = roundToMultiple(slices.Max(logSteps), options.step)
	}
	for i, log := range freshLogs {
		if logSteps[i] > 0 {
			for _, s := range splitLog(log, logSteps[i], float64(options.maxSteps/8)*step) {
				s.logIndex = i
				segments = append(segments, s)
			}
		}
	}
	segments = selectMostExcited(segments, float64(options.maxSteps)*step)
	for i, s := range segments {
		if logs[s.logIndex].CommandSampled {
			segments[i] = s.interpolateCommands(sampledControllerRate)
		}
	}
	return segments, step
}

// roundToMultiple returns the positive multiple of unit that is nearest to value.
func roundToMultiple(value, unit float64) float64 { return unit * max(1, math.Round(value/unit)) }

func newSeries(segments []*segment, step float64, warmupSteps, minSteps int) (*series, error) {
	s := &series{step: step, warmupSteps: warmupSteps}
	for _, seg := range segments {
		if !(seg.getDuration() >= 2*float64(warmupSteps)*step) {
			continue
		}
		g := newGrid(seg, step)
		s.segments, s.grids = append(s.segments, seg), append(s.grids, g)
		for k := range len(g.indices) - 1 {
			s.times, s.offsets = append(s.times, seg.stamps[0]+float64(k)*step), append(s.offsets, k)
			s.logIndices = append(s.logIndices, seg.logIndex)
		}
	}
	if count := len(s.listSteps(warmupSteps)); count < minSteps {
		return nil, fmt.Errorf("%w: it has %d usable steps (off the ground, between gaps), expected at least %d; several logs can be given together",
			ErrTooShort, count, minSteps)
	}
	return s, nil
}

// listSteps returns the steps that are at least minOffset steps into their segment.
func (s *series) listSteps(minOffset int) []int {
	var steps []int
	for k, offset := range s.offsets {
		if offset >= minOffset {
			steps = append(steps, k)
		}
	}
	return steps
}

// resampleState returns a state at the start of each step, and its change over the step.
func (s *series) resampleState(state int) (level, change []float64) {
	for i, seg := range s.segments {
		valueAt := func(stampIndex int) float64 { return seg.states[stampIndex][state] }
		for k := range len(s.grids[i].indices) - 1 {
			x := s.grids[i].interpolate(k, valueAt)
			level, change = append(level, x), append(change, s.grids[i].interpolate(k+1, valueAt)-x)
		}
	}
	return level, change
}

// idealActuator passes the command unchanged.
var idealActuator = lti.SecondOrderActuator{Gain: 1}

// resampleInput returns the mean, over each step, of an actuator's response to one command. Its
// integral is interpolated exactly as the states are, so uneven stamps preserve their relation.
func (s *series) resampleInput(input int, actuator lti.SecondOrderActuator) []float64 {
	means := make([]float64, 0, len(s.offsets))
	for i, seg := range s.segments {
		integral := actuator.IntegrateResponse(seg.commandTimes, seg.commands[input], seg.stamps)
		valueAt := func(stampIndex int) float64 { return integral[stampIndex] }
		for k := range len(s.grids[i].indices) - 1 {
			means = append(means, (s.grids[i].interpolate(k+1, valueAt)-s.grids[i].interpolate(k, valueAt))/s.step)
		}
	}
	return means
}

// difference replaces a signal by its backward difference of some order, which is zero at the
// start of each segment.
func (s *series) difference(signal []float64, order int) []float64 {
	for range order {
		for k, offset := range slices.Backward(s.offsets) {
			if offset == 0 {
				signal[k] = 0
			} else {
				signal[k] -= signal[k-1]
			}
		}
	}
	return signal
}

// center subtracts from a signal its mean in each log, since each flight has its own trim.
func (s *series) center(signal []float64) []float64 {
	for start := 0; start < len(signal); {
		end, _ := slices.BinarySearch(s.logIndices, s.logIndices[start]+1)
		floats.AddConst(-floats.Sum(signal[start:end])/float64(end-start), signal[start:end])
		start = end
	}
	return signal
}

// standardize centres a signal, scales it to unit variance and returns the scale, which is 0
// for a constant signal.
func (s *series) standardize(signal []float64) (scale float64) {
	magnitude := floats.Norm(signal, math.Inf(1))
	scale = floats.Norm(s.center(signal), 2) / math.Sqrt(float64(len(signal)))
	if !(scale > 1e-9*magnitude) {
		return 0
	}
	floats.Scale(1/scale, signal)
	return scale
}
