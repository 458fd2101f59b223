package controller

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/trajectory"
)

// Waypoint is where a quadrotor should be at a time.
type Waypoint = trajectory.Waypoint

// MaxWaypoints is the length of the longest trajectory.
const MaxWaypoints = trajectory.MaxWaypoints

const (
	defaultApproachSpeed = 2    // m/s, without limits.speed
	maxReferenceJerk     = 24   // m/s³
	keptHeightError      = 0.12 // m after a gap; the land detector must see that a descent was stopped
	maxLandingLead       = 0.3  // m below the vehicle, so that one that was held up does not dive
	minReferenceLead     = 0.5  // m
)

var errInvalidWaypoints = fmt.Errorf("expected 1 to %d finite points, each with a position, in order of time", MaxWaypoints)

// SetPose sets a position (m) and a yaw (rad) to hold. It returns false, and changes nothing, if
// they are invalid.
func (q *Quadrotor) SetPose(position r3.Vec, yaw float64) bool {
	return q.SetRelativeTrajectory([]Waypoint{{Position: position, Yaw: yaw}})
}

// SetTrajectory sets waypoints to follow, and copies them. It returns false, and changes nothing,
// unless there are 1 to [MaxWaypoints], finite and in order of time, and the trajectory has neither
// expired nor starts over a minute ahead. [Quadrotor.TakeReferenceError] gives the cause.
func (q *Quadrotor) SetTrajectory(points []Waypoint) bool {
	if len(points) == 1 && points[0].Stamp == 0 {
		return q.SetRelativeTrajectory(points)
	}
	return q.submitWaypoints(points, false)
}

// SetRelativeTrajectory is [Quadrotor.SetTrajectory] for stamps that count from the next odometry.
// A single waypoint applies at once, whatever its stamp.
func (q *Quadrotor) SetRelativeTrajectory(points []Waypoint) bool {
	return q.submitWaypoints(points, true)
}

func (q *Quadrotor) submitWaypoints(points []Waypoint, relative bool) bool {
	if !trajectory.IsValid(points) {
		return q.refuseReference(errInvalidWaypoints)
	}
	if !relative && q.controller.hasState { // Otherwise the time is checked at the next odometry.
		if err := trajectory.Trajectory(points).CheckTimes(q.loop.timeGate.LastStamp()); err != nil {
			return q.refuseReference(err)
		}
	}
	q.guidance.Submit(points, relative)
	return true
}

func (q *Quadrotor) refuseReference(err error) bool {
	q.referenceError = err
	q.controller.counts.BadInputs++
	return false
}

// TakeReferenceError returns why a reference was last refused, once. That may happen as late as
// the next [Quadrotor.Update].
func (q *Quadrotor) TakeReferenceError() (err error) {
	err, q.referenceError = q.referenceError, nil
	return err
}

// ReferenceID identifies one accepted call of SetPose or of a method that sets a trajectory.
type ReferenceID = trajectory.ID

// GetReferenceIDs returns the ID of the last accepted reference, and of the one in force. The latter
// is 0 during a hold, and after TakeOff or Land.
func (q *Quadrotor) GetReferenceIDs() (submitted, active ReferenceID) {
	return q.guidance.SubmittedID(), q.guidance.ActiveID()
}

// TransformReference moves the reference in force by a rigid transform, after a correction of the frame
// that it was given in. A vehicle on the ground ignores it, so that no correction starts a take-off.
func (q *Quadrotor) TransformReference(translation r3.Vec, rotation quat.Number) (applied bool) {
	if applied = q.guidance.ActiveID() != 0 && !q.Grounded(); applied {
		q.guidance.Transform(frames.Transform{Translation: translation, Rotation: rotation})
	}
	return applied
}

// configureGuidance derives the reference's limits from the design.
func (q *Quadrotor) configureGuidance() {
	d := q.Design()
	limits, governor := d.Config.Limits, &q.guidance.Governor
	getLimits := func(axis int) trajectory.MotionLimits {
		authority := min(d.Limiter.High[axis], -d.Limiter.Low[axis])
		l := trajectory.MotionLimits{ApproachSpeed: cmp.Or(limits.Speed, defaultApproachSpeed), MaxSpeed: limits.Speed, Jerk: maxReferenceJerk}
		if rate := d.Limiter.GetRate(axis); rate > 0 {
			l.Jerk = min(l.Jerk, rate/2)
		}
		// A loop that is slower than the reference would fall behind, and then exceed the speed to catch up.
		bandwidth := math.Sqrt(d.Stiffness.At(axis, axis))
		l.Acceleration = min(0.4*authority, math.Sqrt(l.Jerk*l.ApproachSpeed/2), l.ApproachSpeed*bandwidth/4)
		return l
	}
	governor.Horizontal, governor.Vertical = getLimits(0), getLimits(2)
	governor.Horizontal.MaxError = computeMaxLead(d.Limiter.High[0], d.Stiffness.At(0, 0))
	for len(q.future) < d.Horizon {
		q.future = append(q.future, make([]float64, 6))
	}
}

// computeMaxLead returns the error, in m, at which a feedback of this stiffness asks for more than the authority.
func computeMaxLead(authority, stiffness float64) float64 {
	return max(minReferenceLead, 1.5*authority/stiffness)
}

