package controller

import (
	"errors"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/trajectory"
)

// FlightPhase is a quadrotor's phase of flight. docs/safety.md draws the transitions.
type FlightPhase = multirotor.FlightPhase

// The phases.
const (
	PhaseDisarmed = multirotor.Disarmed
	PhaseLanded   = multirotor.Landed
	PhaseSpoolUp  = multirotor.SpoolUp
	PhaseTakeOff  = multirotor.TakeOff
	PhaseFlight   = multirotor.Flight
	PhaseLanding  = multirotor.Landing
)

// The lowest odometry rates at which a quadrotor takes over, in Hz.
const (
	MinOdometryRate      = 6
	MinRotorOdometryRate = 25 // with output: rotor_speeds, whose attitude loop runs on the odometry
)

const (
	takeOffLookahead    = time.Second // at which a rising trajectory starts the spool-up
	goalHeightTolerance = 0.05        // m
	maxLiftOffLead      = 0.05        // m
	landingDepth        = 10_000      // m, of the target of a landing
)

var errNoOdometry = errors.New("no odometry is arriving")

func newPhaseMachine(cfg Config) multirotor.PhaseMachine {
	getVertical := func(values []float64) float64 { return values[len(values)-1] }
	p := multirotor.NewPhaseMachine(getVertical(cfg.Model.Lag) + getVertical(cfg.Model.Delay))
	p.DrivesRotors, p.Passive = cfg.Wiring.Output == OutputRotorSpeeds, cfg.Wiring.Shadow
	return p
}

// Phase returns the phase of flight.
func (q *Quadrotor) Phase() FlightPhase { return q.phases.Phase }

// Grounded reports whether the vehicle is on the ground, where nothing is learned.
func (q *Quadrotor) Grounded() bool { return q.actuation.Grounded }

// Arm arms or disarms a vehicle on the ground. Arming discards every earlier reference, and the
// rotors stay still until a take-off.
func (q *Quadrotor) Arm(on bool) error {
	if !on {
		return q.phases.Disarm()
	}
	if q.Phase() != PhaseDisarmed {
		return nil
	}
	if err := q.CheckOdometryRate(); err != nil {
		return err
	}
	q.guidance.DiscardPending()
	q.guidance.Hold(q.motion.Position, q.previous.Yaw())
	q.phases.Arm()
	return nil
}

// TakeOff climbs by takeoff.height from the ground. During a landing it aborts the descent, and
// climbs by as much.
func (q *Quadrotor) TakeOff() error {
	if !q.controller.hasState {
		return errNoOdometry
	}
	if err := q.CheckOdometryRate(); err != nil {
		return err
	}
	if err := q.phases.RequestTakeOff(&q.motion); err != nil {
		return err
	}
	q.guidance.GoTo(r3.Add(q.motion.Position, r3.Vec{Z: q.Design().Config.Flight.TakeoffHeight}))
	return nil
}

// Land descends on the spot, and disarms on the ground. References are ignored meanwhile.
func (q *Quadrotor) Land() error {
	if q.controller.standby {
		return errors.New(ReasonStandby)
	}
	if q.Phase() == PhaseLanding {
		return nil
	}
	q.phases.RequestLanding()
	reference, limits := q.guidance.Governor.Reference(), q.guidance.Governor.Horizontal
	brakingTime := r3.Norm(reference.Velocity)/limits.Acceleration/2 + limits.Acceleration/limits.Jerk
	q.guidance.GoTo(r3.Add(r3.Add(reference.Position, r3.Scale(brakingTime, reference.Velocity)), r3.Vec{Z: -landingDepth}))
	return nil
}

// Standby is [Controller.Standby], for an autopilot that arms, takes off and disarms. Meanwhile the
// reference follows the vehicle. At the hand-over the vehicle must be in the air, and its pose is held.
func (q *Quadrotor) Standby(on bool) {
	if on != q.controller.standby {
		q.phases.External, q.actuation = true, multirotor.Actuation{}
		q.phases.TakeOver(&q.motion)
		q.guidance.DiscardPending()
	}
	q.controller.Standby(on)
}

