package node

import (
	"time"

	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// flushTimeout bounds the wait for the acknowledgement of the last command at shutdown.
const flushTimeout = 500 * time.Millisecond

// commandPublishers are the topics that carry commands. It is the runner's sink.
type commandPublishers struct {
	topics       []commandTopic
	publish      func(*runner.Command) // nil with an autopilot, whose link publishes
	stateHeader  msgs.Header           // of the state that the next command replies to
	messageCount int                   // commands published, each on one topic or more
}

type commandTopic struct {
	name, typeName   string
	flush            func(time.Duration) bool
	countSubscribers func() int
}

// Publish implements [runner.Sink].
func (p *commandPublishers) Publish(command *runner.Command) {
	if p.publish(command); len(p.topics) > 0 {
		p.messageCount++
	}
}

func (p *commandPublishers) flush(log *ros.Logger) {
	for _, topic := range p.topics {
		if !topic.flush(flushTimeout) {
			log.Warnf("not every subscriber of %s acknowledged the last command", topic.name)
		}
	}
}

// advertiseCommand returns the function that publishes on a command topic.
//
// In shadow mode that function does nothing. The node subscribes to the topic instead, and decode
// converts another controller's message to the model's input, or returns nil to skip it. If there
// are several topics, decode is nil for all but one.
func advertiseCommand[M msgs.Message](c *controlNode, topic string, decode func(*M) []float64) func(*M) {
	if c.shadow != nil {
		if decode != nil {
			c.shadow.commands = c.executor.subscribePolled(topic, burstQoS, func(m *M) { c.shadow.addCommand(decode(m)) })
		}
		return func(*M) {}
	}
	var m M
	publisher := ros.NewPublisher[M](c.ros, topic, ros.Reliable)
	c.publishers.topics = append(c.publishers.topics, commandTopic{publisher.Topic, m.TypeName(), publisher.Flush, publisher.Subscribers})
	return func(m *M) { publisher.Publish(m) }
}

// advertiseSink is [advertiseCommand] for a plant with one command topic. encode fills in a
// message that is reused.
func advertiseSink[M msgs.Message](c *controlNode, topic string, encode func(*M, *runner.Command), decode func(*M) []float64) {
	var m M
	publish := advertiseCommand(c, topic, decode)
	c.publishers.publish = func(command *runner.Command) {
		encode(&m, command)
		publish(&m)
	}
}

// A plotPublisher publishes a signal for plotting, only while it has subscribers.
type plotPublisher struct {
	publisher *ros.Publisher[msgs.Float64MultiArray]
	message   msgs.Float64MultiArray
}

func newPlotPublisher(n *ros.Node, topic string) *plotPublisher {
	return &plotPublisher{publisher: ros.NewPublisher[msgs.Float64MultiArray](n, topic, ros.Reliable)}
}

func (p *plotPublisher) publish(values []float64) {
	if p.publisher.Subscribers() > 0 {
		p.message.Data = values
		p.publisher.Publish(&p.message)
	}
}
