// Package autopilot decides when the controller may command PX4 or ArduPilot and what is sent to
// it, independently of the protocol that reaches it. Vectors are ENU and the body frame is FLU; a
// [Link] converts them.
package autopilot

import (
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A Link is a connection to an autopilot. Its methods do not block, and are never called concurrently.
type Link interface {
	// Status returns the latest status received.
	Status() Status
	// Send is called once per accepted odometry sample, so that no heartbeat outlives the controller.
	Send(Setpoint)
	// SendCommand sends a command once. Its effect shows in the status.
	SendCommand(Command)
}

// Firmware is an autopilot's software.
type Firmware int

// The supported firmwares.
const (
	PX4 Firmware = iota
	ArduPilot
)

func (f Firmware) String() string { return [...]string{"PX4", "ArduPilot"}[f] }

// OffboardModeName returns the name of the mode in which the firmware follows external setpoints.
func (f Firmware) OffboardModeName() string { return [...]string{"OFFBOARD", "GUIDED"}[f] }

// LandedState is the result of the autopilot's land detector, with the values of MAV_LANDED_STATE.
type LandedState uint8

// The landed states. Zero means unknown.
const (
	OnGround LandedState = 1 + iota
	InAir
	TakingOff
	Landing
)

// Status is what an autopilot reports about itself.
type Status struct {
	Firmware Firmware

	Armed, Offboard bool
	ModeCount       uint64 // messages that have reported Armed and Offboard

	LandedState  LandedState
	LandingCount uint64 // messages that have reported LandedState

	// Failsafe is set during a failsafe that setpoints might cancel: PX4 returns to OFFBOARD by
	// itself when they resume.
	Failsafe     bool
	PositionLost bool    // the estimator reports that its position is invalid
	Thrust       float64 // the autopilot's own thrust setpoint, 0 to 1; 0 if it is not reported
	ConfigError  error   // why the autopilot's parameters forbid a hand-over
}

// SetpointKind selects the fields of a [Setpoint] that are commanded.
type SetpointKind int

// The kinds of setpoint.
const (
	// NoSetpoint sends nothing, so that PX4 cannot enter OFFBOARD, or starts its failsafe.
	NoSetpoint SetpointKind = iota
	// VelocitySetpoint commands Velocity and keeps the heading. The autopilot's own loops track it.
	VelocitySetpoint
	// AccelerationSetpoint commands Acceleration and Yaw. Velocity is the expected velocity.
	AccelerationSetpoint
	// AttitudeSetpoint commands Orientation and Thrust.
	AttitudeSetpoint
)

// A Setpoint is the controller's output for an autopilot.
type Setpoint struct {
	Kind         SetpointKind
	Velocity     r3.Vec      // m/s
	Acceleration r3.Vec      // m/s², without gravity
	Yaw          float64     // rad
	Orientation  quat.Number // from the body to the world
	Thrust       float64     // 0 to 1
}

// Bits of POSITION_TARGET_TYPEMASK, which MAVROS shares with MAVLink.
const (
	ignorePosition           = 1 | 2 | 4
	ignoreHorizontalVelocity = 8 | 16
	ignoreVerticalVelocity   = 32
	ignoreAcceleration       = 64 | 128 | 256
	ignoreYaw                = 1024
	ignoreYawRate            = 2048
)

// IgnoreBodyRates is the ATTITUDE_TARGET_TYPEMASK of an [AttitudeSetpoint].
const IgnoreBodyRates = 1 | 2 | 4

// PositionTargetMask returns the POSITION_TARGET_TYPEMASK of a velocity or acceleration setpoint.
//
// For PX4 an acceleration is accompanied by the expected vertical velocity, which leaves its
// velocity loop without an error to act on. With an acceleration alone, PX4 starts no failsafe
// when it loses its position, and takes low thrust in a hover for ground contact.
func (s Setpoint) PositionTargetMask(firmware Firmware) uint16 {
	switch {
	case s.Kind == VelocitySetpoint:
		return ignorePosition | ignoreAcceleration | ignoreYaw | ignoreYawRate
	case firmware == PX4:
		return ignorePosition | ignoreHorizontalVelocity | ignoreYawRate
	}
	return ignorePosition | ignoreHorizontalVelocity | ignoreVerticalVelocity | ignoreYawRate
}

// IsAccelerationMask reports whether a POSITION_TARGET_TYPEMASK is that of an [AccelerationSetpoint],
// with or without yaw.
func IsAccelerationMask(mask uint16) bool {
	return mask&^(ignoreVerticalVelocity|ignoreYaw|ignoreYawRate) == ignorePosition|ignoreHorizontalVelocity
}
