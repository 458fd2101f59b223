package fakeautopilot

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// cascade is an autopilot's own position and velocity loops, with PX4's default gains.
type cascade struct {
	position, velocity, acceleration r3.Vec // the targets
	integral                         r3.Vec
}

// scaleAxes scales the horizontal axes and the vertical one.
func scaleAxes(v r3.Vec, horizontal, vertical float64) r3.Vec {
	return r3.Vec{X: horizontal * v.X, Y: horizontal * v.Y, Z: vertical * v.Z}
}

// fillNaN replaces each component that is NaN with that of fallback.
func fillNaN(v, fallback r3.Vec) r3.Vec {
	pick := func(value, fallback float64) float64 {
		if math.IsNaN(value) {
			return fallback
		}
		return value
	}
	return r3.Vec{X: pick(v.X, fallback.X), Y: pick(v.Y, fallback.Y), Z: pick(v.Z, fallback.Z)}
}

func (c *cascade) trackVelocity(target r3.Vec, state State) r3.Vec {
	velocityError := r3.Sub(target, state.Velocity)
	c.integral = r3.Add(c.integral, scaleAxes(velocityError, 0.4*dt, 2*dt))
	return r3.Add(scaleAxes(velocityError, 1.8, 4), c.integral)
}

// trackTargets returns the acceleration that follows the targets.
func (c *cascade) trackTargets(state State) r3.Vec {
	velocity := r3.Add(c.velocity, scaleAxes(r3.Sub(c.position, state.Position), 0.95, 1))
	return r3.Add(c.acceleration, c.trackVelocity(velocity, state))
}

// followSetpoint is PX4: an axis without a velocity has no loop, and a horizontal one loses its integrator.
func (c *cascade) followSetpoint(s setpoint, state State) r3.Vec {
	feedback := c.trackVelocity(fillNaN(s.velocity, state.Velocity), state)
	if math.IsNaN(s.velocity.X) {
		feedback, c.integral = scaleAxes(feedback, 0, 1), scaleAxes(c.integral, 0, 1)
	}
	if math.IsNaN(s.velocity.Z) {
		feedback.Z = 0
	}
	return r3.Add(fillNaN(s.acceleration, r3.Vec{}), feedback)
}

// shapeSetpoint is ArduPilot: the command is limited in jerk (m/s³), and integrated into the targets.
func (c *cascade) shapeSetpoint(s setpoint, horizontalJerk, verticalJerk float64) {
	change := r3.Sub(fillNaN(s.acceleration, r3.Scale(2, r3.Sub(fillNaN(s.velocity, c.velocity), c.velocity))), c.acceleration)
	horizontal := min(1, horizontalJerk*dt/math.Hypot(change.X, change.Y))
	c.acceleration = r3.Add(c.acceleration, scaleAxes(change, horizontal, min(1, verticalJerk*dt/math.Abs(change.Z))))
	c.position = r3.Add(c.position, r3.Scale(dt, c.velocity))
	c.velocity = r3.Add(c.velocity, r3.Scale(dt, c.acceleration))
}

func (c *cascade) disableHorizontal(state State) {
	c.position.X, c.position.Y = state.Position.X, state.Position.Y
	c.velocity.X, c.velocity.Y = state.Velocity.X, state.Velocity.Y
	c.integral.X, c.integral.Y = 0, 0
}
