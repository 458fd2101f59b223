package node

import (
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

const (
	// maxSkew is the largest difference between the stamps of a pose and of a twist that is used with it.
	maxSkew = 25 * time.Millisecond
	// maxTwistAge is the wall time after which a twist expires, for sources whose stamps are all zero.
	maxTwistAge = 200 * time.Millisecond
)

// motionCapture builds odometry from the topics pose and twist. Odometry on state takes precedence: once
// it has a publisher, an unrelated topic named pose cannot steer the vehicle.
type motionCapture struct {
	node                  *controlNode
	odometry, pose, twist *ros.Subscription
	stamps                stampResolver

	lastPose    msgs.PoseStamped
	lastTwist   msgs.TwistStamped
	awaitsTwist bool // lastPose has not been processed yet
}

func subscribeMotionCapture(c *controlNode, odometry *ros.Subscription) {
	m := &motionCapture{node: c, odometry: odometry}
	m.pose = c.executor.subscribe("pose", ros.BestEffort, m.handlePose)
	m.twist = c.executor.subscribe("twist", ros.BestEffort, m.handleTwist)
}

func (m *motionCapture) handlePose(pose *msgs.PoseStamped) {
	c := m.node
	if m.odometry.Received() > 0 || m.odometry.Publishers() > 0 && c.adapter.state != m.pose {
		if c.adapter.state == m.pose {
			c.log.Warnf("ignoring %s from now on, because odometry arrives on %s", m.pose.Topic, m.odometry.Topic)
			c.adapter.state, m.awaitsTwist = m.odometry, false
		}
		return
	}
	if c.adapter.state != m.pose {
		c.log.Infof("reading the state from %s (%s)", m.pose.Topic, m.pose.Type)
		c.adapter.state = m.pose
	}
	if !c.stateSelector.accept(m.pose, pose.Header.Stamp.Duration()) {
		return
	}
	// If the previous pose had a twist with the same stamp, this one's is expected to follow.
	previousStamp, stamp := m.lastPose.Header.Stamp, pose.Header.Stamp
	m.lastPose, m.awaitsTwist = *pose, m.twist.Received() > 0 && m.lastTwist.Header.Stamp == previousStamp && stamp != previousStamp
	if !m.awaitsTwist {
		m.update()
	}
}

func (m *motionCapture) handleTwist(twist *msgs.TwistStamped) {
	m.lastTwist = *twist
	if m.awaitsTwist {
		m.awaitsTwist = false
		m.update()
	}
}

// update passes the newest pose to the runner, with its twist if there is one.
func (m *motionCapture) update() {
	c, header := m.node, m.lastPose.Header
	o := controller.Odometry{
		Stamp:    m.stamps.resolveStamp(c, header.Stamp),
		Position: r3.Vec(m.lastPose.Pose.Position), Orientation: toQuaternion(m.lastPose.Pose.Orientation),
	}
	if age, received := m.twist.Age(); received && isTwistCurrent(age, header.Stamp.Duration()-m.lastTwist.Header.Stamp.Duration()) {
		m.addTwist(&o)
	} else {
		o.NoVelocity = true
	}
	c.publishers.stateHeader = header
	c.transforms.resolver.SetFrameNames(header.FrameID, "")
	c.updateOdometry(o)
}

// isTwistCurrent takes a twist's age in wall time, and the difference between a pose's stamp and its own.
func isTwistCurrent(age, skew time.Duration) bool { return age < maxTwistAge && skew.Abs() <= maxSkew }

// addTwist reads a twist in the pose's frame as a world-frame twist, and any other as that of odometry.
func (m *motionCapture) addTwist(o *controller.Odometry) {
	twist, frame := &m.lastTwist.Twist, frames.CanonicalName(m.lastTwist.Header.FrameID)
	o.Velocity, o.AngularVelocity = r3.Vec(twist.Linear), r3.Vec(twist.Angular)
	if frame == frames.CanonicalName(m.lastPose.Header.FrameID) {
		o.AngularVelocity = r3.Rotation(quat.Conj(frames.Normalize(o.Orientation))).Rotate(o.AngularVelocity)
	} else {
		o.BodyVelocity = m.node.wiring.TwistFrame != controller.TwistWorld
	}
}
