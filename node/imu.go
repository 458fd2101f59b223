package node

import (
	"cmp"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
)

// subscribeIMU passes an optional sensor_msgs/Imu topic to the controller, in the body frame.
func subscribeIMU(c *controlNode, topic string) {
	c.executor.subscribePolled(topic, burstQoS, c.handleIMU)
}

func (c *controlNode) handleIMU(m *msgs.Imu) {
	if m.LinearAccelerationCovariance[0] == -1 { // sensor_msgs/Imu's mark for a missing field
		c.log.Warnf("ignoring imu: its linear_acceleration_covariance says that it has no accelerometer")
		return
	}
	mounting, err := c.transforms.resolver.ResolveInBody(m.Header.FrameID)
	if err != nil {
		if c.runner.IsReceivingStates() {
			c.log.Warnf("ignoring imu: %v; publish its mounting on /tf_static", err)
		}
		return
	}
	sample := controller.IMU{
		Stamp:           cmp.Or(m.Header.Stamp.Duration(), c.runner.Stamp()),
		SpecificForce:   mounting.RotateVector(r3.Vec(m.LinearAcceleration)),
		AngularVelocity: mounting.RotateVector(r3.Vec(m.AngularVelocity)),
	}
	if !c.runner.Quadrotor().UpdateIMU(sample) {
		c.log.Warnf("ignoring an imu sample that is not finite")
	}
}
