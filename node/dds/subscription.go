//go:build cgo

package dds

import (
	"errors"
	"runtime/cgo"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/prodr/prodr/node/internal/rmw"
)

type policy struct{ reliable, transientLocal bool }

// offeredPolicies lists what a writer may offer. Readers are polled in this order, because
// the transient-local ones hold the oldest samples.
var offeredPolicies = [...]policy{{true, true}, {false, true}, {true, false}, {false, false}}

func (e Endpoint) withPolicy(p policy) Endpoint {
	e.QoS.Reliable, e.QoS.TransientLocal = p.reliable, p.transientLocal
	return e
}

func (t *transport) HasPublisher(topic rmw.Topic) bool {
	e := newEndpoint("rt"+topic.Name, topic.Type, topic.QoS)
	return slices.ContainsFunc(offeredPolicies[:], func(p policy) bool { return t.participant.hasWriter(e.withPolicy(p)) })
}

// A subscription has one permanent reader with the requested QoS. No single reader both
// matches every writer and gets the guarantees of each, so under QoS.MatchAll it adds a
// reader for each other policy while a writer offers it. Permanent extra readers would make
// every ordinary publisher log an incompatible-QoS warning.
type subscription struct {
	transport *transport
	endpoint  Endpoint
	inline    bool
	notifier  *rmw.Notifier // nil unless receiving; guarded by transport.mu

	pollMu  sync.Mutex // held during Poll, and to remove a reader
	readers [len(offeredPolicies)]atomic.Pointer[reader]
}

func (t *transport) NewSubscription(topic rmw.Topic) (rmw.Subscription, error) {
	s := &subscription{transport: t, inline: topic.Inline, endpoint: newEndpoint("rt"+topic.Name, topic.Type, topic.QoS)}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := s.updateReaders(); err != nil {
		return nil, err
	}
	if topic.QoS.MatchAll {
		t.matchAll = append(t.matchAll, s)
	}
	return s, nil
}

func (t *transport) updateAllReaders() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.matchAll {
		if err := s.updateReaders(); err != nil && !errors.Is(err, rmw.ErrClosed) {
			t.cfg.Warnf("cannot match a publisher's QoS: %v", err)
		}
	}
}

// updateReaders adds and removes readers to match the discovered writers. The caller holds
// transport.mu.
func (s *subscription) updateReaders() error {
	for i, p := range offeredPolicies {
		e := s.endpoint.withPolicy(p)
		needed := e == s.endpoint || e.QoS.MatchAll && s.transport.participant.hasWriter(e)
		if r := s.readers[i].Load(); needed && r == nil {
			added, err := s.transport.newReader(e)
			if err != nil {
				return err
			}
			s.readers[i].Store(added)
			if s.notifier != nil {
				added.setNotifier(s.notifier, 0)
			}
		} else if !needed && r != nil && s.detachIfEmpty(i) {
			s.transport.deleteReader(r)
		}
	}
	return nil
}

// detachIfEmpty takes a reader out of use, unless it holds a writer's last samples or is
// being polled. Such a reader stays until the next discovery event.
func (s *subscription) detachIfEmpty(index int) bool {
	if !s.pollMu.TryLock() { // a slow handler must not delay other subscriptions' readers
		return false
	}
	defer s.pollMu.Unlock()
	if s.readers[index].Load().hasData() {
		return false
	}
	s.readers[index].Store(nil)
	return true
}

func (s *subscription) Close() {
	s.pollMu.Lock()
	defer s.pollMu.Unlock()
	t := s.transport
	t.mu.Lock()
	defer t.mu.Unlock()
	t.matchAll = slices.DeleteFunc(t.matchAll, func(other *subscription) bool { return other == s })
	for i := range s.readers {
		if r := s.readers[i].Swap(nil); r != nil {
			t.deleteReader(r)
		}
	}
}

func (s *subscription) forEachReader(visit func(*reader)) {
	for i := range s.readers {
		if r := s.readers[i].Load(); r != nil {
			visit(r)
		}
	}
}

func (s *subscription) Receive(handle func(*rmw.Sample)) error {
	notifier, err := s.transport.notifiers.New()
	if err != nil {
		return err
	}
	s.transport.mu.Lock()
	s.notifier = notifier
	var inline cgo.Handle
	if s.inline {
		inline = cgo.NewHandle(&inlineDispatcher{tryPoll: func() bool { return s.tryPoll(handle) }, notify: notifier.Notify})
		s.transport.handles = append(s.transport.handles, inline)
	}
	s.forEachReader(func(r *reader) { r.setNotifier(notifier, inline) })
	s.transport.mu.Unlock()
	notifier.Run(func() { s.Poll(handle) })
	return rmw.ErrClosed
}

func (s *subscription) Poll(handle func(*rmw.Sample)) {
	s.pollMu.Lock()
	defer s.pollMu.Unlock()
	s.pollReaders(handle)
}

func (s *subscription) tryPoll(handle func(*rmw.Sample)) bool {
	if !s.pollMu.TryLock() {
		return false
	}
	defer s.pollMu.Unlock()
	s.pollReaders(handle)
	return true
}

func (s *subscription) pollReaders(handle func(*rmw.Sample)) {
	s.forEachReader(func(r *reader) { r.poll(func(taken *sample) { handle(&taken.Sample) }) })
}

// PublisherCount is the count of the least demanding reader, which matches the most writers.
func (s *subscription) PublisherCount() (count int) {
	s.transport.mu.Lock()
	defer s.transport.mu.Unlock()
	s.forEachReader(func(r *reader) { count = max(count, r.countWriters()) })
	return count
}
