package runner

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/controller"
)

// startPhases disarms a controller that drives the rotors, unless arm_on_start is set.
func (r *Runner) startPhases(cfg controller.Config) error {
	r.mayStopRotors = false
	if !r.latching || cfg.Flight.ArmOnStart || cfg.Wiring.Shadow {
		return nil
	}
	return r.quadrotor.Arm(false)
}

// Arm arms or disarms a quadrotor on the ground.
func (r *Runner) Arm(on bool) error {
	if r.link != nil {
		return r.requestPhase(func() error { return r.handover.RequestArm(on) })
	}
	return r.requestPhase(func() error { return r.quadrotor.Arm(on) })
}

// TakeOff climbs by takeoff.height.
func (r *Runner) TakeOff() error {
	if r.link != nil {
		return r.requestPhase(func() error { return r.handover.RequestTakeoff(r.controller.Design().Config.Flight.TakeoffHeight) })
	}
	return r.requestPhase(r.quadrotor.TakeOff)
}

// Land descends, and disarms on the ground.
func (r *Runner) Land() error {
	if r.link != nil {
		return r.requestPhase(r.handover.RequestLanding)
	}
	return r.requestPhase(r.quadrotor.Land)
}

func (r *Runner) requestPhase(request func() error) error {
	if r.controller.Design().Config.Wiring.Shadow {
		return errors.New("in shadow mode the node flies nothing")
	}
	if err := request(); err != nil {
		return err
	}
	if r.latching && r.quadrotor.Phase() == controller.PhaseDisarmed && r.controller.Mode() == controller.FailsafeMode { // No odometry will carry a disarming to the rotors.
		r.enterFailsafe()
	}
	r.logPhase()
	return nil
}

// logPhase logs a change of the flight phase. Under an autopilot the hand-over is logged instead.
func (r *Runner) logPhase() {
	if phase := r.quadrotor.Phase(); phase != r.loggedPhase && r.link == nil {
		r.loggedPhase = phase
		r.options.Log.Infof("flight phase: %v", phase)
	}
}

// isWithholdingCommands reports whether the plant must be sent nothing. An inner loop is not taken
// over on slow odometry. Rotors are not stopped by a runner that has started disarmed in mid-air.
func (r *Runner) isWithholdingCommands() bool {
	if r.quadrotor == nil {
		return false
	}
	if !r.latching {
		return r.quadrotor.IsOdometryTooSlow()
	}
	const maxRestSpeed = 0.3 // m/s
	r.mayStopRotors = r.mayStopRotors || r.quadrotor.Phase() != controller.PhaseDisarmed || floats.Norm(r.quadrotor.State()[3:], 2) < maxRestSpeed
	return !r.mayStopRotors
}
