//go:build cgo

package node

import (
	"math"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

func (n *inProcessNode) submitPose(frame string, x float64, retained bool) {
	pose := newPoseMessage(frame, r3.Vec{X: x, Z: 2})
	n.executor.run(func() { n.references.submit(reference{header: pose.Header, pose: pose.Pose, retained: retained}) })
}

// stayAtRest repeats the odometry, whatever the command.
func (n *inProcessNode) stayAtRest(stepCount int) {
	for range stepCount {
		n.executor.run(func() { n.updateOdometry(n.odometry) })
		n.odometry.Stamp += tick
	}
}

// setOdometryOrigin puts the origin of odom at x in the frame parent.
func (n *inProcessNode) setOdometryOrigin(t *testing.T, parent string, x float64) {
	t.Helper()
	requireNoError(t, n.transforms.resolver.Buffer.Add(parent, "odom", n.odometry.Stamp, frames.Transform{Translation: r3.Vec{X: x}, Rotation: newYawRotation(0)}, false))
}

func TestRetainedReferenceIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ rosArgs, frame string }{
		"under an autopilot": {"--params-file ../config/px4.yaml", "odom"},
		"in a moving frame":  {pointMassArgs, "base_link"},
	} {
		t.Run(name, func(t *testing.T) {
			n := startInProcessNode(t, c.rosArgs)
			n.fly(100)
			if n.submitPose(c.frame, 1, true); n.references.refusedCount != 1 {
				t.Error("it was not refused")
			}
		})
	}
}

func TestReferenceWaitsUntilFlight(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(100)
	requireNoError(t, n.runner.Land())
	n.lifecycle.inactive = true // as if it were deactivated while the message is converted
	if n.submitPose("odom", 1, false); n.references.pending == nil {
		t.Error("it was applied during the landing")
	}
}

func TestRetainedReferenceWaitsWhileGroundContactIsLikely(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(100)
	n.executor.run(func() { n.runner.SetPose(r3.Vec{}, newYawRotation(0)) })
	quadrotor := n.runner.Quadrotor()
	for step := 0; step < 1000 && !quadrotor.Grounded(); step++ {
		n.stayAtRest(1)
	}
	if !quadrotor.Grounded() || quadrotor.Phase() != controller.PhaseFlight {
		t.Fatalf("the phase is %v and Grounded is %v, expected a likely contact in flight", quadrotor.Phase(), quadrotor.Grounded())
	}
	if n.submitPose("odom", 1, true); n.references.pending == nil {
		t.Error("it was applied")
	}
}

func TestPendingReferenceIsDiscarded(t *testing.T) {
	for name, discard := range map[string]func(*inProcessNode){
		"by a deactivation": func(n *inProcessNode) { n.lifecycle.node = n.controlNode; n.lifecycle.deactivate() },
		"by cmd_vel":        func(n *inProcessNode) { n.references.handleTwist(&msgs.Twist{Linear: msgs.Vector3{X: 1}}) },
	} {
		t.Run(name, func(t *testing.T) {
			n := startInProcessNode(t, pointMassArgs)
			n.fly(10)
			if n.submitPose("not_yet_published", 1, false); n.references.pending == nil {
				t.Fatal("the reference does not wait for its transform")
			}
			if discard(n); n.references.pending != nil {
				t.Error("it is still pending")
			}
		})
	}
}

func TestMapCorrectionMovesNoLaterReference(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(10)
	n.setOdometryOrigin(t, "map", 0)
	n.submitPose("map", 1, false)
	n.assertReferenceSettlesAt(t, 1)
	n.submitPose("base_link", 1, false)
	n.fly(10)
	n.setOdometryOrigin(t, "map", 1)
	n.assertReferenceSettlesAt(t, 2)
}

func TestNewerReferenceReplacesPendingOne(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(10)
	n.submitPose("site", 3, false)
	n.submitPose("odom", 1, false)
	n.setOdometryOrigin(t, "site", 0)
	n.assertReferenceSettlesAt(t, 1)
}

func TestReferenceBeforeOdometry(t *testing.T) {
	for frame, expectsPending := range map[string]bool{"": false, "odom": false, "map": true} {
		t.Run(frame, func(t *testing.T) {
			n := startInProcessNode(t, pointMassArgs)
			if n.submitPose(frame, 1, false); (n.references.pending != nil) != expectsPending {
				t.Errorf("pending is %v, expected a pending reference: %v", n.references.pending, expectsPending)
			}
		})
	}
}

