package node

import (
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/node/ros"
)

const inactiveMessage = "the node is not active; configure and activate it with ros2 lifecycle set"

// managedLifecycle makes the node control only while its lifecycle state is active. Parameters are
// checked at start, so configuring and cleaning up have nothing to do.
type managedLifecycle struct {
	node       *controlNode
	inactive   bool  // never true for a node without a lifecycle
	restartErr error // of the last deactivation
}

func (l *managedLifecycle) serve(c *controlNode) {
	l.node, l.inactive = c, true
	c.ros.ServeLifecycle(ros.LifecycleCallbacks{Activate: l.activate, Deactivate: l.deactivate})
}

func (l *managedLifecycle) activate() error {
	l.node.executor.run(func() { l.inactive = l.restartErr != nil })
	return l.restartErr
}

// deactivate leaves the same last command as a shutdown, and returns once subscribers have it. The
// controller is then restarted, so that activation resumes no earlier reference or hand-over.
func (l *managedLifecycle) deactivate() {
	c := l.node
	c.executor.run(func() {
		c.runner.Stop()
		l.inactive, l.restartErr = true, c.runner.Restart()
		if c.references != nil {
			c.references.pending, c.references.submitted, c.references.active = nil, anchor{}, anchor{}
			c.transforms.resolver = frames.Resolver{Buffer: c.transforms.resolver.Buffer} // forgets the odometry
		}
	})
	c.publishers.flush(c.ros.Log)
}
