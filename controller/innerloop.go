package controller

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/limits"
	"github.com/prodr/prodr/internal/linalg"
)

// InnerLoop turns an acceleration and a heading into rotor speeds by feedback alone, as a simple autopilot
// does. The slices that it returns are valid until its next call.
type InnerLoop struct {
	airframe attitude.Airframe
	feedback attitude.Geometric
	limiter  *limits.Limiter
	speeds   []float64
}

// NewInnerLoop returns the inner loop of a quadrotor's configuration.
func NewInnerLoop(cfg Config) (*InnerLoop, error) {
	d, err := NewDesign(cfg)
	if err != nil {
		return nil, err
	}
	return newInnerLoop(d)
}

func newInnerLoop(d *Design) (*InnerLoop, error) {
	airframe, err := newAirframe(d.Config)
	if err != nil {
		return nil, err
	}
	feedback := d.Config.Attitude.getFeedback()
	feedback.Tilt = cmp.Or(feedback.Tilt, untunedTiltGains)
	return &InnerLoop{airframe: airframe, feedback: feedback, limiter: d.Limiter, speeds: make([]float64, airframe.RotorCount())}, nil
}

// untunedTiltGains stand in for an unset attitude.tilt in an InnerLoop, which does not tune itself.
var untunedTiltGains = attitude.Gains{Angle: 150, Rate: 20}

// getFeedback returns the gains of a complete configuration. Unset tilt gains are zero.
func (a Attitude) getFeedback() (feedback attitude.Geometric) {
	if len(a.Tilt) > 0 {
		feedback.Tilt = attitude.Gains{Angle: a.Tilt[0], Rate: a.Tilt[1]}
	}
	feedback.Yaw = attitude.Gains{Angle: a.Yaw[0], Rate: a.Yaw[1]}
	return feedback
}

// newAirframe checks the rotor layout of a complete configuration.
func newAirframe(cfg Config) (attitude.Airframe, error) {
	m := cfg.Model
	if m.Kind != KindQuadrotor {
		return attitude.Airframe{}, errors.New("model.kind: got linear, expected quadrotor")
	}
	rotors, err := m.listRotors()
	if err != nil {
		return attitude.Airframe{}, err
	}
	allocator, err := allocation.New(allocation.Propulsion{
		Rotors: rotors, MotorConstant: m.MotorConstant, MomentConstant: m.MomentConstant, MaxRotorForce: cfg.Limits.Thrust / float64(len(rotors)),
	})
	if err != nil {
		return attitude.Airframe{}, fmt.Errorf("model.rotors: %w", err)
	}
	allocator.MaxRaisedThrust = m.Mass * Gravity / 2 // A torque command must not lift a vehicle off the ground.
	return attitude.Airframe{Mass: m.Mass, Inertia: linalg.ToVec(m.Inertia), Allocator: allocator}, nil
}

// listRotors returns the layout that Rotors gives or, without it, the X that Arm gives.
func (m Model) listRotors() ([]allocation.Rotor, error) {
	if len(m.Rotors) == 0 {
		return allocation.NewQuadrotorLayout(m.Arm), nil
	}
	if len(m.Rotors)%3 != 0 {
		return nil, fmt.Errorf("model.rotors: got %d numbers, expected three for each rotor: x, y and spin", len(m.Rotors))
	}
	var rotors []allocation.Rotor
	for row := range slices.Chunk(m.Rotors, 3) {
		if math.Abs(row[2]) != 1 {
			return nil, fmt.Errorf("model.rotors: got a spin of %g for rotor %d, expected 1 (anticlockwise) or -1", row[2], len(rotors))
		}
		rotors = append(rotors, allocation.Rotor{X: row[0], Y: row[1], Spin: row[2]})
	}
	return rotors, nil
}

// Limit returns the acceleration within the limits on tilt and thrust.
func (l *InnerLoop) Limit(acceleration r3.Vec) r3.Vec {
	a, previous := [3]float64{acceleration.X, acceleration.Y, acceleration.Z}, [3]float64{}
	l.limiter.Apply(a[:], previous[:], math.Inf(1))
	return linalg.ToVec(a[:])
}

// Rotors returns the speeds, in rad/s, that steer towards an acceleration (world frame,
// without gravity) and a yaw. The odometry must be normalised.
func (l *InnerLoop) Rotors(acceleration r3.Vec, yaw float64, odometry Odometry) []float64 {
	l.airframe.Allocator.Allocate(l.speeds, l.feedback.ComputeWrench(&l.airframe, acceleration, yaw, odometry))
	return l.speeds
}

// Mix returns the rotor speeds, in rad/s, for a thrust (N) and a body torque (N m).
func (l *InnerLoop) Mix(thrust float64, torque r3.Vec) []float64 {
	l.airframe.Allocator.Allocate(l.speeds, allocation.Wrench{Thrust: thrust, Torque: torque})
	return l.speeds
}

// mixAtMostThrust is Mix, except that it never raises the thrust to make room for the torque.
func (l *InnerLoop) mixAtMostThrust(thrust float64, torque r3.Vec) []float64 {
	allocator := *l.airframe.Allocator
	allocator.MaxRaisedThrust = 0
	allocator.Allocate(l.speeds, allocation.Wrench{Thrust: thrust, Torque: torque})
	return l.speeds
}

// ComputeAccelerations returns the airframe's thrust per unit mass (m/s²) and its angular acceleration (rad/s²,
// body frame) at rotor speeds and a body rate in rad/s.
func (l *InnerLoop) ComputeAccelerations(speeds []float64, bodyRate r3.Vec) (specificThrust float64, angular r3.Vec) {
	wrench, j, w := l.airframe.Allocator.Propulsion.ComputeWrench(speeds), l.airframe.Inertia, bodyRate
	torque := r3.Sub(wrench.Torque, r3.Cross(w, r3.Vec{X: j.X * w.X, Y: j.Y * w.Y, Z: j.Z * w.Z}))
	return wrench.Thrust / l.airframe.Mass, r3.Vec{X: torque.X / j.X, Y: torque.Y / j.Y, Z: torque.Z / j.Z}
}

// Stop returns a speed of zero for each rotor.
func (l *InnerLoop) Stop() []float64 {
	clear(l.speeds)
	return l.speeds
}
