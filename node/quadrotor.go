package node

import (
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// newAccelerationAdapter commands an inner loop by acceleration.
func newAccelerationAdapter(c *controlNode) (adapter, error) {
	var u []float64
	advertiseSink(c, "command", func(m *msgs.Vector3Stamped, command *runner.Command) {
		m.Header, m.Vector = c.publishers.stateHeader, msgs.Vector3(command.Quadrotor.Acceleration)
	}, func(m *msgs.Vector3Stamped) []float64 {
		u = appendVector(u[:0], r3.Vec(m.Vector))
		return u
	})
	return subscribeQuadrotorInputs(c), nil
}

// newRotorAdapter commands rotor speeds.
func newRotorAdapter(c *controlNode) (adapter, error) {
	advertiseSink(c, "command", func(m *msgs.Actuators, command *runner.Command) {
		m.Header, m.Velocity = c.publishers.stateHeader, command.Quadrotor.Rotors[:]
	}, newRotorDecoder(c))
	return subscribeQuadrotorInputs(c), nil
}

// subscribeQuadrotorInputs subscribes to the inputs of a quadrotor without an autopilot.
func subscribeQuadrotorInputs(c *controlNode) adapter {
	state := subscribeOdometry(c, "state")
	subscribeMotionCapture(c, state)
	subscribeIMU(c, "imu")
	return adapter{state: state, references: subscribeQuadrotorReferences(c)}
}

// subscribeOdometry passes a nav_msgs/Odometry topic to the runner.
func subscribeOdometry(c *controlNode, topic string) (state *ros.Subscription) {
	var stamps stampResolver
	state = c.executor.subscribe(topic, ros.BestEffort, func(m *msgs.Odometry) {
		if !c.stateSelector.accept(state, m.Header.Stamp.Duration()) {
			return
		}
		pose, twist := &m.Pose.Pose, &m.Twist.Twist
		odometry := controller.Odometry{
			Stamp:    stamps.resolveStamp(c, m.Header.Stamp),
			Position: r3.Vec(pose.Position), Orientation: toQuaternion(pose.Orientation),
			Velocity: r3.Vec(twist.Linear), AngularVelocity: r3.Vec(twist.Angular),
			BodyVelocity: c.wiring.TwistFrame != controller.TwistWorld,
		}
		c.publishers.stateHeader = m.Header
		if m.Header.FrameID != "" { // An invalid message without names must not erase them.
			c.transforms.resolver.SetFrameNames(m.Header.FrameID, m.ChildFrameID)
		}
		c.updateOdometry(odometry)
	})
	return state
}

func toQuaternion(q msgs.Quaternion) quat.Number {
	return quat.Number{Real: q.W, Imag: q.X, Jmag: q.Y, Kmag: q.Z}
}

func appendVector(list []float64, v r3.Vec) []float64 { return append(list, v.X, v.Y, v.Z) }
