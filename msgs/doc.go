// Package msgs holds the ROS 2 messages that prodr uses, their CDR encoding
// and their type hashes.
//
// A message is a struct whose fields are those of its definition, in order, and
// that has a TypeName method. Nothing else is needed to add one: encoding and
// hash follow from the struct. Go's sized integers, floats, bool and string stand
// for ROS's, [Byte] for byte, arrays for arrays and slices for sequences. A field's
// ROS name is its Go name in snake case, unless a `ros:"name"` tag gives another;
// a `bound:"n"` tag marks a bounded sequence and `maxlen:"n"` a bounded string.
//
// Encoding into a buffer that is large enough allocates nothing. Neither does
// decoding into a message that last held the same strings and lengths.
package msgs

// A Message is a ROS 2 message, or one half of a service.
type Message interface {
	// TypeName returns the ROS name, such as nav_msgs/msg/Odometry.
	TypeName() string
}

// Byte is ROS's byte. It differs from uint8 only in the type hash.
type Byte uint8

// Limits on a payload that is encoded or decoded, in bytes.
const (
	MaxSize = 4 << 20
	// MaxTrajectorySize holds 180,000 points that each have a velocity and an acceleration.
	MaxTrajectorySize = 32 << 20
)

// MaxSizeOf returns the limit that applies to m.
func MaxSizeOf(m Message) int {
	switch m.(type) {
	case MultiDOFJointTrajectory, *MultiDOFJointTrajectory:
		return MaxTrajectorySize
	}
	return MaxSize
}

// IsPartial reports whether m holds only the leading fields of a message whose later fields differ
// between releases. Such a type is for reading only, and its hash is not that of any release.
func IsPartial(m Message) bool {
	_, isPartial := m.(interface{ markPartial() })
	return isPartial
}
