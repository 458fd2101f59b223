package node

import (
	"errors"
	"math"
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// px4Link is an [autopilot.Link] over PX4's uXRCE-DDS topics.
type px4Link struct {
	node   *controlNode
	topics statusTopics
	status autopilot.Status

	isAutoMode, hasVehicleStatus, resumesOffboard, isLandMode bool

	resetCounter uint8 // of the last accepted odometry
	hasOdometry  bool

	publishHeartbeat  func(*msgs.OffboardControlMode)
	publishTrajectory func(*msgs.TrajectorySetpoint)
	publishAttitude   func(*msgs.VehicleAttitudeSetpoint)
	publishCommand    func(*msgs.VehicleCommand)
	heartbeat         msgs.OffboardControlMode
	trajectory        msgs.TrajectorySetpoint
	attitude          msgs.VehicleAttitudeSetpoint
	shadowInput       []float64

	countAttitudeSubscribers func() int // nil unless attitudes are published
}

// The suffixes that PX4 1.15 to 1.18 give to versioned topics.
var (
	vehicleStatusSuffixes = []string{"", "_v1", "_v4"}
	localPositionSuffixes = []string{"", "_v1"}
)

const attitudeSetpointTopic = "fmu/in/vehicle_attitude_setpoint_v1"

var errNoAttitudeSubscriber = errors.New("nothing subscribes to " + attitudeSetpointTopic + "; output: attitude needs PX4 1.17 or later")

func newPX4Adapter(c *controlNode) (adapter, error) {
	l := &px4Link{node: c, status: autopilot.Status{Firmware: autopilot.PX4}}
	c.setLink(l)
	l.topics = statusTopics{
		mode:          c.executor.subscribePolled("fmu/out/vehicle_control_mode", statusQoS, l.handleControlMode),
		landing:       c.executor.subscribePolled("fmu/out/vehicle_land_detected", statusQoS, l.handleLandDetected),
		landingAdvice: " or, from PX4 1.15, on vehicle_status",
	}
	for _, suffix := range vehicleStatusSuffixes {
		c.executor.subscribePolled("fmu/out/vehicle_status"+suffix, statusQoS, l.handleVehicleStatus)
	}
	for _, suffix := range localPositionSuffixes {
		c.executor.subscribePolled("fmu/out/vehicle_local_position"+suffix, statusQoS, l.handleLocalPosition)
	}
	c.executor.subscribePolled("fmu/out/sensor_combined", burstQoS, l.handleSensors)
	l.publishHeartbeat = advertiseCommand[msgs.OffboardControlMode](c, "fmu/in/offboard_control_mode", nil)
	l.publishTrajectory = advertiseCommand(c, "fmu/in/trajectory_setpoint", l.decodeSetpoint)
	l.publishCommand = advertiseCommand[msgs.VehicleCommand](c, "fmu/in/vehicle_command", nil)
	if c.wiring.Output == controller.OutputAttitude {
		l.publishAttitude = advertiseCommand[msgs.VehicleAttitudeSetpoint](c, attitudeSetpointTopic, nil)
		if topics := c.publishers.topics; len(topics) > 0 {
			l.countAttitudeSubscribers = topics[len(topics)-1].countSubscribers
		}
	}
	return adapter{
		state: c.executor.subscribe("fmu/out/vehicle_odometry", ros.BestEffort, l.handleOdometry), references: subscribeQuadrotorReferences(c),
		diagnose: func(r *report) { l.topics.diagnose(c, r) },
	}, nil
}

func (l *px4Link) handleControlMode(m *msgs.VehicleControlMode) {
	l.status.Armed, l.status.Offboard, l.isAutoMode = m.FlagArmed, m.FlagControlOffboardEnabled, m.FlagControlAutoEnabled
	l.status.ModeCount++
	if l.status.ConfigError = nil; l.countAttitudeSubscribers != nil && l.countAttitudeSubscribers() == 0 {
		l.status.ConfigError = errNoAttitudeSubscriber
	}
}

func (l *px4Link) handleLocalPosition(m *msgs.VehicleLocalPosition) {
	l.status.PositionLost = !m.XyValid || !m.ZValid
}

// handleLandDetected ignores ground_contact, which low thrust alone sets under attitude setpoints.
func (l *px4Link) handleLandDetected(m *msgs.VehicleLandDetected) {
	l.setAirborne(!m.Landed && !m.MaybeLanded)
}

func (l *px4Link) handleVehicleStatus(m *msgs.VehicleStatus) {
	l.hasVehicleStatus, l.isLandMode = true, m.NavState == msgs.NavStateAutoLand
	l.resumesOffboard = m.NavStateUserIntention == msgs.NavStateOffboard && m.NavState != msgs.NavStateOffboard
	if l.topics.landing.Received() == 0 { // PX4 1.15 does not publish its land detector.
		l.setAirborne(m.TakeoffTime != 0)
	}
}

func (l *px4Link) setAirborne(airborne bool) {
	switch {
	case !airborne:
		l.status.LandedState = autopilot.OnGround
	case l.isLandMode:
		l.status.LandedState = autopilot.Landing
	default:
		l.status.LandedState = autopilot.InAir
	}
	l.status.LandingCount++
}

func (l *px4Link) handleSensors(m *msgs.SensorCombined) {
	l.node.runner.Quadrotor().UpdateIMU(controller.IMU{
		Stamp:         time.Duration(m.Timestamp) * time.Microsecond,
		SpecificForce: autopilot.DecodeBodyVector(m.AccelerometerMS2), AngularVelocity: autopilot.DecodeBodyVector(m.GyroRad),
	})
}

func (l *px4Link) handleOdometry(m *msgs.VehicleOdometry) {
	odometry, supported := convertPX4Odometry(m)
	if !supported {
		l.node.log.Warnf("dropping odometry with pose_frame %d and velocity_frame %d; expected NED or FRD, and the same or the body's", m.PoseFrame, m.VelocityFrame)
		return
	}
	odometry.Jumped = l.hasOdometry && m.ResetCounter != l.resetCounter
	if l.node.updateOdometry(odometry) {
		l.resetCounter, l.hasOdometry = m.ResetCounter, true
	}
}

// Status implements [autopilot.Link]. Until vehicle_status arrives, an automatic mode may be a failsafe.
func (l *px4Link) Status() autopilot.Status {
	l.status.Failsafe = l.resumesOffboard || l.isAutoMode && !l.hasVehicleStatus
	return l.status
}

// Send implements [autopilot.Link]. A timestamp of 0 makes PX4 use its own clock.
//
// The heartbeat sets velocity for an acceleration too. PX4 still flies the acceleration alone, but
// starts its failsafe when it loses its position, and does not take low thrust for ground contact.
func (l *px4Link) Send(setpoint autopilot.Setpoint) {
	if setpoint.Kind == autopilot.NoSetpoint {
		return
	}
	isAttitude := setpoint.Kind == autopilot.AttitudeSetpoint
	l.heartbeat = msgs.OffboardControlMode{Velocity: !isAttitude, Attitude: isAttitude}
	l.publishHeartbeat(&l.heartbeat)
	switch {
	case !l.status.Offboard: // In any other mode a setpoint would overwrite PX4's own.
	case isAttitude:
		l.attitude = msgs.VehicleAttitudeSetpoint{QD: autopilot.EncodeOrientation(setpoint.Orientation), ThrustBody: [3]float32{2: -float32(setpoint.Thrust)}}
		l.publishAttitude(&l.attitude)
	default:
		if l.trajectory = newEmptySetpoint(); setpoint.Kind == autopilot.VelocitySetpoint {
			l.trajectory.Velocity = autopilot.EncodeVector(setpoint.Velocity)
		} else {
			l.trajectory.Acceleration, l.trajectory.Yaw = autopilot.EncodeVector(setpoint.Acceleration), float32(frames.YawENUToNED(setpoint.Yaw))
		}
		l.publishTrajectory(&l.trajectory)
	}
}

// SendCommand implements [autopilot.Link].
func (l *px4Link) SendCommand(command autopilot.Command) {
	p := command.Params
	l.publishCommand(&msgs.VehicleCommand{
		Command: uint32(command.ID), FromExternal: true,
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: float64(p[4]), Param6: float64(p[5]), Param7: p[6],
	})
}

func (l *px4Link) decodeSetpoint(m *msgs.TrajectorySetpoint) []float64 {
	if !isAllNaN(m.Position) || !isAllNaN(m.Velocity) {
		l.node.log.Warnf(notAccelerationWarning)
		return nil
	}
	l.shadowInput = appendVector(l.shadowInput[:0], autopilot.DecodeVector(m.Acceleration))
	return l.shadowInput
}

// convertPX4Odometry converts to ROS's frames, and reports whether PX4's are supported. An FRD
// world is treated as NED: its x stands for north, in the setpoints too. The angular
// velocity, which PX4 may leave NaN, is not needed.
func convertPX4Odometry(m *msgs.VehicleOdometry) (controller.Odometry, bool) {
	o := controller.Odometry{
		Stamp:    time.Duration(m.TimestampSample) * time.Microsecond,
		Position: autopilot.DecodeVector(m.Position), Velocity: autopilot.DecodeVector(m.Velocity), Orientation: autopilot.DecodeOrientation(m.Q),
	}
	if m.VelocityFrame == msgs.FrameBodyFRD {
		o.BodyVelocity, o.Velocity = true, autopilot.DecodeBodyVector(m.Velocity)
	}
	level := m.PoseFrame == msgs.FrameNED || m.PoseFrame == msgs.FrameFRD
	return o, level && (o.BodyVelocity || m.VelocityFrame == m.PoseFrame)
}

// newEmptySetpoint returns a setpoint that controls no axis.
func newEmptySetpoint() msgs.TrajectorySetpoint {
	nan := float32(math.NaN())
	none := [3]float32{nan, nan, nan}
	return msgs.TrajectorySetpoint{Position: none, Velocity: none, Acceleration: none, Jerk: none, Yaw: nan, Yawspeed: nan}
}

func isAllNaN(v [3]float32) bool {
	return math.IsNaN(float64(v[0])) && math.IsNaN(float64(v[1])) && math.IsNaN(float64(v[2]))
}
