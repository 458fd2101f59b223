package ros

import (
	"sync"
	"time"

	"github.com/prodr/prodr/msgs"
)

// simClock follows /clock. It is polled on demand, so that it is never behind a message
// published after it.
type simClock struct {
	mu           sync.Mutex
	subscription *Subscription
	now          time.Duration
}

func newSimClock(n *Node) *simClock {
	c := &simClock{}
	c.subscription = SubscribePolled(n, "/clock", BestEffort, func(m *msgs.Clock) { c.now = m.Clock.Duration() })
	return c
}

// SimTime reports whether use_sim_time is set.
func (n *Node) SimTime() bool { return n.simClock != nil }

// Now returns ROS time: under use_sim_time the last /clock, or 0 before the
// first; otherwise the time since 1970.
func (n *Node) Now() time.Duration {
	c := n.simClock
	if c == nil {
		return time.Duration(time.Now().UnixNano())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscription.Poll()
	return c.now
}
