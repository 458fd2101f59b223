package controller

import (
	"math"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/multirotor"
)

const (
	levellingPeriod      = 4 * time.Millisecond
	maxLevellingInterval = 50 * time.Millisecond // a torque that is held for longer does harm
	levellingTime        = time.Second           // after the last odometry
	assumedRotorDelay    = 0.02                  // s, until the motors are identified

	// A torque is held until it has changed the body rate by maxHeldRateChange (rad/s), or the last body rate has
	// changed the tilt by maxHeldRotation (rad), but at least for minHoldIntervals of the odometry and for minHoldTime.
	maxHeldRateChange = 2
	maxHeldRotation   = 0.15
	minHoldIntervals  = 2.5
	minHoldTime       = 20 * time.Millisecond

	// An acceleration further than maxHeldCorrection (m/s²) from a level hover is not left in force.
	maxHeldCorrection = 1.5
	releasedLiftRatio = 0.97

	// A descent that lasts has either ended or is too slow, so the lift then falls to its minimum.
	spoolDownDelay  = 3 * time.Second
	spoolDownRate   = 0.15 // of the failsafe's lift, per second
	spoolDownPeriod = 100 * time.Millisecond
)

// failsafeStage is the state of a descent without odometry.
type failsafeStage struct {
	reckoner  attitude.DeadReckoner
	actuation multirotor.Actuation
	elapsed   time.Duration // since the last odometry, at the last update; 0 before the first
	levelling bool
}

// observeAttitude keeps the dead reckoning up to date, while odometry arrives.
func (q *Quadrotor) observeAttitude(o *Odometry, dt float64, afterGap bool) {
	if q.phases.DrivesRotors {
		reckoner := &q.failsafe.reckoner
		reckoner.PriorGain, reckoner.MotorLag = 1, q.phases.Hover.ActuatorLag+assumedRotorDelay
		if motor := q.tuning.tuner.Response(); motor.BlockCount > 0 {
			reckoner.PriorGain, reckoner.MotorLag = motor.Actuator.Gain, motor.Actuator.Lag+motor.Actuator.Delay
		}
		reckoner.SetCommand(q.last.Rotors)
		reckoner.Observe(o, dt, q.controller.hasState && !q.actuation.Grounded && !afterGap)
	}
}

func (q *Quadrotor) getCommandedTorque() r3.Vec {
	return q.inner.airframe.Allocator.Propulsion.ComputeWrench(q.last.Rotors).Torque
}

// GetHoldTime returns for how long the last command may stay in force without odometry, and the least that
// this time can be for any command. Both are [Quadrotor.Timeout] unless rotor speeds are commanded and
// failsafe.timeout is unset. A large torque or body rate then shortens it, since holding on would overturn the vehicle.
func (q *Quadrotor) GetHoldTime() (current, shortest time.Duration) {
	timeout, interval := q.Timeout(), q.loop.timeGate.SampleInterval()
	if !q.phases.DrivesRotors || q.Design().Config.Failsafe.Timeout > 0 || interval == 0 || q.last.Rotors == nil {
		return timeout, timeout
	}
	shortest = min(timeout, max(toDuration(minHoldIntervals*interval.Seconds()), minHoldTime))
	torque, inertia := r3.Sub(q.getCommandedTorque(), q.failsafe.reckoner.Trim()), q.inner.airframe.Inertia
	rate := q.previous.AngularVelocity
	seconds := min(maxHeldRateChange/math.Hypot(torque.X/inertia.X, torque.Y/inertia.Y), maxHeldRotation/math.Hypot(rate.X, rate.Y))
	return max(shortest, toDuration(min(seconds, timeout.Seconds()))), shortest
}

// ReleaseCorrection returns a level command that about holds the vehicle's weight, if the command in force
// differs from that by more than maxHeldCorrection. An attitude loop keeps its last command until its own
// timeout, so it should be sent this one when the odometry times out. Call it before [Quadrotor.Failsafe].
func (q *Quadrotor) ReleaseCorrection() (command Command, needed bool) {
	command = q.last
	command.Acceleration = q.inner.Limit(r3.Vec{Z: releasedLiftRatio*q.phases.Hover.GetMean() - Gravity})
	airborne := q.controller.hasState && !q.actuation.Grounded && !q.controller.standby
	return command, airborne && r3.Norm(r3.Sub(q.last.Acceleration, command.Acceleration)) > maxHeldCorrection
}

// beginFailsafe must be called while the last command is still in force.
func (q *Quadrotor) beginFailsafe() multirotor.Actuation {
	f := &q.failsafe
	f.reckoner.SetCommand(q.last.Rotors)
	f.actuation, f.elapsed, f.levelling = q.phases.EnterFailsafe(), 0, false
	return f.actuation
}

// UpdateFailsafe refines the rotor speeds of [Quadrotor.Failsafe] as time passes. It levels a vehicle
// that was tilted or rotating, by dead reckoning, and later lowers the thrust to its minimum. elapsed is
// the time since the last odometry. Call it straight after Failsafe, and then whenever next has passed.
// changed says that the command is new.
func (q *Quadrotor) UpdateFailsafe(elapsed time.Duration) (command Command, changed bool, next time.Duration) {
	f := &q.failsafe
	interval, isFirst := elapsed-f.elapsed, f.elapsed == 0
	if next = spoolDownPeriod; elapsed < levellingTime && (isFirst || f.levelling) {
		next = levellingPeriod
	}
	if !q.phases.DrivesRotors || f.actuation.Stopped || !isFirst && interval < next {
		return q.last, false, next
	}
	f.elapsed = elapsed
	f.reckoner.Predict(min(interval, levellingTime).Seconds())
	var torque r3.Vec
	switch {
	case isFirst:
		// On the ground the predicted rotation does not happen, and cancelling it would tip the vehicle over.
		f.levelling = !f.actuation.Grounded && !q.phases.MayTouchGround() && f.reckoner.NeedsLevelling()
		f.reckoner.SetCommand(q.last.Rotors)
		return q.last, false, next
	case f.levelling && elapsed < levellingTime && interval < maxLevellingInterval:
		torque = f.reckoner.ComputeLevellingTorque()
	case f.levelling:
		torque = f.reckoner.Trim()
	case elapsed < spoolDownDelay:
		return q.last, false, next
	}
	lift := f.actuation.Lift * (1 - spoolDownRate*max(0, elapsed-spoolDownDelay).Seconds())
	q.last.Acceleration = q.inner.Limit(r3.Vec{Z: lift - Gravity})
	q.last.Rotors = q.inner.mixAtMostThrust(q.inner.airframe.Mass*(Gravity+q.last.Acceleration.Z), torque)
	f.reckoner.SetCommand(q.last.Rotors)
	return q.last, true, next
}
