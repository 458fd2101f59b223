package node

import (
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/trajectory"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The wall time for which a reference waits for its transform. A retained one
// arrives while the TF publishers are still being discovered.
const (
	transformTimeout         = time.Second
	retainedTransformTimeout = 5 * time.Second
)

// referenceTopics are the inputs other than the state. A linear model has no trajectory or velocity.
type referenceTopics struct{ reference, trajectory, velocity, disturbance *ros.Subscription }

// reference is a pose or a trajectory, in the frame of its header.
type reference struct {
	header   msgs.Header
	pose     msgs.Pose
	points   trajectory.Trajectory // nil for a pose
	retained bool
	deadline time.Time // for the transform; zero until the first lookup fails
}

// anchor ties a reference that the controller has accepted to a world-fixed frame, such as map.
type anchor struct {
	id        controller.ReferenceID // 0 for none
	frame     string
	transform frames.Transform // of frame in the odometry frame, as last applied
}

// quadrotorReferences passes a quadrotor's references and disturbance estimates to the runner, in the odometry frame.
type quadrotorReferences struct {
	node   *controlNode
	topics referenceTopics

	pending           *reference // waits for odometry, for its transform or, if retained, for flight
	submitted, active anchor
	refusedCount      int
}

func subscribeQuadrotorReferences(c *controlNode) referenceTopics {
	q := &quadrotorReferences{node: c}
	q.topics = referenceTopics{
		reference:   c.executor.subscribePolled("reference", ros.Lossless, q.handlePose),
		trajectory:  ros.Subscribe(c.ros, "trajectory", ros.Lossless, q.handleTrajectory),
		disturbance: c.executor.subscribePolled("disturbance", burstQoS, q.handleWrench),
	}
	q.topics.velocity = ros.SubscribeEitherPolled(c.ros, "cmd_vel", ros.Lossless, q.handleTwistStamped, q.handleTwist)
	c.executor.polled = append(c.executor.polled, q.topics.velocity)
	c.references = q
	return q.topics
}

func (q *quadrotorReferences) handlePose(m *msgs.PoseStamped) {
	q.submit(reference{header: m.Header, pose: m.Pose, retained: q.topics.reference.Info().Retained})
}

// handleTrajectory converts the points, which may be many, before it takes the mutex.
func (q *quadrotorReferences) handleTrajectory(m *msgs.MultiDOFJointTrajectory) {
	r := reference{header: m.Header, points: make([]controller.Waypoint, len(m.Points)), retained: q.topics.trajectory.Info().Retained}
	for i := range r.points {
		r.points[i] = toWaypoint(&m.Points[i])
	}
	q.node.executor.run(func() { q.submit(r) })
}

// toWaypoint converts the first body's entry. A point without a transform gives an invalid waypoint.
func toWaypoint(p *msgs.MultiDOFJointTrajectoryPoint) controller.Waypoint {
	w := controller.Waypoint{Stamp: p.TimeFromStart.Duration(), Yaw: math.NaN(), NoVelocity: len(p.Velocities) == 0}
	if len(p.Transforms) > 0 {
		w.Position, w.Yaw = r3.Vec(p.Transforms[0].Translation), controller.Yaw(toQuaternion(p.Transforms[0].Rotation))
		w.NoYaw = p.Transforms[0].Rotation == msgs.Quaternion{}
	}
	if len(p.Velocities) > 0 {
		w.Velocity = r3.Vec(p.Velocities[0].Linear)
	}
	if len(p.Accelerations) > 0 {
		w.Acceleration = r3.Vec(p.Accelerations[0].Linear)
	}
	return w
}

// submit replaces the pending reference.
func (q *quadrotorReferences) submit(r reference) {
	if q.node.lifecycle.inactive { // It waits for flight, so that activation starts no vehicle on the ground.
		r.retained = true
	}
	wasRetained := q.pending != nil && q.pending.retained // so that a stream of references is logged once
	if q.pending = nil; !q.tryToApply(&r) {
		q.pending = new(r)
		if r.retained && !wasRetained {
			q.node.log.Infof("received a retained reference, or one while inactive; it takes effect only in flight")
		}
	}
}

// afterOdometry runs after the command has been published.
func (q *quadrotorReferences) afterOdometry() {
	q.followCorrections()
	if q.pending != nil && q.tryToApply(q.pending) {
		q.pending = nil
	}
}

// tryToApply returns false if the reference has to wait, and true if it was applied or refused.
func (q *quadrotorReferences) tryToApply(r *reference) bool {
	c, frame := q.node, r.header.FrameID
	resolver := &c.transforms.resolver
	_, hasOdometry := resolver.Pose()
	switch {
	case r.retained && c.wiring.Autopilot != controller.AutopilotNone:
		q.refuse(errors.New("it is retained, and a hand-over from an autopilot always starts with a hold"))
		return true
	case r.retained && !q.isFlying(), !hasOdometry && frame != "" && frame != frames.DefaultWorldFrame:
		return false
	}
	transform, err := c.transforms.resolve(r.header)
	switch {
	case err != nil && r.deadline.IsZero():
		if r.deadline = time.Now().Add(transformTimeout); r.retained {
			r.deadline = time.Now().Add(retainedTransformTimeout)
		}
		return false
	case err != nil && time.Now().Before(r.deadline):
		return false
	case err != nil:
		q.refuse(err)
	case r.retained && !resolver.IsWorldFixed(frame):
		q.refuse(fmt.Errorf("it is retained, and its frame %.60q may have moved since", frame))
	default:
		q.apply(r, transform)
	}
	return true
}

func (q *quadrotorReferences) isFlying() bool {
	quadrotor := q.node.runner.Quadrotor()
	return quadrotor.Phase() == controller.PhaseFlight && !quadrotor.Grounded()
}

func (q *quadrotorReferences) refuse(cause error) {
	q.refusedCount++
	q.node.log.Warnf("refusing a reference: %v", cause)
}

func (q *quadrotorReferences) apply(r *reference, transform frames.Transform) {
	c, frame := q.node, r.header.FrameID
	previousID, _ := c.runner.Quadrotor().GetReferenceIDs()
	if r.points == nil {
		c.runner.SetPose(transform.TransformPoint(r3.Vec(r.pose.Position)), quat.Mul(transform.Rotation, toQuaternion(r.pose.Orientation)))
	} else {
		r.points.Transform(transform)
		c.runner.SetTrajectory(r.points, r.header.Stamp.Duration())
	}
	if id, _ := c.runner.Quadrotor().GetReferenceIDs(); id != previousID && c.transforms.resolver.IsWorldFixed(frame) {
		q.submitted = anchor{id, frame, transform}
	}
}

// followCorrections keeps the reference in force at its position in its own frame.
func (q *quadrotorReferences) followCorrections() {
	resolver, quadrotor := &q.node.transforms.resolver, q.node.runner.Quadrotor()
	_, activeID := quadrotor.GetReferenceIDs()
	if activeID != q.active.id {
		q.active = q.submitted
	}
	if activeID == 0 || activeID != q.active.id {
		return
	}
	// If the frame has left the buffer, the last correction stays.
	transform, err := resolver.Resolve(q.active.frame, 0)
	if err != nil || transform == q.active.transform {
		return
	}
	if correction := transform.Compose(q.active.transform.Inverse()); quadrotor.TransformReference(correction.Translation, correction.Rotation) {
		q.active.transform = transform
	}
}

func (q *quadrotorReferences) handleWrench(m *msgs.WrenchStamped) {
	c := q.node
	transform, err := c.transforms.resolve(m.Header)
	if err != nil {
		if c.runner.IsReceivingStates() {
			c.log.Warnf("ignoring a disturbance: %v", err)
		}
		return
	}
	stamp := m.Header.Stamp.Duration()
	if stamp == 0 {
		stamp = c.runner.Stamp() + c.period
	}
	if !c.runner.Quadrotor().EstimateForce(stamp, transform.RotateVector(r3.Vec(m.Wrench.Force))) {
		c.log.Warnf("ignoring a disturbance that is not finite")
	}
}