// CheckOdometryRate returns an error if the odometry is too slow to take over the vehicle.
func (q *Quadrotor) CheckOdometryRate() error {
	if !q.rateTooLow {
		return nil
	}
	return fmt.Errorf("the odometry arrives at %.3g Hz, expected at least %g Hz", 1/q.loop.timeGate.SampleInterval().Seconds(), q.getMinOdometryRate())
}

// IsOdometryTooSlow reports whether [Quadrotor.CheckOdometryRate] returns an error. It does not allocate.
func (q *Quadrotor) IsOdometryTooSlow() bool { return q.rateTooLow }

func (q *Quadrotor) getMinOdometryRate() float64 {
	if q.phases.DrivesRotors {
		return MinRotorOdometryRate
	}
	return MinOdometryRate
}

// updateRateCheck has hysteresis below the stated rate, for jitter.
func (q *Quadrotor) updateRateCheck() {
	ratio := q.loop.timeGate.SampleInterval().Seconds() * q.getMinOdometryRate()
	q.rateTooLow = ratio > 1.2 || q.rateTooLow && ratio > 1.02
}

func (q *Quadrotor) updatePhase(o *Odometry, dt float64, afterGap bool) {
	if q.controller.standby {
		return
	}
	observation := multirotor.Observation{
		Dt: dt, AfterGap: afterGap, Motion: &q.motion, Lift: q.last.Acceleration.Z + Gravity,
		Reference: q.guidance.Governor.Reference().Position, GoalHeight: math.NaN(),
		AtGoalHeight:   math.Abs(q.guidance.Governor.Offset().Z) < goalHeightTolerance,
		TiltCosine:     getThrustAxis(o).Z,
		RateSufficient: !q.rateTooLow,
	}
	if tracker := q.output.tracker; tracker != nil && !q.actuation.Grounded && !afterGap {
		observation.DeliveredLift = tracker.SpecificThrust() * observation.TiltCosine
	}
	if q.phases.Passive {
		observation.Lift = q.controller.command[2] + Gravity // as given to SetApplied
	}
	if q.guidance.IsRequested() {
		observation.GoalHeight = max(q.guidance.GetTarget(o.Stamp).Position.Z, q.guidance.GetTarget(o.Stamp+takeOffLookahead).Position.Z)
	}
	wasGrounded := q.actuation.Grounded
	if q.actuation = q.phases.Update(&observation); wasGrounded && !q.actuation.Grounded {
		// The reference may have run ahead of a vehicle that was slow to lift off.
		start := trajectory.Point{Position: q.guidance.Governor.Reference().Position, Velocity: q.motion.Velocity}
		start.Position.Z, start.Velocity.Z = min(start.Position.Z, q.motion.Position.Z+maxLiftOffLead), max(start.Velocity.Z, 0)
		q.guidance.Restart(o.Stamp-toDuration(dt), start)
	}
}

// Failsafe enters the failsafe and returns its command, which is also the one to leave behind at
// shutdown. In the air the rotors turn alike, a little slower than they need to hover. They stop
// only if the vehicle is disarmed or has landed. An autopilot should be sent nothing.
func (q *Quadrotor) Failsafe() Command {
	q.controller.Failsafe()
	actuation := q.beginFailsafe()
	q.last.Acceleration = q.inner.Limit(r3.Vec{Z: actuation.Lift - Gravity})
	if actuation.Stopped {
		q.last.Rotors = q.commandLift(0)
	} else {
		q.last.Rotors = q.commandLift(Gravity + q.last.Acceleration.Z)
	}
	if !q.controller.standby { // The next command continues from this one.
		q.controller.initActuatorStates([]float64{0, 0, q.last.Acceleration.Z})
	}
	return q.last
}
