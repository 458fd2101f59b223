package ros

import (
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prodr/prodr/msgs"
)

// LifecycleCallbacks are a managed node's reactions to transitions. A nil callback does
// nothing. Calls do not overlap.
type LifecycleCallbacks struct {
	// Activate may refuse with an error, which leaves the node inactive.
	Activate func() error
	// Deactivate is also called when an active node is shut down.
	Deactivate func()
	Cleanup    func()
}

// The states of lifecycle_msgs/msg/State.
var (
	stateUnconfigured = msgs.LifecycleState{ID: 1, Label: "unconfigured"}
	stateInactive     = msgs.LifecycleState{ID: 2, Label: "inactive"}
	stateActive       = msgs.LifecycleState{ID: 3, Label: "active"}
	stateFinalized    = msgs.LifecycleState{ID: 4, Label: "finalized"}
	stateConfiguring  = msgs.LifecycleState{ID: 10, Label: "configuring"}
	stateCleaningUp   = msgs.LifecycleState{ID: 11, Label: "cleaningup"}
	stateShuttingDown = msgs.LifecycleState{ID: 12, Label: "shuttingdown"}
	stateActivating   = msgs.LifecycleState{ID: 13, Label: "activating"}
	stateDeactivating = msgs.LifecycleState{ID: 14, Label: "deactivating"}
)

// A lifecycleTransition leads from start through an intermediate state to goal. The step out
// of the intermediate state has the ID successID or, if it returns to start, successID + 1.
type lifecycleTransition struct {
	id                        uint8
	label                     string
	start, intermediate, goal msgs.LifecycleState
	successID                 uint8
}

var lifecycleTransitions = []lifecycleTransition{
	{1, "configure", stateUnconfigured, stateConfiguring, stateInactive, 10},
	{2, "cleanup", stateInactive, stateCleaningUp, stateUnconfigured, 20},
	{3, "activate", stateInactive, stateActivating, stateActive, 30},
	{4, "deactivate", stateActive, stateDeactivating, stateInactive, 40},
	{5, "shutdown", stateUnconfigured, stateShuttingDown, stateFinalized, 50},
	{6, "shutdown", stateInactive, stateShuttingDown, stateFinalized, 50},
	{7, "shutdown", stateActive, stateShuttingDown, stateFinalized, 50},
}

func (t lifecycleTransition) describeEntry() msgs.TransitionDescription {
	return msgs.TransitionDescription{Transition: msgs.Transition{ID: t.id, Label: t.label}, StartState: t.start, GoalState: t.intermediate}
}

func (t lifecycleTransition) describeExit(succeeded bool) msgs.TransitionDescription {
	if succeeded {
		return msgs.TransitionDescription{Transition: msgs.Transition{ID: t.successID, Label: "transition_success"}, StartState: t.intermediate, GoalState: t.goal}
	}
	return msgs.TransitionDescription{Transition: msgs.Transition{ID: t.successID + 1, Label: "transition_failure"}, StartState: t.intermediate, GoalState: t.start}
}

// isRequested follows rclcpp, in which a label takes precedence over the ID.
func (t lifecycleTransition) isRequested(request msgs.Transition) bool {
	return request.Label == t.label || request.Label == "" && request.ID == t.id
}

// The bond's timing, as Nav2's nodes have it.
const (
	bondPeriod  = 100 * time.Millisecond
	bondTimeout = 4 * time.Second
)

type lifecycle struct {
	node      *Node
	callbacks LifecycleCallbacks
	events    *Publisher[msgs.TransitionEvent]
	state     atomic.Pointer[msgs.LifecycleState]

	mu         sync.Mutex // held during a transition, and guards the bond
	bond       *Publisher[msgs.BondStatus]
	bondStatus msgs.BondStatus
}

