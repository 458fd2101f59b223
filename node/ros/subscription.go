package ros

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

// A GID identifies a publisher across the network. It is comparable, and prints in hex.
type GID = rmw.GID

// MessageInfo describes the delivery of one message.
type MessageInfo struct {
	Publisher  GID
	SourceTime time.Time // of publication, on the publisher's system clock
	// Retained is true if a transient-local publisher may have published the message before
	// the subscription existed, or if the node is managed and not active.
	Retained bool
}

// A Subscription reports on a topic that the node receives.
type Subscription struct {
	Topic string // absolute, after remapping
	Type  string // such as nav_msgs/msg/Odometry

	source              atomic.Pointer[source] // nil if it could not be created
	info                MessageInfo
	received, malformed atomic.Uint64
	lastReceived        atomic.Int64 // time.Since(epoch) at the last message
}

// A source is the transport's subscription for one message type.
type source struct {
	rmw.Subscription
	deliver func(*rmw.Sample)
}

var epoch = time.Now()

// Subscribe calls handle with each message, one at a time. The message and its
// slices are reused: copy what must outlive the call. While handle runs, only the
// newest qos.Depth messages are kept. Malformed ones are counted and dropped.
func Subscribe[M msgs.Message](n *Node, name string, qos QoS, handle func(*M)) *Subscription {
	return n.subscribe(name, qos, false, handle).startReceiving(n)
}

// SubscribeInline is [Subscribe] for the least latency: handle may run on the middleware's
// receiving thread. The node receives nothing else meanwhile, so handle must be short, and must
// not wait for a peer.
func SubscribeInline[M msgs.Message](n *Node, name string, qos QoS, handle func(*M)) *Subscription {
	return n.subscribe(name, qos, true, handle).startReceiving(n)
}

func (s *Subscription) startReceiving(n *Node) *Subscription {
	if source := s.source.Load(); source != nil {
		n.goAfterStart(func() {
			if err := source.Receive(source.deliver); !errors.Is(err, rmw.ErrClosed) {
				n.Log.Errorf("cannot receive %s: %v", s.Topic, err)
			}
		})
	}
	return s
}

// SubscribePolled is [Subscribe] without a goroutine: handle runs only within
// [Subscription.Poll]. The handler of another topic can thus first read what was
// published just before its own message.
func SubscribePolled[M msgs.Message](n *Node, name string, qos QoS, handle func(*M)) *Subscription {
	return n.subscribe(name, qos, false, handle)
}

func (n *Node) subscribe[M msgs.Message](name string, qos QoS, inline bool, handle func(*M)) *Subscription {
	topic, err := n.describeTopic[M](name, "subscription", qos)
	topic.Inline = inline
	s := &Subscription{Topic: topic.Name, Type: topic.Type.Name}
	if err == nil {
		err = s.connect(n, topic, s.newDecoder(n, newHistoryFilterFor(n, qos, topic.QoS), handle))
	}
	n.recordError(err)
	return s
}

// The timing of [SubscribeEitherPolled]. The timeout is needed because Fast DDS may list a deleted
// Cyclone DDS publisher until its process ends.
const (
	typeCheckPeriod = 250 * time.Millisecond
	typeIdleTimeout = time.Second
)

// SubscribeEitherPolled is [SubscribePolled] for a topic that may carry either of two types.
// It subscribes with type A, and switches when the other type has a publisher while the current
// one has none or is idle. ROS allows a node one type per topic, and its tools reject a topic
// that has two.
func SubscribeEitherPolled[A, B msgs.Message](n *Node, name string, qos QoS, handleA func(*A), handleB func(*B)) *Subscription {
	topic, err := n.describeTopic[A](name, "subscription", qos)
	s := &Subscription{Topic: topic.Name, Type: topic.Type.Name}
	filter := newHistoryFilterFor(n, qos, topic.QoS)
	other := topic
	other.Type = describeType(*new(B))
	deliver, deliverOther := s.newDecoder(n, filter, handleA), s.newDecoder(n, filter, handleB)
	if err == nil {
		err = s.connect(n, topic, deliver)
	}
	n.recordError(err)
	switchTime := time.Now()
	n.Every(typeCheckPeriod, func() {
		age, received := s.Age()
		isActive := time.Since(switchTime) < typeIdleTimeout || received && age < typeIdleTimeout
		if !n.transport.HasPublisher(other) || isActive && n.transport.HasPublisher(topic) {
			return
		}
		switchTime = time.Now()
		topic, other, deliver, deliverOther = other, topic, deliverOther, deliver
		if err := s.connect(n, topic, deliver); err != nil && !errors.Is(err, rmw.ErrClosed) {
			n.Log.Errorf("cannot subscribe to %s as %s: %v", s.Topic, topic.Type.Name, err)
		}
	})
	return s
}

// connect replaces the source.
func (s *Subscription) connect(n *Node, topic rmw.Topic, deliver func(*rmw.Sample)) error {
	if previous := s.source.Swap(nil); previous != nil {
		previous.Close()
	}
	subscription, err := n.transport.NewSubscription(topic)
	if err == nil {
		s.source.Store(&source{subscription, deliver})
	}
	return err
}

// newDecoder returns a function that passes a sample through filter, which may be nil, to handle.
func (s *Subscription) newDecoder[M msgs.Message](n *Node, filter *historyFilter, handle func(*M)) func(*rmw.Sample) {
	var m M
	message := asMessage(&m)
	return func(sample *rmw.Sample) {
		s.info = MessageInfo{Publisher: sample.Publisher, SourceTime: sample.SourceTime}
		if filter != nil {
			var accepted bool
			if accepted, s.info.Retained = filter.classify(sample); !accepted {
				return
			}
		}
		s.info.Retained = s.info.Retained || n.lifecycle.isInactive()
		if err := msgs.Decode(sample.Data, message); err != nil {
			if s.malformed.Add(1) == 1 {
				n.Log.Warnf("dropping malformed messages on %s: %v", s.Topic, err)
			}
			return
		}
		s.lastReceived.Store(int64(time.Since(epoch)))
		s.received.Add(1)
		handle(&m)
	}
}

// Poll handles the messages that have arrived for a subscription made by
// [SubscribePolled]. Calls must not overlap.
func (s *Subscription) Poll() {
	if source := s.source.Load(); source != nil {
		source.Poll(source.deliver)
	}
}

// Info describes the message that is being handled. Only the handler may call it.
func (s *Subscription) Info() MessageInfo { return s.info }

// Publishers returns the number of matched publishers.
func (s *Subscription) Publishers() int {
	if source := s.source.Load(); source != nil {
		return source.PublisherCount()
	}
	return 0
}

// Received returns the number of messages passed to the handler.
func (s *Subscription) Received() uint64 { return s.received.Load() }

// Malformed returns the number of messages that could not be decoded.
func (s *Subscription) Malformed() uint64 { return s.malformed.Load() }

// Age returns the wall time since the last message, and whether there was one.
func (s *Subscription) Age() (time.Duration, bool) {
	last := time.Duration(s.lastReceived.Load())
	return time.Since(epoch) - last, last != 0
}

// PublisherName returns the full name of the node that owns a publisher or, if that is
// unknown, the GID in hex.
func (n *Node) PublisherName(gid GID) string {
	info, _ := n.transport.LookUpPublisher(gid)
	return cmp.Or(info.Node, gid.String())
}

// mayRetain is false only for a publisher that is known to be volatile.
func (n *Node) mayRetain(gid GID) bool {
	info, found := n.transport.LookUpPublisher(gid)
	return !found || info.TransientLocal
}
