package runner

import (
	"time"

	"github.com/prodr/prodr/controller"
)

// A Clock measures how long no state has arrived. It never runs backwards, and its origin is
// unrelated to that of the states' stamps.
type Clock interface{ Now() time.Duration }

// ManualClock is a [Clock] that a simulator sets.
type ManualClock struct{ Time time.Duration }

// Now implements [Clock].
func (c *ManualClock) Now() time.Duration { return c.Time }

// Timeout returns how long states may be missing before the failsafe starts.
func (r *Runner) Timeout() time.Duration { return r.subtractMargin(r.controller.Timeout()) }

func (r *Runner) subtractMargin(timeout time.Duration) time.Duration {
	return timeout - min(r.options.TimeoutMargin, timeout/10)
}

// IsReceivingStates reports whether a state has arrived and has not timed out.
func (r *Runner) IsReceivingStates() bool {
	mode := r.controller.Mode()
	return mode != controller.Waiting && mode != controller.FailsafeMode
}

// CheckTimeout starts the failsafe if the last state has timed out, and reports whether it did.
// The next call is due after remaining.
func (r *Runner) CheckTimeout() (remaining time.Duration, expired bool) {
	if !r.IsReceivingStates() {
		return r.updateFailsafe(), false
	}
	timeout := r.controller.Timeout()
	shortest := timeout // that a later state can have
	if r.quadrotor != nil {
		timeout, shortest = r.quadrotor.GetHoldTime()
	}
	if remaining = r.subtractMargin(timeout) - (r.options.Clock.Now() - r.lastStateTime); remaining >= 0 {
		return min(remaining, r.subtractMargin(shortest)), false
	}
	r.enterFailsafe()
	return r.updateFailsafe(), true
}

// updateFailsafe continues the descent of a quadrotor, and returns when it is next due.
func (r *Runner) updateFailsafe() time.Duration {
	if r.quadrotor == nil || r.controller.Mode() != controller.FailsafeMode {
		return r.Timeout()
	}
	command, changed, next := r.quadrotor.UpdateFailsafe(r.options.Clock.Now() - r.lastStateTime)
	if changed {
		r.setQuadrotorCommand(command)
		r.RepeatCommand()
	}
	return min(next, r.Timeout())
}

// Stop leaves the plant with the failsafe command.
func (r *Runner) Stop() {
	if r.controller.Mode() != controller.Waiting {
		r.enterFailsafe()
	}
}

func (r *Runner) enterFailsafe() {
	if r.quadrotor != nil {
		r.releaseCorrection()
		r.setQuadrotorCommand(r.quadrotor.Failsafe())
	} else {
		r.command.Input = append(r.command.Input[:0], r.loop.Failsafe()...)
	}
	r.RepeatCommand()
	r.handover.Interrupt()
}

// releaseCorrection replaces a large acceleration on a plain topic, which the receiver would hold. An
// autopilot is sent nothing, since it has a position control of its own to fall back on.
func (r *Runner) releaseCorrection() {
	if r.link != nil || r.controller.Design().Config.Wiring.Output != controller.OutputAcceleration {
		return
	}
	if command, needed := r.quadrotor.ReleaseCorrection(); needed {
		r.setQuadrotorCommand(command)
		r.publishCommand()
	}
}
