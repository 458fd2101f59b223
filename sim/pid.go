package sim

import (
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
)

// Gains tune a PIDController.
type Gains = baseline.Gains

// PIDController is the Controller that runs a [baseline.PID] over a [controller.InnerLoop].
type PIDController struct {
	steering
	pid baseline.PID

	nextUpdate float64 // s
	command    Command
}

// NewPIDController returns a controller that has the rate, limits, attitude loop and allocator of cfg.
func NewPIDController(cfg controller.Config, gains Gains) (*PIDController, error) {
	inner, err := controller.NewInnerLoop(cfg)
	if err != nil {
		return nil, err
	}
	period := Tick * float64(max(countTicks(1/cfg.Rate), 1))
	return &PIDController{steering: steering{inner}, pid: baseline.PID{Gains: gains, Period: period, Limit: inner.Limit}}, nil
}

// UpdatePosition implements Controller.
func (c *PIDController) UpdatePosition(t float64, measured State, path Path) Command {
	if c.command.Updated = t > c.nextUpdate-Tick/2; c.command.Updated {
		c.nextUpdate = t + c.pid.Period
		c.command.Acceleration, c.command.Status = c.pid.Update(measured.Position, measured.Velocity, path.At(t)), "classical"
	}
	return c.command
}
