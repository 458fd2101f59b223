package node

import (
	"fmt"
	"math"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nodeconfig"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// controllerStatePublisher publishes ~/controller_state at each step, while it has subscribers.
//
// A quadrotor has the entries x, y, z and yaw. A linear model has one for each state, and then one for
// each input, of which only the output is set.
type controllerStatePublisher struct {
	node      *controlNode
	publisher *ros.Publisher[msgs.MultiDOFStateStamped]
	message   msgs.MultiDOFStateStamped
}

func newControllerStatePublisher(c *controlNode) (*controllerStatePublisher, error) {
	names, err := listDOFNames(c)
	p := &controllerStatePublisher{node: c, publisher: ros.NewPublisher[msgs.MultiDOFStateStamped](c.ros, "~/controller_state", ros.Reliable)}
	for _, name := range names {
		p.message.DOFStates = append(p.message.DOFStates, msgs.SingleDOFState{Name: name, TimeStep: c.period.Seconds()})
	}
	return p, err
}

func listDOFNames(c *controlNode) (names []string, err error) {
	if c.runner.Quadrotor() != nil {
		return []string{"x", "y", "z", "yaw"}, nil
	}
	design := c.runner.Controller().Design()
	var joints []nodeconfig.JointValue
	if len(c.wiring.Joints) > 0 && design.OutputMatrix == nil {
		joints, err = nodeconfig.ParseJoints(c.wiring.Joints, design.States)
	}
	for i := range design.States {
		if names = append(names, fmt.Sprint("x", i)); i < len(joints) {
			names[i] = joints[i].Joint + "/" + nodeconfig.Quantities[joints[i].Quantity]
		}
	}
	for i := range design.Inputs {
		names = append(names, fmt.Sprint("u", i))
	}
	return names, err
}

// publish takes the measurement and the status of the latest step. Under model.c the feedback is the estimated state.
func (p *controllerStatePublisher) publish(x []float64, status *controller.Status) {
	if p.publisher.Subscribers() == 0 {
		return
	}
	c, dofs := p.node, p.message.DOFStates
	command, reference := c.runner.Command(), status.Reference
	if design := c.runner.Controller().Design(); design.OutputMatrix != nil {
		x = status.State[:design.States]
	}
	p.message.Header.Stamp = msgs.TimeAt(c.runner.Stamp())
	if c.runner.Quadrotor() != nil {
		const axisCount = 3
		for i := range axisCount {
			setTracking(&dofs[i], reference[i], x[i])
			dofs[i].FeedbackDot, dofs[i].ErrorDot, dofs[i].Output = x[axisCount+i], reference[axisCount+i]-x[axisCount+i], command.Input[i]
		}
		pose, _ := c.transforms.resolver.Pose()
		yaw := &dofs[axisCount]
		setTracking(yaw, command.Quadrotor.Yaw, controller.Yaw(pose.Rotation))
		yaw.Error, yaw.Output = math.Remainder(yaw.Error, 2*math.Pi), command.Quadrotor.Yaw
		p.message.Header.FrameID = c.transforms.resolver.WorldFrame()
	} else {
		for i := range x {
			setTracking(&dofs[i], reference[i], x[i])
		}
		for i, u := range command.Input {
			dofs[len(x)+i].Output = u
		}
		if len(c.wiring.Joints) == 0 { // An array's stamp counts steps.
			p.message.Header.Stamp = msgs.TimeAt(c.ros.Now())
		}
	}
	p.publisher.Publish(&p.message)
}

func setTracking(dof *msgs.SingleDOFState, reference, feedback float64) {
	dof.Reference, dof.Feedback, dof.Error = reference, feedback, reference-feedback
}
