package msgs

// Vector3 is a free vector.
type Vector3 struct {
	X, Y, Z float64
}

// TypeName implements [Message].
func (Vector3) TypeName() string { return "geometry_msgs/msg/Vector3" }

// Point is a position, in m.
type Point struct {
	X, Y, Z float64
}

// TypeName implements [Message].
func (Point) TypeName() string { return "geometry_msgs/msg/Point" }

// Quaternion is a rotation. Go's zero value is not one: the identity has W = 1.
type Quaternion struct {
	X, Y, Z, W float64
}

// TypeName implements [Message].
func (Quaternion) TypeName() string { return "geometry_msgs/msg/Quaternion" }

// Pose is a position and an attitude.
type Pose struct {
	Position    Point
	Orientation Quaternion
}

// TypeName implements [Message].
func (Pose) TypeName() string { return "geometry_msgs/msg/Pose" }

// Twist is a velocity, in m/s and rad/s.
type Twist struct {
	Linear, Angular Vector3
}

// TypeName implements [Message].
func (Twist) TypeName() string { return "geometry_msgs/msg/Twist" }

// Accel is an acceleration, in m/s² and rad/s².
type Accel struct {
	Linear, Angular Vector3
}

// TypeName implements [Message].
func (Accel) TypeName() string { return "geometry_msgs/msg/Accel" }

// Wrench is a force in N and a torque in N m.
type Wrench struct {
	Force, Torque Vector3
}

// TypeName implements [Message].
func (Wrench) TypeName() string { return "geometry_msgs/msg/Wrench" }

// Transform places one frame in another.
type Transform struct {
	Translation Vector3
	Rotation    Quaternion
}

// TypeName implements [Message].
func (Transform) TypeName() string { return "geometry_msgs/msg/Transform" }

// Vector3Stamped is a [Vector3] with a header.
type Vector3Stamped struct {
	Header Header
	Vector Vector3
}

// TypeName implements [Message].
func (Vector3Stamped) TypeName() string { return "geometry_msgs/msg/Vector3Stamped" }

// PoseStamped is a [Pose] with a header.
type PoseStamped struct {
	Header Header
	Pose   Pose
}

// TypeName implements [Message].
func (PoseStamped) TypeName() string { return "geometry_msgs/msg/PoseStamped" }

// TwistStamped is a [Twist] with a header.
type TwistStamped struct {
	Header Header
	Twist  Twist
}

// TypeName implements [Message].
func (TwistStamped) TypeName() string { return "geometry_msgs/msg/TwistStamped" }

// AccelStamped is an [Accel] with a header.
type AccelStamped struct {
	Header Header
	Accel  Accel
}

// TypeName implements [Message].
func (AccelStamped) TypeName() string { return "geometry_msgs/msg/AccelStamped" }

// WrenchStamped is a [Wrench] with a header.
type WrenchStamped struct {
	Header Header
	Wrench Wrench
}

// TypeName implements [Message].
func (WrenchStamped) TypeName() string { return "geometry_msgs/msg/WrenchStamped" }

// PoseWithCovariance is a [Pose] with its row-major covariance.
type PoseWithCovariance struct {
	Pose       Pose
	Covariance [36]float64
}

// TypeName implements [Message].
func (PoseWithCovariance) TypeName() string { return "geometry_msgs/msg/PoseWithCovariance" }

// TwistWithCovariance is a [Twist] with its row-major covariance.
type TwistWithCovariance struct {
	Twist      Twist
	Covariance [36]float64
}

// TypeName implements [Message].
func (TwistWithCovariance) TypeName() string { return "geometry_msgs/msg/TwistWithCovariance" }

// Array returns x, y, z.
func (v Vector3) Array() [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// Array returns x, y, z.
func (p Point) Array() [3]float64 { return Vector3(p).Array() }
