package autopilot

import (
	"errors"
	"fmt"
	"time"
)

const (
	commandRetryPeriod = 500 * time.Millisecond
	takeoffRetryPeriod = 3 * time.Second // ArduPilot reports a take-off only after its spool-up
	requestTimeout     = 5 * time.Second // for each command of a request
)

type requestKind int

const (
	noRequest requestKind = iota
	armRequest
	takeoffRequest
	handoverRequest
	disarmRequest
	landRequest
)

func (k requestKind) String() string {
	return [...]string{"", "arming", "take-off", "hand-over", "disarming", "landing"}[k]
}

// A request is an operation that the user asked for. Its commands are sent in turn, each
// repeatedly until the status shows its effect.
type request struct {
	kind            requestKind
	height          float64 // m, of a take-off
	enteredOffboard bool

	command               Command
	age, sinceLastAttempt time.Duration // of command
}

func (r *request) needsOffboard() bool {
	return r.kind == armRequest || r.kind == takeoffRequest || r.kind == handoverRequest
}

var (
	errNotOnGround = errors.New("the vehicle is not on the ground")
	errNotAirborne = errors.New("the vehicle is not airborne")
)

// RequestArm selects the offboard mode and arms the vehicle, or disarms it. Both need it on the ground.
func (h *Handover) RequestArm(armed bool) error {
	if armed {
		return h.startGroundRequest(request{kind: armRequest})
	}
	if h.IsLandingExpired() || h.status.LandedState != OnGround {
		return errNotOnGround
	}
	h.request, h.granted = request{kind: disarmRequest}, false
	return nil
}

// RequestTakeoff climbs by height (m) under the autopilot's own loops, and then hands over. It arms
// if necessary, because both firmwares disarm 10 s after arming.
func (h *Handover) RequestTakeoff(height float64) error {
	return h.startGroundRequest(request{kind: takeoffRequest, height: height})
}

func (h *Handover) startGroundRequest(r request) error {
	switch {
	case h.fault != nil:
		return fmt.Errorf("autopilot: %w", h.fault)
	case h.status.LandedState != OnGround || h.isCommanding():
		return errNotOnGround
	}
	h.request = r
	return nil
}

// RequestHandover takes a flying vehicle, and selects the offboard mode if necessary.
func (h *Handover) RequestHandover() error {
	switch {
	case h.fault != nil:
		return fmt.Errorf("autopilot: %w", h.fault)
	case !h.status.Armed || h.status.LandedState == OnGround:
		return errNotAirborne
	}
	h.request = request{kind: handoverRequest}
	return nil
}

// RequestLanding selects the autopilot's landing mode, which disarms after the touch-down.
func (h *Handover) RequestLanding() error {
	if !h.status.Armed || h.status.LandedState == OnGround && !h.isCommanding() {
		return errNotAirborne
	}
	h.startLanding()
	return nil
}

func (h *Handover) startLanding() {
	h.request = request{kind: landRequest, enteredOffboard: h.status.Offboard}
	if h.granted {
		h.state = Descending
	}
}

// advanceRequest sends the command that is due, and returns an error if it has timed out.
func (h *Handover) advanceRequest() error {
	r := &h.request
	if r.kind == noRequest {
		return nil
	}
	kind := r.kind
	command, pending := h.selectCommand()
	if !pending {
		r.kind = noRequest
		return nil
	}
	if r.age, r.sinceLastAttempt = r.age+h.sample.Elapsed, r.sinceLastAttempt+h.sample.Elapsed; command != r.command {
		r.command, r.age, r.sinceLastAttempt = command, 0, requestTimeout
	}
	if r.age > requestTimeout {
		r.kind = noRequest
		return fmt.Errorf("%s failed: the autopilot did not accept it within %s", kind, requestTimeout)
	}
	// PX4 needs setpoints before the mode, so the first attempt waits for a few of them.
	awaitsSetpoints := r.needsOffboard() && h.status.Firmware == PX4 && r.age < commandRetryPeriod/2
	retryPeriod := commandRetryPeriod
	if command.ID == CommandTakeoff {
		retryPeriod = takeoffRetryPeriod
	}
	if r.sinceLastAttempt >= retryPeriod && !awaitsSetpoints {
		r.sinceLastAttempt = 0
		h.link.SendCommand(command)
	}
	return nil
}

// selectCommand returns the request's next command, or false if it is complete or cancelled.
func (h *Handover) selectCommand() (Command, bool) {
	r, status := &h.request, &h.status
	switch {
	case r.enteredOffboard && !status.Offboard: // The landing has begun, or the pilot has intervened.
		return Command{}, false
	case r.kind == landRequest:
		return newLandCommand(status.Firmware), status.Armed && status.LandedState != Landing
	case r.kind == disarmRequest:
		return Command{ID: CommandArm}, status.Armed && status.LandedState == OnGround
	case h.fault != nil:
		return Command{}, false
	case !status.Offboard:
		return newOffboardCommand(status.Firmware), true
	}
	r.enteredOffboard, h.granted = true, true
	switch {
	case r.kind == handoverRequest:
		return Command{}, false
	case !status.Armed:
		return Command{CommandArm, [7]float32{1}}, true
	case r.kind == armRequest:
		return Command{}, false
	case status.Firmware == ArduPilot:
		return Command{CommandTakeoff, [7]float32{6: float32(r.height)}}, status.LandedState == OnGround
	}
	// PX4's take-off command needs an altitude above sea level, which a local estimate lacks.
	h.state, h.climbTarget = Climbing, h.sample.Odometry.Position.Z+r.height
	return Command{}, false
}
