package autopilot

import "fmt"

// A Command is a MAV_CMD with its seven parameters. MAVLink, MAVROS and PX4's DDS topics all carry it.
type Command struct {
	ID     uint16
	Params [7]float32
}

// The MAV_CMD values that are sent.
const (
	CommandTakeoff            = 22
	CommandSetMode            = 176
	CommandArm                = 400
	CommandSetMessageInterval = 511
)

// The custom modes that are requested.
const (
	px4MainModeAuto     = 4
	px4MainModeOffboard = 6
	px4AutoModeLand     = 6
	arduPilotModeGuided = 4
	arduPilotModeLand   = 9
)

// IsOffboardMode reports whether a HEARTBEAT's custom_mode is OFFBOARD or GUIDED.
func (f Firmware) IsOffboardMode(customMode uint32) bool {
	if f == PX4 {
		return uint8(customMode>>16) == px4MainModeOffboard
	}
	return customMode == arduPilotModeGuided
}

// IsFailsafeState reports whether a HEARTBEAT's system_status sets [Status].Failsafe.
func (f Firmware) IsFailsafeState(systemStatus uint8) bool {
	const critical = 5
	return f == PX4 && systemStatus == critical
}

func newModeCommand(mode, submode float32) Command {
	const customModeEnabled = 1
	return Command{CommandSetMode, [7]float32{customModeEnabled, mode, submode}}
}

func newOffboardCommand(firmware Firmware) Command {
	if firmware == PX4 {
		return newModeCommand(px4MainModeOffboard, 0)
	}
	return newModeCommand(arduPilotModeGuided, 0)
}

func newLandCommand(firmware Firmware) Command {
	if firmware == PX4 {
		return newModeCommand(px4MainModeAuto, px4AutoModeLand)
	}
	return newModeCommand(arduPilotModeLand, 0)
}

// NewMessageIntervalCommand asks the autopilot to stream a message at a rate (Hz).
func NewMessageIntervalCommand(messageID uint32, rate float64) Command {
	return Command{CommandSetMessageInterval, [7]float32{float32(messageID), float32(1e6 / rate)}}
}

// CommandResultError returns the error that a MAV_RESULT stands for, or nil if the command was accepted.
func CommandResultError(id uint16, result uint8) error {
	const accepted, inProgress = 0, 5
	if result == accepted || result == inProgress {
		return nil
	}
	name, known := map[uint16]string{
		CommandTakeoff: "NAV_TAKEOFF", CommandSetMode: "DO_SET_MODE", CommandArm: "COMPONENT_ARM_DISARM", CommandSetMessageInterval: "SET_MESSAGE_INTERVAL",
	}[id]
	if !known {
		name = fmt.Sprint(id)
	}
	reason, known := map[uint8]string{1: "TEMPORARILY_REJECTED", 2: "DENIED", 3: "UNSUPPORTED", 4: "FAILED"}[result]
	if !known {
		reason = fmt.Sprint(result)
	}
	return fmt.Errorf("the autopilot rejected MAV_CMD_%s with MAV_RESULT_%s", name, reason)
}
