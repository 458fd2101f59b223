//go:build cgo && zenoh

package zenoh

import (
	"sync"
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

type publisher struct {
	graph     *graph
	endpoint  endpoint
	gid       rmw.GID
	publisher *keyPublisher

	mu           sync.Mutex // keeps samples in the order of their sequence numbers
	lastSequence int64
}

func (t *transport) NewPublisher(topic rmw.Topic) (_ rmw.Publisher, err error) {
	p := &publisher{graph: t.graph, endpoint: newEndpoint(t.cfg, topic.Name, topic.Type)}
	if p.publisher, err = t.session.newPublisher(p.endpoint.formatKey(t.cfg.Domain), topic.QoS); err != nil {
		return nil, err
	}
	if p.gid, _, err = t.declareEntity(kindPublisher, p.endpoint, topic.QoS); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *publisher) Publish(data []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastSequence++
	return p.publisher.publish(data, newAttachment(p.gid, p.lastSequence))
}

// SubscriptionCount also checks the route, which depends on the hash and may come later than the token.
func (p *publisher) SubscriptionCount() int {
	if count := p.graph.countEntities(kindSubscription, p.endpoint.withAnyHash()); count > 0 && p.publisher.hasSubscriber() {
		return count
	}
	return 0
}

// Flush does not wait. Zenoh has no acknowledgements, and closing the session sends what is queued.
func (p *publisher) Flush(time.Duration) bool { return true }

type subscription struct {
	graph     *graph
	endpoint  endpoint // of its publishers
	queue     *queue
	notifiers *rmw.Notifiers
	undeclare func()
}

// NewSubscription needs one subscriber even under QoS.MatchAll, since Zenoh matches any QoS.
func (t *transport) NewSubscription(topic rmw.Topic) (_ rmw.Subscription, err error) {
	s := &subscription{graph: t.graph, notifiers: &t.notifiers, endpoint: newPublisherPattern(t.cfg, topic)}
	if s.queue, err = t.session.newQueue(topic.QoS.Depth, topic.Type.MaxSize); err != nil {
		return nil, err
	}
	if err := s.queue.subscribe(s.endpoint.formatKey(t.cfg.Domain), topic.QoS.TransientLocal || topic.QoS.MatchAll); err != nil {
		return nil, err
	}
	if _, s.undeclare, err = t.declareEntity(kindSubscription, newEndpoint(t.cfg, topic.Name, topic.Type), topic.QoS); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *subscription) Receive(handle func(*rmw.Sample)) error {
	notifier, err := s.notifiers.New()
	if err != nil {
		return err
	}
	s.queue.receive(notifier, func(m *message) { handle(&m.Sample) })
	return rmw.ErrClosed
}

func (s *subscription) Close() {
	s.undeclare()
	s.queue.unsubscribe()
}

func (s *subscription) Poll(handle func(*rmw.Sample)) {
	s.queue.poll(func(m *message) { handle(&m.Sample) })
}

func (s *subscription) PublisherCount() int { return s.graph.countEntities(kindPublisher, s.endpoint) }
