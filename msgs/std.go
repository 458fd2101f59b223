package msgs

import "time"

// Time is an instant since the clock's epoch.
type Time struct {
	Sec     int32
	Nanosec uint32
}

// TypeName implements [Message].
func (Time) TypeName() string { return "builtin_interfaces/msg/Time" }

// Duration is a span of time.
type Duration struct {
	Sec     int32
	Nanosec uint32
}

// TypeName implements [Message].
func (Duration) TypeName() string { return "builtin_interfaces/msg/Duration" }

// Header says when and in which frame a message holds.
type Header struct {
	Stamp   Time
	FrameID string
}

// TypeName implements [Message].
func (Header) TypeName() string { return "std_msgs/msg/Header" }

// MultiArrayDimension describes one dimension of an array.
type MultiArrayDimension struct {
	Label        string
	Size, Stride uint32
}

// TypeName implements [Message].
func (MultiArrayDimension) TypeName() string { return "std_msgs/msg/MultiArrayDimension" }

// MultiArrayLayout describes the shape of an array.
type MultiArrayLayout struct {
	Dim        []MultiArrayDimension
	DataOffset uint32 // elements of padding before the data
}

// TypeName implements [Message].
func (MultiArrayLayout) TypeName() string { return "std_msgs/msg/MultiArrayLayout" }

// Float64MultiArray is an array of numbers without a stamp.
type Float64MultiArray struct {
	Layout MultiArrayLayout
	Data   []float64
}

// TypeName implements [Message].
func (Float64MultiArray) TypeName() string { return "std_msgs/msg/Float64MultiArray" }

// Clock is the simulated time.
type Clock struct {
	Clock Time
}

// TypeName implements [Message].
func (Clock) TypeName() string { return "rosgraph_msgs/msg/Clock" }

// SetBoolRequest asks to turn something on or off.
type SetBoolRequest struct {
	Data bool
}

// TypeName implements [Message].
func (SetBoolRequest) TypeName() string { return "std_srvs/srv/SetBool_Request" }

// SetBoolResponse is the response to a [SetBoolRequest].
type SetBoolResponse struct {
	Success bool
	Message string
}

// TypeName implements [Message].
func (SetBoolResponse) TypeName() string { return "std_srvs/srv/SetBool_Response" }

// TriggerRequest requests an action that has no arguments.
type TriggerRequest struct{}

// TypeName implements [Message].
func (TriggerRequest) TypeName() string { return "std_srvs/srv/Trigger_Request" }

// TriggerResponse is the response to a [TriggerRequest].
type TriggerResponse struct {
	Success bool
	Message string
}

// TypeName implements [Message].
func (TriggerResponse) TypeName() string { return "std_srvs/srv/Trigger_Response" }

// TimeAt returns the instant that lies t after the epoch.
func TimeAt(t time.Duration) Time {
	sec, rest := t/time.Second, t%time.Second
	if rest < 0 {
		sec, rest = sec-1, rest+time.Second
	}
	return Time{int32(sec), uint32(rest)}
}

// Duration returns the time since the epoch.
func (t Time) Duration() time.Duration {
	return time.Duration(t.Sec)*time.Second + time.Duration(t.Nanosec)
}

// Duration returns d as Go's type.
func (d Duration) Duration() time.Duration { return Time(d).Duration() }
