package controller

import (
	"slices"

	"github.com/prodr/prodr/internal/param"
)

// Parameters is the one table of settings. Parsing, validation, defaults, the
// node's parameter services and the reference page all come from it.
var Parameters param.Table[Config] = slices.Concat(controlParameters, flightParameters, wiringParameters)

// Parameter is one row of [Parameters].
type Parameter = param.Parameter[Config]

var controlParameters = []Parameter{
	{
		Name: "rate", ReadOnly: true, Required: true, Range: &param.Range{Min: 0.01, Max: 10_000},
		Description: "Model steps per second (Hz).",
		Field:       func(c *Config) any { return &c.Rate },
	},
	{
		Name: "learner", Default: Fast, Choices: []string{Fast, Paper, None},
		Description: "What learns the feed-forward. `none` is plain LQR.",
		Field:       func(c *Config) any { return &c.Learner },
	},
	{
		Name: "model.kind", ReadOnly: true, Default: KindLinear, Choices: []string{KindLinear, KindQuadrotor},
		Description: "`linear` takes matrices. `quadrotor` has position and velocity as its state, and acceleration as its input.",
		Field:       func(c *Config) any { return &c.Model.Kind },
	},
	{
		Name: "model.a", Kind: KindLinear, ReadOnly: true, Required: true,
		Description: "A, states × states.",
		Field:       func(c *Config) any { return &c.Model.A },
	},
	{
		Name: "model.b", Kind: KindLinear, ReadOnly: true, Required: true,
		Description: "B, states × inputs.",
		Field:       func(c *Config) any { return &c.Model.B },
	},
	{
		Name: "model.c", Kind: KindLinear, ReadOnly: true,
		Description: "C, outputs × states, if not every state is measured. `state` then carries the outputs; references remain whole states.",
		Field:       func(c *Config) any { return &c.Model.C },
	},
	{
		Name: "model.angles", Kind: KindLinear, ReadOnly: true, Range: &param.Range{Min: 0, Max: MaxStates - 1},
		Description: "Indices, from 0, of the states that wrap at ±π.",
		Field:       func(c *Config) any { return &c.Model.Angles },
	},
	{
		Name: "model.continuous", Kind: KindLinear, ReadOnly: true,
		Description: "A and B are in continuous time, and are discretised with a zero-order hold.",
		Field:       func(c *Config) any { return &c.Model.Continuous },
	},
	{
		Name: "model.gain", ReadOnly: true, Default: []float64{1}, Range: &param.Range{Min: 1e-3, Max: 1e3},
		Description: "What the actuator delivers per unit commanded. One value, or one per input.",
		Field:       func(c *Config) any { return &c.Model.Gain },
	},
	{
		Name: "model.lag", ReadOnly: true, Default: []float64{0}, DefaultByKind: map[string]any{KindQuadrotor: []float64{0.07, 0.07, 0.02}}, Range: &param.Range{Min: 0, Max: 1e3},
		Description: "The actuator's first-order time constant (s). One value, or one per input.",
		Field:       func(c *Config) any { return &c.Model.Lag },
	},
	{
		Name: "model.delay", ReadOnly: true, Default: []float64{0}, DefaultByKind: map[string]any{KindQuadrotor: []float64{0.06, 0.06, 0}}, Range: &param.Range{Min: 0, Max: 1e3},
		Description: "Dead time from a command to its effect (s). One value, or one per input.",
		Field:       func(c *Config) any { return &c.Model.Delay },
	},
	{
		Name: "model.mass", Kind: KindQuadrotor, ReadOnly: true, Required: true, Range: &param.Range{Min: 1e-3, Max: 1e4},
		Description: "Take-off mass (kg).",
		Field:       func(c *Config) any { return &c.Model.Mass },
	},
	{
		Name: "model.inertia", Kind: KindQuadrotor, ReadOnly: true, Default: []float64{0.022, 0.022, 0.04}, Range: &param.Range{Min: 1e-9, Max: 1e6}, Length: 3,
		Description: "Inertia about the body's x, y and z (kg m²). For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Model.Inertia },
	},
	{
		Name: "model.arm", Kind: KindQuadrotor, ReadOnly: true, Default: 0.18, Range: &param.Range{Min: 1e-3, Max: 100},
		Description: "Each rotor's distance from the centre along x, and along y (m). For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Model.Arm },
	},
	{
		Name: "model.rotors", Kind: KindQuadrotor, ReadOnly: true, Range: &param.Range{Min: -100, Max: 100},
		Description: "Any layout of 4 to 16 rotors, in place of `model.arm`. For each rotor: x and y from the centre of mass (m), and its spin seen from above, 1 for anticlockwise or -1. For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Model.Rotors },
	},
	{
		Name: "model.motor_constant", Kind: KindQuadrotor, ReadOnly: true, Default: 1e-5, Range: &param.Range{Min: 1e-12, Max: 1e3},
		Description: "A rotor's thrust over its speed squared (N s²/rad²). For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Model.MotorConstant },
	},
	{
		Name: "model.moment_constant", Kind: KindQuadrotor, ReadOnly: true, Default: 0.016, Range: &param.Range{Min: 1e-6, Max: 10},
		Description: "A rotor's drag torque over its thrust (m). For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Model.MomentConstant },
	},
	{
		Name: "cost.state", Kind: KindLinear, Required: true,
		Description: "Weight on the state's error: a diagonal, or a whole positive semidefinite matrix.",
		Field:       func(c *Config) any { return &c.Cost.State },
	},
	{
		Name: "cost.input", Kind: KindLinear,
		Description: "Weight on the command: a diagonal, or a whole positive semidefinite matrix. It is required unless `cost.input_rate` is set.",
		Field:       func(c *Config) any { return &c.Cost.Input },
	},
	{
		Name: "cost.input_rate", Kind: KindLinear, Default: []float64{0}, Range: &param.Range{Min: 0, Max: 1e30},
		Description: "Weight on the command's change per second. One value, or one per input.",
		Field:       func(c *Config) any { return &c.Cost.InputRate },
	},
	{
		Name: "cost.stiffness", Kind: KindQuadrotor, Range: &param.Range{Min: 0, Max: 1e8},
		Description: "Weight on position error (m²) against the rate of the acceleration command (m²/s⁶). More holds tighter and tolerates less delay. 0 tunes it in flight.",
		Field:       func(c *Config) any { return &c.Cost.Stiffness },
	},
	{
		Name: "limits.min", Kind: KindLinear, Required: true,
		Description: "Lowest command, one per input.",
		Field:       func(c *Config) any { return &c.Limits.Min },
	},
	{
		Name: "limits.max", Kind: KindLinear, Required: true,
		Description: "Highest command, one per input.",
		Field:       func(c *Config) any { return &c.Limits.Max },
	},
	{
		Name: "limits.rate", Default: []float64{0}, Range: &param.Range{Min: 0, Max: 1e30},
		Description: "Largest change of the command per second; 0 for no bound. One value, or one per input.",
		Field:       func(c *Config) any { return &c.Limits.Rate },
	},
	{
		Name: "limits.tilt", Kind: KindQuadrotor, Required: true, Range: &param.Range{Min: 0.01, Max: 1.2},
		Description: "Largest tilt from the vertical (rad).",
		Field:       func(c *Config) any { return &c.Limits.Tilt },
	},
	{
		Name: "limits.thrust", Kind: KindQuadrotor, Required: true, Range: &param.Range{Min: 1e-3, Max: 1e7},
		Description: "Largest thrust of all rotors together (N).",
		Field:       func(c *Config) any { return &c.Limits.Thrust },
	},
	{
		Name: "limits.speed", Kind: KindQuadrotor, Range: &param.Range{Min: 0, Max: 100},
		Description: "Largest speed of the reference, horizontally and vertically (m/s). A goal below is approached at half of it. 0 approaches a goal at 2 m/s, and follows a trajectory at its own speed.",
		Field:       func(c *Config) any { return &c.Limits.Speed },
	},
	{
		Name: "safe_set.memory", Range: &param.Range{Min: 0, Max: 100_000},
		Description: "m: how many past disturbances a policy reads. 0 derives it: twice the slowest pole's horizon, or a few steps for `paper`.",
		Field:       func(c *Config) any { return &c.SafeSet.Memory },
	},
	{
		Name: "safe_set.radius", Range: &param.Range{Min: 0, Max: 1e30},
		Description: "R: the bound on a policy's first matrix. 0 derives it, so that the bounds add up to 15‖G‖.",
		Field:       func(c *Config) any { return &c.SafeSet.Radius },
	},
	{
		Name: "safe_set.decay", Range: &param.Range{Min: 0, Max: 1},
		Description: "γ: how the bound shrinks with each step of age. 0 derives it from the closed loop's slowest pole.",
		Field:       func(c *Config) any { return &c.SafeSet.Decay },
	},
	{
		Name: "disturbance.use", Default: UseHint, Choices: []string{UseHint, UseTruth},
		Description: "An outside estimate is a `hint`, used as far as it helps, or the `truth`, which replaces the residual while the two agree.",
		Field:       func(c *Config) any { return &c.Disturbance.Use },
	},
	{
		Name: "attitude.tilt", Kind: KindQuadrotor, Range: &param.Range{Min: 1e-3, Max: 1e5}, Length: 2,
		Description: "Gains on tilt error (1/s²) and on its rate (1/s). If unset, they are tuned in flight. For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Attitude.Tilt },
	},
	{
		Name: "attitude.yaw", Kind: KindQuadrotor, Default: []float64{16, 8}, Range: &param.Range{Min: 1e-3, Max: 1e5}, Length: 2,
		Description: "Gains on yaw error (1/s²) and on its rate (1/s). For rotor speeds only.",
		Field:       func(c *Config) any { return &c.Attitude.Yaw },
	},
	{
		Name: "failsafe.timeout", Range: &param.Range{Min: 0, Max: 3600},
		Description: "How long states may be missing before the failsafe (s). 0 derives it: 0.25 s, or 0.1 s for rotor speeds, and at least five steps.",
		Field:       func(c *Config) any { return &c.Failsafe.Timeout },
	},
	{
		Name: "failsafe.command", Kind: KindLinear,
		Description: "The command in failsafe and at shutdown, one per input. By default the one nearest to zero within the limits.",
		Field:       func(c *Config) any { return &c.Failsafe.Command },
	},
}
