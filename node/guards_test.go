//go:build cgo

package node

import (
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// inProcessNode is a node whose handlers a test calls directly. It has no watchdog.
type inProcessNode struct {
	*controlNode
	odometry controller.Odometry
}

const inProcessArgs = " -r __ns:=/in_process -r /tf:=tf -r /tf_static:=tf_static"

func startInProcessNode(t *testing.T, rosArgs string) *inProcessNode {
	c, err := startNode(newUserNode(t, rosArgs+inProcessArgs))
	requireNoError(t, err)
	return &inProcessNode{c, controller.Odometry{Stamp: time.Second, Position: r3.Vec{Z: 2}, Orientation: newYawRotation(0)}}
}

// fly moves a point mass as commanded.
func (n *inProcessNode) fly(stepCount int) {
	vehicle := pointMass{Odometry: n.odometry}
	for range stepCount {
		n.executor.run(func() { n.updateOdometry(vehicle.Odometry) })
		vehicle.integrate(tick, n.runner.Command().Quadrotor.Acceleration)
	}
	n.odometry = vehicle.Odometry
}

// assertReferenceSettlesAt flies for 5 s, and compares the reference's x.
func (n *inProcessNode) assertReferenceSettlesAt(t *testing.T, expected float64) {
	t.Helper()
	n.fly(250)
	testutil.AssertNear(t, "the reference's x", linalg.ToVec(n.runner.Controller().Status().Reference).X, expected, 0.01)
}

func TestRetainedVelocityIsIgnored(t *testing.T) {
	user := newUserNode(t, inProcessArgs)
	ros.NewPublisher[msgs.TwistStamped](user, "cmd_vel", ros.Latched).Publish(&msgs.TwistStamped{Twist: msgs.Twist{Linear: msgs.Vector3{X: 1}}})
	requireNoError(t, user.Start())
	n := startInProcessNode(t, pointMassArgs)
	polled := n.executor.polled
	n.executor.polled = nil // so that the message is handled in flight
	n.fly(100)
	n.executor.polled = polled
	nettest.WaitUntil(t, "the velocity", func() bool { n.fly(1); return n.references.topics.velocity.Received() > 0 })
	n.assertReferenceSettlesAt(t, 0)
}

func TestInactiveOrStoppedNodeTakesNoState(t *testing.T) {
	n := startInProcessNode(t, linearArgs+"-p lifecycle:=true")
	if n.updateState(time.Second, []float64{1, 0}) || n.publishers.messageCount > 0 {
		t.Error("an inactive node accepted a state")
	}
	requireNoError(t, n.stop())
	n.executor.run(func() { t.Error("a handler ran after the last command") })
}

func TestSecondStatePublisherIsIgnored(t *testing.T) {
	t.Run("odometry", func(t *testing.T) {
		testSecondPublisher(t, "state", toOdometryMessage(controller.Odometry{Stamp: time.Second, Orientation: newYawRotation(0)}))
	})
	t.Run("pose", func(t *testing.T) { testSecondPublisher(t, "pose", newPoseMessage("odom", r3.Vec{})) })
}

func testSecondPublisher[M msgs.Message](t *testing.T, topic string, m *M) {
	n, user := startInProcessNode(t, pointMassArgs), newUserNode(t, inProcessArgs)
	ros.NewPublisher[M](user, topic, ros.Reliable) // the one that is followed
	second := ros.NewPublisher[M](user, topic, ros.Reliable)
	requireNoError(t, user.Start())
	var stateCount int
	nettest.WaitUntil(t, "an ignored message", func() (isIgnored bool) {
		n.executor.run(func() {
			s := &n.stateSelector
			if isIgnored = !s.lastIgnoredTime.IsZero(); !isIgnored { // Until both are matched, the second may be accepted.
				*s, n.diagnostics.window.stateCount = publisherSelector{lastStamp: time.Hour, lastArrival: time.Now().Add(time.Hour)}, 0
			}
			stateCount = n.diagnostics.window.stateCount
		})
		second.Publish(m)
		return isIgnored
	})
	if stateCount > 0 {
		t.Error("the ignored message reached the controller")
	}
}

func TestOdometryReplacesPose(t *testing.T) {
	n, user := startInProcessNode(t, pointMassArgs), newUserNode(t, inProcessArgs)
	pose := ros.NewPublisher[msgs.PoseStamped](user, "pose", ros.Reliable)
	requireNoError(t, user.Start())
	isReading := func(topic string) (matches bool) {
		pose.Publish(newPoseMessage("odom", r3.Vec{}))
		n.executor.run(func() { matches = n.adapter.state.Topic == topic })
		return matches
	}
	nettest.WaitUntil(t, "the switch to pose", func() bool { return isReading(pose.Topic) })
	state := ros.NewPublisher[msgs.Odometry](user, "state", ros.Reliable)
	requireNoError(t, user.Start())
	nettest.WaitUntil(t, "the switch to odometry", func() bool {
		state.Publish(toOdometryMessage(n.odometry))
		return isReading(state.Topic)
	})
}
