package fakeautopilot

import (
	"math"
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	minThrust          = 0.12
	landingSpeed       = 0.7 // m/s
	hoverEstimatorTime = 4.0 // s

	contactDelay = time.Second / 3
	landedDelay  = time.Second
	disarmDelay  = 3 * time.Second
)

// Bits of ArduPilot's GUID_OPTIONS.
const (
	thrustAsThrust          = 8
	noVelocityStabilization = 32
)

// A setpoint is an external command, in ENU. A component that is not controlled is NaN.
type setpoint struct {
	time                   time.Duration // of its arrival
	velocity, acceleration r3.Vec
	yaw                    float64

	axes   *basis // the body's forward, left and up axes, if the command is an attitude
	thrust float64
}

// newPositionTarget applies a POSITION_TARGET_TYPEMASK. It reports false for one that is not
// supported: by this fake, or by ArduPilot, which needs all three axes of a vector.
func newPositionTarget(firmware Firmware, mask uint16, velocity, acceleration r3.Vec, yaw float64) (setpoint, bool) {
	for bit, value := range map[uint16]*float64{
		8: &velocity.X, 16: &velocity.Y, 32: &velocity.Z, 64: &acceleration.X, 128: &acceleration.Y, 256: &acceleration.Z, 1024: &yaw,
	} {
		if mask&bit != 0 {
			*value = math.NaN()
		}
	}
	const ignorePosition, force = 7, 512
	isSupported := mask&(ignorePosition|force) == ignorePosition && (firmware == PX4 || math.IsNaN(velocity.X) == math.IsNaN(velocity.Z))
	return setpoint{velocity: velocity, acceleration: acceleration, yaw: yaw}, isSupported
}

// flightControl is the state of the autopilot's position controller and land detector.
type flightControl struct {
	pending  []setpoint // still on the link
	setpoint setpoint   // in force, unless its time is 0
	loops    cascade
	yaw      float64

	isLevelling   bool    // ArduPilot's attitude setpoint has timed out
	thrust        float64 // the setpoint that is reported
	hoverEstimate float64

	contactTime time.Duration // for which the conditions of ground contact have held
	landed      bool
}

func (a *Autopilot) receiveSetpoint(s setpoint) {
	if a.DropInput {
		return
	}
	a.Setpoints++
	if s.time = a.now; a.IsOffboard() {
		a.pending = append(a.pending, s)
	}
}

// receiveMAVLinkSetpoint takes a message that is PX4's heartbeat too.
func (a *Autopilot) receiveMAVLinkSetpoint(s setpoint, isSupported bool) {
	if !isSupported {
		a.Refused++
		return
	}
	a.receiveHeartbeat(s.axes == nil && !math.IsNaN(s.velocity.Z))
	a.receiveSetpoint(s)
}

// computeCommand is one run of the flight controller.
func (a *Autopilot) computeCommand() bodyCommand {
	for len(a.pending) > 0 && a.now-a.pending[0].time >= latency+a.ExtraDelay {
		a.setpoint, a.pending, a.takeoffHeight = a.pending[0], a.pending[1:], 0
		a.isLevelling, a.Failsafe = false, false
	}
	s := a.setpoint
	if a.landed && a.Armed && (s.axes != nil || a.firmware == PX4 && (s.velocity.Z > 0 || s.acceleration.Z > 0)) {
		a.landed, a.contactTime = false, 0 // An upward setpoint is a take-off.
	}
	if a.landed || !a.Armed {
		a.thrust, a.loops = 0, cascade{position: a.getEstimate().Position}
		a.detectLanding(a.contactTime > 0)
		return bodyCommand{yaw: a.body.Yaw}
	}
	if s.axes != nil {
		return a.followAttitude(s)
	}
	acceleration, climbRate := a.computeAcceleration(s)
	acceleration = r3.Scale(1+a.GainError, acceleration)
	vertical := max(minThrust, a.hoverEstimate*(1+acceleration.Z/gravity))
	slope := r3.Scale(1/max(gravity/2, gravity+acceleration.Z), r3.Vec{X: acceleration.X, Y: acceleration.Y})
	command := a.newBodyCommand(slope, vertical)
	if a.firmware == PX4 && a.body.Position.Z > 0 {
		a.hoverEstimate += dt / hoverEstimatorTime * (trueHoverThrust*a.body.mass - a.hoverEstimate)
	}

	// Under accelerations alone, PX4 takes low thrust in a hover for ground contact, and cuts the thrust.
	velocity := a.getEstimate().Velocity
	isLowThrust := vertical <= minThrust+0.6*(a.hoverEstimate-minThrust)
	needsNoDescent := a.firmware == PX4 && a.IsOffboard() && !a.heartbeatVelocity
	isLowThrust = isLowThrust && (a.firmware == PX4 || a.body.Position.Z <= 0) // ArduPilot needs its minimum thrust.
	a.detectLanding(isLowThrust && math.Abs(velocity.Z) < 0.25 && (climbRate < -0.275 || needsNoDescent))
	if a.contactTime >= contactDelay {
		command.thrust = 0
	}
	return command
}

