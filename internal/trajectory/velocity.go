package trajectory

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// VelocityCommand is a velocity reference, as from a joystick or a planner.
type VelocityCommand struct {
	Linear         r3.Vec  // m/s
	YawRate        float64 // rad/s
	InHeadingFrame bool    // Linear is level, with x along the heading; otherwise it is in the world frame
}

const (
	velocityTimeConstant = 0.15        // s, with which the reference's velocity follows the command
	stoppedSpeed         = 0.005       // m/s
	parkingDepth         = 0.05        // m below a vehicle on the ground, which cancels a take-off
	maxYawRate           = math.Pi / 2 // rad/s

	// The reference stays this close to a vehicle that cannot follow it, so that no error accumulates.
	maxPositionLead = 1.0 // m
	maxYawLead      = 1.0 // rad
)

// velocityMode turns velocity commands into a waypoint with a continuous velocity. When the
// commands stop, the waypoint brakes and then holds its position.
type velocityMode struct {
	active bool
	lastID ID // of its last waypoint, or 0 before the first

	command       VelocityCommand
	remainingTime float64 // s until the command becomes zero
	reference     Waypoint
}

// SetVelocity follows a finite command for timeout seconds, at no more than maxSpeed (m/s), from the
// reference in force. A zero command does not interrupt another reference.
func (g *Guidance) SetVelocity(command VelocityCommand, timeout, maxSpeed float64) {
	v := &g.velocity
	if !command.IsZero() {
		if g.DiscardPending(); !v.active {
			start := g.Governor.Reference()
			*v = velocityMode{active: true, reference: Waypoint{Position: start.Position, Velocity: start.Velocity, Yaw: g.yaw}}
		}
	}
	command.Linear, command.YawRate = limitNorm(command.Linear, maxSpeed), min(max(command.YawRate, -maxYawRate), maxYawRate)
	v.command, v.remainingTime = command, timeout
}

// UpdateVelocityMode submits the waypoint for a velocity command, dt seconds after the last call, unless
// another reference has taken over. position and yaw are the vehicle's.
func (g *Guidance) UpdateVelocityMode(dt float64, position r3.Vec, yaw float64, grounded bool) {
	v := &g.velocity
	if v.active = v.active && !g.HasPending() && (v.lastID == 0 || v.lastID == g.activeID); !v.active {
		return
	}
	v.integrate(dt, min(g.Governor.Horizontal.Acceleration, g.Governor.Vertical.Acceleration), position, yaw, grounded)
	g.Submit([]Waypoint{v.reference}, true)
	v.active, v.lastID = !v.command.IsZero() || v.reference.Velocity != r3.Vec{}, g.submittedID
}

// IsZero reports whether the command requests no motion.
func (c VelocityCommand) IsZero() bool { return c.Linear == r3.Vec{} && c.YawRate == 0 }

// integrate advances the waypoint. On the ground only a climb is followed.
func (v *velocityMode) integrate(dt, accelerationLimit float64, position r3.Vec, yaw float64, grounded bool) {
	if v.remainingTime -= dt; v.remainingTime < 0 {
		v.command = VelocityCommand{}
	}
	r, desired, yawRate := &v.reference, v.command.Linear, v.command.YawRate
	if v.command.InHeadingFrame {
		desired = r3.Rotation(frames.YawRotation(r.Yaw)).Rotate(desired)
	}
	if grounded {
		desired, yawRate = r3.Vec{Z: desired.Z}, 0
	}
	r.Acceleration = limitNorm(r3.Scale(1/max(velocityTimeConstant, dt), r3.Sub(desired, r.Velocity)), accelerationLimit)
	r.Position = r3.Add(r.Position, r3.Scale(dt, r3.Add(r.Velocity, r3.Scale(dt/2, r.Acceleration))))
	r.Velocity = r3.Add(r.Velocity, r3.Scale(dt, r.Acceleration))
	if desired == (r3.Vec{}) && r3.Norm(r.Velocity) < stoppedSpeed {
		r.Velocity, r.Acceleration = r3.Vec{}, r3.Vec{}
	}
	if grounded && desired.Z <= 0 {
		*r = Waypoint{Position: r3.Sub(position, r3.Vec{Z: parkingDepth}), Yaw: yaw}
	}
	r.Position = r3.Add(position, limitNorm(r3.Sub(r.Position, position), maxPositionLead))
	if yawRate != 0 {
		lead := math.Remainder(r.Yaw+dt*yawRate-yaw, 2*math.Pi)
		r.Yaw = math.Remainder(yaw+min(max(lead, -maxYawLead), maxYawLead), 2*math.Pi)
	}
}
