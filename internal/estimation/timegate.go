// Package estimation turns stamped, noisy measurements into a state estimate and a
// disturbance residual.
package estimation

import (
	"math"
	"slices"
	"time"
)

const (
	// A stamp is suspect if it is ahead by more than maxIntervalRatio sample intervals, and by more
	// than minSuspectJump.
	maxIntervalRatio = 5
	minSuspectJump   = 50 * time.Millisecond
	// maxOutage is the longest interval that is taken for elapsed time rather than a clock step.
	maxOutage = time.Minute
	// clockStepRun is the number of consecutive, consistent stamps that confirm a clock step.
	clockStepRun = 3
)

// TimeGate decides from its stamp what becomes of a sample. Samples may come faster or slower than
// the model's rate, unevenly, twice, out of order, or from a clock that steps.
//
// A stamp that does not continue the accepted sequence is dropped. Only an uninterrupted run of such
// stamps, consistent with each other, is a clock step. The gate absorbs it in an offset, so the time
// that it returns is monotonic and continuous.
type TimeGate struct {
	Period time.Duration // of the model

	started            bool
	lastStamp          time.Duration // on the source's clock
	offset             time.Duration // from the source's clock to the gate's
	lastStepTime       time.Duration
	meanSampleInterval float64 // in steps, at most 1

	run        stampRun
	expectStep bool
	intervals  intervalMedian
}

// stampRun is the increasing stamps that have been dropped since the last accepted one.
type stampRun struct {
	length      int
	first, last time.Duration
}

// Timing is a [TimeGate]'s decision on one sample.
type Timing struct {
	Stale      bool          // it must be dropped
	ClockReset bool          // it confirms a clock step, so the time since the last sample is an estimate
	Time       time.Duration // its stamp on the gate's clock
	Steps      float64       // model steps since the last step; 0 if no step is due yet
}

// Admit takes the stamp of a valid sample. running says that the controller holds an earlier state
// which has not timed out; without one, a step is due at once.
func (g *TimeGate) Admit(stamp, timeout time.Duration, running bool) Timing {
	var timing Timing
	interval := stamp - g.lastStamp
	if g.started {
		var accepted bool
		if interval, timing.ClockReset, accepted = g.classifyStamp(stamp, timeout, running); !accepted {
			return Timing{Stale: true}
		}
		g.offset += g.lastStamp + interval - stamp
	}
	g.started, g.lastStamp, g.run, timing.Time = true, stamp, stampRun{}, stamp+g.offset
	steps := g.ToSteps(timing.Time - g.lastStepTime)
	if running {
		g.meanSampleInterval += 0.1 * (min(g.ToSteps(interval), 1) - g.meanSampleInterval)
	}
	// Step on the sample that lies nearest to one period after the last step.
	if running && steps < 1-g.meanSampleInterval/2 {
		return timing
	}
	timing.Steps, g.lastStepTime = 1, timing.Time
	if running && math.Abs(steps-1) > 1e-6 {
		timing.Steps = steps
	}
	return timing
}

// classifyStamp returns the time that has elapsed since the last accepted sample.
func (g *TimeGate) classifyStamp(stamp, timeout time.Duration, running bool) (elapsed time.Duration, clockStep, accepted bool) {
	elapsed, nominal := stamp-g.lastStamp, g.intervals.median
	maxElapsed := max(maxOutage, timeout) // The caller's clock has seen the timeout, so time has passed.
	if running {
		maxElapsed = timeout
	}
	isGap := elapsed > 0 && elapsed <= maxElapsed
	if isGap && (!running || nominal == 0 || elapsed <= max(maxIntervalRatio*nominal, minSuspectJump)) {
		g.intervals.add(elapsed)
		return elapsed, false, true
	}
	switch step := stamp - g.run.last; {
	case elapsed > 0 && nominal == 0, elapsed < 0 && g.expectStep: // One stamp is no sequence to continue.
		g.expectStep = false
		g.intervals.add(g.Period)
		return g.Period, true, true
	case elapsed == 0 || g.run.length > 0 && step == 0:
		return 0, false, false
	case g.run.length == 0 || step < 0 || step > max(maxOutage, timeout):
		g.run = stampRun{length: 1, first: stamp, last: stamp}
		return 0, false, false
	case g.run.length == 2 && g.run.last-g.run.first > max(maxIntervalRatio*step, timeout): // The first was an odd stamp.
		g.run.first, g.run.last = g.run.last, stamp
	default:
		g.run.length, g.run.last = g.run.length+1, stamp
	}
	span := stamp - g.run.first
	spacing := span / time.Duration(g.run.length-1)
	switch {
	case isGap && g.run.first > g.lastStamp: // The second stamp confirms a gap.
		g.intervals.add(spacing)
		return elapsed, false, true
	case g.run.length < clockStepRun || 2*span < 3*nominal: // A faster second source must not win between two samples.
		return 0, false, false
	}
	g.intervals.add(spacing)
	if elapsed > 0 && spacing > timeout { // Every interval exceeds the timeout: the source is slow, and its clock is sound.
		return min(elapsed, span+spacing), false, true
	}
	return span + spacing, true, true
}

// ExpectClockStep makes the next earlier stamp a clock step, without waiting for a run.
func (g *TimeGate) ExpectClockStep() { g.expectStep = true }

// LastStamp returns the stamp of the last accepted sample, on the source's clock.
func (g *TimeGate) LastStamp() time.Duration { return g.lastStamp }

// ToTime converts a stamp on the source's current clock to the gate's.
func (g *TimeGate) ToTime(stamp time.Duration) time.Duration { return stamp + g.offset }

// ToSteps converts a duration to model steps.
func (g *TimeGate) ToSteps(d time.Duration) float64 { return float64(d) / float64(g.Period) }

// SampleInterval returns the median interval between recent samples, or 0 until two have been measured.
func (g *TimeGate) SampleInterval() time.Duration {
	if g.intervals.count < 2 {
		return 0
	}
	return g.intervals.median
}

// intervalMedian is the running median of the latest intervals, which dropouts do not move.
type intervalMedian struct {
	ring   [9]time.Duration
	count  int
	median time.Duration
}

func (m *intervalMedian) add(interval time.Duration) {
	m.ring[m.count%len(m.ring)] = interval
	if m.count++; interval == m.median {
		return
	}
	sorted, n := m.ring, min(m.count, len(m.ring))
	slices.Sort(sorted[:n])
	m.median = sorted[(n-1)/2]
}
