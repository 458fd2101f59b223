//go:build cgo

package ros

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
)

func TestMain(m *testing.M) { nettest.Main(m) }

var requireNoError = testutil.RequireNoError

func newNode(t testing.TB, name, rosArgs string) *Node {
	t.Helper()
	n, err := New(name, strings.Fields("--ros-args --disable-stdout-logs "+rosArgs)...)
	requireNoError(t, err)
	t.Cleanup(n.Close)
	return n
}

func callService[Request, Response msgs.Message](t testing.TB, c *Client[Request, Response], request Request) Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), nettest.Timeout)
	defer cancel()
	response, err := c.Call(ctx, request)
	requireNoError(t, err)
	return response
}

func TestTopicsAreRemapped(t *testing.T) {
	source := newNode(t, "source", "-r __ns:=/uav1 -r chatter:=/shared")
	out := NewPublisher[msgs.Float64MultiArray](source, "chatter", Latched)
	requireNoError(t, source.Start())
	sent := msgs.Float64MultiArray{Data: slices.Repeat([]float64{1, 2, 3}, 10_000)} // several datagrams
	out.Publish(&sent)

	received := make(chan bool, 1)
	sink := newNode(t, "sink", "")
	in := Subscribe(sink, "shared", Latched, func(m *msgs.Float64MultiArray) { received <- slices.Equal(m.Data, sent.Data) })
	requireNoError(t, sink.Start())
	nettest.WaitUntil(t, "the message", func() bool { return len(received) > 0 && in.Publishers() == 1 && out.Subscribers() == 1 })
	if !<-received || out.Topic != "/shared" {
		t.Errorf("the message changed, or went to %s", out.Topic)
	}
}

func TestStartReportsBadEndpoints(t *testing.T) {
	cases := map[string]string{"a//b": "invalid name"}
	if !UsesZenoh() {
		cases["/rosout"] = "another type"
	}
	for topic, expected := range cases {
		n := newNode(t, "node", "")
		NewPublisher[msgs.Clock](n, topic, Reliable)
		if err := n.Start(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", topic, err, expected)
		}
	}
}

func TestPublishAllocatesNothing(t *testing.T) {
	n := newNode(t, "node", "")
	out := NewPublisher[msgs.Odometry](n, "state", Reliable)
	requireNoError(t, n.Start())
	m := &msgs.Odometry{}
	if allocations := testing.AllocsPerRun(1000, func() { out.Publish(m) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSubscribeKeepsOnlyTheNewestMessageForASlowHandler(t *testing.T) {
	n := newNode(t, "node", "")
	out := NewPublisher[msgs.Clock](n, "ticks", Reliable)
	seen, release := make(chan int32, 100), make(chan struct{})
	Subscribe(n, "ticks", Reliable, func(m *msgs.Clock) {
		seen <- m.Clock.Sec
		<-release
	})
	requireNoError(t, n.Start())
	nettest.WaitUntil(t, "the match", func() bool { return out.Subscribers() == 1 })
	out.Publish(&msgs.Clock{})
	<-seen
	for i := range int32(50) {
		out.Publish(&msgs.Clock{Clock: msgs.Time{Sec: i + 1}})
	}
	out.Flush(nettest.Timeout)
	close(release)
	if next := <-seen; next != 50 {
		t.Errorf("got message %d, expected 50", next)
	}
}

func TestRosout(t *testing.T) {
	n := newNode(t, "ctl", "-r __ns:=/uav1 --log-level warn")
	n.Log.Infof("hidden")
	n.Log.Warnf("bad \xff\x1b[2J %d", 1)
	observer := newNode(t, "observer", "--disable-rosout-logs")
	var m msgs.Log
	rosout := SubscribePolled(observer, "/rosout", Latched, func(line *msgs.Log) { m = *line })
	requireNoError(t, observer.Start())
	nettest.WaitUntil(t, "a log line", func() bool { rosout.Poll(); return rosout.Received() > 0 })
	if m.Name != "uav1.ctl" || m.Level != 30 || m.Msg != "bad \ufffd\ufffd[2J 1" || m.File != "node_test.go" {
		t.Errorf("got %+v", m)
	}
}

func TestLoggerCountsDroppedLines(t *testing.T) {
	n := newNode(t, "node", "--disable-rosout-logs")
	var blocked sync.Mutex
	last := make(chan string, 1)
	blocked.Lock()
	go n.Log.drain(n.Log.addSink(), func(m *msgs.Log) {
		blocked.Lock()
		defer blocked.Unlock()
		if m.Level == msgs.LogWarn {
			last <- m.Msg
		}
	}, func() {})
	for range 10 * logQueueSize {
		n.Log.Infof("line")
	}
	blocked.Unlock()
	if msg := <-last; !strings.HasSuffix(msg, "log lines were lost") {
		t.Errorf("got %q", msg)
	}
}

func TestSimTime(t *testing.T) {
	n := newNode(t, "node", "-p use_sim_time:=true")
	clock := NewPublisher[msgs.Clock](n, "/clock", Reliable)
	requireNoError(t, n.Start())
	if n.Now() != 0 {
		t.Errorf("the time before /clock is %v", n.Now())
	}
	nettest.WaitUntil(t, "the clock", func() bool {
		clock.Publish(&msgs.Clock{Clock: msgs.Time{Sec: 12, Nanosec: 5}})
		return n.Now() == 12*time.Second+5
	})
}
