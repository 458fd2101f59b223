package node

import (
	"slices"

	"github.com/prodr/prodr/internal/nodeconfig"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// jointQoS keeps a few messages, because other joints' publishers share the topic
// and would otherwise evict the relevant one.
var jointQoS = ros.QoS{Depth: 4}

// appendJointValues appends the values to x, up to the first that m lacks.
func appendJointValues(x []float64, m *msgs.JointState, values []nodeconfig.JointValue) []float64 {
	for _, v := range values {
		i, list := slices.Index(m.Name, v.Joint), [...][]float64{m.Position, m.Velocity, m.Effort}[v.Quantity]
		if i < 0 || len(list) != len(m.Name) {
			break
		}
		x = append(x, list[i])
	}
	return x
}

// newJointAdapter connects a linear model to ros2_control, whose forward controllers
// keep their last command.
func newJointAdapter(c *controlNode) (adapter, error) {
	values, err := nodeconfig.ParseJoints(c.wiring.Joints, c.runner.Controller().Design().Outputs)
	if err != nil {
		return adapter{}, err
	}
	advertiseArrayCommand(c)
	references := subscribeArrayReferences(c)
	var (
		stamps stampResolver
		x      []float64
	)
	state := c.executor.subscribe("state", jointQoS, func(m *msgs.JointState) {
		if x = appendJointValues(x[:0], m, values); len(x) == len(values) {
			c.updateState(stamps.resolveStamp(c, m.Header.Stamp), x)
		} else if !c.runner.IsReceivingStates() {
			missing := values[len(x)]
			c.log.Warnf("a message on %s has no %s for joint %q; its joints are %.40q",
				c.adapter.state.Topic, nodeconfig.Quantities[missing.Quantity], missing.Joint, m.Name[:min(len(m.Name), 32)])
		}
	})
	return adapter{state: state, references: references}, nil
}