// newBodyCommand takes the vertical part of the thrust. ArduPilot reports that, and PX4 the whole.
func (a *Autopilot) newBodyCommand(slope r3.Vec, verticalThrust float64) bodyCommand {
	command := bodyCommand{slope: slope, yaw: a.yaw, thrust: verticalThrust / a.body.getThrustAxis().Z}
	if a.thrust = verticalThrust; a.firmware == PX4 {
		command.thrust = verticalThrust * math.Sqrt(1+r3.Norm2(slope))
		a.thrust = command.thrust
	}
	return command
}

// computeAcceleration returns the output of the position loops, and their climb rate setpoint or NaN.
func (a *Autopilot) computeAcceleration(s setpoint) (r3.Vec, float64) {
	state, loops := a.getEstimate(), &a.loops
	a.isLevelling = a.isLevelling && a.IsOffboard()
	if s.time != 0 && !math.IsNaN(s.yaw) {
		a.yaw = s.yaw
	}
	switch {
	case a.mode == landMode:
		loops.position, loops.velocity = state.Position, r3.Vec{Z: -landingSpeed}
	case a.takeoffHeight != 0:
		if loops.position.Z = min(a.takeoffHeight, loops.position.Z+dt); state.Position.Z > a.takeoffHeight-0.1 {
			loops.position.Z, a.takeoffHeight = a.takeoffHeight, 0
		}
	case s.time == 0:
	case a.firmware == PX4:
		return loops.followSetpoint(s, state), s.velocity.Z
	default:
		loops.shapeSetpoint(s, a.Parameters["PSC_JERK_NE"], a.Parameters["PSC_JERK_D"])
	}
	isUnstabilized := a.IsOffboard() && a.takeoffHeight == 0 && int(a.Parameters["GUID_OPTIONS"])&noVelocityStabilization != 0
	if a.isLevelling || isUnstabilized || a.mode == landMode && !a.isPositionValid() {
		loops.disableHorizontal(state)
	}
	return loops.trackTargets(state), loops.velocity.Z
}

func (a *Autopilot) followAttitude(s setpoint) bodyCommand {
	state, forward, up := a.getEstimate(), s.axes[0], s.axes[2]
	a.yaw = math.Atan2(forward.Y, forward.X)
	slope := r3.Scale((1+a.GainError)/up.Z, r3.Vec{X: up.X, Y: up.Y})
	a.detectLanding(false)
	if a.firmware == PX4 {
		a.thrust, a.loops.integral = s.thrust, r3.Vec{}
		return bodyCommand{slope: slope, yaw: a.yaw, thrust: s.thrust}
	}
	// ArduPilot's loops will restart from the present state and lean angle.
	a.loops = cascade{position: state.Position, velocity: state.Velocity, integral: r3.Scale(gravity, a.body.slope)}
	if int(a.Parameters["GUID_OPTIONS"])&thrustAsThrust == 0 { // The thrust field is a climb rate.
		return a.newBodyCommand(slope, a.hoverEstimate*(1+4*(5*(s.thrust-0.5)-state.Velocity.Z)/gravity))
	}
	return a.newBodyCommand(slope, s.thrust)
}

// detectLanding also disarms after a landing, which ArduPilot does only in its landing mode.
func (a *Autopilot) detectLanding(isContact bool) {
	if a.contactTime += tick; !isContact {
		a.contactTime = 0
	}
	if a.contactTime >= contactDelay && a.contactTime-tick < contactDelay && a.body.Position.Z > 0.3 {
		a.FalseContacts++
	}
	a.landed = a.landed || a.contactTime >= landedDelay
	if a.contactTime >= disarmDelay && (a.firmware == PX4 || a.mode == landMode) {
		a.Armed = false
	}
}
