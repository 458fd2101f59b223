package flightlog

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

var errNoThrust = errors.New("the thrust is zero throughout the flight")

// flight is a log as separate signals, each with its own times.
type flight struct {
	state, reference, command signal
	grounded                  signal // one entry, held: not zero on the ground

	commandSampled   bool    // as in Log
	commandIsThrust  bool    // the command is a thrust vector in any unit
	commandTimeout   float64 // s: how long a held command is valid
	referenceTimeout float64 // s: likewise
}

// buildRows makes a row at each time of the state or of the command. Times without a command have none.
func (f *flight) buildRows(log *Log) error {
	log.States, log.References, log.Inputs = len(f.state.columns), len(f.reference.columns), len(f.command.columns)
	log.CommandSampled = f.commandSampled
	times := mergeTimes(f.state, f.command)
	// In a log of hours the command has been decimated to about the state's rate, and its own rows would only cost memory.
	if f.commandSampled && len(times) > topic.MaxSamples && len(f.command.time) < 2*len(f.state.time) {
		times = f.state.time
	}
	log.Rows = make([]Row, 0, len(times))
	maxGap := f.command.computeMaxGap()
	var reference []float64
	var grounded [1]float64
	for _, time := range times {
		row := Row{Time: time, Command: make([]float64, log.Inputs)}
		if f.commandSampled {
			f.command.interpolate(row.Command, time, maxGap)
		} else {
			f.command.hold(row.Command, time, f.commandTimeout)
		}
		if slices.ContainsFunc(row.Command, isInvalid) {
			log.Skipped++
			continue
		}
		if k := f.state.findIndex(time); k >= 0 && f.state.time[k] == time {
			row.State = make([]float64, log.States)
			f.state.copySample(row.State, k)
			reference = f.computeReference(time, log.Layout)
			if slices.ContainsFunc(row.State, isInvalid) {
				row.State = nil
			}
		}
		f.grounded.hold(grounded[:], time, math.Inf(1))
		row.Reference, row.Grounded = reference, grounded[0] > 0
		log.Rows = append(log.Rows, row)
	}
	if !log.hasState() {
		return fmt.Errorf("the state (%s) and the command (%s) do not overlap in time", describeSpan(f.state), describeSpan(f.command))
	}
	return nil
}

// computeReference returns the reference at a time, or nil. A quadrotor's position is extrapolated
// from its last sample: holding it would add tracking error, and interpolating would blur a step.
func (f *flight) computeReference(time float64, layout Layout) []float64 {
	reference := make([]float64, layout.States)
	f.reference.hold(reference[:len(f.reference.columns)], time, f.referenceTimeout)
	if len(f.reference.columns) > 0 && slices.ContainsFunc(reference, isInvalid) {
		return nil
	}
	if layout == Quadrotor && !f.reference.isEmpty() {
		age := min(time-f.reference.time[f.reference.findIndex(time)], maxReferenceInterval)
		var interpolated [6]float64
		f.reference.interpolate(interpolated[:], time, maxReferenceInterval)
		for axis := range 3 {
			reference[axis] += age * reference[3+axis]
			if velocity := interpolated[3+axis]; !isInvalid(velocity) {
				reference[3+axis] = velocity
			}
		}
	}
	return reference
}

// buildQuadrotorLog fills log from a flight in ENU. Its reference is a position, perhaps with a velocity.
func (f *flight) buildQuadrotorLog(log *Log) error {
	log.Quadrotor = true
	switch {
	case f.reference.dropInvalid().isEmpty():
		f.reference = signal{}
	case len(f.reference.columns) == 3:
		f.reference = stackSignals(f.reference, differentiateReference(f.reference))
	}
	if err := f.buildRows(log); err != nil {
		return err
	}
	if f.commandIsThrust {
		if err := log.convertThrustToAcceleration(); err != nil {
			return err
		}
	}
	if f.grounded.isEmpty() {
		log.detectGround()
	} else {
		log.extendGround()
	}
	return nil
}

// isAlwaysGrounded reports whether the autopilot's land detector was logged, and never reported
// flight for longer than a burst of throttle on the bench.
func (f *flight) isAlwaysGrounded() bool {
	const minFlightTime = 1 // s
	var flightTime float64
	for k, time := range f.grounded.time {
		switch {
		case f.grounded.columns[0][k] != 0:
		case k == len(f.grounded.time)-1:
			return false
		default:
			flightTime += f.grounded.time[k+1] - time
		}
	}
	return !f.grounded.isEmpty() && flightTime < minFlightTime
}

// checkCompleteness lists what an autopilot's flight lacks. The arguments name the expected topics.
func (f *flight) checkCompleteness(stateTopics, setpointTopics, commandTopics string) error {
	var missing []string
	if f.isAlwaysGrounded() {
		missing = append(missing, "the vehicle never leaves the ground")
	}
	if f.state.dropInvalid().isEmpty() {
		missing = append(missing, "there is no valid position and velocity ("+stateTopics+")")
	}
	if f.command.isEmpty() {
		missing = append(missing, "there is no command ("+commandTopics+")")
	}
	if len(missing) == 0 {
		return nil
	}
	if f.reference.dropInvalid().isEmpty() {
		missing = append(missing, "there is no position setpoint ("+setpointTopics+")")
	}
	return errors.New(joinClauses(missing))
}

func describeSpan(s signal) string {
	if s.isEmpty() {
		return "no samples"
	}
	return fmt.Sprintf("%.1f to %.1f s", s.time[0], s.time[len(s.time)-1])
}
