//go:build cgo

package node

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/dds"
	"github.com/prodr/prodr/node/internal/peer"
	"github.com/prodr/prodr/node/ros"
)

func TestMalformedAndOversizeMessages(t *testing.T) {
	if ros.UsesZenoh() {
		t.Skip("writes raw DDS samples")
	}
	t.Parallel()
	p, clean := newPointMass(t, ""), newPointMass(t, "")
	malformedPublisher, err := dds.Open(dds.Config{Domain: nettest.GetDomain(t), Discovery: dds.Loopback, MaxSample: 1 << 16})
	requireNoError(t, err)
	defer malformedPublisher.Close()
	var writers []dds.Writer
	for topic, typeName := range map[string]string{
		"rt" + p.namespace + "/state":                       "nav_msgs::msg::dds_::Odometry_",
		"rt" + p.namespace + "/reference":                   "geometry_msgs::msg::dds_::PoseStamped_",
		"rt" + p.namespace + "/disturbance":                 "geometry_msgs::msg::dds_::WrenchStamped_",
		"rt" + p.namespace + "/trajectory":                  "trajectory_msgs::msg::dds_::MultiDOFJointTrajectory_",
		"rq" + p.namespace + "/prodr/set_parametersRequest": "rcl_interfaces::srv::dds_::SetParameters_Request_",
	} {
		w, err := malformedPublisher.NewWriter(dds.Endpoint{Topic: topic, Type: typeName, QoS: dds.QoS{Reliable: true, Depth: 1}})
		requireNoError(t, err)
		nettest.WaitUntil(t, "a match on "+topic, func() bool { return w.CountReaders(nil) == 1 })
		writers = append(writers, w)
	}
	sendAll := func(payload []byte) {
		for _, w := range writers {
			requireNoError(t, w.Write(payload, dds.SampleID{}))
		}
	}
	p.fly(100, getGustWind)
	clean.fly(100, getGustWind)

	p.waitForStatus("a malformed message", func(d *diagnosticStatus) bool {
		sendAll([]byte{0, 1, 0, 0})
		return d.getNumber("malformed_messages") >= 4
	})
	random := rand.NewChaCha8([32]byte{1})
	for size := 4; size < 100_000; size += 1 + size/4 {
		payload := make([]byte, size)
		_, err := random.Read(payload)
		requireNoError(t, err)
		copy(payload, []byte{0, 1})
		sendAll(payload)
	}
	// A well-formed start, which as a reference would send the vehicle to the origin.
	sendAll(append([]byte{0, 1}, make([]byte, msgs.MaxSize+100)...))
	malformedPublisher.Close()
	if result := p.setParameter("limits.speed", 2.0); !result.Successful {
		t.Error(result.Reason)
	}
	before := p.reports.Load()
	p.waitForStatus("the socket to drain", func(d *diagnosticStatus) bool { return d != before })

	if got, expected := p.fly(100, getGustWind), clean.fly(100, getGustWind); got != expected {
		t.Errorf("the error is %v, and %v in a clean flight", got, expected)
	}
}

