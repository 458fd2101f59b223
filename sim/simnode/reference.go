package simnode

import (
	"math"
	"path"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

// repeatDuration is the simulated time, in seconds, for which a hover is published again.
// It covers the take-off, and a new controller's discovery of the topic.
const repeatDuration = 5.0

// referenceSource publishes the parameter trajectory until a user takes over, and
// tracks the setpoint that the error is measured from.
type referenceSource struct {
	trajectory *ros.Publisher[msgs.MultiDOFJointTrajectory]
	inputs     []*ros.Subscription // polled

	path            *sim.Path // nil while the setpoint is unknown
	publishing      bool      // path is the parameter trajectory, and not the user's setpoint
	now             float64   // s
	nextPublish     float64   // s
	repeatDeadline  float64   // s
	subscriberCount int
}

func newReferenceSource(n *ros.Node, namespace string) *referenceSource {
	r := &referenceSource{trajectory: ros.NewPublisher[msgs.MultiDOFJointTrajectory](n, path.Join(namespace, "trajectory"), ros.Reliable)}
	r.inputs = []*ros.Subscription{
		ros.SubscribePolled(n, path.Join(namespace, "prodr/controller_state"), ros.BestEffort, r.handleControllerState),
		ros.SubscribePolled(n, path.Join(namespace, "reference"), ros.Reliable, r.handlePose),
		ros.SubscribeEitherPolled(n, path.Join(namespace, "cmd_vel"), ros.BestEffort,
			func(m *msgs.TwistStamped) { r.handleTwist(&m.Twist) }, r.handleTwist),
	}
	return r
}

// start begins a path, or none, at the origin and at the vehicle's height.
func (r *referenceSource) start(p *sim.Path, t, height float64) {
	r.path, r.publishing = nil, p != nil
	if p != nil {
		r.path = new(*p)
		r.path.Start.Z = height
	}
	r.scheduleRepeat(t)
}

// scheduleRepeat has the path published again, for a controller that may have missed it.
func (r *referenceSource) scheduleRepeat(t float64) {
	r.nextPublish, r.repeatDeadline = t, t+repeatDuration
}

// isPathActive is false once a hover has been delivered, so that users can send any reference.
func (r *referenceSource) isPathActive() bool {
	return r.publishing && (r.path.Moves() || r.now < r.repeatDeadline)
}

// update reads the inputs, and publishes the path ahead when it is due.
func (r *referenceSource) update(t float64) {
	r.now = t
	for _, input := range r.inputs {
		input.Poll()
	}
	if count := r.trajectory.Subscribers(); count != r.subscriberCount { // A new subscriber has missed the last message.
		r.subscriberCount, r.nextPublish = count, t
	}
	if r.isPathActive() && t >= r.nextPublish {
		r.nextPublish = t + sim.WaypointPeriod
		r.trajectory.Publish(newTrajectory(*r.path, t))
	}
}

func (r *referenceSource) getSetpoint(t float64) (setpoint sim.Setpoint, known bool) {
	if r.path == nil {
		return sim.Setpoint{}, false
	}
	return r.path.At(t), true
}

// setUserSetpoint ends the parameter trajectory.
func (r *referenceSource) setUserSetpoint(position r3.Vec) {
	r.path, r.publishing = &sim.Path{Start: position, Height: position.Z}, false
}

// handlePose forwards a goal once: `ros2 topic pub --once` waits for only one subscriber, which may be this node.
func (r *referenceSource) handlePose(m *msgs.PoseStamped) {
	position := r3.Vec(m.Pose.Position)
	if !(r3.Norm(position) < math.Inf(1)) {
		return
	}
	r.publishing = false
	hasControllerState := r.inputs[0].Received() > 0
	if !hasControllerState && (m.Header.FrameID == "" || m.Header.FrameID == worldFrame) {
		r.setUserSetpoint(position)
	}
	r.trajectory.Publish(&msgs.MultiDOFJointTrajectory{
		Header: msgs.Header{FrameID: m.Header.FrameID}, JointNames: []string{bodyFrame},
		Points: []msgs.MultiDOFJointTrajectoryPoint{{Transforms: []msgs.Transform{{Translation: msgs.Vector3(position), Rotation: m.Pose.Orientation}}}},
	})
}

// handleTwist ends the parameter trajectory, unless the twist is an idle joystick's.
func (r *referenceSource) handleTwist(m *msgs.Twist) {
	r.publishing = r.publishing && *m == msgs.Twist{}
}

// handleControllerState takes the controller's own setpoint, which covers cmd_vel, goals in other frames and landing.
func (r *referenceSource) handleControllerState(m *msgs.MultiDOFStateStamped) {
	if len(m.DOFStates) < 3 || r.isPathActive() {
		return
	}
	const tolerance = 0.01 // m
	position := r3.Vec{X: m.DOFStates[0].Reference, Y: m.DOFStates[1].Reference, Z: m.DOFStates[2].Reference}
	if r3.Norm(position) < math.Inf(1) && (!r.publishing || r3.Norm(r3.Sub(position, r.path.At(r.now).Position)) > tolerance) {
		r.setUserSetpoint(position)
	}
}
