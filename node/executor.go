package node

import (
	"sync"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// burstQoS is for inputs of which every message counts, and several may arrive in one step.
var burstQoS = ros.QoS{Depth: 32}

// executor serialises the node's callbacks with one mutex.
type executor struct {
	ros *ros.Node

	mu      sync.Mutex
	stopped bool
	polled  []*ros.Subscription
}

// run calls f under the mutex, unless the node has stopped. It first handles the messages that
// are queued on polled subscriptions, so that f sees all that was published before its own trigger.
func (e *executor) run(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped {
		return
	}
	for _, s := range e.polled {
		s.Poll()
	}
	f()
}

// stopAfter calls f under the mutex, as the last callback.
func (e *executor) stopAfter(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopped = true
	f()
}

// subscribe passes each message on a topic to handle, through [executor.run].
func (e *executor) subscribe[M msgs.Message](topic string, qos ros.QoS, handle func(*M)) *ros.Subscription {
	return ros.SubscribeInline(e.ros, topic, qos, func(m *M) { e.run(func() { handle(m) }) })
}

// subscribePolled is subscribe for small messages that need no immediate reaction: they are
// handled at the start of the next callback.
func (e *executor) subscribePolled[M msgs.Message](topic string, qos ros.QoS, handle func(*M)) *ros.Subscription {
	s := ros.SubscribePolled(e.ros, topic, qos, handle)
	e.polled = append(e.polled, s)
	return s
}
