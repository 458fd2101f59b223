package ros

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

func describeType(m msgs.Message) rmw.Type {
	return rmw.Type{Name: m.TypeName(), Hash: msgs.TypeHash(m), MaxSize: msgs.MaxSizeOf(m), IsPartial: msgs.IsPartial(m)}
}

// describeTopic resolves name and applies qos_overrides. kind is publisher or subscription.
func (n *Node) describeTopic[M msgs.Message](name, kind string, qos QoS) (rmw.Topic, error) {
	name, err := n.names.Topic(name)
	return rmw.Topic{Name: name, Type: describeType(*new(M)), QoS: n.overrideQoS(name, kind, qos)}, err
}

// asMessage returns m as a message without copying it. A pointer has all the methods of
// its element, which the compiler does not infer for type parameters.
func asMessage[M msgs.Message](m *M) msgs.Message { return any(m).(msgs.Message) }

// A Publisher sends messages of one type. It is safe for concurrent use, and may be used
// once Start has succeeded.
type Publisher[M msgs.Message] struct {
	Topic string // absolute, after remapping

	node      *Node
	publisher rmw.Publisher // nil if it could not be created
	hasFailed atomic.Bool
	mu        sync.Mutex
	buffer    []byte
}

// NewPublisher advertises a topic. Its name may be relative or start with ~.
func NewPublisher[M msgs.Message](n *Node, name string, qos QoS) *Publisher[M] {
	topic, err := n.describeTopic[M](name, "publisher", qos)
	p := &Publisher[M]{Topic: topic.Name, node: n}
	if err == nil {
		p.publisher, err = n.transport.NewPublisher(topic)
	}
	n.recordError(err)
	return p
}

// Publish sends m before it returns, and allocates nothing. The first failure is logged.
func (p *Publisher[M]) Publish(m *M) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var err error
	if p.buffer, err = msgs.Encode(p.buffer, asMessage(m)); err == nil && p.publisher != nil {
		err = p.publisher.Publish(p.buffer)
	}
	if err != nil && !errors.Is(err, rmw.ErrClosed) && !p.hasFailed.Swap(true) {
		p.node.Log.Errorf("cannot publish on %s: %v", p.Topic, err)
	}
}

// Subscribers returns the number of matched subscriptions.
func (p *Publisher[M]) Subscribers() int { return p.publisher.SubscriptionCount() }

// Flush reports whether every reliable subscription received all published messages
// within timeout.
func (p *Publisher[M]) Flush(timeout time.Duration) bool {
	return p.publisher == nil || p.publisher.Flush(timeout)
}
