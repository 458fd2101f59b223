package mavlink

import (
	"io"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"github.com/bluenviron/gomavlib/v3/pkg/streamwriter"

	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/frames"
)

const (
	autopilotComponentID = uint8(common.MAV_COMP_ID_AUTOPILOT1)
	ownComponentID       = uint8(common.MAV_COMP_ID_ONBOARD_COMPUTER)
	watchdogPeriod       = 500 * time.Millisecond // on the autopilot's clock
)

var ownHeartbeat = &common.MessageHeartbeat{
	Type: common.MAV_TYPE_ONBOARD_CONTROLLER, Autopilot: common.MAV_AUTOPILOT_INVALID, SystemStatus: common.MAV_STATE_ACTIVE, MavlinkVersion: 3,
}

// A target is what the writer needs to know about the vehicle.
type target struct {
	firmware   autopilot.Firmware
	systemID   uint8
	watchdogID uint8         // the system ID whose heartbeat ArduPilot's GCS failsafe monitors; 0 if unused
	stamp      time.Duration // of the last odometry
}

// A writer encodes the queue of one connection.
//
// ArduPilot holds no position after an attitude setpoint has timed out. So while attitudes are the
// output, the writer feeds ArduPilot's GCS failsafe with a heartbeat, from the control step. The
// failsafe then starts however the node ends, and also if the cable or the computer fails.
type writer struct {
	own, watchdog streamwriter.Writer
	watchdogStamp time.Duration
}

func newWriter(destination io.Writer, codec *dialect.ReadWriter) (*writer, error) {
	frameWriter := &frame.Writer{ByteWriter: destination, DialectRW: codec}
	stream := streamwriter.Writer{FrameWriter: frameWriter, Version: streamwriter.V2, ComponentID: ownComponentID}
	return &writer{own: stream, watchdog: stream}, frameWriter.Initialize()
}

func (w *writer) write(entry outgoing, to target) error {
	w.own.SystemID, w.watchdog.SystemID = max(1, to.systemID), to.watchdogID
	if entry.message != nil {
		return w.own.Write(entry.message)
	}
	if to.watchdogID != 0 && (to.stamp-w.watchdogStamp).Abs() >= watchdogPeriod {
		w.watchdogStamp = to.stamp
		if err := w.watchdog.Write(ownHeartbeat); err != nil {
			return err
		}
	}
	if entry.setpoint.Kind == autopilot.NoSetpoint {
		return nil
	}
	return w.own.Write(encodeSetpoint(entry.setpoint, to))
}

func encodeSetpoint(s autopilot.Setpoint, to target) message.Message {
	bootTime := uint32(to.stamp.Milliseconds())
	if s.Kind == autopilot.AttitudeSetpoint {
		return &common.MessageSetAttitudeTarget{
			TimeBootMs: bootTime, TargetSystem: to.systemID, TargetComponent: autopilotComponentID,
			TypeMask: autopilot.IgnoreBodyRates, Q: autopilot.EncodeOrientation(s.Orientation), Thrust: float32(s.Thrust),
		}
	}
	velocity, acceleration := autopilot.EncodeVector(s.Velocity), autopilot.EncodeVector(s.Acceleration)
	return &common.MessageSetPositionTargetLocalNed{
		TimeBootMs: bootTime, TargetSystem: to.systemID, TargetComponent: autopilotComponentID,
		CoordinateFrame: common.MAV_FRAME_LOCAL_NED, TypeMask: common.POSITION_TARGET_TYPEMASK(s.PositionTargetMask(to.firmware)),
		Vx: velocity[0], Vy: velocity[1], Vz: velocity[2], Afx: acceleration[0], Afy: acceleration[1], Afz: acceleration[2],
		Yaw: float32(frames.YawENUToNED(s.Yaw)),
	}
}
