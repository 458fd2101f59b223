package controller

// Wiring is how the node connects the controller to other nodes.
type Wiring struct {
	Output     string
	TwistFrame string
	Timing     string
	Record     string // a path, or empty
	Shadow     bool
	Lifecycle  bool
	Autopilot  string
	MAVLinkURL string
	Joints     []string
}

// The values of Wiring.Output.
const (
	OutputAcceleration = "acceleration"
	OutputAttitude     = "attitude"
	OutputRotorSpeeds  = "rotor_speeds"
)

// The values of Wiring.Autopilot.
const (
	AutopilotNone            = "none"
	AutopilotMAVROSPX4       = "mavros_px4"
	AutopilotMAVROSArduPilot = "mavros_ardupilot"
	AutopilotPX4             = "px4"
	AutopilotMAVLink         = "mavlink"
)

// The values of Wiring.TwistFrame.
const (
	TwistBody  = "body"
	TwistWorld = "world"
)

// The values of Wiring.Timing.
const (
	TimingStep    = "step"
	TimingArrival = "arrival"
)

// wiringParameters are the rows of [Parameters] that only the node reads.
var wiringParameters = []Parameter{
	{
		Name: "output", Kind: KindQuadrotor, ReadOnly: true,
		Default: OutputAcceleration, Choices: []string{OutputAcceleration, OutputAttitude, OutputRotorSpeeds},
		Description: "What `command` carries.",
		Field:       func(c *Config) any { return &c.Wiring.Output },
	},
	{
		Name: "autopilot", Kind: KindQuadrotor, ReadOnly: true,
		Default: AutopilotNone, Choices: []string{AutopilotNone, AutopilotMAVROSPX4, AutopilotMAVROSArduPilot, AutopilotPX4, AutopilotMAVLink},
		Description: "Use this link to an autopilot in place of `state` and `command`, and fly only when it hands over.",
		Field:       func(c *Config) any { return &c.Wiring.Autopilot },
	},
	{
		Name: "mavlink.url", Kind: KindQuadrotor, ReadOnly: true, Default: "udpin://127.0.0.1:14540",
		Description: "The connection for `autopilot: mavlink`: `udpin://HOST:PORT`, `udpout://HOST:PORT`, `tcpout://HOST:PORT` or `serial:///DEVICE:BAUD`. `?system=ID` selects a vehicle.",
		Field:       func(c *Config) any { return &c.Wiring.MAVLinkURL },
	},
	{
		Name: "joints", Kind: KindLinear, ReadOnly: true,
		Description: "Read `state` as a JointState: these joints' positions, then their velocities. `name/position`, `name/velocity` or `name/effort` gives that value alone.",
		Field:       func(c *Config) any { return &c.Wiring.Joints },
	},
	{
		Name: "twist_frame", Kind: KindQuadrotor, ReadOnly: true, Default: TwistBody, Choices: []string{TwistBody, TwistWorld},
		Description: "The frame of the odometry's linear velocity. ROS specifies `body`; some motion-capture drivers send `world`.",
		Field:       func(c *Config) any { return &c.Wiring.TwistFrame },
	},
	{
		Name: "timing", Kind: KindLinear, ReadOnly: true, Default: TimingStep, Choices: []string{TimingStep, TimingArrival},
		Description: "How an array on `state`, which has no stamp, is timed: as the next model `step`, or by its `arrival` on the ROS clock.",
		Field:       func(c *Config) any { return &c.Wiring.Timing },
	},
	{
		Name: "record", ReadOnly: true,
		Description: "A file to write the node's flight log to. An existing file is kept, and the new one numbered.",
		Field:       func(c *Config) any { return &c.Wiring.Record },
	},
	{
		Name: "shadow", ReadOnly: true,
		Description: "Publish no command. Listen to another controller's, and report what ProDR would have changed.",
		Field:       func(c *Config) any { return &c.Wiring.Shadow },
	},
	{
		Name: "lifecycle", ReadOnly: true,
		Description: "Be a managed node, which publishes commands only between `activate` and `deactivate`.",
		Field:       func(c *Config) any { return &c.Wiring.Lifecycle },
	},
}
