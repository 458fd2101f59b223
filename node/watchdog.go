package node

import (
	"context"
	"fmt"
	"time"
)

const (
	wakeUpMargin = 10 * time.Millisecond  // by which the failsafe is early, to allow for a late wake-up
	resendPeriod = 100 * time.Millisecond // of the failsafe command, for best-effort receivers
	// discoveryTimeout is how long the discovery of peers may take before their absence is a warning.
	discoveryTimeout = 2 * time.Second
)

// watchdog schedules the runner's timeout checks. Its own times are wall times.
type watchdog struct {
	node           *controlNode
	lastStateTime  time.Time // or the node's start
	lastResendTime time.Time
}

// run checks the timeout until ctx ends. It wakes only when the timeout could have expired,
// since on a virtual machine a wake-up costs more than a step does.
func (w *watchdog) run(ctx context.Context) {
	var delay time.Duration
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
			w.node.executor.run(func() { delay = w.checkTimeout() })
			timer.Reset(delay)
		case <-ctx.Done():
			return
		}
	}
}

// checkTimeout returns the delay until the next check.
func (w *watchdog) checkTimeout() time.Duration {
	c := w.node
	remaining, expired := c.runner.CheckTimeout()
	if expired {
		w.lastResendTime = time.Now()
		c.logEvents()
	}
	if c.lifecycle.inactive {
		w.lastStateTime = time.Now() // states are not expected yet
	} else if !c.runner.IsReceivingStates() {
		if time.Since(w.lastResendTime) >= resendPeriod {
			w.lastResendTime = time.Now()
			c.runner.RepeatCommand()
		}
		if time.Since(w.lastStateTime) > discoveryTimeout {
			c.log.Warnf("waiting for state on %s", c.adapter.describeMissingState())
		}
	}
	maxDelay := resendPeriod
	if c.ros.SimTime() {
		maxDelay = wakeUpMargin // /clock may run at any speed
	}
	return min(max(remaining, time.Millisecond), maxDelay)
}

// describeMissingState names the state topic, and the probable cause of its silence.
func (a *adapter) describeMissingState() string {
	state := a.state
	if state == nil {
		return a.stateSource + ": the autopilot is not connected, or has no position yet"
	}
	cause := "its publisher sends nothing"
	if age, received := state.Age(); received && age < discoveryTimeout {
		cause = "its messages are invalid, or their stamps do not advance"
	} else if state.Publishers() == 0 {
		cause = "nothing publishes it with that type; check the remapping and ROS_DOMAIN_ID"
	}
	return fmt.Sprintf("%s (%s): %s", state.Topic, state.Type, cause)
}
