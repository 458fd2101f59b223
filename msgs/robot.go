package msgs

// Odometry is an estimate of a body's pose and velocity.
type Odometry struct {
	Header       Header
	ChildFrameID string
	Pose         PoseWithCovariance  // in the header's frame
	Twist        TwistWithCovariance // in the child frame
}

// TypeName implements [Message].
func (Odometry) TypeName() string { return "nav_msgs/msg/Odometry" }

// Imu is a sample of an inertial measurement unit, in the header's frame. Covariances
// are row-major; a first element of -1 marks a quantity that is not measured.
type Imu struct {
	Header                       Header
	Orientation                  Quaternion
	OrientationCovariance        [9]float64
	AngularVelocity              Vector3 // rad/s
	AngularVelocityCovariance    [9]float64
	LinearAcceleration           Vector3 // specific force, m/s²
	LinearAccelerationCovariance [9]float64
}

// TypeName implements [Message].
func (Imu) TypeName() string { return "sensor_msgs/msg/Imu" }

// Actuators commands a set of actuators.
type Actuators struct {
	Header     Header
	Position   []float64
	Velocity   []float64 // rad/s for rotors
	Normalized []float64
}

// TypeName implements [Message].
func (Actuators) TypeName() string { return "actuator_msgs/msg/Actuators" }

// JointState is the state of named joints. Any list but Name may be empty.
type JointState struct {
	Header                     Header
	Name                       []string
	Position, Velocity, Effort []float64
}

// TypeName implements [Message].
func (JointState) TypeName() string { return "sensor_msgs/msg/JointState" }

// MultiDOFJointTrajectoryPoint is one waypoint, with an entry per body.
type MultiDOFJointTrajectoryPoint struct {
	Transforms                []Transform
	Velocities, Accelerations []Twist // may be empty
	TimeFromStart             Duration
}

// TypeName implements [Message].
func (MultiDOFJointTrajectoryPoint) TypeName() string {
	return "trajectory_msgs/msg/MultiDOFJointTrajectoryPoint"
}

// MultiDOFJointTrajectory is a path in time that starts at the header's stamp.
type MultiDOFJointTrajectory struct {
	Header     Header
	JointNames []string
	Points     []MultiDOFJointTrajectoryPoint
}

// TypeName implements [Message].
func (MultiDOFJointTrajectory) TypeName() string {
	return "trajectory_msgs/msg/MultiDOFJointTrajectory"
}
