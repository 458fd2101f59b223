package controller

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/autotune"
	"github.com/prodr/prodr/internal/background"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// tuningLatency is the time from the tuner's decision to the use of its design, in seconds.
const tuningLatency = 0.06

// maxExcitedThrustRatio is the fraction of limits.thrust above which nothing is identified.
const maxExcitedThrustRatio = 0.85

// tuningStage is the state of self-tuning.
type tuningStage struct {
	tuner *autotune.Tuner
	// The tuner's plant is one of these.
	rotors    *autotune.Rotors
	autopilot *autotune.Autopilot

	configured       *Design
	plans            tunedPlans // the newest that are ready
	redesign         background.Task[*tunedPlans]
	oscillationCount int64 // the supervisor's, at the last step
}

// tunedPlans are the position loop at the tuned stiffness and at a soft one, and the attitude loop
// that gives both their actuator.
type tunedPlans struct {
	tuned, soft *Plan
	tracker     attitude.Tuning
}

// Tuning is the state of a quadrotor's self-tuning.
type Tuning struct {
	// Stiffness and VerticalStiffness are those in use, in the unit of cost.stiffness.
	Stiffness, VerticalStiffness float64
	// FallingBack says that a large error, a gap or ground contact has selected softer gains, for the moment.
	FallingBack bool
	// Lag and Delay (s) are those of the motors or, under an autopilot, of its attitude loop. They are zero
	// until they have been identified.
	Lag, Delay float64
	Drag       float64 // horizontal, per unit of speed, 1/s
	IMUWeight  float64 // from 0 to 1: how far the accelerometer is relied on
}

// Tuning returns what self-tuning has found.
func (q *Quadrotor) Tuning() Tuning {
	weights, actuator := q.Design().Problem.Rx, q.tuning.tuner.Response().Actuator
	return Tuning{
		Stiffness: weights.At(0, 0), VerticalStiffness: weights.At(2, 2), FallingBack: q.tuning.tuner.IsFallingBack(),
		Lag: actuator.Lag, Delay: actuator.Delay, Drag: q.output.drag.Drag(), IMUWeight: q.sensors.filter.AccelerometerWeight(),
	}
}

// getStartingStiffness returns cost.stiffness or, if that is unset, the value that self-tuning starts from on an axis.
func getStartingStiffness(cfg Config, axis int) float64 {
	const rotorStiffness = 4e4
	switch {
	case cfg.Cost.Stiffness > 0:
		return cfg.Cost.Stiffness
	case cfg.Wiring.Output == OutputRotorSpeeds:
		return rotorStiffness
	}
	lag := cfg.Model.Lag[0]
	return autotune.ComputeStiffness(autotune.ComputeSoftFrequency(lag+cfg.Model.Delay[0], getMaxJerk(cfg, axis)), lag)
}

// getMaxJerk returns limits.rate on an axis, or +Inf.
func getMaxJerk(cfg Config, axis int) float64 {
	if rate := cfg.Limits.Rate[min(axis, len(cfg.Limits.Rate)-1)]; rate > 0 {
		return rate
	}
	return math.Inf(1)
}

// configureTuning starts self-tuning from the plan in use. What has been identified is kept.
func (q *Quadrotor) configureTuning() {
	d, t := q.Design(), &q.tuning
	cfg, getAxis := d.Config, func(index int) autotune.Axis {
		return autotune.Axis{Stiffness: d.Problem.Rx.At(index, index), Actuator: d.Problem.Actuators[index]}
	}
	initial := autotune.Design{Lateral: getAxis(0), Vertical: getAxis(2)}
	frequency := autotune.ComputeFrequency(initial.Lateral.Stiffness, initial.Lateral.Actuator.Lag)
	// The paper's learner, and a safe set that is given in numbers, belong to one design.
	fixed := cfg.Cost.Stiffness > 0 || cfg.Learner == Paper || cfg.SafeSet.Radius > 0
	t.redesign.Cancel()
	t.configured, t.plans = d, tunedPlans{tuned: q.controller.plan, soft: q.controller.plan}
	if cfg.Wiring.Output != OutputRotorSpeeds || cfg.Wiring.Shadow {
		if t.autopilot == nil {
			t.autopilot = autotune.NewAutopilot(d.Problem.Period())
		}
		t.autopilot.Configure(initial, getMaxJerk(cfg, 0), !fixed)
		t.tuner = autotune.NewTuner(t.autopilot, frequency, fixed)
	} else {
		if t.rotors == nil {
			t.rotors = autotune.NewRotors(q.inner.airframe, d.Problem.Period())
			q.output.tracker = attitude.NewTracker(q.inner.airframe, attitude.Tuning{})
		}
		t.rotors.Initial, t.rotors.Feedback = initial, cfg.Attitude.getFeedback()
		t.rotors.SetMaxJerk(getMaxJerk(cfg, 0), frequency)
		t.tuner = autotune.NewTuner(t.rotors, frequency, fixed)
		q.output.tracker.Tuning = t.rotors.TuneTracker(frequency, initial)
	}
	if !fixed {
		t.plans.tuned = q.controller.plan.withMaxJerk(t.tuner.GetRecoveryJerk())
		t.plans.soft = t.plans.tuned
		if tracker := q.output.tracker; tracker != nil {
			t.plans.tracker = tracker.Tuning
		}
	}
}

