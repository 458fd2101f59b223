package sim

import (
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

// Contacts are penalty springs, scaled by the vehicle's mass.
const (
	contactStiffness = 1e4 // 1/s²
	contactDamping   = 150 // 1/s
	slipDamping      = 200 // 1/s; regularises Coulomb friction
	groundFriction   = 0.8
	wallFriction     = 0.3

	// The four feet, relative to the distance of a rotor from the centre. The vehicle tips over at 54°.
	footOffset = 0.55
	footDepth  = 0.4
)

// Surroundings are what a Quadrotor can touch. They replace its ideal ground, which keeps it level, by
// one on which it stands on four feet, and so can bounce, slide and tip over.
type Surroundings struct {
	WallX        float64 // m; a wall fills the space beyond this x, and acts at the centre of mass. 0 is none.
	TetherLength float64 // m, from the origin to the centre of mass. 0 is none.

	// Set by each step.
	OnGround    bool // a foot touches the ground
	Constrained bool // the wall or the tether acts
}

// SetSurroundings places the vehicle in s, which it keeps and updates.
func (q *Quadrotor) SetSurroundings(s *Surroundings) { q.surroundings = s }

// computeWrench returns the contact force (world frame, N) and torque (body frame, N m).
func (s *Surroundings) computeWrench(state *State, model *Model, mass float64) (force, torque r3.Vec) {
	p, v := state.Position, state.Velocity
	if s.WallX != 0 && p.X > s.WallX {
		force = computeContactForce(mass, p.X-s.WallX, r3.Vec{X: -1}, v, wallFriction)
	}
	if s.TetherLength != 0 && r3.Norm2(p) > s.TetherLength*s.TetherLength {
		force = r3.Add(force, computeContactForce(mass/10, r3.Norm(p)-s.TetherLength, r3.Scale(-1, r3.Unit(p)), v, 0))
	}
	s.Constrained = force != r3.Vec{}
	radius := math.Sqrt(r3.Norm2(model.Rotors[0].Position))
	if s.OnGround = false; p.Z > radius {
		return force, torque
	}
	// At rest the centre is at z = 0, as on the ideal ground.
	groundHeight := -footDepth*radius + controller.Gravity/contactStiffness
	for _, corner := range [...]r3.Vec{{X: 1, Y: 1}, {X: 1, Y: -1}, {X: -1, Y: 1}, {X: -1, Y: -1}} {
		foot := r3.Scale(radius, r3.Vec{X: footOffset * corner.X, Y: footOffset * corner.Y, Z: -footDepth})
		depth := groundHeight - p.Z - rotate(state.Orientation, foot).Z
		if depth <= 0 {
			continue
		}
		velocity := r3.Add(v, rotate(state.Orientation, r3.Cross(state.AngularVelocity, foot)))
		f := computeContactForce(mass/4, depth, r3.Vec{Z: 1}, velocity, groundFriction)
		force, torque, s.OnGround = r3.Add(force, f), r3.Add(torque, r3.Cross(foot, rotate(quat.Conj(state.Orientation), f))), true
	}
	return force, torque
}

// computeContactForce returns the force on a point that has penetrated a surface by depth.
func computeContactForce(mass, depth float64, normal, velocity r3.Vec, friction float64) r3.Vec {
	separationRate := r3.Dot(velocity, normal)
	pressure := mass * max(0, contactStiffness*depth-contactDamping*separationRate)
	force, slip := r3.Scale(pressure, normal), r3.Sub(velocity, r3.Scale(separationRate, normal))
	if speed := math.Sqrt(r3.Norm2(slip)); speed > 0 {
		force = r3.Sub(force, r3.Scale(min(mass*slipDamping, friction*pressure/speed), slip))
	}
	return force
}
