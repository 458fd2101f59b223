package fakeautopilot

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

type mavros struct {
	*Autopilot
	*commandQueue
	odometry     *ros.Publisher[msgs.Odometry]
	state        *ros.Publisher[msgs.MAVROSState]
	extended     *ros.Publisher[msgs.ExtendedState]
	estimator    *ros.Publisher[msgs.EstimatorStatus]
	target       *ros.Publisher[msgs.AttitudeTarget]
	reportedMode [2]bool
}

// NewMAVROS starts n as MAVROS in front of an autopilot, with its topics under prefix. Odometry
// comes at 30 Hz, and the status at 1 Hz.
func NewMAVROS(n *ros.Node, prefix string, firmware Firmware) (*Autopilot, error) {
	sensor, status := ros.QoS{Depth: 5}, ros.QoS{Reliable: true, TransientLocal: true, Depth: 10}
	m := &mavros{
		Autopilot:    newAutopilot(n, firmware, 30),
		commandQueue: newCommandQueue(),
		odometry:     ros.NewPublisher[msgs.Odometry](n, prefix+"/local_position/odom", sensor),
		state:        ros.NewPublisher[msgs.MAVROSState](n, prefix+"/state", status),
		extended:     ros.NewPublisher[msgs.ExtendedState](n, prefix+"/extended_state", status),
		estimator:    ros.NewPublisher[msgs.EstimatorStatus](n, prefix+"/estimator_status", status),
		target:       ros.NewPublisher[msgs.AttitudeTarget](n, prefix+"/setpoint_raw/target_attitude", sensor),
	}
	ros.Subscribe(n, prefix+"/setpoint_raw/local", sensor, func(t *msgs.PositionTarget) {
		s, isSupported := newPositionTarget(firmware, t.TypeMask, r3.Vec(t.Velocity), r3.Vec(t.AccelerationOrForce), float64(t.Yaw))
		isSupported = isSupported && t.CoordinateFrame == 1
		m.post(func() { m.receiveMAVLinkSetpoint(s, isSupported) })
	})
	ros.Subscribe(n, prefix+"/setpoint_raw/attitude", sensor, func(t *msgs.AttitudeTarget) {
		q := t.Orientation
		s := setpoint{axes: new(enu.decodeAttitude([4]float32{float32(q.W), float32(q.X), float32(q.Y), float32(q.Z)})), thrust: float64(t.Thrust)}
		isSupported := t.TypeMask == 7
		m.post(func() { m.receiveMAVLinkSetpoint(s, isSupported) })
	})
	ros.Serve(n, prefix+"/cmd/command", func(c *msgs.CommandLongRequest) msgs.CommandLongResponse {
		id, params := int(c.Command), [7]float32{c.Param1, c.Param2, c.Param3, c.Param4, c.Param5, c.Param6, c.Param7}
		m.commands.post(func() { m.executeCommand(id, params) })
		return msgs.CommandLongResponse{Success: true}
	})
	m.link = m
	return m.Autopilot, n.Start()
}

func (m *mavros) isConnected() bool {
	return min(m.odometry.Subscribers(), m.state.Subscribers(), m.extended.Subscribers()) > 0
}

func (m *mavros) publishDue() bool {
	if m.isModeReportDue(&m.reportedMode) {
		name := [...][3]string{PX4: {"AUTO.LOITER", "OFFBOARD", "AUTO.LAND"}, ArduPilot: {"LOITER", "GUIDED", "LAND"}}[m.firmware][m.mode]
		m.state.Publish(&msgs.MAVROSState{Header: m.newHeader(""), Connected: true, Armed: m.Armed, Guided: true, Mode: name, SystemStatus: m.getSystemStatus()})
	}
	if m.isDue(1) && !m.DropStatus {
		m.extended.Publish(&msgs.ExtendedState{Header: m.newHeader(""), LandedState: m.getLandedState()})
		if m.firmware == PX4 {
			m.estimator.Publish(&msgs.EstimatorStatus{Header: m.newHeader(""), PosHorizRelStatusFlag: m.isPositionValid()})
		}
	}
	if m.isDue(10) {
		m.target.Publish(&msgs.AttitudeTarget{Header: m.newHeader(""), Thrust: float32(m.thrust)})
	}
	if !m.isOdometryDue() {
		return false
	}
	s, axes := m.measureState(), m.body.getAxes()
	q := enu.encodeAttitude(axes)
	odometry := msgs.Odometry{Header: m.newHeader("map"), ChildFrameID: "base_link"}
	odometry.Pose.Pose = msgs.Pose{
		Position: msgs.Point(s.Position), Orientation: msgs.Quaternion{W: float64(q[0]), X: float64(q[1]), Y: float64(q[2]), Z: float64(q[3])},
	}
	odometry.Twist.Twist.Linear = msgs.Vector3(axes.project(s.Velocity))
	m.odometry.Publish(&odometry)
	return true
}
