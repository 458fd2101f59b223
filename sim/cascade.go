package sim

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/baseline"
)

// The names of the baselines that have an attitude loop of their own.
const (
	INDI       = "indi"
	SmoothINDI = "smooth-indi" // tuned under a penalty on the roughness of its rotor commands
	L1         = "l1"
)

// CascadeNames lists the names that NewCascadeController knows.
var CascadeNames = []string{INDI, SmoothINDI, L1}

// CascadeController is the Controller that runs INDI or L1. Both of its loops run in every Tick, so
// Flight.Delay does not reach it.
type CascadeController struct {
	cascade *baseline.Cascade
	speeds  []float64

	tickCount, ticksPerSample int
}

// NewCascadeController returns INDI or L1, by name, for a vehicle whose true constants are those of model.
// It has the limits of cfg, and reports its command at cfg.Rate.
func NewCascadeController(name string, model *Model, cfg controller.Config, gains baseline.CascadeGains) (*CascadeController, error) {
	inner, err := controller.NewInnerLoop(cfg)
	if err != nil {
		return nil, err
	}
	propulsion := allocation.Propulsion{
		MotorConstant: model.MotorConstant, MomentConstant: model.MomentConstant, MaxRotorForce: cfg.Limits.Thrust / float64(len(model.Rotors)),
	}
	for _, rotor := range model.Rotors {
		propulsion.Rotors = append(propulsion.Rotors, allocation.Rotor{X: rotor.Position.X, Y: rotor.Position.Y, Spin: rotor.Spin})
	}
	vehicle := baseline.Vehicle{Mass: model.Mass, Inertia: model.Inertia, MotorLag: model.MotorLag, Limit: inner.Limit, Period: Tick}
	if vehicle.Allocator, err = allocation.New(propulsion); err != nil {
		return nil, err
	}
	newCascade := baseline.NewINDI
	if name == L1 {
		newCascade = baseline.NewL1
	}
	return &CascadeController{cascade: newCascade(vehicle, gains), ticksPerSample: max(countTicks(1/cfg.Rate), 1)}, nil
}

// UpdatePosition implements Controller.
func (c *CascadeController) UpdatePosition(t float64, measured State, path Path) Command {
	const h = Tick // of the central differences that give jerk and snap
	now, before, after := path.At(t), path.At(t-h).Acceleration, path.At(t+h).Acceleration
	command := Command{Updated: c.tickCount%c.ticksPerSample == 0, Status: "classical"}
	c.tickCount++
	command.Acceleration, c.speeds = c.cascade.Update(baseline.Measurement{
		Position: measured.Position, Velocity: measured.Velocity, Orientation: measured.Orientation,
		AngularVelocity: measured.AngularVelocity, SpecificForce: measured.SpecificForce,
	}, baseline.FlatReference{
		Setpoint: now, Jerk: r3.Scale(1/(2*h), r3.Sub(after, before)),
		Snap: r3.Scale(1/(h*h), r3.Sub(r3.Add(after, before), r3.Scale(2, now.Acceleration))),
	})
	return command
}

// UpdateAttitude implements Controller.
func (c *CascadeController) UpdateAttitude(Command, State) []float64 { return c.speeds }
