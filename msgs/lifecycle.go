package msgs

// LifecycleState is a state of a managed node.
type LifecycleState struct {
	ID    uint8
	Label string
}

// TypeName implements [Message].
func (LifecycleState) TypeName() string { return "lifecycle_msgs/msg/State" }

// Transition is a transition of a managed node. A request gives its ID or its label.
type Transition struct {
	ID    uint8
	Label string
}

// TypeName implements [Message].
func (Transition) TypeName() string { return "lifecycle_msgs/msg/Transition" }

// TransitionDescription is one edge of the lifecycle state machine.
type TransitionDescription struct {
	Transition            Transition
	StartState, GoalState LifecycleState
}

// TypeName implements [Message].
func (TransitionDescription) TypeName() string { return "lifecycle_msgs/msg/TransitionDescription" }

// TransitionEvent reports a transition that has taken place.
type TransitionEvent struct {
	Timestamp             uint64 // ns
	Transition            Transition
	StartState, GoalState LifecycleState
}

// TypeName implements [Message].
func (TransitionEvent) TypeName() string { return "lifecycle_msgs/msg/TransitionEvent" }

// ChangeStateRequest requests a transition.
type ChangeStateRequest struct {
	Transition Transition
}

// TypeName implements [Message].
func (ChangeStateRequest) TypeName() string { return "lifecycle_msgs/srv/ChangeState_Request" }

// ChangeStateResponse is the response to a [ChangeStateRequest].
type ChangeStateResponse struct {
	Success bool
}

// TypeName implements [Message].
func (ChangeStateResponse) TypeName() string { return "lifecycle_msgs/srv/ChangeState_Response" }

// GetStateRequest requests the current state.
type GetStateRequest struct{}

// TypeName implements [Message].
func (GetStateRequest) TypeName() string { return "lifecycle_msgs/srv/GetState_Request" }

// GetStateResponse is the response to a [GetStateRequest].
type GetStateResponse struct {
	CurrentState LifecycleState
}

// TypeName implements [Message].
func (GetStateResponse) TypeName() string { return "lifecycle_msgs/srv/GetState_Response" }

// GetAvailableStatesRequest requests every state of the state machine.
type GetAvailableStatesRequest struct{}

// TypeName implements [Message].
func (GetAvailableStatesRequest) TypeName() string {
	return "lifecycle_msgs/srv/GetAvailableStates_Request"
}

// GetAvailableStatesResponse is the response to a [GetAvailableStatesRequest].
type GetAvailableStatesResponse struct {
	AvailableStates []LifecycleState
}

// TypeName implements [Message].
func (GetAvailableStatesResponse) TypeName() string {
	return "lifecycle_msgs/srv/GetAvailableStates_Response"
}

// GetAvailableTransitionsRequest requests a list of transitions.
type GetAvailableTransitionsRequest struct{}

// TypeName implements [Message].
func (GetAvailableTransitionsRequest) TypeName() string {
	return "lifecycle_msgs/srv/GetAvailableTransitions_Request"
}

// GetAvailableTransitionsResponse is the response to a [GetAvailableTransitionsRequest].
type GetAvailableTransitionsResponse struct {
	AvailableTransitions []TransitionDescription
}

// TypeName implements [Message].
func (GetAvailableTransitionsResponse) TypeName() string {
	return "lifecycle_msgs/srv/GetAvailableTransitions_Response"
}

// BondStatus is the heartbeat by which a lifecycle manager monitors an active node.
type BondStatus struct {
	Header                            Header
	ID, InstanceID                    string
	Active                            bool
	HeartbeatTimeout, HeartbeatPeriod float32 // s
}

// TypeName implements [Message].
func (BondStatus) TypeName() string { return "bond/msg/Status" }
