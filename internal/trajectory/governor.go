package trajectory

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Point is a reference position (m) and velocity (m/s).
type Point struct{ Position, Velocity r3.Vec }

// MotionLimits bound the motion of a [Governor]'s reference, horizontally or vertically.
type MotionLimits struct {
	ApproachSpeed float64 // m/s, relative to the target
	MaxSpeed      float64 // m/s, in all; 0 for no bound
	Acceleration  float64 // m/s², relative to the target
	Jerk          float64 // m/s³, relative to the target
	MaxError      float64 // m between the reference and the vehicle
}

const (
	maxBandwidth = 8 // rad/s, of the approach's final, linear part

	// A change of the target that its velocity does not explain is a discontinuity beyond these.
	positionTolerance = 0.001 // m
	velocityTolerance = 0.5   // m/s
	maxAcceleration   = 30    // m/s²

	// Discontinuities that follow each other closely are a stream of poses, which is a motion.
	maxStreamInterval = 0.15 // s
	maxStreamSpeed    = 10   // m/s, without a MaxSpeed

	maxCatchUpVelocity = 1 // m/s
	negligibleOffset   = 1e-5
)

// Governor turns a target that may jump into a reference that does not. It absorbs each
// discontinuity in an offset, and drives the offset to zero within limits on speed, acceleration and
// jerk. A continuous target within MaxSpeed passes unchanged. Only the reference is limited, so the
// feedback keeps its whole authority against disturbances.
type Governor struct {
	Horizontal, Vertical MotionLimits
	DescentSpeed         float64 // m/s; replaces Vertical.ApproachSpeed downwards. A negative one climbs.
	MaxDescentError      float64 // m; replaces Vertical.MaxError below the vehicle, unless it is 0

	target                 Point
	offset                 Point
	offsetAcceleration     r3.Vec
	timeSinceDiscontinuity float64
}

// Reference returns the governed reference.
func (g *Governor) Reference() Point {
	return Point{r3.Add(g.target.Position, g.offset.Position), r3.Add(g.target.Velocity, g.offset.Velocity)}
}

// Offset returns the reference's position relative to the target's.
func (g *Governor) Offset() r3.Vec { return g.offset.Position }

// IsActive reports whether the reference differs from the target.
func (g *Governor) IsActive() bool {
	return g.offset.Position != r3.Vec{} || g.offset.Velocity != r3.Vec{}
}

// Reset moves the reference to a point, from which it approaches the target.
func (g *Governor) Reset(from, target Point) {
	g.target, g.offsetAcceleration, g.timeSinceDiscontinuity = target, r3.Vec{}, math.Inf(1)
	g.offset.Position = r3.Sub(from.Position, target.Position)
	g.setVelocity(from.Velocity)
}

// ResetHorizontal is [Governor.Reset] to rest, along x and y only.
func (g *Governor) ResetHorizontal(position r3.Vec) {
	o, target := &g.offset, &g.target
	o.Position.X, o.Position.Y = position.X-target.Position.X, position.Y-target.Position.Y
	o.Velocity.X, o.Velocity.Y, g.offsetAcceleration.X, g.offsetAcceleration.Y = -target.Velocity.X, -target.Velocity.Y, 0, 0
}

// setVelocity makes the reference's velocity continuous. A moving target would meanwhile gain a lead
// that takes seconds to close, so most of the difference is then left to the feedback.
func (g *Governor) setVelocity(velocity r3.Vec) {
	g.offset.Velocity = r3.Sub(velocity, g.target.Velocity)
	if g.target.Velocity != (r3.Vec{}) && g.Horizontal.MaxSpeed == 0 {
		g.offset.Velocity = limitNorm(g.offset.Velocity, maxCatchUpVelocity)
	}
}

// Shift moves the reference, to follow a jump of the estimator.
func (g *Governor) Shift(displacement r3.Vec) {
	g.offset.Position = r3.Add(g.offset.Position, displacement)
}

// Update takes the target and the vehicle's position, dt seconds after the previous call.
func (g *Governor) Update(dt float64, target Point, position r3.Vec) {
	if r3.Norm(r3.Sub(target.Velocity, g.target.Velocity)) > velocityTolerance+maxAcceleration*dt {
		velocity := g.Reference().Velocity
		g.target.Velocity = target.Velocity
		g.setVelocity(velocity)
	}
	g.timeSinceDiscontinuity += dt
	jump := r3.Sub(r3.Sub(target.Position, g.target.Position), r3.Scale(dt/2, r3.Add(g.target.Velocity, target.Velocity)))
	if length := r3.Norm(jump); length > positionTolerance+dt*dt*maxAcceleration/8 {
		if length > g.getStreamAllowance() {
			g.Shift(r3.Scale(-1, jump))
		}
		g.target.Position, g.timeSinceDiscontinuity = r3.Add(g.target.Position, jump), 0
	}
	g.Advance(dt, target)
	// A vehicle that is held or blown away takes the reference with it, and returns at the approach speed.
	horizontal, vertical := split(r3.Sub(g.Reference().Position, position))
	allowed := limitNorm(horizontal, g.Horizontal.MaxError)
	allowed.Z = min(max(vertical.Z, -cmp.Or(g.MaxDescentError, g.Vertical.MaxError)), g.Vertical.MaxError)
	g.Shift(r3.Sub(allowed, r3.Add(horizontal, vertical)))
}

