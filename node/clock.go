package node

import (
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// timeoutClock is the runner's clock. It follows /clock under use_sim_time, so that a paused
// simulation is no timeout, and otherwise, or until /clock runs, the monotonic wall clock.
type timeoutClock struct {
	ros        *ros.Node
	elapsed    time.Duration
	lastWall   time.Time
	lastSim    time.Duration
	simStarted bool
	onReset    func() // called when /clock has gone back
}

func newTimeoutClock(n *ros.Node, onReset func()) *timeoutClock {
	return &timeoutClock{ros: n, lastWall: time.Now(), onReset: onReset}
}

// Now implements [runner.Clock].
func (c *timeoutClock) Now() time.Duration {
	wall, sim := time.Now(), time.Duration(0)
	if c.ros.SimTime() {
		sim = c.ros.Now()
	}
	switch {
	case !c.simStarted && sim == 0:
		c.elapsed += wall.Sub(c.lastWall)
	case sim < c.lastSim:
		c.onReset()
	case c.simStarted:
		c.elapsed += sim - c.lastSim
	}
	c.lastWall, c.lastSim, c.simStarted = wall, sim, c.simStarted || sim != 0
	return c.elapsed
}

// stampResolver distinguishes a source that leaves its stamps at zero from one that starts at zero.
type stampResolver struct {
	zeroCount int
	hasStamps bool
}

// resolveStamp returns a state's stamp or, if its source sets none, the time of its arrival.
func (s *stampResolver) resolveStamp(c *controlNode, stamp msgs.Time) time.Duration {
	const maxZeroCount = 3
	if s.hasStamps = s.hasStamps || stamp != (msgs.Time{}); s.hasStamps {
		return stamp.Duration()
	}
	if s.zeroCount++; s.zeroCount < maxZeroCount {
		return 0
	}
	if s.zeroCount == maxZeroCount {
		c.log.Warnf("the states on %s have no stamps, so they are timed by their arrival", c.adapter.state.Topic)
	}
	return c.ros.Now()
}
