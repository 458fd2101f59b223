//go:build cgo

package ros

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
)

// A stringLog polls a subscription, and lists its messages as "data" or "data (retained)".
type stringLog struct {
	*Subscription
	entries []string
}

func newStringLog(t *testing.T, n *Node, qos QoS) *stringLog {
	t.Helper()
	l := &stringLog{}
	l.Subscription = SubscribePolled(n, "goal", qos, func(m *msgs.String) {
		if l.Info().Retained {
			m.Data += " (retained)"
		}
		l.entries = append(l.entries, m.Data)
	})
	requireNoError(t, n.Start())
	return l
}

// assertEntries waits for the last of the expected entries, and then compares them all.
func (l *stringLog) assertEntries(t *testing.T, expected ...string) {
	t.Helper()
	nettest.WaitUntil(t, fmt.Sprint("the messages ", expected), func() bool {
		l.Poll()
		return len(l.entries) >= len(expected)
	})
	if !slices.Equal(l.entries, expected) {
		t.Errorf("got %q, expected %q", l.entries, expected)
	}
}

func newStringPublisher(t *testing.T, rosArgs string, qos QoS) (*Node, *Publisher[msgs.String]) {
	t.Helper()
	n := newNode(t, "planner", rosArgs)
	p := NewPublisher[msgs.String](n, "goal", qos)
	requireNoError(t, n.Start())
	return n, p
}

func waitForSubscriber[M msgs.Message](t *testing.T, p *Publisher[M]) {
	t.Helper()
	nettest.WaitUntil(t, "a subscriber of "+p.Topic, func() bool { return p.Subscribers() > 0 })
}

func TestLosslessReceivesEachMessageOnce(t *testing.T) {
	log := newStringLog(t, newNode(t, "ctl", ""), Lossless)
	var expected []string
	for _, qos := range []QoS{Reliable, Latched, BestEffort, {TransientLocal: true}} {
		qos.Depth = 10
		_, p := newStringPublisher(t, "", qos)
		waitForSubscriber(t, p)
		for i := range 3 {
			expected = append(expected, fmt.Sprint(qos.Reliable, qos.TransientLocal, i))
			p.Publish(&msgs.String{Data: expected[len(expected)-1]})
		}
		log.assertEntries(t, expected...)
	}
}

func TestLosslessMarksRetainedMessages(t *testing.T) {
	_, p := newStringPublisher(t, "", Latched)
	p.Publish(&msgs.String{Data: "old"})
	log := newStringLog(t, newNode(t, "ctl", ""), Lossless)
	log.assertEntries(t, "old (retained)")
	p.Publish(&msgs.String{Data: "new"})
	log.assertEntries(t, "old (retained)", "new")
}

func TestLosslessKeepsTheMessageOfAPublisherThatHasLeft(t *testing.T) {
	log := newStringLog(t, newNode(t, "ctl", ""), Lossless)
	planner, p := newStringPublisher(t, "", Reliable)
	waitForSubscriber(t, p)
	p.Publish(&msgs.String{Data: "once"})
	p.Flush(nettest.Timeout)
	planner.Close()
	nettest.WaitUntil(t, "the publisher to leave", func() bool { return log.Publishers() == 0 })
	log.assertEntries(t, "once")
}

func TestSubscribeEitherFollowsThePublishedType(t *testing.T) {
	n := newNode(t, "ctl", "")
	log := &stringLog{}
	log.Subscription = SubscribeEitherPolled(n, "goal", Lossless,
		func(m *msgs.Clock) { log.entries = append(log.entries, fmt.Sprint(m.Clock.Sec)) },
		func(m *msgs.String) { log.entries = append(log.entries, m.Data) })
	requireNoError(t, n.Start())

	_, text := newStringPublisher(t, "", Reliable)
	waitForSubscriber(t, text)
	text.Publish(&msgs.String{Data: "text"})
	log.assertEntries(t, "text")

	clock := NewPublisher[msgs.Clock](newNode(t, "clock", ""), "goal", Reliable)
	nettest.WaitUntil(t, "a switch from the idle publisher's type", func() bool {
		clock.Publish(&msgs.Clock{Clock: msgs.Time{Sec: 7}})
		log.Poll()
		return slices.Contains(log.entries, "7")
	})
}