func TestStepWithBlockedConsole(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	requireNoError(t, err)
	requireNoError(t, writer.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
	if _, err := writer.Write(make([]byte, 1<<22)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe is not full: %v", err)
	}
	for _, console := range []string{"full", "closed"} {
		c := newCart(t, "-p failsafe.command:=-0.5")
		c.command.Stdout, c.command.Stderr = writer, writer
		c.start()
		for i := range 1000 { // each logs a change of mode
			c.setEnabled(i%2 == 1)
			c.step(1)
		}
		c.node.Signal(syscall.SIGINT)
		if u, code := c.commands.receiveNext(t).Data[0], c.node.ExitCode(); u != -0.5 || code != 0 {
			t.Errorf("with a %s console: last command %v, exit code %d", console, u, code)
		}
		if console == "full" {
			requireNoError(t, reader.Close())
		}
	}
	requireNoError(t, writer.Close())
}

// runRepeatedly runs f until ctx ends or f fails, and counts its runs.
func runRepeatedly(ctx context.Context, g *errgroup.Group, f func(run int64) error) *atomic.Int64 {
	var runs atomic.Int64
	g.Go(func() error {
		for ; ctx.Err() == nil; runs.Add(1) {
			if err := f(runs.Load()); err != nil && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
	return &runs
}

func TestFlood(t *testing.T) {
	cyclone, fastDDS := peer.Build(t)
	nettest.UseDefaultDomain(t)
	p := newPointMass(t, "-p record:="+t.TempDir()+"/flight.csv")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	g, ctx := errgroup.WithContext(ctx)

	const spacing = 200 * time.Microsecond
	start, state := time.Now(), p.Odometry
	sent := runRepeatedly(ctx, g, func(run int64) error {
		time.Sleep(time.Until(start.Add(time.Duration(run) * spacing)))
		state.Stamp += spacing
		state.Position.X = 0.01 * math.Sin(state.Stamp.Seconds())
		p.state.Publish(toOdometryMessage(state))
		return nil
	})
	var newest time.Duration
	commandCount := runRepeatedly(ctx, g, func(int64) error {
		select {
		case m := <-p.commands:
			if stamp := m.Header.Stamp.Duration(); stamp <= newest || !(r3.Norm(r3.Vec(m.Vector)) < 15) {
				t.Errorf("after %v came %+v", newest, m)
			}
			newest = m.Header.Stamp.Duration()
		case <-ctx.Done():
		}
		return nil
	})
	calls := runRepeatedly(ctx, g, func(run int64) error {
		_, err := []peer.Peer{cyclone, fastDDS}[run%2].Call(p.namespace+"/prodr/enable", strconv.FormatBool(run%3 != 0))
		return err
	})
	changes := runRepeatedly(ctx, g, func(run int64) error {
		time.Sleep(50 * time.Millisecond)
		change := msgs.Parameter{Name: "cost.stiffness", Value: msgs.ParameterValueOf(1000 + run)}
		_, errSet := p.set.Call(ctx, msgs.SetParametersRequest{Parameters: []msgs.Parameter{change}})
		_, errReset := p.reset.Call(ctx, msgs.TriggerRequest{})
		p.goTo(r3.Vec{Z: 2})
		return errors.Join(errSet, errReset)
	})
	// Subscribers are stopped, and then killed without unregistering.
	for _, program := range []peer.Peer{cyclone, fastDDS, cyclone, fastDDS} {
		listener := program.Hover(t, p.namespace, "never")
		listener.WaitForOutput("\n")
		listener.Signal(syscall.SIGSTOP)
		before := commandCount.Load()
		nettest.WaitUntil(t, "commands beside a frozen subscriber", func() bool { return commandCount.Load() > before+1000 })
		listener.Kill()
	}
	nettest.WaitUntil(t, "enough traffic", func() bool {
		return ctx.Err() != nil || sent.Load() > 20_000 && calls.Load() >= 6 && changes.Load() >= 10
	})
	stop()
	requireNoError(t, g.Wait())
	t.Logf("%d states in %v; %d commands, %d calls, %d redesigns", sent.Load(), time.Since(start), commandCount.Load(), calls.Load(), changes.Load())

	// Whatever was skipped, the node ends on the newest state.
	state.Stamp += spacing
	last := toOdometryMessage(state)
	nettest.WaitUntil(t, "the reply to the last state", func() bool {
		p.state.Publish(last)
		for len(p.commands) > 0 {
			if p.commands.receiveNext(t).Header == last.Header {
				return true
			}
		}
		return false
	})
	p.node.Signal(syscall.SIGINT)
	if code := p.node.ExitCode(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestStateQueueKeepsNewestWhileBusy(t *testing.T) {
	n := newUserNode(t, linearArgs+"-r __ns:=/busy -p failsafe.timeout:=3600")
	c, err := startNode(n)
	requireNoError(t, err)
	user := newUserNode(t, "-r __ns:=/busy")
	state, commands := ros.NewPublisher[msgs.Float64MultiArray](user, "state", ros.Reliable), newMessageQueue[msgs.Float64MultiArray](t, user, "command")
	// Messages between two nodes arrive in order, so a marker shows that all states have arrived.
	marker, markers := ros.NewPublisher[msgs.Clock](user, "marker", ros.Reliable), ros.SubscribePolled(n, "marker", ros.Reliable, func(*msgs.Clock) {})
	requireNoError(t, user.Start())
	nettest.WaitUntil(t, "the match", func() bool {
		return marker.Subscribers() == 1 && state.Subscribers() == 1 && c.adapter.state.Publishers() == 1 && c.publishers.topics[0].countSubscribers() == 1
	})

	c.executor.run(func() {
		for range 1000 {
			state.Publish(newArray(0, 0))
		}
		state.Publish(newArray(1, 0))
		marker.Publish(&msgs.Clock{})
		nettest.WaitUntil(t, "the marker", func() bool { markers.Poll(); return markers.Received() > 0 })
	})
	for commandCount := 1; commands.receiveNext(t).Data[0] == 0; commandCount++ {
		if commandCount == 2 { // one was already taken, and then comes the newest
			t.Fatal("stale states got replies")
		}
	}
}

func TestStepAllocations(t *testing.T) {
	c, err := startNode(newUserNode(t, presetArgs+"-r __ns:=/allocations -p arm_on_start:=true -p failsafe.timeout:=3600 -p record:="+t.TempDir()+"/flight.csv"))
	requireNoError(t, err)
	o := controller.Odometry{Position: r3.Vec{Z: 2}, Velocity: r3.Vec{X: 0.4}, Orientation: newYawRotation(0)}
	step := func() {
		o.Stamp += tick
		c.executor.run(func() { c.updateOdometry(o) })
	}
	if allocations := testing.AllocsPerRun(2000, step); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
	requireNoError(t, c.stop())
}
