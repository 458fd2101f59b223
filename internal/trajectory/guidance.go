package trajectory

import (
	"math"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// Guidance holds the current trajectory, and produces the governed reference and its preview.
type Guidance struct {
	Governor Governor

	waypoints Trajectory // empty until the first Hold or Activate
	source    source
	yaw       float64

	pending           Trajectory // becomes waypoints at the next Activate
	pendingIsRelative bool

	submittedID, activeID ID
	velocity              velocityMode
}

// ID identifies one call of [Guidance.Submit]. It is never 0.
type ID uint64

// SubmittedID returns the ID of the last submission.
func (g *Guidance) SubmittedID() ID { return g.submittedID }

// ActiveID returns the ID of the trajectory in force, or 0 if Hold or GoTo set it.
func (g *Guidance) ActiveID() ID { return g.activeID }

// Transform moves the trajectory in force.
func (g *Guidance) Transform(transform frames.Transform) { g.waypoints.Transform(transform) }

// source is the method that has set the waypoints.
type source int

const (
	sourceHold source = iota
	sourceGoTo
	sourceSubmit
)

// Submit copies valid waypoints, to replace the trajectory at the next [Guidance.Activate]. Their
// stamps are on the source's clock or, if relative, count from that call.
func (g *Guidance) Submit(points []Waypoint, relative bool) {
	g.pending, g.pendingIsRelative = append(g.pending[:0], points...), relative
	g.submittedID++
}

// HasPending reports whether submitted waypoints await activation.
func (g *Guidance) HasPending() bool { return len(g.pending) > 0 }

// DiscardPending drops the submitted waypoints.
func (g *Guidance) DiscardPending() { g.pending = g.pending[:0] }

// Activate starts the submitted waypoints, unless their times are invalid. stamp and now are the same
// instant, on the source's clock and on the clock of all other methods.
func (g *Guidance) Activate(stamp, now time.Duration) error {
	defer g.DiscardPending()
	if g.pendingIsRelative {
		if len(g.pending) == 1 { // Samplers of trajectories send one point at a time, with its time in the whole.
			g.pending[0].Stamp = 0
		}
		g.pending.Delay(stamp)
	}
	if err := g.pending.CheckTimes(stamp); err != nil {
		return err
	}
	g.pending.Delay(now - stamp)
	g.pending.Complete(g.yaw)
	g.waypoints, g.pending, g.source = g.pending, g.waypoints, sourceSubmit
	g.activeID = g.submittedID
	return nil
}

// Hold replaces the trajectory by the vehicle's own pose, and moves the reference there.
func (g *Guidance) Hold(position r3.Vec, yaw float64) {
	g.waypoints, g.source, g.yaw = append(g.waypoints[:0], Waypoint{Position: position, Yaw: yaw}), sourceHold, yaw
	g.activeID = 0
	g.Governor.Reset(Point{Position: position}, Point{Position: position})
}

// GoTo replaces the trajectory by a position, which the reference approaches at its present heading.
func (g *Guidance) GoTo(position r3.Vec) {
	g.waypoints, g.source = append(g.waypoints[:0], Waypoint{Position: position, Yaw: g.yaw}), sourceGoTo
	g.activeID = 0
	g.DiscardPending()
	acceleration := g.Governor.offsetAcceleration // A stiff loop would answer a step of it with all of its torque.
	g.Governor.Reset(g.Governor.Reference(), Point{Position: position})
	g.Governor.offsetAcceleration = acceleration
}

// IsRequested reports whether the trajectory was given, rather than set by [Guidance.Hold].
func (g *Guidance) IsRequested() bool { return g.source != sourceHold }

// IsGoTo reports whether the trajectory was set by [Guidance.GoTo].
func (g *Guidance) IsGoTo() bool { return g.source == sourceGoTo }

// ShiftGoal moves a pose that was set by [Guidance.Hold] or [Guidance.GoTo], and the reference with
// it, after a jump of the estimator.
func (g *Guidance) ShiftGoal(displacement r3.Vec, rotation float64) {
	goal := &g.waypoints[0]
	goal.Position, goal.Yaw = r3.Add(goal.Position, displacement), math.Remainder(goal.Yaw+rotation, 2*math.Pi)
	g.Governor.target.Position = goal.Position
}

// GetTarget returns the trajectory at a time, without the governor.
func (g *Guidance) GetTarget(now time.Duration) Point { return g.waypoints.Evaluate(now) }

// Restart moves the reference to a point, from which it approaches the trajectory. The point's velocity may be a
// measured outlier, so it is limited to the approach speed or the trajectory's.
func (g *Guidance) Restart(now time.Duration, from Point) {
	target := g.GetTarget(now)
	from.Velocity = limitNorm(from.Velocity, max(g.Governor.Horizontal.ApproachSpeed, r3.Norm(target.Velocity)))
	g.Governor.Reset(from, target)
}

// Update advances the reference by dt seconds, to now. position is the vehicle's.
func (g *Guidance) Update(now time.Duration, dt float64, position r3.Vec) {
	g.yaw = g.waypoints.EvaluateYaw(now)
	g.Governor.Update(dt, g.GetTarget(now), position)
}

// Yaw returns the reference heading of the last update.
func (g *Guidance) Yaw() float64 { return g.yaw }
