package node

import (
	"context"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/node/ros"
)

// An adapter connects the node to one kind of robot. Its constructor subscribes to the state and
// passes it to [controlNode.updateOdometry] or [controlNode.updateState], and advertises the command
// topics. All its callbacks run under the executor's mutex.
type adapter struct {
	state       *ros.Subscription // nil if the state does not come from a topic
	stateSource string            // names the source if state is nil
	references  referenceTopics
	diagnose    func(*report)         // adds to /diagnostics; may be nil
	run         func(context.Context) // runs until the last command has been sent; may be nil
}

// getStateName returns the topic or the connection that states come from.
func (a *adapter) getStateName() string {
	if a.state == nil {
		return a.stateSource
	}
	return a.state.Topic
}

func selectAdapter(cfg controller.Config) func(*controlNode) (adapter, error) {
	switch {
	case len(cfg.Wiring.Joints) > 0:
		return newJointAdapter
	case cfg.Model.Kind != controller.KindQuadrotor:
		return newArrayAdapter
	case cfg.Wiring.Autopilot == controller.AutopilotPX4:
		return newPX4Adapter
	case cfg.Wiring.Autopilot == controller.AutopilotMAVLink:
		return newMAVLinkAdapter
	case cfg.Wiring.Autopilot != controller.AutopilotNone:
		return newMAVROSAdapter
	case cfg.Wiring.Output == controller.OutputAttitude:
		return newAttitudeAdapter
	case cfg.Wiring.Output == controller.OutputRotorSpeeds:
		return newRotorAdapter
	}
	return newAccelerationAdapter
}
