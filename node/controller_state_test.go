//go:build cgo

package node

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

func TestControllerStateOfQuadrotor(t *testing.T) {
	t.Parallel()
	var states messageQueue[msgs.MultiDOFStateStamped]
	p := newPointMass(t, "", func(user *ros.Node) {
		states = newMessageQueue[msgs.MultiDOFStateStamped](t, user, "prodr/controller_state")
	})
	p.step(tick, r3.Vec{})
	states.receiveNext(t)
	p.Position.Y, p.Velocity.Y, p.Orientation = 0.004, 0.2, newYawRotation(0.1)
	stamp := p.Stamp
	p.step(tick, r3.Vec{})
	m := states.receiveNext(t)
	expected := msgs.SingleDOFState{Name: "y", Feedback: 0.004, FeedbackDot: 0.2, Error: -0.004, ErrorDot: -0.2, TimeStep: 0.02, Output: p.acceleration.Y}
	y, yaw := m.DOFStates[1], m.DOFStates[3]
	if m.Header != (msgs.Header{Stamp: msgs.TimeAt(stamp), FrameID: "odom"}) || yaw.Name != "yaw" || math.Abs(yaw.Error+0.1) > 1e-9 {
		t.Errorf("got %+v", m)
	}
	if y.Name != expected.Name || y.Output != expected.Output || y.TimeStep != expected.TimeStep ||
		math.Abs(y.Error-expected.Error)+math.Abs(y.Feedback-expected.Feedback)+math.Abs(y.ErrorDot-expected.ErrorDot)+math.Abs(y.FeedbackDot-expected.FeedbackDot) > 1e-9 {
		t.Errorf("got %+v, expected %+v", y, expected)
	}
}

func TestControllerStateOfLinearModel(t *testing.T) {
	t.Parallel()
	c := newCart(t, "")
	states := newMessageQueue[msgs.MultiDOFStateStamped](t, c.user, "prodr/controller_state")
	c.start()
	c.x[0] = 0.25
	c.reference.Publish(newArray(1, 0))
	u := c.step(0)
	dofs := states.receiveNext(t).DOFStates
	if len(dofs) != 3 || dofs[0].Name != "x0" || dofs[0].Reference != 1 || dofs[0].Error != 0.75 || dofs[2].Name != "u0" || dofs[2].Output != u {
		t.Errorf("got %+v after the command %v", dofs, u)
	}
}
