package stress

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
)

// commandCheck counts commands, and those beyond the limits.
type commandCheck struct{ count, violationCount int }

func (c *commandCheck) add(cfg *controller.Config, command *controller.Command) {
	if c.count++; !isWithinLimits(cfg, command) {
		c.violationCount++
	}
}

// isWithinLimits checks a command against the parameters, without the controller's own limiter. NaN fails.
func isWithinLimits(cfg *controller.Config, c *controller.Command) bool {
	const tolerance = 1 + 1e-9
	force := r3.Scale(cfg.Model.Mass, r3.Add(c.Acceleration, r3.Vec{Z: controller.Gravity}))
	thrust := math.Sqrt(r3.Norm2(force))
	ok := thrust <= tolerance*cfg.Limits.Thrust && tolerance*force.Z >= thrust*math.Cos(cfg.Limits.Tilt) && math.Abs(c.Yaw) < math.Inf(1)
	for _, speed := range c.Rotors {
		ok = ok && speed >= 0 && cfg.Model.MotorConstant*speed*speed <= tolerance*cfg.Limits.Thrust/float64(len(c.Rotors))
	}
	return ok
}
