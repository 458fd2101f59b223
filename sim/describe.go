package sim

import (
	"math"
	"reflect"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/linalg"
)

// Config returns the parameters that describe the airframe, and nothing else: no lag, drag or gain.
func (m *Model) Config() controller.Config {
	cfg := controller.Config{
		Rate:   50,
		Limits: controller.Limits{Tilt: 0.8, Thrust: float64(len(m.Rotors)) * m.MotorConstant * m.MaxRotorSpeed * m.MaxRotorSpeed},
		Wiring: controller.Wiring{Output: controller.OutputRotorSpeeds},
	}
	m.copyConstants(&cfg.Model)
	return cfg
}

func (m *Model) copyConstants(to *controller.Model) {
	to.Kind, to.Mass, to.Inertia = controller.KindQuadrotor, m.Mass, []float64{m.Inertia.X, m.Inertia.Y, m.Inertia.Z}
	to.MotorConstant, to.MomentConstant, to.Rotors = m.MotorConstant, m.MomentConstant, nil
	for _, rotor := range m.Rotors {
		to.Rotors = append(to.Rotors, rotor.Position.X, rotor.Position.Y, rotor.Spin)
	}
}

// DescribeVehicle returns the vehicle that a quadrotor's parameters describe. Its motor lag is the vertical
// model.lag, and its drag per unit mass is DefaultModel's.
//
// Parameters for an autopilot usually give only the mass and the limits. The vehicle is then DefaultModel
// scaled to that mass, and its constants are written to cfg.
func DescribeVehicle(cfg *controller.Config) (*Model, error) {
	design, err := controller.NewDesign(*cfg)
	if err != nil {
		return nil, err
	}
	const minMotorLag = 0.001 // s
	given, m := design.Config.Model, *DefaultModel
	m.Name, m.Mass, m.MotorLag = "custom", given.Mass, max(design.Problem.Actuators[2].Lag, minMotorLag)
	massRatio := m.Mass / DefaultModel.Mass
	if cfg.Wiring.Output != controller.OutputRotorSpeeds && given.Rotors == nil && (given.MotorConstant == 0 || given.MotorConstant == DefaultModel.MotorConstant) {
		scale, front := math.Cbrt(massRatio), DefaultModel.Rotors[0].Position
		m.Inertia, m.Rotors = r3.Scale(massRatio*scale*scale, m.Inertia), newQuadrotorLayout(scale*front.X, scale*front.Z)
		m.MotorConstant, m.MomentConstant = m.MotorConstant*math.Pow(scale, 4), m.MomentConstant*scale
		m.copyConstants(&cfg.Model)
	} else {
		m.Inertia, m.MotorConstant, m.MomentConstant = linalg.ToVec(given.Inertia), given.MotorConstant, given.MomentConstant
		m.Rotors = listRotors(given)
	}
	if _, err := controller.NewInnerLoop(*cfg); err != nil {
		return nil, err
	}
	count := float64(len(m.Rotors))
	m.MaxRotorSpeed = math.Sqrt(cfg.Limits.Thrust / (count * m.MotorConstant))
	m.LinearDrag *= massRatio
	m.RotorDrag *= massRatio * float64(len(DefaultModel.Rotors)) * DefaultModel.HoverSpeed() / (count * m.HoverSpeed())
	if m.hasDefaultConstants() {
		return DefaultModel, nil
	}
	return &m, nil
}

// listRotors mounts the rotors as far above the centre of mass, for their distance from it, as DefaultModel's.
func listRotors(m controller.Model) []Rotor {
	front := DefaultModel.Rotors[0].Position
	if len(m.Rotors) == 0 {
		return newQuadrotorLayout(m.Arm, m.Arm/front.X*front.Z)
	}
	var rotors []Rotor
	for i := 0; i+2 < len(m.Rotors); i += 3 {
		x, y := m.Rotors[i], m.Rotors[i+1]
		rotors = append(rotors, Rotor{r3.Vec{X: x, Y: y, Z: math.Hypot(x, y) / math.Hypot(front.X, front.Y) * front.Z}, m.Rotors[i+2]})
	}
	return rotors
}

// hasDefaultConstants reports whether the model is DefaultModel, perhaps with a slightly lower thrust limit.
func (m *Model) hasDefaultConstants() bool {
	d := DefaultModel
	return m.Mass == d.Mass && m.Inertia == d.Inertia && m.MotorConstant == d.MotorConstant && m.MomentConstant == d.MomentConstant &&
		m.MotorLag == d.MotorLag && reflect.DeepEqual(m.Rotors, d.Rotors) && m.MaxRotorSpeed <= d.MaxRotorSpeed && m.MaxRotorSpeed > 0.99*d.MaxRotorSpeed
}