// updateTuning feeds one sample to the tuner, and starts the redesign that it asks for.
func (q *Quadrotor) updateTuning(o *Odometry, timing sampleTiming) {
	t, tracker := &q.tuning, q.output.tracker
	if plans, ok := t.redesign.Poll(timing.interval); ok && plans != nil {
		t.plans = *plans
	}
	if timing.afterClockStep && tracker == nil { // The few samples that it costs are brief beside an autopilot's lag.
		t.tuner.DiscardSignals()
		return
	}
	if !q.isFreeFlight() || q.phases.Hover.IsHeldDown() || timing.afterGap || o.Jumped {
		t.tuner.Interrupt()
		return
	}
	// Near full thrust the excitation's torque would be taken from the lift.
	if cfg := &q.Design().Config; cfg.Model.Mass*(q.last.Acceleration.Z+Gravity) > maxExcitedThrustRatio*cfg.Limits.Thrust {
		t.tuner.DiscardSignals()
		return
	}
	observation := autotune.Observation{
		Interval: timing.interval, MeanInterval: timing.meanInterval, Acceleration: q.last.Acceleration,
		RotorSpeeds: q.last.Rotors, BodyRate: o.AngularVelocity, ThrustAxis: getThrustAxis(o), PositionNoise: q.sensors.filter.PositionNoise(),
		NearGround: q.Phase() == PhaseLanding,
	}
	if tracker != nil {
		observation.AngularAcceleration = tracker.CommandedAngularAcceleration()
		// Only a loop this fast can follow an estimator's corrections, which gains nothing.
		observation.PositionNoise = q.sensors.filter.PositionWander()
	}
	switch {
	case !t.tuner.Observe(observation):
	case !t.tuner.IsFixed():
		t.startRedesign()
	case tracker != nil:
		tracker.Tuning = t.rotors.TuneTracker(t.tuner.Frequency(), t.rotors.Initial)
	}
}

func (t *tuningStage) startRedesign() {
	tuned, soft := t.tuner.Design()
	plans, configured := &tunedPlans{}, t.configured
	if t.rotors != nil {
		plans.tracker = t.rotors.TuneTracker(t.tuner.Frequency(), tuned)
	}
	t.redesign.Start(func() *tunedPlans {
		var tunedErr, softErr error
		plans.tuned, tunedErr = newTunedPlan(configured, tuned)
		if plans.soft = plans.tuned; soft != tuned {
			plans.soft, softErr = newTunedPlan(configured, soft)
		}
		if tunedErr != nil || softErr != nil {
			return nil // The plans in use stay.
		}
		return plans
	}, tuningLatency)
}

// newTunedPlan returns the configured design with other weights and actuators.
func newTunedPlan(configured *Design, d autotune.Design) (*Plan, error) {
	problem := configured.Problem
	problem.Actuators = []lti.Actuator{d.Lateral.Actuator, d.Lateral.Actuator, d.Vertical.Actuator}
	problem.Rx = mat.DenseCopyOf(mat.NewDiagDense(6, []float64{d.Lateral.Stiffness, d.Lateral.Stiffness, d.Vertical.Stiffness, 0, 0, 0}))
	design, err := configured.WithProblem(problem)
	if err != nil {
		return nil, err
	}
	plan, err := design.NewPlan()
	if err != nil {
		return nil, err
	}
	return plan.withMaxJerk(d.MaxJerk), nil
}

// withMaxJerk returns a plan for self-tuning that shares p's gains. maxJerk, unless it is 0, bounds the rate of the
// horizontal command, in m/s³.
func (p *Plan) withMaxJerk(maxJerk float64) *Plan {
	plan, design := *p, *p.design
	if maxJerk > 0 {
		design.Limiter = design.Limiter.WithRate(maxJerk, 0, 1)
	}
	plan.design, plan.KeepActuators = &design, true
	return &plan
}

// selectPlan puts the tuned or the soft plan into use, before a position step of dt seconds.
func (q *Quadrotor) selectPlan(dt float64) {
	t, tracker := &q.tuning, q.output.tracker
	if t.tuner.IsFixed() {
		return
	}
	oscillated := q.controller.counts.Oscillations != t.oscillationCount
	t.oscillationCount = q.controller.counts.Oscillations
	saturating := tracker != nil && (tracker.IsDeviating() || tracker.GetTiltRate() > t.rotors.GetMaxTiltRate())
	unstable := q.isFreeFlight() && (oscillated || saturating)
	t.tuner.CheckError(r3.Sub(linalg.ToVec(q.x), linalg.ToVec(q.r)), r3.Sub(linalg.ToVec(q.x[3:]), linalg.ToVec(q.r[3:])), unstable, dt)
	plan := t.plans.tuned
	if t.tuner.IsFallingBack() {
		plan = t.plans.soft
	}
	if plan == q.controller.plan {
		return
	}
	q.controller.swapPlan(plan)
	if tracker != nil {
		tracker.Tuning = t.plans.tracker
	}
}
