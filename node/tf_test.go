//go:build cgo

package node

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

func newTransformMessage(parent, child string, stamp time.Duration, translation r3.Vec, yaw float64) *msgs.TFMessage {
	q := newYawRotation(yaw)
	return &msgs.TFMessage{Transforms: []msgs.TransformStamped{{
		Header: msgs.Header{Stamp: msgs.TimeAt(stamp), FrameID: parent}, ChildFrameID: child,
		Transform: msgs.Transform{Translation: msgs.Vector3(translation), Rotation: msgs.Quaternion{Z: q.Kmag, W: q.Real}},
	}}}
}

func newPoseMessage(frame string, position r3.Vec) *msgs.PoseStamped {
	return &msgs.PoseStamped{Header: msgs.Header{FrameID: frame}, Pose: msgs.Pose{Position: msgs.Point(position), Orientation: msgs.Quaternion{W: 1}}}
}

// assertSettlesAt flies for 5 s, and checks the final position.
func (p *pointMass) assertSettlesAt(expected r3.Vec) {
	p.t.Helper()
	if p.fly(250, getCalmWind); r3.Norm(r3.Sub(p.Position, expected)) > 0.01 {
		p.t.Fatalf("the vehicle is at %.3f, expected %.3f", p.Position, expected)
	}
}

func TestReferencesInOtherFrames(t *testing.T) {
	t.Parallel()
	var tf *ros.Publisher[msgs.TFMessage]
	p := newPointMass(t, "", func(user *ros.Node) {
		tf = ros.NewPublisher[msgs.TFMessage](user, "/tf", ros.QoS{Reliable: true, Depth: 10})
	})
	p.fly(5, getCalmWind)

	// The origin of odom is at x = 5 in map, and its x axis points along map's y.
	tf.Publish(newTransformMessage("map", "odom", p.Stamp, r3.Vec{X: 5}, math.Pi/2))
	p.reference.Publish(newPoseMessage("map", r3.Vec{X: 4, Y: 2, Z: 2}))
	p.assertSettlesAt(r3.Vec{X: 2, Y: 1, Z: 2})

	// The goal follows a correction of the localisation, until a goal in odom replaces it.
	tf.Publish(newTransformMessage("map", "odom", p.Stamp, r3.Vec{X: 5, Y: 0.5}, math.Pi/2))
	p.assertSettlesAt(r3.Vec{X: 1.5, Y: 1, Z: 2})
	p.goTo(r3.Vec{X: 2, Y: 1, Z: 2})
	p.fly(5, getCalmWind)
	tf.Publish(newTransformMessage("map", "odom", p.Stamp, r3.Vec{X: 5}, math.Pi/2))
	p.assertSettlesAt(r3.Vec{X: 2, Y: 1, Z: 2})

	// A goal in a moving frame is transformed once, so the vehicle does not chase it.
	footprint := func() {
		tf.Publish(newTransformMessage("odom", "base_footprint", p.Stamp, r3.Vec{X: p.Position.X, Y: p.Position.Y}, 0))
	}
	footprint()
	p.reference.Publish(newPoseMessage("base_footprint", r3.Vec{X: 1, Z: 2}))
	for range 100 {
		p.step(tick, r3.Vec{})
		footprint()
	}
	p.assertSettlesAt(r3.Vec{X: 3, Y: 1, Z: 2})

	// TF does not have the body frame; the odometry gives it.
	p.Orientation = newYawRotation(math.Pi)
	p.step(tick, r3.Vec{})
	p.reference.Publish(newPoseMessage("base_link", r3.Vec{X: 1}))
	p.assertSettlesAt(r3.Vec{X: 2, Y: 1, Z: 2})

	p.trajectory.Publish(&msgs.MultiDOFJointTrajectory{Header: msgs.Header{FrameID: "map"}, Points: []msgs.MultiDOFJointTrajectoryPoint{
		{Transforms: []msgs.Transform{{Translation: msgs.Vector3{X: 4, Y: 2, Z: 2}, Rotation: msgs.Quaternion{W: 1}}}},
		{Transforms: []msgs.Transform{{Translation: msgs.Vector3{X: 5, Y: 2, Z: 2}, Rotation: msgs.Quaternion{W: 1}}}, TimeFromStart: msgs.Duration{Sec: 2}},
	}})
	p.waitForStatus("the trajectory", func(d *diagnosticStatus) bool { return d.getNumber("trajectory_age_s") >= 0 })
	p.assertSettlesAt(r3.Vec{X: 2, Z: 2})
}

func TestReferenceWithoutTransformIsRefused(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	p.fly(5, getCalmWind)
	p.reference.Publish(newPoseMessage("map", r3.Vec{X: 10}))
	nettest.WaitUntil(t, "the refusal", func() bool {
		p.step(tick, r3.Vec{})
		return p.reports.Load().getNumber("refused_references") == 1
	})
	p.node.WaitForOutput(`refusing a reference: no transform from "map" to "odom"`)
	p.assertSettlesAt(r3.Vec{Z: 2})
}

// Both are published before the node starts.
func TestRetainedReferenceWithStaticTransform(t *testing.T) {
	t.Parallel()
	var reference *ros.Publisher[msgs.PoseStamped]
	p := newPointMass(t, "", func(user *ros.Node) {
		reference = ros.NewPublisher[msgs.PoseStamped](user, "reference", ros.Latched)
		reference.Publish(newPoseMessage("map", r3.Vec{X: 6, Z: 2}))
		ros.NewPublisher[msgs.TFMessage](user, "/tf_static", ros.Latched).Publish(newTransformMessage("map", "odom", 0, r3.Vec{X: 5}, 0))
	})
	p.waitForStatus("the reference", func(d *diagnosticStatus) bool { return d.getNumber("reference_age_s") >= 0 })
	p.assertSettlesAt(r3.Vec{X: 1, Z: 2})
}

func TestRetainedReferenceDoesNotTakeOff(t *testing.T) {
	t.Parallel()
	r := newFixture(t, presetArgs+"-p arm_on_start:=true")
	goal := newPoseMessage("odom", r3.Vec{Z: 2})
	reference := ros.NewPublisher[msgs.PoseStamped](r.user, "reference", ros.Latched)
	reference.Publish(goal)
	state, commands := ros.NewPublisher[msgs.Odometry](r.user, "state", ros.Reliable), newMessageQueue[msgs.Actuators](t, r.user, "command")
	r.start()
	r.node.WaitForOutput("received a retained reference")
	parked := controller.Odometry{Stamp: time.Second, Orientation: newYawRotation(0)}
	getFinalRotorSpeed := func() (speed float64) {
		for range 100 {
			parked.Stamp += tick / 2
			state.Publish(toOdometryMessage(parked))
			speed = commands.receiveNext(t).Velocity[0]
		}
		return speed
	}
	if speed := getFinalRotorSpeed(); speed != 0 {
		t.Fatalf("the retained reference started the rotors, at %.0f rad/s", speed)
	}
	reference.Publish(goal)
	if getFinalRotorSpeed() == 0 {
		t.Error("the same reference, published again, did not start the rotors")
	}
}