// ServeLifecycle makes the node a managed one, in the state unconfigured. Call it once,
// before Start. While active, the node sends the bond heartbeat that Nav2's lifecycle manager
// expects. While not active, its subscriptions mark every message as retained.
func (n *Node) ServeLifecycle(callbacks LifecycleCallbacks) {
	l := &lifecycle{
		node: n, callbacks: callbacks,
		events: NewPublisher[msgs.TransitionEvent](n, "~/transition_event", QoS{Reliable: true, Depth: 10}),
		bond:   NewPublisher[msgs.BondStatus](n, "bond", QoS{Reliable: true, Depth: 10}),
		bondStatus: msgs.BondStatus{
			ID: n.names.Name, HeartbeatTimeout: float32(bondTimeout.Seconds()), HeartbeatPeriod: float32(bondPeriod.Seconds()),
		},
	}
	l.state.Store(&stateUnconfigured)
	n.lifecycle = l

	Serve(n, "~/change_state", func(r *msgs.ChangeStateRequest) msgs.ChangeStateResponse {
		return msgs.ChangeStateResponse{Success: l.changeState(r.Transition)}
	})
	Serve(n, "~/get_state", func(*msgs.GetStateRequest) msgs.GetStateResponse {
		return msgs.GetStateResponse{CurrentState: *l.state.Load()}
	})
	Serve(n, "~/get_available_states", func(*msgs.GetAvailableStatesRequest) msgs.GetAvailableStatesResponse {
		return msgs.GetAvailableStatesResponse{AvailableStates: []msgs.LifecycleState{
			stateUnconfigured, stateInactive, stateActive, stateFinalized,
			stateConfiguring, stateCleaningUp, stateShuttingDown, stateActivating, stateDeactivating,
		}}
	})
	Serve(n, "~/get_available_transitions", l.listAvailableTransitions)
	Serve(n, "~/get_transition_graph", listAllTransitions)
	n.Every(bondPeriod, l.publishHeartbeat)
}

// isInactive is false for a node without a lifecycle.
func (l *lifecycle) isInactive() bool { return l != nil && *l.state.Load() != stateActive }

func (l *lifecycle) listAvailableTransitions(*msgs.GetAvailableTransitionsRequest) (response msgs.GetAvailableTransitionsResponse) {
	state := *l.state.Load()
	for _, t := range lifecycleTransitions {
		if t.start == state {
			response.AvailableTransitions = append(response.AvailableTransitions, t.describeEntry())
		}
	}
	return response
}

func listAllTransitions(*msgs.GetAvailableTransitionsRequest) (response msgs.GetAvailableTransitionsResponse) {
	for _, t := range lifecycleTransitions {
		edges := []msgs.TransitionDescription{t.describeEntry(), t.describeExit(true), t.describeExit(t.goal != stateActive)}
		for _, edge := range edges {
			if !slices.Contains(response.AvailableTransitions, edge) {
				response.AvailableTransitions = append(response.AvailableTransitions, edge)
			}
		}
	}
	return response
}

func (l *lifecycle) changeState(request msgs.Transition) (succeeded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := *l.state.Load()
	index := slices.IndexFunc(lifecycleTransitions, func(t lifecycleTransition) bool { return t.start == state && t.isRequested(request) })
	if index < 0 {
		l.node.Log.Warnf("lifecycle: state %s has no transition %.40q (ID %d)", state.Label, request.Label, request.ID)
		return false
	}
	t := lifecycleTransitions[index]
	l.enterState(t.describeEntry())
	err := l.runCallback(t)
	l.enterState(t.describeExit(err == nil))
	if err != nil {
		l.node.Log.Errorf("lifecycle: cannot %s: %v", t.label, err)
		return false
	}
	l.node.Log.Infof("lifecycle: %s", t.goal.Label)
	if t.goal == stateActive || t.start == stateActive {
		l.setBondActive(t.goal == stateActive)
	}
	return true
}

func (l *lifecycle) runCallback(t lifecycleTransition) error {
	switch c := l.callbacks; {
	case t.goal == stateActive && c.Activate != nil:
		return c.Activate()
	case t.start == stateActive && c.Deactivate != nil:
		c.Deactivate()
	case t.goal == stateUnconfigured && c.Cleanup != nil:
		c.Cleanup()
	}
	return nil
}

func (l *lifecycle) enterState(edge msgs.TransitionDescription) {
	l.state.Store(&edge.GoalState)
	l.events.Publish(&msgs.TransitionEvent{
		Timestamp: uint64(l.node.Now()), Transition: edge.Transition, StartState: edge.StartState, GoalState: edge.GoalState,
	})
}

// setBondActive starts a new bond, or tells the manager that the current one has ended.
func (l *lifecycle) setBondActive(active bool) {
	if l.bondStatus.Active = active; active {
		l.bondStatus.InstanceID = rand.Text()
	}
	l.publishBondStatus()
}

func (l *lifecycle) publishHeartbeat() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bondStatus.Active {
		l.publishBondStatus()
	}
}

func (l *lifecycle) publishBondStatus() {
	l.bondStatus.Header.Stamp = msgs.TimeAt(l.node.Now())
	l.bond.Publish(&l.bondStatus)
}