func TestReferenceWaitsForTransformUntilTimeout(t *testing.T) {
	for retained, timeout := range map[bool]time.Duration{false: transformTimeout, true: retainedTransformTimeout} {
		n := startInProcessNode(t, pointMassArgs)
		n.fly(100)
		start := time.Now()
		n.submitPose("site", 1, retained)
		pending := n.references.pending
		if pending.deadline.Before(start.Add(timeout)) || pending.deadline.After(time.Now().Add(timeout)) {
			t.Errorf("retained %v: the deadline is %v away, expected %v", retained, pending.deadline.Sub(start), timeout)
		}
		pending.deadline = start.Add(time.Hour) // so that a slow machine does not reach it
		n.fly(10)
		n.setOdometryOrigin(t, "site", 0)
		n.assertReferenceSettlesAt(t, 1)
	}
}

func TestInvalidReferenceReplacesNoAnchor(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(10)
	n.setOdometryOrigin(t, "map", 0)
	n.submitPose("map", 1, false)
	n.submitPose("odom", math.NaN(), false)
	n.fly(10)
	n.setOdometryOrigin(t, "map", -1)
	n.assertReferenceSettlesAt(t, 2)
}

func TestReferenceStaysWhenItsFrameIsDisconnected(t *testing.T) {
	n := startInProcessNode(t, pointMassArgs)
	n.fly(10)
	n.setOdometryOrigin(t, "site", -1)
	n.submitPose("site", 0, false)
	n.fly(10)
	n.setOdometryOrigin(t, "other_site", 0) // A frame has one parent.
	n.assertReferenceSettlesAt(t, 1)
}

func TestMapCorrectionOnGroundAppliesInFlight(t *testing.T) {
	n := startInProcessNode(t, presetArgs+"-p arm_on_start:=true")
	n.odometry.Position.Z = 0
	n.stayAtRest(100)
	n.setOdometryOrigin(t, "map", 0)
	n.submitPose("map", 1, false)
	n.stayAtRest(2)
	n.setOdometryOrigin(t, "map", -1)
	if n.stayAtRest(1); !n.runner.Quadrotor().Grounded() {
		t.Fatal("the vehicle is not on the ground during the correction")
	}
	n.assertReferenceSettlesAt(t, 2)
}

func TestDisturbanceWithoutStampIsForNextStep(t *testing.T) {
	fly := func(getStamp func(next time.Duration) time.Duration) float64 {
		n := startInProcessNode(t, pointMassArgs)
		for step := range 200 {
			acceleration := math.Sin(float64(step * step))
			n.executor.run(func() {
				header := msgs.Header{Stamp: msgs.TimeAt(getStamp(n.odometry.Stamp))}
				n.references.handleWrench(&msgs.WrenchStamped{Header: header, Wrench: msgs.Wrench{Force: msgs.Vector3{X: 2 * acceleration}}})
			})
			n.fly(1)
			n.odometry.Velocity.X += acceleration * tick.Seconds()
		}
		return n.odometry.Position.X
	}
	stamped, unstamped := fly(func(next time.Duration) time.Duration { return next }), fly(func(time.Duration) time.Duration { return 0 })
	if expired := fly(func(time.Duration) time.Duration { return 1 }); unstamped != stamped || unstamped == expired {
		t.Errorf("the final x is %g without stamps, expected %g as with them, and not %g as with expired ones", unstamped, stamped, expired)
	}
}

func TestExpectedWaitsAreLoggedAtMostOnce(t *testing.T) {
	const rosoutArgs = " -r /rosout:=rosout"
	user := newUserNode(t, inProcessArgs+rosoutArgs)
	lines := make(chan string, 100)
	ros.Subscribe(user, "rosout", ros.QoS{Reliable: true, TransientLocal: true, Depth: cap(lines)}, func(m *msgs.Log) { lines <- m.Msg })
	requireNoError(t, user.Start())
	n := startInProcessNode(t, pointMassArgs+rosoutArgs+" --enable-rosout-logs")
	var text strings.Builder
	assertLineCount := func(part string, expected int) {
		t.Helper()
		n.log.Infof("marker")
		for text.Reset(); !strings.HasSuffix(text.String(), "marker"); {
			nettest.WaitUntil(t, "a log line", func() bool { return len(lines) > 0 })
			text.WriteString(<-lines)
		}
		if got := strings.Count(text.String(), part); got != expected {
			t.Errorf("%q was logged %d times, expected %d", part, got, expected)
		}
	}
	assertLineCount("marker", 1)
	n.submitPose("site", 1, false)
	assertLineCount("retained", 0)
	n.submitPose("site", 1, true)
	n.submitPose("site", 2, true)
	assertLineCount("retained", 1)

	for stepCount := range 2 { // No frame can be resolved before the first odometry.
		n.fly(stepCount)
		n.executor.run(func() { n.references.handleWrench(&msgs.WrenchStamped{Header: msgs.Header{FrameID: "site"}}) })
		assertLineCount("ignoring a disturbance", stepCount)
	}
}
