package controller

import (
	"math"
	"slices"
	"time"

	"github.com/prodr/prodr/internal/estimation"
	"github.com/prodr/prodr/internal/feedforward"
	"github.com/prodr/prodr/internal/linalg"
)

// Loop steps a [Controller] from stamped states, which may come faster or slower than the
// model's rate, unevenly, twice, out of order, or not at all. Stamps need only share a
// clock with each other. If that clock steps, all that was learned carries over.
type Loop struct {
	controller *Controller
	timeGate   estimation.TimeGate
	estimates  *feedforward.EstimateQueue

	jumped  bool      // a state since the last step announced an estimator reset
	command []float64 // in force
}

// Outcome is what became of a state.
type Outcome int

// The outcomes.
const (
	Dropped Outcome = iota // invalid, repeated or out of order: nothing changed
	Held                   // sooner than the next model step: the last command holds
	Stepped                // a new command
)

// NewLoop returns a loop around a new controller.
func NewLoop(cfg Config) (*Loop, error) {
	c, err := New(cfg)
	if err != nil {
		return nil, err
	}
	period := toDuration(1 / cfg.Rate)
	return &Loop{
		controller: c, timeGate: estimation.TimeGate{Period: period},
		estimates: feedforward.NewEstimateQueue(len(c.command), period), command: slices.Clone(c.command),
	}, nil
}

func toDuration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

// Timeout is how long states may be missing before the caller must call
// [Controller.Failsafe]. The caller keeps that time, since only it has a clock that runs
// while no state arrives.
func (l *Loop) Timeout() time.Duration { return toDuration(l.controller.Design().getTimeout()) }

// Update takes a state with its stamp, and returns the command in force. It sets in.Steps itself.
func (l *Loop) Update(stamp time.Duration, in Input) ([]float64, Outcome) {
	c := l.controller
	timing, outcome := l.admit(stamp, linalg.IsValid(in.State, c.Design().Outputs), in.Jumped)
	if outcome == Stepped {
		l.step(timing.Time, timing.Steps, in)
	} else if outcome == Held && in.Reference != nil {
		c.SetReference(in.Reference)
	}
	if !c.hasState {
		copy(l.command, c.command)
	}
	c.Design().Limiter.Apply(l.command, l.command, 1) // The limits may have changed since the step.
	return l.command, outcome
}

// admit decides what becomes of a state with this stamp.
func (l *Loop) admit(stamp time.Duration, valid, jumped bool) (estimation.Timing, Outcome) {
	c := l.controller
	if !valid {
		c.counts.Invalid++
		return estimation.Timing{}, Dropped
	}
	timing := l.timeGate.Admit(stamp, l.Timeout(), c.hasState)
	if timing.Stale {
		c.counts.Stale++
		return timing, Dropped
	}
	if timing.ClockReset {
		c.counts.ClockResets++
	}
	l.jumped = l.jumped || jumped || timing.ClockReset // The interval across a clock step is only an estimate.
	if timing.Steps == 0 {
		return timing, Held
	}
	return timing, Stepped
}

func (l *Loop) step(stamp time.Duration, steps float64, in Input) {
	l.estimates.PopDue(stamp, l.controller.Estimate)
	in.Steps, in.Jumped, l.jumped = steps, l.jumped, false
	copy(l.command, l.controller.Step(in))
}

// EstimateAt takes an external estimate of the disturbance, in the input's units, and
// matches it to its step by its stamp. It returns false if d is invalid.
func (l *Loop) EstimateAt(stamp time.Duration, d []float64) bool {
	if !linalg.IsValid(d, len(l.command)) {
		l.controller.counts.BadInputs++
		return false
	}
	l.estimates.Push(l.timeGate.ToTime(stamp), l.Time(), d)
	return true
}

// Time returns the stamp of the last accepted state, less every step of its clock so far.
func (l *Loop) Time() time.Duration { return l.timeGate.ToTime(l.timeGate.LastStamp()) }

// ExpectClockStep announces that the clock of the stamps has been set back, as at the restart of a
// simulation. The next earlier stamp is then accepted at once.
func (l *Loop) ExpectClockStep() { l.timeGate.ExpectClockStep() }
