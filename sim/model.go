package sim

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

// A Rotor is mounted with its axis along the body's z.
type Rotor struct {
	Position r3.Vec  // from the centre of mass, body frame, m
	Spin     float64 // 1 for anticlockwise seen from above, −1 for clockwise
}

// A Model holds the physical constants of a simulated multirotor. Its aerodynamic terms are those of
// RotorPy (Folk, Paulos and Kumar 2023), plus a linear drag on the body.
type Model struct {
	Name    string
	Mass    float64 // kg
	Inertia r3.Vec  // kg m²
	Rotors  []Rotor

	MotorConstant  float64 // a rotor's thrust over its speed squared, N s²
	MomentConstant float64 // a rotor's drag torque over its thrust, m
	MotorLag       float64 // time constant of a rotor's speed, s
	MaxRotorSpeed  float64 // rad/s

	RotorDrag         float64 // N per rad/s of a rotor, per m/s of airspeed in its plane
	InflowDrag        float64 // N per rad/s of a rotor, per m/s of airspeed along its axis
	TranslationalLift float64 // N of a rotor, per (m/s)² of airspeed in its plane
	LinearDrag        float64 // of the body, N per m/s
	QuadraticDrag     r3.Vec  // of the body along each of its axes, N per (m/s)²
}

// Mass is that of the default vehicle and of the Gazebo vehicle, without a load, in kg.
const Mass = 2.0

// DefaultModel has the constants of the vehicle in the Gazebo world.
var DefaultModel = &Model{
	Name: "default", Mass: Mass, Inertia: r3.Vec{X: 0.022, Y: 0.022, Z: 0.04}, Rotors: newQuadrotorLayout(0.18, 0.03),
	MotorConstant: 1e-5, MomentConstant: 0.016, MotorLag: 0.02, MaxRotorSpeed: 1100,
	RotorDrag: 8e-5, LinearDrag: 1.94 * dragPerMass,
}

// Models lists the built-in vehicles by mass. The first two have the constants that RotorPy gives for the
// Crazyflie 2 (except for its motor lag of 72 ms) and the AscTec Hummingbird.
var Models = []*Model{
	{
		Name: "micro", Mass: 0.03, Inertia: r3.Vec{X: 1.43e-5, Y: 1.43e-5, Z: 2.89e-5}, Rotors: newQuadrotorLayout(0.0304, 0),
		MotorConstant: 2.3e-8, MomentConstant: 0.0339, MotorLag: 0.06, MaxRotorSpeed: 2500,
		RotorDrag: 1.025e-6, InflowDrag: 7.55e-7,
	},
	{
		Name: "agile", Mass: 0.5, Inertia: r3.Vec{X: 3.65e-3, Y: 3.68e-3, Z: 7.03e-3}, Rotors: newQuadrotorLayout(0.1202, 0),
		MotorConstant: 5.57e-6, MomentConstant: 0.0244, MotorLag: 0.005, MaxRotorSpeed: 1500,
		RotorDrag: 1.19e-4, InflowDrag: 2.32e-4, TranslationalLift: 3.39e-3, QuadraticDrag: r3.Vec{X: 0.005, Y: 0.005, Z: 0.01},
	},
	DefaultModel,
	{
		Name: "hexacopter", Mass: 4, Inertia: r3.Vec{X: 0.09, Y: 0.09, Z: 0.16}, Rotors: newRingLayout(6, 0.35, 0.04),
		MotorConstant: 2.2e-5, MomentConstant: 0.02, MotorLag: 0.035, MaxRotorSpeed: 850,
		RotorDrag: 2.5e-4, InflowDrag: 4e-4, TranslationalLift: 5e-3, QuadraticDrag: r3.Vec{X: 0.04, Y: 0.04, Z: 0.08},
	},
	{
		Name: "heavy", Mass: 10, Inertia: r3.Vec{X: 0.55, Y: 0.55, Z: 1}, Rotors: newQuadrotorLayout(0.4, 0.06),
		MotorConstant: 2.7e-4, MomentConstant: 0.035, MotorLag: 0.06, MaxRotorSpeed: 450,
		RotorDrag: 1.4e-3, InflowDrag: 2.5e-3, TranslationalLift: 0.02, QuadraticDrag: r3.Vec{X: 0.08, Y: 0.08, Z: 0.16},
	},
}

// ListModelNames returns the names of Models.
func ListModelNames() (names []string) {
	for _, m := range Models {
		names = append(names, m.Name)
	}
	return names
}

// FindModel returns the entry of Models that has the given name.
func FindModel(name string) (*Model, error) {
	for _, m := range Models {
		if strings.EqualFold(m.Name, name) {
			return m, nil
		}
	}
	return nil, fmt.Errorf("got %q, expected one of %s", name, strings.Join(ListModelNames(), ", "))
}

// newQuadrotorLayout returns an X, in the order front right, rear left, front left, rear right.
func newQuadrotorLayout(arm, height float64) []Rotor {
	return []Rotor{
		{r3.Vec{X: arm, Y: -arm, Z: height}, 1}, {r3.Vec{X: -arm, Y: arm, Z: height}, 1},
		{r3.Vec{X: arm, Y: arm, Z: height}, -1}, {r3.Vec{X: -arm, Y: -arm, Z: height}, -1},
	}
}

// newRingLayout returns rotors of alternating spin, evenly spaced on a circle.
func newRingLayout(count int, radius, height float64) []Rotor {
	rotors := make([]Rotor, count)
	for i := range rotors {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.5) / float64(count))
		rotors[i] = Rotor{r3.Vec{X: radius * cos, Y: radius * sin, Z: height}, float64(1 - 2*(i%2))}
	}
	return rotors
}

// HoverSpeed returns the rotor speed that carries the weight in still air, in rad/s.
func (m *Model) HoverSpeed() float64 {
	return math.Sqrt(m.Mass * controller.Gravity / (float64(len(m.Rotors)) * m.MotorConstant))
}
