package mavlink

import (
	"slices"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/ardupilotmega"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"gonum.org/v1/gonum/num/quat"

	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/multirotor"
)

// usedMessages are those that are decoded or sent. Others are skipped.
var usedMessages = &dialect.Dialect{Version: 3, Messages: []message.Message{
	&common.MessageHeartbeat{}, &common.MessageExtendedSysState{}, &common.MessageStatustext{},
	&common.MessageOdometry{}, &common.MessageLocalPositionNed{}, &common.MessageAttitudeQuaternion{}, &common.MessageHighresImu{},
	&common.MessageAttitudeTarget{}, &common.MessageEstimatorStatus{}, &ardupilotmega.MessageEkfStatusReport{},
	&common.MessageParamRequestRead{}, &common.MessageParamValue{}, &common.MessageCommandLong{}, &common.MessageCommandAck{},
	&common.MessageSetPositionTargetLocalNed{}, &common.MessageSetAttitudeTarget{},
}}

var multirotorTypes = []common.MAV_TYPE{
	common.MAV_TYPE_QUADROTOR, common.MAV_TYPE_HEXAROTOR, common.MAV_TYPE_OCTOROTOR, common.MAV_TYPE_TRICOPTER,
	common.MAV_TYPE_DECAROTOR, common.MAV_TYPE_DODECAROTOR, common.MAV_TYPE_COAXIAL, common.MAV_TYPE_GENERIC_MULTIROTOR,
}

const (
	statusRate          = 5  // Hz, of the landed state and the estimator's status
	thrustRate          = 10 // Hz, of the autopilot's own thrust setpoint
	streamCheckInterval = 2  // heartbeats
	parameterInterval   = 5  // heartbeats between reads of a parameter that is already known
)

// A vehicle is the protocol state for one autopilot. It does no I/O, and has no clock.
type vehicle struct {
	config *Config
	send   func(message.Message)

	systemID   uint8
	status     autopilot.Status
	parameters parameters
	received   map[uint32]int // messages by ID, since the last check of the streams

	stamp       time.Duration // of the last odometry
	orientation quat.Number   // ArduPilot sends it apart from the position
	resetCount  *uint8
}

// isOwnHeartbeat reports whether a frame is a heartbeat of the vehicle or, until one is selected,
// of any supported autopilot.
func (v *vehicle) isOwnHeartbeat(f frame.Frame) bool {
	m, isHeartbeat := f.GetMessage().(*common.MessageHeartbeat)
	return isHeartbeat && f.GetComponentID() == autopilotComponentID && f.GetSystemID() != 0 &&
		(v.systemID == 0 || f.GetSystemID() == v.systemID) && slices.Contains(multirotorTypes, m.Type) &&
		(m.Autopilot == common.MAV_AUTOPILOT_PX4 || m.Autopilot == common.MAV_AUTOPILOT_ARDUPILOTMEGA)
}

// isSender reports whether the vehicle sent a frame other than a heartbeat.
func (v *vehicle) isSender(f frame.Frame) bool {
	return v.status.ModeCount > 0 && f.GetSystemID() == v.systemID && f.GetComponentID() == autopilotComponentID && f.GetMessage().GetID() != 0
}

func (v *vehicle) getTarget() target {
	to := target{firmware: v.status.Firmware, systemID: v.systemID, stamp: v.stamp}
	if to.firmware == autopilot.ArduPilot && v.config.Requirements.Attitude && v.status.ModeCount > 0 && v.status.ConfigError == nil {
		to.watchdogID = v.parameters.getGCSSystemID()
	}
	return to
}

// handleFrame takes a frame of the vehicle, and returns the odometry that it completes, if any.
func (v *vehicle) handleFrame(f frame.Frame) (multirotor.Odometry, bool) {
	isPX4 := v.status.Firmware == autopilot.PX4
	if _, isSkipped := f.GetMessage().(*message.MessageRaw); !isSkipped && v.received != nil {
		v.received[f.GetMessage().GetID()]++
	}
	switch m := f.GetMessage().(type) {
	case *common.MessageHeartbeat:
		v.systemID = f.GetSystemID()
		v.handleHeartbeat(m)
	case *common.MessageExtendedSysState:
		v.status.LandedState = autopilot.LandedState(m.LandedState)
		v.status.LandingCount++
	case *common.MessageEstimatorStatus:
		v.status.PositionLost = m.Flags&(common.ESTIMATOR_POS_HORIZ_REL|common.ESTIMATOR_POS_HORIZ_ABS) == 0
	case *ardupilotmega.MessageEkfStatusReport:
		v.status.PositionLost = m.Flags&(ardupilotmega.EKF_POS_HORIZ_REL|ardupilotmega.EKF_POS_HORIZ_ABS) == 0
	case *common.MessageAttitudeTarget:
		v.status.Thrust = float64(m.Thrust)
	case *common.MessageParamValue:
		v.parameters.store(m, v.status.Firmware)
		v.status.ConfigError = v.parameters.check(v.status.Firmware, v.systemID, v.config.Requirements)
	case *common.MessageCommandAck:
		// A rejected stream shows as a missing or slow one, and is requested again.
		if err := autopilot.CommandResultError(uint16(m.Command), uint8(m.Result)); err != nil &&
			m.TargetComponent == ownComponentID && m.Command != autopilot.CommandSetMessageInterval {
			v.config.Log.Warnf("%v", err)
		}
	case *common.MessageStatustext:
		if m.Severity <= common.MAV_SEVERITY_WARNING {
			v.config.Log.Warnf("%s reports %q", v.status.Firmware, m.Text)
		}
	case *common.MessageAttitudeQuaternion:
		v.orientation = autopilot.DecodeOrientation([4]float32{m.Q1, m.Q2, m.Q3, m.Q4})
	case *common.MessageLocalPositionNed:
		if !isPX4 && v.orientation != (quat.Number{}) {
			v.stamp = time.Duration(m.TimeBootMs) * time.Millisecond
			return multirotor.Odometry{
				Stamp: v.stamp, Orientation: v.orientation,
				Position: autopilot.DecodeVector([3]float32{m.X, m.Y, m.Z}), Velocity: autopilot.DecodeVector([3]float32{m.Vx, m.Vy, m.Vz}),
			}, true
		}
	case *common.MessageOdometry:
		if isPX4 {
			return v.decodeOdometry(m)
		}
	}
	return multirotor.Odometry{}, false
}

