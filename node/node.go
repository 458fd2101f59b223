// Package node is the ROS 2 control node: topics, services, parameters and diagnostics around a
// [runner.Runner], with an adapter for each way of connecting it to a robot.
//
// One mutex guards the runner. A state is processed and its command published on the goroutine
// that received it, and only the newest state is queued meanwhile. Nothing slow runs under the
// mutex: the log and the flight log are queues, and a new design is computed outside it.
package node

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nodeconfig"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/node/ros"
)

// Name is the node's name unless it is remapped.
const Name = "prodr"

// controlNode holds the node's components. The executor's mutex guards all of them.
type controlNode struct {
	ros        *ros.Node
	wiring     controller.Wiring
	period     time.Duration  // of the model
	parameters map[string]any // the values that are set; replaced, never modified

	executor      *executor
	log           *throttledLogger
	runner        *runner.Runner
	adapter       adapter
	stateSelector publisherSelector
	publishers    commandPublishers
	transforms    *transformListener   // nil for a linear model
	references    *quadrotorReferences // nil for a linear model
	watchdog      watchdog
	lifecycle     managedLifecycle
	diagnostics   *diagnostics
	recording     *recording  // nil unless recording
	shadow        *shadowMode // nil unless in shadow mode

	feedforward, residual *plotPublisher
	controllerState       *controllerStatePublisher
}

// Run makes n the control node until ctx ends, and then leaves a safe last command.
// The caller closes n.
func Run(ctx context.Context, n *ros.Node) error {
	c, err := startNode(n)
	if err != nil {
		return err
	}
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() { c.diagnostics.run(ctx) })
	if c.adapter.run != nil {
		adapterContext, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		group.Go(func() { c.adapter.run(adapterContext) })
	}
	c.watchdog.run(ctx)
	return c.stop()
}

func startNode(n *ros.Node) (*controlNode, error) {
	overrides := n.TakeOverrides(controller.ListParameterNames()...)
	if len(overrides) == 0 {
		return nil, errors.New("no parameters were given; add --ros-args --params-file FILE, starting from config/quadrotor.yaml")
	}
	cfg, err := controller.Parse(overrides)
	if err != nil {
		return nil, err
	}
	if err := nodeconfig.Validate(cfg); err != nil {
		return nil, err
	}
	c, err := newControlNode(n, cfg)
	if err != nil {
		return nil, err
	}
	if c.adapter, err = selectAdapter(cfg)(c); err != nil {
		return nil, err
	}
	if c.parameters, err = n.Declare(buildParameterTable(cfg), c.applyParameters); err != nil {
		return nil, err
	}
	ros.Serve(n, "~/enable", c.handleEnable)
	ros.Serve(n, "~/reset", c.handleReset)
	ros.Serve(n, "~/save_parameters", c.handleSaveParameters)
	if cfg.Model.Kind == controller.KindQuadrotor {
		serveFlightPhases(c)
	}
	if cfg.Wiring.Lifecycle {
		c.lifecycle.serve(c)
	}
	if err := c.attachRecorders(); err != nil {
		return nil, err
	}
	c.logStartup()
	if err := n.Start(); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func newControlNode(n *ros.Node, cfg controller.Config) (c *controlNode, err error) {
	c = &controlNode{
		ros: n, wiring: cfg.Wiring, period: time.Duration(math.Round(float64(time.Second) / cfg.Rate)),
		executor: &executor{ros: n}, log: newThrottledLogger(n.Log),
		feedforward: newPlotPublisher(n, "~/feedforward"), residual: newPlotPublisher(n, "~/residual"),
	}
	c.diagnostics, c.watchdog = newDiagnostics(c), watchdog{node: c, lastStateTime: time.Now()}
	c.runner, err = runner.New(cfg, runner.Options{
		Clock: newTimeoutClock(n, func() { c.runner.Controller().ExpectClockStep() }), Log: c.log, TimeoutMargin: wakeUpMargin, MeasureStepTime: true,
	})
	if err != nil {
		return nil, err
	}
	c.runner.SetSink(&c.publishers)
	if c.runner.Quadrotor() != nil {
		c.transforms = newTransformListener(c)
	}
	if c.controllerState, err = newControllerStatePublisher(c); err != nil {
		return nil, err
	}
	if cfg.Wiring.Shadow {
		c.shadow, err = newShadowMode(c)
	}
	return c, err
}

func (c *controlNode) logStartup() {
	design := c.runner.Controller().Design()
	c.log.Infof("%s model with %d states and %d inputs at %g Hz, learner %s",
		design.Config.Model.Kind, design.States, design.Inputs, design.Config.Rate, design.Config.Learner)
	for _, topic := range c.publishers.topics {
		c.log.Infof("commands go to %s (%s)", topic.name, topic.typeName)
	}
	if c.shadow != nil {
		c.log.Infof("shadowing the commands on %s (%s); none is published", c.shadow.commands.Topic, c.shadow.commands.Type)
	}
	if c.adapter.state == nil {
		c.log.Infof("waiting for state on %s", c.adapter.stateSource)
		return
	}
	c.log.Infof("waiting for state on %s (%s)", c.adapter.state.Topic, c.adapter.state.Type)
}

// stop publishes the failsafe command before it waits for the flight log.
func (c *controlNode) stop() error {
	c.executor.stopAfter(c.runner.Stop)
	c.publishers.flush(c.ros.Log)
	if c.shadow != nil {
		c.shadow.logSummary()
	}
	if c.recording != nil {
		if err := c.recording.close(); err != nil {
			return fmt.Errorf("stopping: %w", err)
		}
	}
	c.log.Infof("stopped")
	return nil
}
