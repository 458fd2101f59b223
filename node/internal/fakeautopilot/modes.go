package fakeautopilot

import (
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

type mode int

const (
	holdMode     mode = iota // also stands for Return and Brake
	offboardMode             // OFFBOARD or GUIDED
	landMode
)

// flightModes is the state of the autopilot's commander.
type flightModes struct {
	mode         mode
	selectedMode mode // by the user. PX4 goes back to it when a failsafe ends.

	heartbeatTime      time.Duration
	heartbeatVelocity  bool          // the last heartbeat enabled PX4's velocity loop
	gcsHeartbeatTime   time.Duration // 0 until one has been received
	gcsFailsafeStarted bool

	takeoffHeight float64 // m; not 0 during ArduPilot's take-off
}

// IsOffboard reports whether the mode is OFFBOARD or GUIDED.
func (a *Autopilot) IsOffboard() bool { return a.mode == offboardMode }

// SetOffboard selects OFFBOARD or GUIDED, or the pilot's position hold, and reports whether the
// autopilot agreed. PX4 needs a heartbeat first.
func (a *Autopilot) SetOffboard(on bool) bool {
	if on {
		return a.selectMode(offboardMode)
	}
	return a.selectMode(holdMode)
}

func (a *Autopilot) selectMode(selected mode) bool {
	if selected == offboardMode && a.firmware == PX4 && !a.isOffboardAvailable() {
		return false
	}
	a.selectedMode, a.Failsafe = selected, false
	a.enterMode(selected)
	return true
}

func (a *Autopilot) enterMode(next mode) {
	if next != a.mode {
		a.mode, a.takeoffHeight = next, 0
		a.holdPosition()
	}
}

func (a *Autopilot) holdPosition() {
	a.setpoint, a.pending = setpoint{}, nil
	a.loops.position, a.loops.velocity, a.loops.acceleration = a.getEstimate().Position, r3.Vec{}, r3.Vec{}
}

func (a *Autopilot) hasExpired(last time.Duration, timeoutParameter string) bool {
	return (a.now - last).Seconds() > a.Parameters[timeoutParameter]
}

// isOffboardAvailable needs a valid position only if the heartbeat asks for the velocity loop.
func (a *Autopilot) isOffboardAvailable() bool {
	return !a.hasExpired(a.heartbeatTime, "COM_OF_LOSS_T") && (a.isPositionValid() || !a.heartbeatVelocity)
}

func (a *Autopilot) receiveHeartbeat(velocity bool) {
	if !a.DropInput {
		a.heartbeatTime, a.heartbeatVelocity, a.Heartbeats = a.now, velocity, a.Heartbeats+1
	}
}

func (a *Autopilot) updateMode() {
	if a.firmware == ArduPilot {
		a.updateArduPilotFailsafes()
		return
	}
	a.Failsafe = a.Armed && (a.selectedMode == offboardMode && !a.isOffboardAvailable() || a.selectedMode == holdMode && !a.isPositionValid())
	switch {
	case !a.Failsafe:
		a.enterMode(a.selectedMode)
	case a.isPositionValid():
		a.enterMode(holdMode)
	default:
		a.enterMode(landMode)
	}
}

func (a *Autopilot) updateArduPilotFailsafes() {
	gcsLost := a.Parameters["FS_GCS_ENABLE"] != 0 && a.gcsHeartbeatTime != 0 && a.hasExpired(a.gcsHeartbeatTime, "FS_GCS_TIMEOUT")
	switch {
	case !a.isPositionValid() && a.now-a.gpsLossTime > deadReckoningTimeout+3*time.Second:
		a.enterMode(landMode)
		a.Failsafe = true
	case gcsLost && !a.gcsFailsafeStarted:
		a.enterMode(holdMode)
		a.Failsafe = true
	case a.setpoint.time != 0 && a.hasExpired(a.setpoint.time, "GUID_TIMEOUT"):
		// It stays in GUIDED. After an attitude it levels, and holds its height but not its position.
		hadAttitude := a.setpoint.axes != nil
		a.holdPosition()
		a.Failsafe, a.isLevelling = true, hadAttitude
	}
	a.gcsFailsafeStarted = gcsLost
}

// executeCommand carries out a MAV_CMD, and reports whether it was accepted.
func (a *Autopilot) executeCommand(id int, params [7]float32) bool {
	const takeoff, setMode, arm = 22, 176, 400
	switch {
	case id == setMode:
		modes := [...]map[[2]float32]mode{PX4: {{6, 0}: offboardMode, {4, 6}: landMode}, ArduPilot: {{4, 0}: offboardMode, {9, 0}: landMode}}
		selected, known := modes[a.firmware][[2]float32(params[1:])]
		return known && params[0] == 1 && a.selectMode(selected)
	case id == arm && a.landed && (params[0] == 0 || a.mode != landMode):
		a.Armed, a.contactTime = params[0] == 1, 0
		return true
	case id == takeoff && a.firmware == ArduPilot && a.Armed && a.landed && a.IsOffboard():
		a.holdPosition()
		a.takeoffHeight, a.landed, a.contactTime = float64(params[6]), false, 0
		return true
	}
	return false
}

// getLandedState returns the MAV_LANDED_STATE.
func (a *Autopilot) getLandedState() uint8 {
	switch {
	case a.landed:
		return 1
	case a.takeoffHeight != 0:
		return 3
	case a.mode == landMode:
		return 4
	}
	return 2
}

// getSystemStatus returns the MAV_STATE: active or critical.
func (a *Autopilot) getSystemStatus() uint8 {
	if a.Failsafe && !a.IsOffboard() {
		return 5
	}
	return 4
}

// isModeReportDue is true at 1 Hz and, on ArduPilot, after a change.
func (a *Autopilot) isModeReportDue(reported *[2]bool) bool {
	current := [2]bool{a.Armed, a.IsOffboard()}
	if a.DropStatus || !a.isDue(1) && (a.firmware == PX4 || current == *reported) {
		return false
	}
	*reported = current
	return true
}
