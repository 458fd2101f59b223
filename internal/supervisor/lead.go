package supervisor

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// PhaseLead reverses one rate-limited input early. An actuator that is far behind its command keeps moving until the two
// meet, long after the feedback has turned back, and that lag sustains or amplifies an oscillation. So the command is
// extrapolated over the time that the actuator needs to reach it. A command that the actuator follows is unchanged.
//
// Times are in closed-loop time constants. The zero value takes the actuator to be at the last command.
type PhaseLead struct {
	// ActiveTime is for how long the command has been extrapolated. The caller may clear it.
	ActiveTime float64

	isStarted          bool
	output             float64 // of the actuator, if its limit is the given one
	demand, demandRate float64 // the latest, and a running mean
}

const (
	demandRateTime = 0.1 // of that running mean
	maxLeadTime    = 4
	// A reversed command is at most this much time ahead of the actuator.
	maxReversalTime = 0.2
)

// Apply returns command, moved towards the actuator's output or just past it if the demand is moving that way. demand is
// the command that the plant's error alone calls for, and maxRate the actuator's limit.
func (l *PhaseLead) Apply(command, lastCommand, demand, maxRate, interval float64) float64 {
	if !l.isStarted {
		*l = PhaseLead{isStarted: true, output: lastCommand, demand: demand}
	}
	l.output = linalg.Clamp(lastCommand, l.output-maxRate*interval, l.output+maxRate*interval)
	updateMean(&l.demandRate, (demand-l.demand)/interval, interval/demandRateTime)
	l.demand = demand
	gap := command - l.output
	if gap*l.demandRate >= 0 || math.Abs(gap) <= maxRate*interval {
		return command
	}
	l.ActiveTime += interval
	leadTime, maxReversal := min(math.Abs(gap)/maxRate, maxLeadTime), maxReversalTime*maxRate
	return command + linalg.Clamp(leadTime*l.demandRate, min(0, -gap-maxReversal), max(0, maxReversal-gap))
}
