package fakeautopilot

import (
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// clock is a fake's simulated time.
type clock struct {
	now       time.Duration
	publisher *ros.Publisher[msgs.Clock]
}

func newClock(n *ros.Node) clock {
	return clock{now: 100 * time.Second, publisher: ros.NewPublisher[msgs.Clock](n, "/clock", ros.Reliable)}
}

func (c *clock) newHeader(frame string) msgs.Header {
	return msgs.Header{Stamp: msgs.TimeAt(c.now), FrameID: frame}
}

func (c *clock) publishTime() { c.publisher.Publish(&msgs.Clock{Clock: msgs.TimeAt(c.now)}) }

// Timeouts for a reply, in wall time.
const (
	commandReplyTimeout  = 2 * time.Second        // while the plant follows the node
	standbyReplyTimeout  = 200 * time.Millisecond // while a late reply cannot disturb the plant
	optionalReplyTimeout = 2 * time.Millisecond   // when no reply is expected
)

// A commandQueue is one of the node's topics, and a fake's side of the lock-step on it.
type commandQueue struct {
	effects  chan func() // what each message does to the fake
	replying bool
}

func newCommandQueue() *commandQueue { return &commandQueue{effects: make(chan func(), 256)} }

// post hands a message's effect from a subscription to the simulation. If that
// is paused for long, messages are lost, as from any full queue.
func (q *commandQueue) post(effect func()) {
	select {
	case q.effects <- effect:
	default:
	}
}

// awaitReply takes what the node has sent. timeout applies only to a node that has been replying.
func (q *commandQueue) awaitReply(timeout time.Duration) {
	if !q.replying {
		timeout = optionalReplyTimeout
	}
	select {
	case effect := <-q.effects:
		effect()
		q.replying = true
	case <-time.After(timeout):
		q.replying = q.replying && timeout == optionalReplyTimeout
	}
	q.drain()
}

// drain takes what has already come.
func (q *commandQueue) drain() {
	for len(q.effects) > 0 {
		(<-q.effects)()
	}
}
