# The layouts of common types, for bags that hold no definitions (SQLite before Iron).
# Those of px4_msgs are for PX4 1.14 and later. A type may be cut short after its last useful field.

MSG: builtin_interfaces/Time
int32 sec
uint32 nanosec

MSG: builtin_interfaces/Duration
int32 sec
uint32 nanosec

MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id

MSG: std_msgs/Bool
bool data

MSG: std_msgs/Int32
int32 data

MSG: std_msgs/Float32
float32 data

MSG: std_msgs/Float64
float64 data

MSG: std_msgs/MultiArrayDimension
string label
uint32 size
uint32 stride

MSG: std_msgs/MultiArrayLayout
MultiArrayDimension[] dim
uint32 data_offset

MSG: std_msgs/Float32MultiArray
MultiArrayLayout layout
float32[] data

MSG: std_msgs/Float64MultiArray
MultiArrayLayout layout
float64[] data

MSG: geometry_msgs/Point
float64 x
float64 y
float64 z

MSG: geometry_msgs/Vector3
float64 x
float64 y
float64 z

MSG: geometry_msgs/Quaternion
float64 x
float64 y
float64 z
float64 w

MSG: geometry_msgs/Pose
Point position
Quaternion orientation

MSG: geometry_msgs/Transform
Vector3 translation
Quaternion rotation

MSG: geometry_msgs/Twist
Vector3 linear
Vector3 angular

MSG: geometry_msgs/Accel
Vector3 linear
Vector3 angular

MSG: geometry_msgs/Wrench
Vector3 force
Vector3 torque

MSG: geometry_msgs/PoseWithCovariance
Pose pose
float64[36] covariance

MSG: geometry_msgs/TwistWithCovariance
Twist twist
float64[36] covariance

MSG: geometry_msgs/PointStamped
std_msgs/Header header
Point point

MSG: geometry_msgs/Vector3Stamped
std_msgs/Header header
Vector3 vector

MSG: geometry_msgs/PoseStamped
std_msgs/Header header
Pose pose

MSG: geometry_msgs/TwistStamped
std_msgs/Header header
Twist twist

MSG: geometry_msgs/AccelStamped
std_msgs/Header header
Accel accel

MSG: geometry_msgs/WrenchStamped
std_msgs/Header header
Wrench wrench

MSG: geometry_msgs/PoseWithCovarianceStamped
std_msgs/Header header
PoseWithCovariance pose

MSG: geometry_msgs/TransformStamped
std_msgs/Header header
string child_frame_id
Transform transform

MSG: nav_msgs/Odometry
std_msgs/Header header
string child_frame_id
geometry_msgs/PoseWithCovariance pose
geometry_msgs/TwistWithCovariance twist

MSG: sensor_msgs/Imu
std_msgs/Header header
geometry_msgs/Quaternion orientation
float64[9] orientation_covariance
geometry_msgs/Vector3 angular_velocity
float64[9] angular_velocity_covariance
geometry_msgs/Vector3 linear_acceleration
float64[9] linear_acceleration_covariance

MSG: sensor_msgs/JointState
std_msgs/Header header
string[] name
float64[] position
float64[] velocity
float64[] effort

MSG: sensor_msgs/Temperature
std_msgs/Header header
float64 temperature
float64 variance

MSG: trajectory_msgs/MultiDOFJointTrajectoryPoint
geometry_msgs/Transform[] transforms
geometry_msgs/Twist[] velocities
geometry_msgs/Twist[] accelerations
builtin_interfaces/Duration time_from_start

MSG: trajectory_msgs/MultiDOFJointTrajectory
std_msgs/Header header
string[] joint_names
MultiDOFJointTrajectoryPoint[] points

MSG: actuator_msgs/Actuators
std_msgs/Header header
float64[] position
float64[] velocity
float64[] normalized

MSG: mavros_msgs/PositionTarget
std_msgs/Header header
uint8 coordinate_frame
uint16 type_mask
geometry_msgs/Point position
geometry_msgs/Vector3 velocity
geometry_msgs/Vector3 acceleration_or_force
float32 yaw
float32 yaw_rate

MSG: mavros_msgs/AttitudeTarget
std_msgs/Header header
uint8 type_mask
geometry_msgs/Quaternion orientation
geometry_msgs/Vector3 body_rate
float32 thrust

MSG: mavros_msgs/ExtendedState
std_msgs/Header header
uint8 vtol_state
uint8 landed_state

MSG: px4_msgs/VehicleOdometry
uint64 timestamp
uint64 timestamp_sample
uint8 pose_frame
float32[3] position
float32[4] q
uint8 velocity_frame
float32[3] velocity
float32[3] angular_velocity
float32[3] position_variance
float32[3] orientation_variance
float32[3] velocity_variance
uint8 reset_counter
int8 quality

MSG: px4_msgs/TrajectorySetpoint
uint64 timestamp
float32[3] position
float32[3] velocity
float32[3] acceleration
float32[3] jerk
float32 yaw
float32 yawspeed

MSG: px4_msgs/VehicleLandDetected
uint64 timestamp
bool freefall
bool ground_contact
bool maybe_landed
bool landed

MSG: sensor_msgs/BatteryState
std_msgs/Header header
float32 voltage
float32 temperature
float32 current
float32 charge
float32 capacity
float32 design_capacity
float32 percentage
