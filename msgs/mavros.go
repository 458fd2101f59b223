package msgs

// MAVROSState is the autopilot's mode, sent with each of its heartbeats.
type MAVROSState struct {
	Header                                Header
	Connected, Armed, Guided, ManualInput bool
	Mode                                  string // such as OFFBOARD or GUIDED
	SystemStatus                          uint8
}

// TypeName implements [Message].
func (MAVROSState) TypeName() string { return "mavros_msgs/msg/State" }

// Values of [ExtendedState].LandedState. Zero means that the autopilot does not know.
const (
	LandedStateOnGround = 1 + iota
	LandedStateInAir
	LandedStateTakeoff
	LandedStateLanding
)

// ExtendedState says whether the autopilot has detected flight.
type ExtendedState struct {
	Header                 Header
	VtolState, LandedState uint8
}

// TypeName implements [Message].
func (ExtendedState) TypeName() string { return "mavros_msgs/msg/ExtendedState" }

// FrameLocalNED is the [PositionTarget] frame that is fixed to the world.
// Despite its name MAVROS takes the fields in ENU, and converts them.
const FrameLocalNED = 1

// Bits of [PositionTarget].TypeMask. A vector has one for each axis.
const (
	IgnorePosition     = 1 | 2 | 4
	IgnoreVelocity     = 8 | 16 | 32
	IgnoreAcceleration = 64 | 128 | 256
	IgnoreYaw          = 1024
	IgnoreYawRate      = 2048
)

// PositionTarget is a setpoint for an autopilot behind MAVROS.
type PositionTarget struct {
	Header              Header
	CoordinateFrame     uint8
	TypeMask            uint16
	Position            Point
	Velocity            Vector3 // m/s
	AccelerationOrForce Vector3 // m/s², without gravity
	Yaw, YawRate        float32 // rad, rad/s
}

// TypeName implements [Message].
func (PositionTarget) TypeName() string { return "mavros_msgs/msg/PositionTarget" }

// AttitudeTarget is an attitude and a collective thrust.
type AttitudeTarget struct {
	Header      Header
	TypeMask    uint8      // 1, 2 and 4 ignore the body rates, 64 the thrust and 128 the orientation
	Orientation Quaternion // from the FLU body to ENU
	BodyRate    Vector3    // rad/s
	Thrust      float32    // 0 to 1
}

// TypeName implements [Message].
func (AttitudeTarget) TypeName() string { return "mavros_msgs/msg/AttitudeTarget" }

// EstimatorStatus says which outputs of the autopilot's estimator are valid.
type EstimatorStatus struct {
	Header                                                              Header
	AttitudeStatusFlag, VelocityHorizStatusFlag, VelocityVertStatusFlag bool
	PosHorizRelStatusFlag, PosHorizAbsStatusFlag                        bool
	PosVertAbsStatusFlag, PosVertAglStatusFlag, ConstPosModeStatusFlag  bool
	PredPosHorizRelStatusFlag, PredPosHorizAbsStatusFlag                bool
	GpsGlitchStatusFlag, AccelErrorStatusFlag                           bool
}

// TypeName implements [Message].
func (EstimatorStatus) TypeName() string { return "mavros_msgs/msg/EstimatorStatus" }

// CommandLongRequest asks MAVROS to send a MAV_CMD.
type CommandLongRequest struct {
	Broadcast                                              bool
	Command                                                uint16
	Confirmation                                           uint8
	Param1, Param2, Param3, Param4, Param5, Param6, Param7 float32
}

// TypeName implements [Message].
func (CommandLongRequest) TypeName() string { return "mavros_msgs/srv/CommandLong_Request" }

// CommandLongResponse is the response to a [CommandLongRequest].
type CommandLongResponse struct {
	Success bool
	Result  uint8 // a MAV_RESULT
}

// TypeName implements [Message].
func (CommandLongResponse) TypeName() string { return "mavros_msgs/srv/CommandLong_Response" }
