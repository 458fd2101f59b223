// Package allocation distributes a multirotor's thrust and torque over any number of rotors.
package allocation

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Limits on the number of rotors.
const (
	MinRotors = 4
	MaxRotors = 16
)

// How far thrust yields to torque, as fractions of a rotor's range. Height cannot be held without attitude
// control, and a weak rotor needs a large, lasting difference between the commands.
const (
	maxThrustReduction = 0.35 // from full thrust
	maxThrustIncrease  = 0.1  // from zero thrust
	maxYawReserve      = 0.15 // the part of maxThrustReduction that yaw may claim
)

// A Rotor has its axis along the body's z.
type Rotor struct {
	X, Y float64 // from the centre of mass, forward and left, m
	Spin float64 // 1 for anticlockwise seen from above, −1 for clockwise
}

// NewQuadrotorLayout returns an X whose rotors are arm metres from the centre along x and along y, in the
// order front right, rear left, front left, rear right.
func NewQuadrotorLayout(arm float64) []Rotor {
	return []Rotor{{arm, -arm, 1}, {-arm, arm, 1}, {arm, arm, -1}, {-arm, -arm, -1}}
}

// Propulsion describes a set of identical rotors.
type Propulsion struct {
	Rotors         []Rotor
	MotorConstant  float64 // a rotor's thrust over its speed squared, N s²
	MomentConstant float64 // a rotor's drag torque over its thrust, m
	MaxRotorForce  float64 // N
}

// A Wrench is what the rotors exert together.
type Wrench struct {
	Thrust float64 // along the body's z, N
	Torque r3.Vec  // body frame, N m
}

// ComputeWrench returns the wrench of the given rotor speeds, in rad/s.
func (p *Propulsion) ComputeWrench(speeds []float64) (w Wrench) {
	for i, rotor := range p.Rotors {
		force := p.MotorConstant * speeds[i] * speeds[i]
		w.Thrust += force
		w.Torque = r3.Add(w.Torque, r3.Scale(force, p.getTorqueArm(rotor)))
	}
	return w
}

// getTorqueArm returns a rotor's torque per newton of its thrust.
func (p *Propulsion) getTorqueArm(rotor Rotor) r3.Vec {
	return r3.Vec{X: rotor.Y, Y: -rotor.X, Z: -rotor.Spin * p.MomentConstant}
}

// An Allocator inverts [Propulsion.ComputeWrench] with the least sum of squared rotor forces.
type Allocator struct {
	Propulsion Propulsion
	// MaxRaisedThrust bounds the thrust to which a small one is raised to make room for torque, in N. New
	// leaves it infinite.
	MaxRaisedThrust float64
	// inverse holds, by rotor, the force per unit of thrust and per unit of each torque.
	inverse []Wrench
}

// New returns an error unless the rotors can hover and can produce each torque independently.
func New(p Propulsion) (*Allocator, error) {
	count := len(p.Rotors)
	if count < MinRotors || count > MaxRotors {
		return nil, fmt.Errorf("got %d rotors, expected %d to %d", count, MinRotors, MaxRotors)
	}
	radius := 0.0
	for _, rotor := range p.Rotors {
		radius = max(radius, math.Hypot(rotor.X, rotor.Y))
	}
	// The rows are dimensionless, so that the condition number depends only on the layout's shape.
	effectiveness, identity := mat.NewDense(4, count, nil), mat.NewDiagDense(4, []float64{1, 1, 1, 1})
	for i, rotor := range p.Rotors {
		effectiveness.SetCol(i, []float64{1, rotor.Y / radius, -rotor.X / radius, -rotor.Spin})
	}
	const maxCondition = 100
	var inverse mat.Dense
	if radius == 0 || !(mat.Cond(effectiveness, 2) < maxCondition) || inverse.Solve(effectiveness, identity) != nil {
		return nil, errors.New("the rotors cannot control thrust, roll, pitch and yaw independently; check their positions and spins")
	}
	a := &Allocator{Propulsion: p, MaxRaisedThrust: math.Inf(1)}
	for i := range count {
		row := inverse.RawRowView(i)
		if row[0] < 0.2/float64(count) {
			return nil, fmt.Errorf("rotor %d would carry %.0f%% of the weight in a hover; expected positions relative to the centre of mass", i, 100*row[0])
		}
		a.inverse = append(a.inverse, Wrench{row[0], r3.Vec{X: row[1] / radius, Y: row[2] / radius, Z: row[3] / p.MomentConstant}})
	}
	return a, nil
}

// ComputeMaxTorque returns the largest torque about each single axis, in either direction, at a thrust.
func (a *Allocator) ComputeMaxTorque(thrust float64) r3.Vec {
	torque := r3.Vec{X: math.Inf(1), Y: math.Inf(1), Z: math.Inf(1)}
	for _, row := range a.inverse {
		headroom := min(row.Thrust*thrust, max(a.Propulsion.MaxRotorForce-row.Thrust*thrust, 0))
		torque.X = min(torque.X, headroom/math.Abs(row.Torque.X))
		torque.Y = min(torque.Y, headroom/math.Abs(row.Torque.Y))
		torque.Z = min(torque.Z, headroom/math.Abs(row.Torque.Z))
	}
	return torque
}

// Allocate writes the rotor speeds for a wrench, in rad/s, to speeds, which has one entry per rotor. When
// the rotors saturate it gives up some thrust, then yaw, then roll and pitch. A NaN stops the rotors.
func (a *Allocator) Allocate(speeds []float64, w Wrench) {
	var tilt, yaw [MaxRotors]float64
	maxForce, minThrust, maxThrust := a.Propulsion.MaxRotorForce, 0.0, math.Inf(1)
	for i, row := range a.inverse {
		tilt[i], yaw[i] = row.Torque.X*w.Torque.X+row.Torque.Y*w.Torque.Y, row.Torque.Z*w.Torque.Z
		reduction := min(max(tilt[i], tilt[i]+min(yaw[i], maxYawReserve*maxForce), 0), maxThrustReduction*maxForce)
		maxThrust = min(maxThrust, (maxForce-reduction)/row.Thrust)
		minThrust = max(minThrust, min(-tilt[i], maxThrustIncrease*maxForce)/row.Thrust)
	}
	thrust := min(max(w.Thrust, min(minThrust, a.MaxRaisedThrust)), maxThrust)
	forces := speeds
	for i, row := range a.inverse {
		forces[i] = row.Thrust * thrust
	}
	addWithinRange(forces, tilt[:], maxForce)
	addWithinRange(forces, yaw[:], maxForce)
	for i, force := range forces {
		if speeds[i] = 0; force > 0 {
			speeds[i] = math.Sqrt(min(force, maxForce) / a.Propulsion.MotorConstant)
		}
	}
}

// addWithinRange adds the largest fraction of change that keeps every force between 0 and maxForce.
func addWithinRange(forces, change []float64, maxForce float64) {
	fraction := 1.0
	for i, force := range forces {
		if change[i] > 0 {
			fraction = min(fraction, (maxForce-force)/change[i])
		} else if change[i] < 0 {
			fraction = min(fraction, -force/change[i])
		}
	}
	for i := range forces {
		forces[i] += max(fraction, 0) * change[i]
	}
}
