package controller

import (
	"fmt"
	"strings"

	"github.com/prodr/prodr/internal/param"
)

// Flight holds the settings of a quadrotor's flight phases.
type Flight struct {
	ArmOnStart      bool    // read by the node; a [Quadrotor] always starts armed
	TakeoffHeight   float64 // m
	VelocityTimeout float64 // s
}

var flightParameters = []Parameter{
	{
		Name: "arm_on_start", Kind: KindQuadrotor, ReadOnly: true,
		Description: "With rotor speeds, start armed, so that the first reference above the vehicle takes off. Otherwise call `~/arm`.",
		Field:       func(c *Config) any { return &c.Flight.ArmOnStart },
	},
	{
		Name: "takeoff.height", Kind: KindQuadrotor, Default: 1.0, Range: &param.Range{Min: 0.1, Max: 100},
		Description: "How far `~/takeoff` climbs (m).",
		Field:       func(c *Config) any { return &c.Flight.TakeoffHeight },
	},
	{
		Name: "cmd_vel.timeout", Kind: KindQuadrotor, Default: 0.5, Range: &param.Range{Min: 0.02, Max: 10},
		Description: "Brake and hold after this long without a velocity command (s).",
		Field:       func(c *Config) any { return &c.Flight.VelocityTimeout },
	},
}

// checkAirframe requires the constants that turn a command into rotor speeds. Their defaults describe
// the simulated vehicle, and would make any other fly away.
func (c Config) checkAirframe() error {
	if c.Wiring.Output != OutputRotorSpeeds || c.Model.Kind != KindQuadrotor {
		return nil
	}
	var missing []string
	require := func(name string, isSet bool) {
		if !isSet {
			missing = append(missing, name)
		}
	}
	require("model.inertia", len(c.Model.Inertia) > 0)
	require("model.arm (or model.rotors)", c.Model.Arm != 0 || len(c.Model.Rotors) > 0)
	require("model.motor_constant", c.Model.MotorConstant != 0)
	require("model.moment_constant", c.Model.MomentConstant != 0)
	if missing != nil {
		return fmt.Errorf("%s: missing; output: %s needs the airframe's constants", strings.Join(missing, ", "), OutputRotorSpeeds)
	}
	return nil
}
