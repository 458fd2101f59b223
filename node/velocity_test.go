//go:build cgo

package node

import (
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The vehicle faces along y.
func TestCmdVel(t *testing.T) {
	t.Parallel()
	forward := msgs.Twist{Linear: msgs.Vector3{X: 1}}
	t.Run("unstamped", func(t *testing.T) { testCmdVel(t, forward, r3.Vec{Y: 1}) })
	t.Run("body frame", func(t *testing.T) {
		testCmdVel(t, msgs.TwistStamped{Header: msgs.Header{FrameID: "base_link"}, Twist: forward}, r3.Vec{Y: 1})
	})
	t.Run("world frame", func(t *testing.T) {
		testCmdVel(t, msgs.TwistStamped{Header: msgs.Header{FrameID: "odom"}, Twist: forward}, r3.Vec{X: 1})
	})
}

func testCmdVel[M msgs.Message](t *testing.T, command M, expected r3.Vec) {
	t.Parallel()
	var publisher *ros.Publisher[M]
	p := newPointMass(t, "", func(user *ros.Node) { publisher = ros.NewPublisher[M](user, "cmd_vel", ros.Reliable) })
	p.Orientation = newYawRotation(math.Pi / 2)
	p.waitForStatus("cmd_vel", func(d *diagnosticStatus) bool {
		publisher.Publish(new(M))
		return d.getNumber("cmd_vel_age_s") >= 0
	})
	for range 25 { // at 10 Hz
		publisher.Publish(&command)
		p.fly(5, getCalmWind)
	}
	if r3.Norm(r3.Sub(p.Velocity, expected)) > 0.02 {
		t.Errorf("the velocity is %.3f, expected %.3f", p.Velocity, expected)
	}
	lastCommanded := p.Position
	if p.fly(125, getCalmWind); r3.Norm(p.Velocity) > 0.01 || r3.Norm(r3.Sub(p.Position, lastCommanded)) > 0.8 {
		t.Errorf("2.5 s after the last command at %.2f, the vehicle is at %.2f with the velocity %.2f", lastCommanded, p.Position, p.Velocity)
	}
}

func TestTwoOdometryPublishers(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	relay := newUserNode(t, "-r __node:=relay -r __ns:="+p.namespace)
	delayed := ros.NewPublisher[msgs.Odometry](relay, "state", ros.BestEffort)
	requireNoError(t, relay.Start())
	var message string
	nettest.WaitUntil(t, "a warning that names both", func() bool {
		old := p.Odometry
		old.Stamp -= 300 * time.Millisecond
		// Published in turn, since the node keeps only the newest unread state.
		p.state.Publish(toOdometryMessage(p.Odometry))
		p.commands.receiveNext(t)
		p.Stamp += tick
		delayed.Publish(toOdometryMessage(old))
		message = p.reports.Load().message
		return strings.Contains(message, "following "+p.namespace+"/user and ignoring "+p.namespace+"/relay")
	})
	p.waitForValues("clock_resets=0")
}
