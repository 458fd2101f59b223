package msgs

// SingleDOFState is a controller's state for one degree of freedom.
type SingleDOFState struct {
	Name                  string
	Reference             float64
	Feedback, FeedbackDot float64
	Error, ErrorDot       float64 // reference minus feedback
	TimeStep              float64 // s
	Output                float64
}

// TypeName implements [Message].
func (SingleDOFState) TypeName() string { return "control_msgs/msg/SingleDOFState" }

// MultiDOFStateStamped is a controller's state for all its degrees of freedom.
type MultiDOFStateStamped struct {
	Header    Header
	DOFStates []SingleDOFState `ros:"dof_states"`
}

// TypeName implements [Message].
func (MultiDOFStateStamped) TypeName() string { return "control_msgs/msg/MultiDOFStateStamped" }
