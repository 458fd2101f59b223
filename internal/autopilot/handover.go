package autopilot

import (
	"errors"
	"fmt"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
)

// StatusTimeout is the maximum age of an autopilot status message, measured on odometry timestamps
// so that it also suits a simulator. Autopilots repeat their status at 1 Hz or more.
const StatusTimeout = 3500 * time.Millisecond

const (
	minClimbSpeed, maxClimbSpeed = 0.3, 1.0 // m/s, during a take-off on PX4
	descentSpeed                 = 0.7      // m/s, until the autopilot has entered its landing mode

	// Control is lost if the velocity error, once below settledVelocityError, exceeds maxVelocityError.
	// The autopilot's own loops then take over: they do not depend on the link, whose delay may be the cause.
	settledVelocityError, maxVelocityError = 1.0, 3.0 // m/s

	holdRepeatCount = 3 // copies of the last setpoint, because a link may lose some
)

// State says what may be sent to an autopilot.
type State int

// The states of the hand-over.
const (
	Inactive   State = iota // nothing
	Standby                 // to PX4, zero velocity, without which it cannot enter OFFBOARD
	Climbing                // to PX4, the upward velocity of a requested take-off
	Active                  // the controller's commands
	Descending              // a downward velocity, until the autopilot has entered its landing mode
)

// Config configures a [Handover].
type Config struct {
	Attitude    bool    // send attitude and thrust, instead of acceleration
	HoverThrust float64 // initial estimate, 0 to 1
	Shadow      bool    // the link sends nothing, so the controller needs no grant to follow another's flight
}

// A Sample is the input of one step of the hand-over.
type Sample struct {
	Odometry      multirotor.Odometry // with the velocity in the world frame
	Elapsed       time.Duration       // since the previous sample
	VelocityError float64             // m/s, from the controller's reference
	MaxTilt       float64             // rad
	OdometryError error               // why the controller cannot fly on this odometry
	GroundContact bool                // the controller's own land detector reports a touch-down
}

// Handover decides whether the controller flies the vehicle, and turns its commands into setpoints.
//
// The controller needs a grant: a switch to the offboard mode that was observed, or an explicit
// request. The grant ends with the mode, with the flight, and with any fault in the air, so the
// controller never resumes by itself.
type Handover struct {
	link     Link
	isShadow bool
	output   outputStage

	status        Status
	sample        Sample
	mode, landing statusTimer
	fault         error // why the controller must not fly

	state       State
	description string
	granted     bool
	hasSettled  bool // since the hand-over
	request     request
	climbTarget float64 // m; valid while Climbing
	holdsLeft   int     // zero-velocity setpoints still to send after a hand-back
}

// NewHandover returns an Inactive hand-over.
func NewHandover(link Link, config Config) Handover {
	return Handover{link: link, isShadow: config.Shadow, output: newOutputStage(config), description: "no odometry", fault: errors.New("no odometry")}
}

// statusTimer expires one kind of status message.
type statusTimer struct {
	count     uint64
	remaining time.Duration
}

// advance restarts the timer if count has changed, and reports whether the message is still valid.
func (t *statusTimer) advance(elapsed time.Duration, count uint64) bool {
	t.remaining = max(0, t.remaining-elapsed)
	if count != t.count {
		t.count, t.remaining = count, StatusTimeout
	}
	return t.remaining > 0
}

var (
	errStatusUnknown = errors.New("its status is unknown")
	errControlLost   = errors.New("the vehicle does not follow the commands; check the delay of the link")
	errPositionLost  = errors.New("its position estimate is invalid")
)

// Update returns the state for a sample. The error reports a hand-back, or a request that has timed out.
func (h *Handover) Update(sample Sample) (State, error) {
	previous, wasModeKnown := h.status, !h.IsModeExpired() && sample.Elapsed < StatusTimeout
	h.status, h.sample = h.link.Status(), sample
	h.fault = h.findFault()
	h.updateGrant(previous, wasModeKnown)
	if h.state == Active && h.granted && !h.isShadow && (sample.GroundContact || h.status.LandedState == OnGround) {
		h.startLanding()
	}
	err := h.advanceRequest()

	wasCommanding, wasActive := h.isCommanding(), h.state == Active
	h.state, h.description = h.selectState()
	if wasCommanding && h.state == Inactive {
		if h.holdsLeft = holdRepeatCount; h.fault != nil {
			err = fmt.Errorf("giving the vehicle back: %w", h.fault)
		}
	}
	h.hasSettled = wasActive && h.state == Active && !h.isShadow && (h.hasSettled || sample.VelocityError < settledVelocityError)
	h.output.update(sample, h.status, h.state == Active)
	return h.state, err
}

