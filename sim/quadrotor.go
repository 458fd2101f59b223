package sim

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

const (
	dragPerMass = 0.09 // of the default body and of a slung load, N per m/s of airspeed, per kg

	loadMassRatio = 0.15 // of a slung load, to the vehicle's mass
	ropeLength    = 0.8  // m
	ropeStiffness = 1e4  // N/m, per kg of load
	ropeDamping   = 100  // N per m/s, per kg of load

	substeps = 4 // of the physics, in a Tick
	dt       = Tick / substeps
)

// An Airframe is a Model, and the ways in which a vehicle differs from it. The zero value is DefaultModel.
type Airframe struct {
	Model       *Model  // nil means DefaultModel
	Load        bool    // 15% of the mass hangs from the centre on a rope of 0.8 m
	MassError   float64 // 0.3 is 30% more mass and inertia
	ThrustError float64 // −0.3 is 30% less thrust at a given rotor speed
	Fault       Fault
}

// A Fault is a sudden, permanent change of a vehicle.
type Fault struct {
	Time      float64 // s from the vehicle's first step
	Payload   float64 // 0.3 adds 30% of the mass at the centre
	RotorLoss float64 // 0.3 takes 30% off the thrust of the first rotor, and 1 all of it
}

// A Quadrotor is the embedded Vehicle: a rigid body with any number of first-order motors, aerodynamic
// forces on the body and on the rotors, flat ground at z = 0, and an optional slung load.
type Quadrotor struct {
	airframe  Airframe
	model     *Model
	motorGain float64 // of the motors' first-order filter, per substep

	state     State
	tickCount int
	fault     Fault     // zero until airframe.Fault.Time
	speeds    []float64 // of the rotors, rad/s
	load      struct{ position, velocity r3.Vec }

	surroundings *Surroundings // nil for the ideal ground alone
}

// NewQuadrotor puts a vehicle on the ground at the origin, facing along x, with its motors stopped.
func NewQuadrotor(airframe Airframe) *Quadrotor {
	model := cmp.Or(airframe.Model, DefaultModel)
	return &Quadrotor{
		airframe: airframe, model: model, motorGain: 1 - math.Exp(-dt/model.MotorLag), speeds: make([]float64, len(model.Rotors)),
		state: State{Orientation: quat.Number{Real: 1}, SpecificForce: r3.Vec{Z: controller.Gravity}, HasIMU: true},
	}
}

// SetState moves the vehicle to a state, with any load hanging at rest below it.
func (q *Quadrotor) SetState(s State) {
	s.SpecificForce, s.HasIMU = q.state.SpecificForce, true
	q.state = s
	q.load.position, q.load.velocity = s.Position, s.Velocity
	q.load.position.Z = max(s.Position.Z-ropeLength, 0)
}

// StartInHover puts the vehicle level and at rest at a position, with its rotors at the model's hover speed.
func (q *Quadrotor) StartInHover(position r3.Vec) {
	q.SetState(State{Position: position, Orientation: quat.Number{Real: 1}})
	for i := range q.speeds {
		q.speeds[i] = q.model.HoverSpeed()
	}
}

// State implements Vehicle.
func (q *Quadrotor) State() State { return q.state }

// Step implements Vehicle. It never fails. A speed that is missing or NaN stops its motor.
func (q *Quadrotor) Step(speeds []float64, wind r3.Vec) error {
	if float64(q.tickCount)*Tick >= q.airframe.Fault.Time {
		q.fault = q.airframe.Fault
	}
	q.tickCount++
	var lastVelocity r3.Vec
	for range substeps {
		for i := range q.speeds {
			command := 0.0
			if i < len(speeds) && speeds[i] > 0 {
				command = min(speeds[i], q.model.MaxRotorSpeed)
			}
			q.speeds[i] += q.motorGain * (command - q.speeds[i])
		}
		force, torque := q.computeWrench(wind)
		if q.airframe.Load {
			force = r3.Add(force, q.updateLoad(wind))
		}
		lastVelocity = q.state.Velocity
		q.integrateBody(force, torque)
	}
	acceleration := r3.Scale(1/dt, r3.Sub(q.state.Velocity, lastVelocity))
	q.state.SpecificForce = rotate(quat.Conj(q.state.Orientation), r3.Add(acceleration, r3.Vec{Z: controller.Gravity}))
	return nil
}

