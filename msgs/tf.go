package msgs

// TransformStamped places a child frame in the header's frame.
type TransformStamped struct {
	Header       Header
	ChildFrameID string
	Transform    Transform
}

// TypeName implements [Message].
func (TransformStamped) TypeName() string { return "geometry_msgs/msg/TransformStamped" }

// TFMessage is what /tf carries.
type TFMessage struct {
	Transforms []TransformStamped
}

// TypeName implements [Message].
func (TFMessage) TypeName() string { return "tf2_msgs/msg/TFMessage" }

// String is a text, such as a robot's description.
type String struct {
	Data string
}

// TypeName implements [Message].
func (String) TypeName() string { return "std_msgs/msg/String" }
