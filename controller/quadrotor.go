package controller

import (
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/trajectory"
)

// Quadrotor flies a multirotor. Each odometry sample passes through a time gate, sensor fusion,
// the flight phase, a [Loop] on position and velocity, and an attitude loop.
//
// A new Quadrotor is armed. In the air it holds the pose that it first sees, until it is given a
// reference. On the ground its rotors stay still until a reference is above it.
type Quadrotor struct {
	loop       *Loop
	controller *Controller // the loop's
	inner      *InnerLoop

	sensors sensorStage
	tuning  tuningStage
	output  outputStage

	motion    multirotor.Motion
	outliers  multirotor.OutlierGate
	phases    multirotor.PhaseMachine
	actuation multirotor.Actuation
	guidance  trajectory.Guidance
	failsafe  failsafeStage

	previous         Odometry // the last accepted sample, stamped on the time gate's clock
	hasOdometry      bool
	holdPrecedesJump bool   // the hold was taken from samples that the outlier gate still extrapolates
	lastError        r3.Vec // of the position, at the last step
	lastStepTime     time.Duration
	rateTooLow       bool
	referenceError   error // why the last reference was refused, until it is read
	last             Command

	x, r   []float64
	future [][]float64
}

// Odometry is a quadrotor's state. The world frame is ENU, and the body's is x forward,
// y left, z up.
type Odometry = multirotor.Odometry

// Gravity is the acceleration of free fall, m/s².
const Gravity = multirotor.Gravity

// Yaw returns the heading of an orientation, in rad anticlockwise from the world's x.
func Yaw(q quat.Number) float64 { return multirotor.Yaw(q) }

// Command is what a quadrotor is told, in both forms.
type Command struct {
	Acceleration r3.Vec    // m/s², world frame, without gravity
	Yaw          float64   // rad
	Rotors       []float64 // rad/s, one per rotor; the next call of the controller overwrites them
}

// NewQuadrotor returns the controller for a configuration of kind quadrotor.
func NewQuadrotor(cfg Config) (*Quadrotor, error) {
	loop, err := NewLoop(cfg.withInferredOutput())
	if err != nil {
		return nil, err
	}
	q := &Quadrotor{loop: loop, controller: loop.controller, x: make([]float64, 6), r: make([]float64, 6)}
	if err := q.configureStages(); err != nil {
		return nil, err
	}
	q.phases, q.last.Rotors = newPhaseMachine(q.Design().Config), q.commandLift(0)
	return q, nil
}

// Apply is [Controller.Apply], for the inner loop too.
func (q *Quadrotor) Apply(next *Plan) error {
	if err := q.controller.Apply(next); err != nil {
		return err
	}
	err := q.configureStages()
	q.last.Acceleration = q.inner.Limit(q.last.Acceleration)
	return err
}

// configureStages derives the stages around the position loop from its design.
func (q *Quadrotor) configureStages() error {
	inner, err := newInnerLoop(q.Design())
	if err != nil {
		return err
	}
	q.inner = inner
	q.failsafe.reckoner.SetAirframe(inner.airframe)
	q.configureGuidance()
	q.configureTuning()
	return nil
}

// Reconfigure is [NewPlan] followed by [Quadrotor.Apply].
func (q *Quadrotor) Reconfigure(cfg Config) error {
	plan, err := NewPlan(cfg.withInferredOutput())
	if err != nil {
		return err
	}
	return q.Apply(plan)
}

// EstimateForce takes an external estimate of the disturbing force (N, world frame). See
// [Loop.EstimateAt].
func (q *Quadrotor) EstimateForce(stamp time.Duration, force r3.Vec) bool {
	mass := q.Design().Config.Model.Mass
	return q.loop.EstimateAt(stamp, []float64{force.X / mass, force.Y / mass, force.Z / mass})
}

// Update takes odometry and returns the command in force. The acceleration is new
// when the outcome is [Stepped], and the rotor speeds unless it is [Dropped].
func (q *Quadrotor) Update(odometry Odometry) (Command, Outcome) {
	o, valid := odometry.Normalised()
	timing, outcome := q.loop.admit(o.Stamp, valid, o.Jumped)
	if outcome == Dropped {
		return q.last, Dropped
	}
	q.filterOutlier(&o, timing.Time)
	o.Stamp = timing.Time
	q.updateRateCheck()
	sample := q.getSampleTiming(&o, timing.ClockReset)
	q.fuseSensors(&o, odometry.Stamp, sample)
	q.updateTuning(&o, sample)
	q.updateMotion(&o, sample.afterGap)
	q.updateTrajectory(&o, odometry.Stamp)
	if outcome == Stepped {
		q.stepPosition(&o, timing.Steps, sample.afterGap)
	}
	q.previous, q.hasOdometry = o, true
	q.last.Rotors = q.computeRotorSpeeds(&o, sample, outcome == Stepped)
	return q.last, outcome
}

// stepPosition runs the flight phase, the reference and the position loop.
func (q *Quadrotor) stepPosition(o *Odometry, steps float64, afterGap bool) {
	dt := 0.0
	if q.hasOdometry {
		dt = (o.Stamp - q.lastStepTime).Seconds()
	}
	q.lastStepTime = o.Stamp
	q.updatePhase(o, dt, afterGap)
	trajectory.PutState(q.x, q.sensors.estimate.Position, q.sensors.estimate.Velocity)
	in := Input{State: q.x, Reference: q.r, Grounded: q.actuation.Grounded, Filtered: true}
	in.Future = q.updateReference(o, dt, afterGap)
	q.selectPlan(dt)
	q.controller.slew.Gain = q.phases.Hover.GetGain()
	previous := [3]float64(q.controller.command)
	q.loop.step(o.Stamp, steps, in)
	switch command := linalg.ToVec(q.loop.command); {
	case q.isFreeFlight():
		q.last.Acceleration = q.addFeedforward(q.limitCommand(command, &in), &in, steps)
	case q.actuation != (multirotor.Actuation{}):
		q.overrideCommand(previous, steps)
	default:
		q.last.Acceleration = command
	}
}

// overrideCommand replaces the position loop's command by what the flight phase allows.
func (q *Quadrotor) overrideCommand(previous [3]float64, steps float64) {
	u := q.loop.command
	if u[2] = math.Max(u[2], q.actuation.Lift-Gravity); q.actuation.OpenLoop {
		u[2] = q.actuation.Lift - Gravity
	}
	// The tilt fades out with the lift, so that a probe in wind does not let go at once.
	fade := 0.0
	if !q.actuation.Grounded {
		fade = min(1, q.actuation.Lift/(previous[2]+Gravity))
		fade *= fade * math.Exp(-10*steps/q.Design().Config.Rate)
	}
	u[0], u[1] = fade*previous[0], fade*previous[1]
	if q.actuation.Stopped { // The next take-off starts from the least lift, however soon it comes.
		steps = math.Inf(1)
	}
	q.Design().Limiter.Apply(u, previous[:], steps)
	q.controller.SetApplied(u)
	q.last.Acceleration = linalg.ToVec(u)
}

// State returns the position and velocity of the latest step.
func (q *Quadrotor) State() []float64 { return q.x }
