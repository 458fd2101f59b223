package flightlog

import (
	"fmt"
	"math"
	"slices"
)

// Log is a flight that has been read. Every row has a time and a command; its
// State or Reference is nil where the file had none.
type Log struct {
	Layout
	Rows       []Row
	References int  // how many states have a reference
	Skipped    int  // rows left out for having no time, or no command
	Torn       bool // the last record was, or may have been, truncated, and was left out

	Path                     string
	Notes                    []string // sentences on what the reader chose, derived or left out
	StateNames, CommandNames []string // as the file names them

	// CommandSampled says that the controller ran faster than its commands were logged, so that
	// the command between two rows is their interpolation.
	CommandSampled bool

	// Faster signals of a multirotor, on the clock of Rows and in ENU. They are empty if the file lacks them.
	ThrustAxis, ThrustAxisSetpoint Series // unit vectors along the body's z axis
	Acceleration                   Series // m/s² without gravity, from the accelerometer, at up to about 100 Hz
}

// Series is a vector that has its own sample times.
type Series struct {
	Time   []float64 // s, increasing
	Values [][3]float64
}

// trim keeps the samples between two times.
func (s *Series) trim(from, to float64) {
	start, _ := slices.BinarySearch(s.Time, from)
	end, _ := slices.BinarySearch(s.Time, math.Nextafter(to, math.Inf(1)))
	s.Time, s.Values = s.Time[start:end], s.Values[start:end]
}

func (l *Log) hasState() bool {
	return slices.ContainsFunc(l.Rows, func(row Row) bool { return row.State != nil })
}

// Step returns the nominal time between states, in seconds, or 0 if there is none.
// It is the mean over the intervals that are not gaps or dropped rows, so jitter
// averages out.
func (l *Log) Step() float64 {
	var steps []float64
	last := math.NaN()
	for _, row := range l.Rows {
		if row.State != nil {
			if row.Time > last {
				steps = append(steps, row.Time-last)
			}
			last = row.Time
		}
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	// Wide enough for the spread of the bulk, and no wider.
	median, spread := steps[len(steps)/2], steps[len(steps)*3/4]-steps[len(steps)/4]
	var sum, count float64
	for _, step := range steps {
		if math.Abs(step-median) <= 3*spread+0.01*median {
			sum, count = sum+step, count+1
		}
	}
	return sum / count
}

// Trim keeps the rows between two times, in seconds after the first row.
func (l *Log) Trim(from, to float64) error {
	start := l.Rows[0].Time
	outside := func(r Row) bool { return !(r.Time-start >= from && r.Time-start <= to) }
	if !slices.ContainsFunc(l.Rows, func(r Row) bool { return !outside(r) }) {
		return fmt.Errorf("no row lies %g to %g s after the first; the last is at %g s", from, to, l.Rows[len(l.Rows)-1].Time-start)
	}
	l.Rows = slices.DeleteFunc(l.Rows, outside)
	for _, series := range []*Series{&l.ThrustAxis, &l.ThrustAxisSetpoint, &l.Acceleration} {
		series.trim(start+from, start+to)
	}
	return nil
}

// Upsample restores the commands of a controller that ran at rate (Hz), faster
// than it was logged, by interpolating between the rows. Holding each logged
// command instead would make the plant look faster by half a row.
func (l *Log) Upsample(rate float64) error {
	if !(rate > 0) || math.IsInf(rate, 0) {
		return fmt.Errorf("the controller's rate is %g Hz, expected a positive number", rate)
	}
	step := l.Step()
	var rows []Row
	for i, row := range l.Rows[:len(l.Rows)-1] {
		rows = append(rows, row)
		next := l.Rows[i+1]
		interval := next.Time - row.Time
		if interval > 3*step {
			continue // a gap
		}
		parts := math.Round(interval * rate)
		if float64(len(rows))+parts > min(MaxRows, MaxNumbers/float64(l.Inputs)) {
			return fmt.Errorf("at %g Hz the log would exceed the limit on rows: select a part of it", rate)
		}
		for part := 1.0; part < parts; part++ {
			between := Row{
				Time: row.Time + interval*part/parts, Reference: row.Reference, Command: make([]float64, l.Inputs),
				Status: row.Status, Grounded: row.Grounded,
			}
			for j, u := range row.Command {
				between.Command[j] = u + (next.Command[j]-u)*part/parts
			}
			rows = append(rows, between)
		}
	}
	l.Rows = append(rows, l.Rows[len(l.Rows)-1])
	return nil
}

// MeasureActiveTime returns for how many seconds the log has states off the ground.
func (l *Log) MeasureActiveTime() float64 {
	stateCount := 0
	for _, row := range l.Rows {
		if row.State != nil && !row.Grounded {
			stateCount++
		}
	}
	return float64(stateCount) * l.Step()
}