// getStreamAllowance returns the length of a jump that passes unchanged.
func (g *Governor) getStreamAllowance() float64 {
	if g.timeSinceDiscontinuity > maxStreamInterval {
		return 0
	}
	if g.Horizontal.MaxSpeed == 0 {
		return maxStreamSpeed * g.timeSinceDiscontinuity
	}
	return max(0, g.Horizontal.MaxSpeed-r3.Norm(g.Reference().Velocity)) * g.timeSinceDiscontinuity
}

// Advance moves to a continuous target, dt seconds on. A copy of the governor can so preview the reference.
func (g *Governor) Advance(dt float64, target Point) {
	targetChange := r3.Sub(target.Velocity, g.target.Velocity)
	g.target = target
	if maxSpeed := g.Horizontal.MaxSpeed; !g.IsActive() && (maxSpeed == 0 || r3.Norm2(target.Velocity) <= maxSpeed*maxSpeed) {
		return
	}
	const maxSubstep, maxSubstepCount = 0.2 / maxBandwidth, 40
	count := min(math.Ceil(dt/maxSubstep), maxSubstepCount)
	for range int(count) {
		g.integrate(min(dt/count, maxSubstep), r3.Scale(1/count, targetChange))
	}
	if r3.Norm2(g.offset.Position)+r3.Norm2(g.offset.Velocity) < negligibleOffset*negligibleOffset {
		g.offset, g.offsetAcceleration = Point{}, r3.Vec{}
	}
}

// integrate advances the offset, while the target's velocity changes by targetChange.
func (g *Governor) integrate(dt float64, targetChange r3.Vec) {
	verticalLimits := g.Vertical
	if g.offset.Position.Z > 0 {
		verticalLimits.ApproachSpeed = g.DescentSpeed
	}
	var horizontal, vertical offsetState
	horizontal.position, vertical.position = split(g.offset.Position)
	horizontal.velocity, vertical.velocity = split(g.offset.Velocity)
	horizontal.acceleration, vertical.acceleration = split(g.offsetAcceleration)
	target, targetZ := split(g.target.Velocity)
	change, changeZ := split(targetChange)
	horizontal.advance(&g.Horizontal, dt, target, change)
	vertical.advance(&verticalLimits, dt, targetZ, changeZ)
	g.offset = Point{r3.Add(horizontal.position, vertical.position), r3.Add(horizontal.velocity, vertical.velocity)}
	g.offsetAcceleration = r3.Add(horizontal.acceleration, vertical.acceleration)
}

// offsetState is the horizontal or the vertical part of the offset.
type offsetState struct{ position, velocity, acceleration r3.Vec }

// advance is a cascade of saturated loops, with a triple pole near the target.
func (s *offsetState) advance(l *MotionLimits, dt float64, targetVelocity, targetChange r3.Vec) {
	bandwidth := min(maxBandwidth, l.Jerk/l.Acceleration)
	previousVelocity, desired := s.velocity, r3.Vec{}
	if distance := math.Sqrt(r3.Norm2(s.position)); distance > 0 {
		// The speed v that solves distance = v²/(2·braking) + 3v/bandwidth.
		braking := 0.8 * l.Acceleration
		knee := 3 * braking / bandwidth
		speed := 2 * braking * distance / (knee + math.Sqrt(knee*knee+2*braking*distance))
		desired = r3.Scale(-speed/distance, s.position)
	}
	total := r3.Add(targetVelocity, desired)
	if desired = limitNorm(desired, l.ApproachSpeed); l.MaxSpeed > 0 && r3.Norm2(total) > l.MaxSpeed*l.MaxSpeed && targetVelocity != (r3.Vec{}) {
		// At its limit the reference no longer follows the target's acceleration.
		desired, s.velocity = r3.Sub(limitNorm(total, l.MaxSpeed), targetVelocity), r3.Sub(s.velocity, targetChange)
	}
	desiredAcceleration := limitNorm(r3.Scale(bandwidth, r3.Sub(desired, s.velocity)), l.Acceleration)
	jerk := limitNorm(r3.Scale(3.5*bandwidth, r3.Sub(desiredAcceleration, s.acceleration)), l.Jerk)
	s.acceleration = r3.Add(s.acceleration, r3.Scale(dt, jerk))
	s.velocity = r3.Add(s.velocity, r3.Scale(dt, s.acceleration))
	s.position = r3.Add(s.position, r3.Scale(dt/2, r3.Add(previousVelocity, s.velocity)))
}

func split(v r3.Vec) (horizontal, vertical r3.Vec) { return r3.Vec{X: v.X, Y: v.Y}, r3.Vec{Z: v.Z} }

func limitNorm(v r3.Vec, limit float64) r3.Vec {
	if squared := r3.Norm2(v); squared > limit*limit {
		return r3.Scale(limit/math.Sqrt(squared), v)
	}
	return v
}
