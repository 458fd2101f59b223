package node

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The QoS of tf2's listener, except that /tf is best effort, which matches every broadcaster.
var (
	tfQoS       = ros.QoS{Depth: 100}
	staticTFQoS = ros.QoS{Reliable: true, TransientLocal: true, Depth: 100}
)

// transformListener fills a resolver from /tf and /tf_static. It is not among the executor's polled
// subscriptions, so that TF is not decoded between a state and its command.
type transformListener struct {
	resolver frames.Resolver
	topics   [2]*ros.Subscription
}

func newTransformListener(c *controlNode) *transformListener {
	l := new(transformListener)
	subscribe := func(topic string, qos ros.QoS) *ros.Subscription {
		return ros.SubscribePolled(c.ros, topic, qos, func(m *msgs.TFMessage) {
			for i := range m.Transforms {
				t := &m.Transforms[i]
				transform := frames.Transform{Translation: r3.Vec(t.Transform.Translation), Rotation: toQuaternion(t.Transform.Rotation)}
				if err := l.resolver.Buffer.Add(t.Header.FrameID, t.ChildFrameID, t.Header.Stamp.Duration(), transform, qos.TransientLocal); err != nil {
					c.log.Warnf("ignoring a message on %s: %v", topic, err)
				}
			}
		})
	}
	l.topics = [...]*ros.Subscription{subscribe("/tf", tfQoS), subscribe("/tf_static", staticTFQoS)}
	return l
}

// poll stores the transforms that have arrived.
func (l *transformListener) poll() {
	for _, topic := range l.topics {
		topic.Poll()
	}
}

// resolve returns the pose of a header's frame in the odometry frame.
func (l *transformListener) resolve(header msgs.Header) (frames.Transform, error) {
	if header.FrameID != "" && header.FrameID != l.resolver.WorldFrame() {
		l.poll()
	}
	return l.resolver.Resolve(header.FrameID, header.Stamp.Duration())
}