// decodeOdometry treats an FRD world as NED: its x axis stands for north, in the setpoints too.
func (v *vehicle) decodeOdometry(m *common.MessageOdometry) (multirotor.Odometry, bool) {
	isBodyVelocity := m.ChildFrameId == common.MAV_FRAME_BODY_FRD
	if m.FrameId != common.MAV_FRAME_LOCAL_NED && m.FrameId != common.MAV_FRAME_LOCAL_FRD || m.ChildFrameId != m.FrameId && !isBodyVelocity {
		return multirotor.Odometry{}, false
	}
	v.stamp = time.Duration(m.TimeUsec) * time.Microsecond
	velocity := [3]float32{m.Vx, m.Vy, m.Vz}
	odometry := multirotor.Odometry{
		Stamp: v.stamp, Position: autopilot.DecodeVector([3]float32{m.X, m.Y, m.Z}), Orientation: autopilot.DecodeOrientation(m.Q),
		Velocity: autopilot.DecodeVector(velocity), Jumped: v.resetCount != nil && *v.resetCount != m.ResetCounter,
	}
	if isBodyVelocity {
		odometry.Velocity, odometry.BodyVelocity = autopilot.DecodeBodyVector(velocity), true
	}
	v.resetCount = &m.ResetCounter
	return odometry, true
}

func (v *vehicle) handleHeartbeat(m *common.MessageHeartbeat) {
	status := &v.status
	if status.Firmware = autopilot.PX4; m.Autopilot == common.MAV_AUTOPILOT_ARDUPILOTMEGA {
		status.Firmware = autopilot.ArduPilot
	}
	status.Armed = m.BaseMode&common.MAV_MODE_FLAG_SAFETY_ARMED != 0
	status.Offboard = status.Firmware.IsOffboardMode(m.CustomMode)
	status.Failsafe = status.Firmware.IsFailsafeState(uint8(m.SystemStatus))
	status.ConfigError = v.parameters.check(status.Firmware, v.systemID, v.config.Requirements)

	v.send(ownHeartbeat)
	if status.ModeCount%streamCheckInterval == 0 {
		v.requestSlowStreams()
	}
	for _, name := range v.parameters.listNames(status.Firmware, status.ModeCount%parameterInterval == 0) {
		v.send(&common.MessageParamRequestRead{TargetSystem: v.systemID, TargetComponent: autopilotComponentID, ParamId: name, ParamIndex: -1})
	}
	status.ModeCount++
}

// requestSlowStreams requests each stream that arrives well below its rate: at the start, after a
// reboot, or when another program has changed it.
func (v *vehicle) requestSlowStreams() {
	request := func(m message.Message, rate float64) {
		if float64(v.received[m.GetID()]) < 0.8*rate*streamCheckInterval {
			v.sendCommand(autopilot.NewMessageIntervalCommand(m.GetID(), rate))
		}
	}
	request(&common.MessageExtendedSysState{}, statusRate)
	request(&common.MessageHighresImu{}, v.config.Rate)
	if v.config.Requirements.Attitude {
		request(&common.MessageAttitudeTarget{}, thrustRate)
	}
	if v.status.Firmware == autopilot.PX4 {
		request(&common.MessageEstimatorStatus{}, statusRate)
		request(&common.MessageOdometry{}, v.config.Rate)
	} else {
		request(&ardupilotmega.MessageEkfStatusReport{}, statusRate)
		request(&common.MessageAttitudeQuaternion{}, v.config.Rate)
		request(&common.MessageLocalPositionNed{}, v.config.Rate)
	}
	v.received = map[uint32]int{}
}

func (v *vehicle) sendCommand(command autopilot.Command) {
	p := command.Params
	v.send(&common.MessageCommandLong{
		TargetSystem: v.systemID, TargetComponent: autopilotComponentID, Command: common.MAV_CMD(command.ID),
		Param1: p[0], Param2: p[1], Param3: p[2], Param4: p[3], Param5: p[4], Param6: p[5], Param7: p[6],
	})
}