// updateVerticalLimits sets the limits that depend on the phase and on the vehicle's measured weight.
func (q *Quadrotor) updateVerticalLimits() {
	d, governor := q.tuning.configured, &q.guidance.Governor
	governor.Vertical.MaxError = computeMaxLead(min(d.Limiter.High[2], q.getLiftHeadroom()), d.Stiffness.At(2, 2))
	governor.DescentSpeed, governor.MaxDescentError = min(governor.Vertical.ApproachSpeed/2, q.phases.GetMaxDescentSpeed()), 0
	if q.Phase() == PhaseLanding {
		governor.MaxDescentError = maxLandingLead
	}
}

// filterOutlier removes spikes from the odometry. Across a jump of the estimator it carries the
// reference along, so that the command is continuous, and the governor then closes the gap.
func (q *Quadrotor) filterOutlier(o *Odometry, now time.Duration) {
	announced := o.Jumped
	if q.outliers.Filter((now - q.previous.Stamp).Seconds(), o) {
		q.controller.counts.Jumps++
	}
	if !o.Jumped || !q.hasOdometry {
		return
	}
	q.loop.jumped = true
	switch jump := q.outliers.Jump; {
	case q.outliers.StartRefuted:
		q.phases.DiscardInference()
		if q.guidance.IsRequested() {
			q.guidance.Restart(now, trajectory.Point{Position: o.Position, Velocity: o.Velocity})
		} else {
			q.guidance.Hold(o.Position, o.Yaw())
		}
	case (announced || q.holdPrecedesJump) && !q.guidance.IsRequested():
		q.guidance.ShiftGoal(jump, o.Yaw()-q.previous.Yaw())
	case q.Phase() == PhaseLanding || q.guidance.IsGoTo() && (announced || q.Phase() != PhaseFlight):
		q.guidance.ShiftGoal(jump, 0) // These goals are relative to the vehicle.
	default:
		q.guidance.Governor.Shift(jump)
	}
}

func (q *Quadrotor) updateMotion(o *Odometry, afterGap bool) {
	dt := (o.Stamp - q.previous.Stamp).Seconds()
	q.motion.Update(dt, o, afterGap)
	q.observeAttitude(o, dt, afterGap)
	if !q.hasOdometry || q.controller.standby {
		q.guidance.Hold(o.Position, o.Yaw())
	}
	q.holdPrecedesJump = (q.holdPrecedesJump || q.controller.standby) && q.outliers.IsExtrapolating()
}

// updateTrajectory starts a submitted trajectory. stamp is the odometry's, on its source's clock.
func (q *Quadrotor) updateTrajectory(o *Odometry, stamp time.Duration) {
	q.guidance.UpdateVelocityMode((o.Stamp - q.previous.Stamp).Seconds(), o.Position, o.Yaw(), q.Grounded())
	switch phase := q.Phase(); {
	case !q.guidance.HasPending():
	case q.controller.standby:
		q.guidance.DiscardPending()
	case phase == PhaseDisarmed:
		q.guidance.DiscardPending()
		q.referenceError = multirotor.ErrDisarmed
	case phase == PhaseLanding:
		q.guidance.DiscardPending()
		q.referenceError = multirotor.ErrLanding
	default:
		if err := q.guidance.Activate(stamp, o.Stamp); err != nil {
			q.refuseReference(err)
		} else if !q.hasOdometry {
			q.guidance.Restart(o.Stamp, trajectory.Point{Position: o.Position, Velocity: o.Velocity})
		}
	}
}

// updateReference sets the reference state and the yaw of this step, and returns their preview.
func (q *Quadrotor) updateReference(o *Odometry, dt float64, afterGap bool) [][]float64 {
	g, position := &q.guidance, q.motion.Position
	q.updateVerticalLimits()
	g.Update(o.Stamp, dt, position)
	if afterGap && q.hasOdometry && q.isFreeFlight() {
		// What the vehicle drifted meanwhile is made up within the reference's limits. Only a loss of height is urgent.
		drift := r3.Sub(r3.Sub(position, g.Governor.Reference().Position), q.lastError)
		drift.Z = max(drift.Z-keptHeightError, 0)
		g.Governor.Shift(drift)
	}
	switch q.last.Yaw = g.Yaw(); {
	case q.phases.Passive: // Another controller flies, towards the reference as it was given.
		g.Restart(o.Stamp, g.GetTarget(o.Stamp))
	case !q.actuation.Grounded:
	case !g.IsRequested():
		g.Hold(position, o.Yaw())
	case q.actuation.OpenLoop:
		g.Restart(o.Stamp, trajectory.Point{Position: position})
	default:
		g.Governor.ResetHorizontal(position)
	}
	if q.actuation.Grounded {
		q.last.Yaw = o.Yaw()
	}
	reference := g.Governor.Reference()
	trajectory.PutState(q.r, reference.Position, reference.Velocity)
	q.lastError = r3.Sub(position, reference.Position)
	if q.actuation.Stopped {
		return nil
	}
	return g.Preview(o.Stamp, q.loop.timeGate.Period, q.future[:min(q.Design().Horizon, len(q.future))])
}
