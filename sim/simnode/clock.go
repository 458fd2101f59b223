package simnode

import (
	"context"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// discoveryDelay is the wall time allowed for discovering another publisher of /clock.
const discoveryDelay = 2 * time.Second

// clockPublisher publishes the simulation time on clock, in the node's namespace. In a namespace it also
// publishes /clock, but only while no other node does: two simulations on one clock topic break both.
type clockPublisher struct {
	node      *ros.Node
	startTime time.Time
	local     *ros.Publisher[msgs.Clock]
	global    *ros.Publisher[msgs.Clock] // nil until /clock is found to be unused
	monitor   *ros.Subscription          // counts the publishers of /clock
}

func newClockPublisher(n *ros.Node) *clockPublisher {
	return &clockPublisher{
		node: n, startTime: time.Now(),
		local:   ros.NewPublisher[msgs.Clock](n, "clock", ros.Reliable),
		monitor: ros.SubscribePolled(n, "/clock", ros.BestEffort, func(*msgs.Clock) {}),
	}
}

func (c *clockPublisher) publish(now time.Duration) {
	message := &msgs.Clock{Clock: msgs.TimeAt(now)}
	c.local.Publish(message)
	switch {
	case c.local.Topic == c.monitor.Topic:
	case c.global != nil && c.monitor.Publishers() <= 1:
		c.global.Publish(message)
	case c.global == nil && c.monitor.Publishers() == 0 && time.Since(c.startTime) > discoveryDelay:
		c.global = ros.NewPublisher[msgs.Clock](c.node, "/clock", ros.Reliable)
		if err := c.node.Start(); err != nil {
			c.node.Log.Warnf("advertising /clock: %v", err)
		}
	}
}

// pacer limits the simulation's speed. It recovers a lag of up to maxLag, and discards a longer one.
type pacer struct{ deadline time.Time }

// wait sleeps until the next tick is due, at pace simulated seconds per second. A pace of 0 does not sleep.
func (p *pacer) wait(ctx context.Context, pace float64) {
	const maxLag, maxTickDuration = 100 * time.Millisecond, 10 * time.Second
	if pace == 0 {
		return
	}
	if time.Since(p.deadline) > maxLag {
		p.deadline = time.Now()
	}
	p.deadline = p.deadline.Add(time.Duration(min(float64(tick)/pace, float64(maxTickDuration))))
	sleep(ctx, time.Until(p.deadline))
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
