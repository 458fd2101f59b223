package msgs

// The messages here are those of PX4 1.15 to 1.18. Times are in µs. PX4 replaces a
// timestamp of 0 with its own clock's time.

// The frames of a [VehicleOdometry]. Zero means unknown.
const (
	FrameNED     = 1 + iota // north, east, down
	FrameFRD                // level and fixed to the world, at an arbitrary heading
	FrameBodyFRD            // forward, right, down on the vehicle; for velocity only
)

// VehicleOdometry is PX4's state estimate. What it does not know is NaN.
type VehicleOdometry struct {
	Timestamp, TimestampSample                              uint64
	PoseFrame                                               uint8
	Position                                                [3]float32 // m
	Q                                                       [4]float32 // w, x, y, z; from the body to PoseFrame
	VelocityFrame                                           uint8
	Velocity                                                [3]float32 // m/s
	AngularVelocity                                         [3]float32 // rad/s, in the body frame
	PositionVariance, OrientationVariance, VelocityVariance [3]float32
	ResetCounter                                            uint8 // changes when the estimate jumps
	Quality                                                 int8
}

// TypeName implements [Message].
func (VehicleOdometry) TypeName() string { return "px4_msgs/msg/VehicleOdometry" }

// TrajectorySetpoint is a setpoint in NED. NaN marks what is not controlled, so
// Go's zero value commands a flight to the origin.
type TrajectorySetpoint struct {
	Timestamp                              uint64
	Position, Velocity, Acceleration, Jerk [3]float32 // m, m/s, m/s² without gravity, m/s³
	Yaw, Yawspeed                          float32    // rad, rad/s
}

// TypeName implements [Message].
func (TrajectorySetpoint) TypeName() string { return "px4_msgs/msg/TrajectorySetpoint" }

// OffboardControlMode is the heartbeat of offboard control. Its first true field
// selects the outermost loop that PX4 runs.
type OffboardControlMode struct {
	Timestamp                                           uint64
	Position, Velocity, Acceleration                    bool
	Attitude, BodyRate, ThrustAndTorque, DirectActuator bool
}

// TypeName implements [Message].
func (OffboardControlMode) TypeName() string { return "px4_msgs/msg/OffboardControlMode" }

// VehicleControlMode holds the leading fields of PX4's message. See [IsPartial].
type VehicleControlMode struct {
	Timestamp                             uint64
	FlagArmed                             bool
	FlagMulticopterPositionControlEnabled bool
	FlagControlManualEnabled              bool
	FlagControlAutoEnabled                bool
	FlagControlOffboardEnabled            bool
}

// TypeName implements [Message].
func (VehicleControlMode) TypeName() string { return "px4_msgs/msg/VehicleControlMode" }
func (VehicleControlMode) markPartial()     {}

// VehicleStatus holds the leading fields of PX4's message, as [VehicleControlMode] does.
type VehicleStatus struct {
	Timestamp, ArmedTime uint64
	TakeoffTime          uint64 // 0 until a take-off is detected, and again once disarmed

	ArmingState, LatestArmingReason, LatestDisarmingReason uint8
	NavStateTimestamp                                      uint64
	NavStateUserIntention, NavState                        uint8 // they differ during a failsafe
}

// Values of [VehicleStatus].NavState.
const (
	NavStateOffboard = 14
	NavStateAutoLand = 18
)

// TypeName implements [Message].
func (VehicleStatus) TypeName() string { return "px4_msgs/msg/VehicleStatus" }
func (VehicleStatus) markPartial()     {}

// VehicleLandDetected is the output of PX4's land detector.
type VehicleLandDetected struct {
	Timestamp                                                uint64
	Freefall, GroundContact, MaybeLanded, Landed             bool
	InGroundEffect, InDescend, HasLowThrottle                bool
	VerticalMovement, HorizontalMovement, RotationalMovement bool
	CloseToGroundOrSkippedCheck, AtRest                      bool
}

// TypeName implements [Message].
func (VehicleLandDetected) TypeName() string { return "px4_msgs/msg/VehicleLandDetected" }

// VehicleLocalPosition holds the leading fields of PX4's message, as [VehicleControlMode] does.
type VehicleLocalPosition struct {
	Timestamp, TimestampSample uint64
	XyValid, ZValid            bool
}

// TypeName implements [Message].
func (VehicleLocalPosition) TypeName() string { return "px4_msgs/msg/VehicleLocalPosition" }
func (VehicleLocalPosition) markPartial()     {}

// VehicleAttitudeSetpoint is version 1 of PX4's message, which PX4 1.17 introduced.
type VehicleAttitudeSetpoint struct {
	Timestamp     uint64
	YawSpMoveRate float32    // rad/s
	QD            [4]float32 `ros:"q_d"` // w, x, y, z; from the FRD body to NED
	ThrustBody    [3]float32 // -1 to 1, FRD
}

// TypeName implements [Message].
func (VehicleAttitudeSetpoint) TypeName() string { return "px4_msgs/msg/VehicleAttitudeSetpoint" }

// VehicleCommand is a MAV_CMD. A target of 0 addresses every system or component.
type VehicleCommand struct {
	Timestamp                                   uint64
	Param1, Param2, Param3, Param4              float32
	Param5, Param6                              float64
	Param7                                      float32
	Command                                     uint32
	TargetSystem, TargetComponent, SourceSystem uint8
	SourceComponent                             uint16
	Confirmation                                uint8
	FromExternal                                bool
}

// TypeName implements [Message].
func (VehicleCommand) TypeName() string { return "px4_msgs/msg/VehicleCommand" }

// SensorCombined is a sample of PX4's primary IMU, in the FRD body frame.
type SensorCombined struct {
	Timestamp                                                                        uint64
	GyroRad                                                                          [3]float32 // rad/s
	GyroIntegralDt                                                                   uint32
	AccelerometerTimestampRelative                                                   int32
	AccelerometerMS2                                                                 [3]float32 `ros:"accelerometer_m_s2"` // m/s²
	AccelerometerIntegralDt                                                          uint32
	AccelerometerClipping, GyroClipping, AccelCalibrationCount, GyroCalibrationCount uint8
}

// TypeName implements [Message].
func (SensorCombined) TypeName() string { return "px4_msgs/msg/SensorCombined" }