// computeWrench returns the force of the rotors and the air (world frame, N) and their torque (body frame, N m).
func (q *Quadrotor) computeWrench(wind r3.Vec) (force, torque r3.Vec) {
	s, m := &q.state, q.model
	airflow := r3.Sub(wind, s.Velocity)
	bodyAirflow := rotate(quat.Conj(s.Orientation), airflow)
	for i, rotor := range m.Rotors {
		speed, local := q.speeds[i], r3.Sub(bodyAirflow, r3.Cross(s.AngularVelocity, rotor.Position))
		thrust := m.MotorConstant * (1 + q.airframe.ThrustError) * speed * speed
		if i == 0 {
			thrust *= 1 - q.fault.RotorLoss
		}
		f := r3.Scale(m.RotorDrag*speed, local)
		f.Z = thrust + m.InflowDrag*speed*local.Z + m.TranslationalLift*(local.X*local.X+local.Y*local.Y)
		force, torque = r3.Add(force, f), r3.Add(torque, r3.Cross(rotor.Position, f))
		torque.Z -= rotor.Spin * m.MomentConstant * thrust
	}
	airspeed, c := math.Sqrt(r3.Norm2(bodyAirflow)), m.QuadraticDrag
	force = r3.Add(force, r3.Scale(airspeed, r3.Vec{X: c.X * bodyAirflow.X, Y: c.Y * bodyAirflow.Y, Z: c.Z * bodyAirflow.Z}))
	return r3.Add(rotate(s.Orientation, force), r3.Scale(m.LinearDrag, airflow)), torque
}

// updateLoad moves the load by one substep and returns the rope's force on the body, which is zero while
// the rope is slack.
func (q *Quadrotor) updateLoad(wind r3.Vec) (ropeForce r3.Vec) {
	load, mass := &q.load, loadMassRatio*q.model.Mass
	rope := r3.Sub(load.position, q.state.Position)
	if length := r3.Norm(rope); length > ropeLength {
		direction := r3.Scale(1/length, rope)
		extensionRate := r3.Dot(direction, r3.Sub(load.velocity, q.state.Velocity))
		ropeForce = r3.Scale(max(mass*ropeStiffness*(length-ropeLength)+mass*ropeDamping*extensionRate, 0), direction)
	}
	acceleration := r3.Sub(r3.Scale(dragPerMass, r3.Sub(wind, load.velocity)), r3.Scale(1/mass, ropeForce))
	integratePoint(&load.position, &load.velocity, acceleration)
	return ropeForce
}

// integrateBody integrates the body over one substep, by the semi-implicit Euler method.
func (q *Quadrotor) integrateBody(force, torque r3.Vec) {
	s, massScale := &q.state, 1+q.airframe.MassError
	mass := q.model.Mass * (massScale + q.fault.Payload)
	if q.surroundings != nil {
		contactForce, contactTorque := q.surroundings.computeWrench(s, q.model, mass)
		s.Velocity = r3.Add(s.Velocity, r3.Scale(dt, r3.Sub(r3.Scale(1/mass, r3.Add(force, contactForce)), r3.Vec{Z: controller.Gravity})))
		s.Position, torque = r3.Add(s.Position, r3.Scale(dt, s.Velocity)), r3.Add(torque, contactTorque)
	} else if grounded := integratePoint(&s.Position, &s.Velocity, r3.Scale(1/mass, force)); grounded {
		sin, cos := math.Sincos(s.Yaw() / 2)
		s.Orientation, s.AngularVelocity = quat.Number{Real: cos, Kmag: sin}, r3.Vec{}
		return
	}
	j, w := r3.Scale(massScale, q.model.Inertia), s.AngularVelocity
	torque = r3.Sub(torque, r3.Cross(w, r3.Vec{X: j.X * w.X, Y: j.Y * w.Y, Z: j.Z * w.Z}))
	w = r3.Add(w, r3.Scale(dt, r3.Vec{X: torque.X / j.X, Y: torque.Y / j.Y, Z: torque.Z / j.Z}))
	o := quat.Mul(s.Orientation, quat.Number{Real: 1, Imag: w.X * dt / 2, Jmag: w.Y * dt / 2, Kmag: w.Z * dt / 2})
	norm := math.Sqrt(o.Real*o.Real + o.Imag*o.Imag + o.Jmag*o.Jmag + o.Kmag*o.Kmag)
	s.Orientation, s.AngularVelocity = quat.Scale(1/norm, o), w
}

// integratePoint moves a point by one substep under gravity and a further acceleration. Ground contact zeroes its velocity.
func integratePoint(position, velocity *r3.Vec, acceleration r3.Vec) (grounded bool) {
	acceleration.Z -= controller.Gravity
	*velocity = r3.Add(*velocity, r3.Scale(dt, acceleration))
	next := r3.Add(*position, r3.Scale(dt, *velocity))
	if next.Z <= 0 {
		position.Z, *velocity = 0, r3.Vec{}
		return true
	}
	*position = next
	return false
}
