package controller

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/autotune"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

// maxMinLiftRatio is the lift, relative to a hover's, down to which even the weakest vehicle may be commanded.
const maxMinLiftRatio = 0.8

// outputStage is the state of the stage between the position loop and the command.
type outputStage struct {
	// tracker is nil unless the rotor speeds go to the vehicle. The InnerLoop then fills them in.
	tracker     *attitude.Tracker
	drag        autotune.DragEstimator
	meanCommand r3.Vec // of the position loop, m/s²
}

// withInferredOutput selects rotor speeds for a configuration that names no output but describes its
// rotors, which serves no other purpose. A configuration from [Parse] always names one.
func (c Config) withInferredOutput() Config {
	if m := c.Model; c.Wiring.Output == "" && m.Inertia != nil && (m.Arm > 0 || m.Rotors != nil) && m.MotorConstant > 0 && m.MomentConstant > 0 {
		c.Wiring.Output = OutputRotorSpeeds
	}
	return c
}

// isFreeFlight reports whether the position loop is flying the vehicle, clear of the ground.
func (q *Quadrotor) isFreeFlight() bool {
	return q.actuation == (multirotor.Actuation{}) && !q.controller.standby && !q.phases.Passive
}

// getLiftHeadroom returns by how much limits.thrust exceeds the lift at which the vehicle hovers, in m/s².
func (q *Quadrotor) getLiftHeadroom() float64 {
	return q.Design().Limiter.High[2] + Gravity - q.phases.Hover.GetMean()
}

// limitCommand bounds the position loop's command where more would only push against a tether or the ground, and
// where less would start a fall faster than the vehicle can stop it.
func (q *Quadrotor) limitCommand(command r3.Vec, in *Input) r3.Vec {
	maxLift := q.phases.Hover.GetMaxLift()
	for i := 1; i < len(in.Future) && command.Z+Gravity > maxLift; i++ {
		maxLift = max(maxLift, q.phases.Hover.GetMaxLift()+(in.Future[i][5]-in.Future[i-1][5])*q.Design().Config.Rate)
	}
	minLift := 0.0
	if hover := q.phases.Hover.GetMean(); q.phases.Hover.IsCalibrated() {
		minLift = min(hover-q.getLiftHeadroom(), maxMinLiftRatio*hover)
	}
	if limited := min(max(command.Z, minLift-Gravity), maxLift-Gravity); limited != command.Z {
		command.Z, q.loop.command[2] = limited, limited
		q.controller.SetApplied(q.loop.command)
	}
	scale := q.phases.GetTiltScale(command.Z + Gravity)
	return r3.Vec{X: scale * command.X, Y: scale * command.Y, Z: command.Z}
}

// addFeedforward adds to the position loop's command what lies outside its model: the drag along the
// reference, and the excitation for identifying an autopilot. The position loop sees only what remains of
// the drag, so the vehicle's own motion is not learned as wind. The last command was given steps ago.
func (q *Quadrotor) addFeedforward(command r3.Vec, in *Input, steps float64) r3.Vec {
	d, velocity := q.Design(), linalg.ToVec(in.Reference[3:])
	// Beyond minReferenceLead the wind may move the reference too.
	if q.tuning.tuner.IsFallingBack() || r3.Norm2(q.lastError) > minReferenceLead*minReferenceLead {
		q.output.drag.Interrupt()
	} else if q.sensors.estimate.Filtered {
		q.output.drag.Update(velocity, q.sensors.estimate.Disturbance, steps/d.Config.Rate)
	}
	command = q.compensateThrustGain(command, steps/d.Config.Rate)
	// The command takes effect after the actuator's lag and delay.
	if lateral := d.Problem.Actuators[0]; len(in.Future) > 0 {
		index := min(int((lateral.Lag+lateral.Delay)*d.Config.Rate), len(in.Future)-1)
		velocity = linalg.ToVec(in.Future[index][3:])
	}
	if d.Config.Learner != None && q.Enabled() {
		command = r3.Add(command, r3.Scale(q.output.drag.Drag(), r3.Vec{X: velocity.X, Y: velocity.Y}))
	}
	if q.tuning.autopilot != nil {
		command = r3.Add(command, q.tuning.autopilot.Excitation())
	}
	last := q.last.Acceleration
	u, previous := [3]float64{command.X, command.Y, command.Z}, [3]float64{last.X, last.Y, last.Z}
	d.Limiter.Apply(u[:], previous[:], steps)
	return linalg.ToVec(u[:])
}

// compensateThrustGain scales down the changes of a command when the vehicle is much lighter, or its rotors
// much stronger, than the model says. The position loop tolerates only about twice its modelled gain. Slow
// changes pass unscaled, so that the limits keep their meaning.
func (q *Quadrotor) compensateThrustGain(command r3.Vec, dt float64) r3.Vec {
	const toleratedGain, minScale, meanTimeConstant = 1.3, 0.4, 1.5
	mean := &q.output.meanCommand
	*mean = r3.Add(*mean, r3.Scale(dt/(dt+meanTimeConstant), r3.Sub(command, *mean)))
	if !q.phases.Hover.IsCalibrated() {
		return command
	}
	hover := q.phases.Hover.EstimateWithLoad()
	if q.x[2] > q.r[2] { // What a tether has wound up must not linger.
		mean.Z = min(mean.Z, hover-Gravity)
	}
	scale := linalg.Clamp(toleratedGain*hover/Gravity, minScale, 1)
	return r3.Add(command, r3.Scale(scale-1, r3.Sub(command, *mean)))
}

// computeRotorSpeeds runs the attitude loop on one sample. stepped says that the acceleration is new.
func (q *Quadrotor) computeRotorSpeeds(o *Odometry, timing sampleTiming, stepped bool) []float64 {
	tracker := q.output.tracker
	switch {
	case q.actuation.Stopped:
		return q.commandLift(0)
	case tracker == nil:
		return q.inner.Rotors(q.last.Acceleration, q.last.Yaw, *o)
	}
	if stepped {
		tracker.SetCommand(q.last.Acceleration)
	}
	return tracker.ComputeRotorSpeeds(q.last.Yaw, q.tuning.rotors.Excitation(), timing.interval)
}

// commandLift returns the rotor speeds for a thrust per unit mass (m/s²) and no torque, without feedback.
func (q *Quadrotor) commandLift(lift float64) []float64 {
	thrust := q.Design().Config.Model.Mass * lift
	if tracker := q.output.tracker; tracker != nil {
		tracker.Reset()
		return tracker.Allocate(allocation.Wrench{Thrust: thrust})
	}
	return q.inner.Mix(thrust, r3.Vec{})
}
