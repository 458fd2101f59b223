package node

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/msgs"
)

// footprintFrame is REP 120's level projection of the body frame.
const footprintFrame = "base_footprint"

func (q *quadrotorReferences) handleTwist(m *msgs.Twist) {
	q.handleTwistStamped(&msgs.TwistStamped{Twist: *m})
}

// handleTwistStamped reads a twist without a frame, or in the body's, in the level heading frame:
// a tilted vehicle with a forward command must not descend.
func (q *quadrotorReferences) handleTwistStamped(m *msgs.TwistStamped) {
	c, frame := q.node, frames.CanonicalName(m.Header.FrameID)
	if q.topics.velocity.Info().Retained {
		return
	}
	command := controller.VelocityCommand{
		Linear: r3.Vec(m.Twist.Linear), YawRate: m.Twist.Angular.Z,
		InHeadingFrame: frame == "" || frame == footprintFrame || c.transforms.resolver.IsBodyFrame(frame),
	}
	if !command.InHeadingFrame {
		transform, err := c.transforms.resolve(msgs.Header{FrameID: frame})
		if err != nil {
			q.refuse(err)
			return
		}
		command.Linear, command.YawRate = transform.RotateVector(command.Linear), transform.RotateVector(r3.Vec(m.Twist.Angular)).Z
	}
	if !c.runner.Quadrotor().SetVelocity(command) {
		c.log.Warnf("ignoring a velocity command that is not finite")
	} else if !command.IsZero() {
		q.pending = nil
	}
}