func (h *Handover) findFault() error {
	modeValid := h.mode.advance(h.sample.Elapsed, h.status.ModeCount)
	landingValid := h.landing.advance(h.sample.Elapsed, h.status.LandingCount)
	switch {
	case !modeValid || !landingValid:
		return errStatusUnknown
	case h.status.ConfigError != nil:
		return h.status.ConfigError
	case h.status.PositionLost:
		return errPositionLost
	case h.hasSettled && h.sample.VelocityError > maxVelocityError:
		return errControlLost
	}
	return h.sample.OdometryError
}

func (h *Handover) updateGrant(previous Status, wasModeKnown bool) {
	disarmed := previous.Armed && !h.status.Armed
	faultInFlight := h.fault != nil && (h.status.LandedState != OnGround || h.isCommanding())
	switch {
	case h.isShadow:
		h.granted = h.status.Offboard
	case !h.status.Offboard || !wasModeKnown || disarmed || faultInFlight:
		h.granted = false
	case !previous.Offboard:
		// If PX4 enters OFFBOARD while nothing is sent to it, another program is sending.
		h.granted = h.status.Firmware == ArduPilot || h.state == Standby
	}
}

func (h *Handover) selectState() (State, string) {
	status := &h.status
	switch {
	case h.fault != nil:
		return Inactive, h.fault.Error()
	case h.granted && h.state == Descending:
		return Descending, "landing"
	case h.granted && h.state == Climbing && h.sample.Odometry.Position.Z < h.climbTarget:
		return Climbing, "taking off"
	case !status.Armed:
		return h.selectGroundState(), "not armed"
	case status.LandedState != InAir:
		return h.selectGroundState(), "not airborne"
	case h.granted:
		return Active, "has handed over"
	case status.Offboard:
		return Inactive, [...]string{
			PX4:       "in OFFBOARD without a hand-over: switch to it again, or call ~/handover",
			ArduPilot: "in GUIDED without a hand-over: switch to it again, or call ~/handover",
		}[status.Firmware]
	case status.Failsafe && !h.request.needsOffboard():
		return Inactive, "in failsafe: select another mode first, or call ~/handover"
	}
	return Standby, [...]string{PX4: "ready for OFFBOARD", ArduPilot: "ready for GUIDED"}[status.Firmware]
}

func (h *Handover) selectGroundState() State {
	if h.granted && h.status.Armed || h.request.needsOffboard() {
		return Standby
	}
	return Inactive
}

// isCommanding reports whether the vehicle is following setpoints that must not stay in force.
func (h *Handover) isCommanding() bool { return h.state > Standby }

// Send sends the setpoint for the state, given the controller's acceleration (m/s²) and yaw (rad).
func (h *Handover) Send(acceleration r3.Vec, yaw float64) {
	setpoint := Setpoint{Kind: VelocitySetpoint}
	switch {
	case h.state == Active:
		setpoint = h.output.convert(acceleration, yaw)
	case h.state == Climbing:
		setpoint.Velocity.Z = min(maxClimbSpeed, minClimbSpeed+h.climbTarget-h.sample.Odometry.Position.Z)
	case h.state == Descending:
		setpoint.Velocity.Z = -descentSpeed
	case h.state == Standby && h.status.Firmware == PX4: // On ArduPilot a setpoint would abort its take-off.
	case h.holdsLeft > 0 && h.status.Offboard:
		h.holdsLeft--
	default:
		setpoint.Kind, h.holdsLeft = NoSetpoint, 0
	}
	h.link.Send(setpoint)
}

// Interrupt leaves the vehicle with zero velocity when odometry times out or the controller stops.
// Otherwise the last command would stay in force until the autopilot's own timeout, after which
// ArduPilot holds no position if that command was an attitude.
func (h *Handover) Interrupt() {
	if h.isCommanding() {
		for range holdRepeatCount {
			h.link.Send(Setpoint{Kind: VelocitySetpoint})
		}
	}
}

// State returns the result of the last Update.
func (h *Handover) State() State { return h.state }

// Fault returns the reason why the controller must not fly, or nil.
func (h *Handover) Fault() error { return h.fault }

// IsModeExpired reports whether the autopilot's mode is unknown or older than [StatusTimeout].
func (h *Handover) IsModeExpired() bool { return h.mode.remaining == 0 }

// IsLandingExpired reports whether the autopilot's landed state is unknown or older than [StatusTimeout].
func (h *Handover) IsLandingExpired() bool { return h.landing.remaining == 0 }

// String describes the state and its cause.
func (h *Handover) String() string { return h.description }