func TestPublisherName(t *testing.T) {
	n := newNode(t, "ctl", "")
	log := newStringLog(t, n, Lossless)
	_, p := newStringPublisher(t, "-r __ns:=/uav1 -r goal:=/goal", Latched)
	p.Publish(&msgs.String{Data: "goal"})
	log.assertEntries(t, "goal")
	nettest.WaitUntil(t, "the publisher's name", func() bool { return n.PublisherName(log.Info().Publisher) == "/uav1/planner" })
}

func TestQoSOverridesApply(t *testing.T) {
	planner, p := newStringPublisher(t, "-p qos_overrides./goal.publisher.durability:=transient_local -p qos_overrides./goal.publisher.depth:=2", Reliable)
	for _, data := range []string{"a", "b", "c"} {
		p.Publish(&msgs.String{Data: data})
	}
	const prefix = " -p qos_overrides./goal.subscription."
	n := newNode(t, "ctl", prefix+"durability:=transient_local"+prefix+"reliability:=reliable"+prefix+"history:=keep_all")
	newStringLog(t, n, BestEffort).assertEntries(t, "b (retained)", "c (retained)")
	if !planner.parameters.isDeclared("qos_overrides./goal.publisher.depth") {
		t.Error("the override is not a parameter of the node")
	}
}

func TestQoSOverridesRejectInvalidValues(t *testing.T) {
	for override, expected := range map[string]string{
		"reliabilty:=reliable": "the nearest is reliability",
		"reliability:=yes":     "expected one of [reliable best_effort",
		"durability:=[a,b]":    "expected one of [transient_local volatile",
		"depth:=0":             "from 1 to 1000",
		"deadline:=0.5":        "in nanoseconds",
	} {
		n := newNode(t, "ctl", "-p qos_overrides./goal.publisher."+override)
		NewPublisher[msgs.String](n, "goal", Reliable)
		if err := n.Start(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", override, err, expected)
		}
		n.Close()
	}
}

func TestLosslessReceivesTheLongestTrajectory(t *testing.T) {
	if testing.Short() {
		t.Skip("sends 18 MB")
	}
	const pointCount = 100_000
	n, planner := newNode(t, "ctl", ""), newNode(t, "planner", "")
	received := make(chan int, 1)
	Subscribe(n, "trajectory", Lossless, func(m *msgs.MultiDOFJointTrajectory) { received <- len(m.Points) })
	p := NewPublisher[msgs.MultiDOFJointTrajectory](planner, "trajectory", Reliable)
	requireNoError(t, n.Start())
	requireNoError(t, planner.Start())
	waitForSubscriber(t, p)
	point := msgs.MultiDOFJointTrajectoryPoint{Transforms: make([]msgs.Transform, 1), Velocities: make([]msgs.Twist, 1), Accelerations: make([]msgs.Twist, 1)}
	p.Publish(&msgs.MultiDOFJointTrajectory{Points: slices.Repeat([]msgs.MultiDOFJointTrajectoryPoint{point}, pointCount)})
	nettest.WaitUntil(t, "the trajectory", func() bool { return len(received) > 0 })
	if count := <-received; count != pointCount {
		t.Errorf("got %d points", count)
	}
}

// wholeLocalPosition stands for a release's definition, of which msgs has only the leading fields.
type wholeLocalPosition struct {
	Timestamp, TimestampSample uint64
	XyValid, ZValid, VXyValid  bool
}

func (wholeLocalPosition) TypeName() string { return msgs.VehicleLocalPosition{}.TypeName() }

func TestPartialTypeReceivesWholeMessage(t *testing.T) {
	source, sink := newNode(t, "autopilot", ""), newNode(t, "ctl", "")
	publisher := NewPublisher[wholeLocalPosition](source, "position", BestEffort)
	var received msgs.VehicleLocalPosition
	s := SubscribePolled(sink, "position", BestEffort, func(m *msgs.VehicleLocalPosition) { received = *m })
	requireNoError(t, source.Start())
	requireNoError(t, sink.Start())
	waitForSubscriber(t, publisher)
	nettest.WaitUntil(t, "the message and its publisher", func() bool {
		publisher.Publish(&wholeLocalPosition{Timestamp: 7, ZValid: true})
		s.Poll()
		return received == msgs.VehicleLocalPosition{Timestamp: 7, ZValid: true} && s.Publishers() == 1
	})
}
