package node

import (
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/msgs"
)

// updateOdometry passes a quadrotor's state to the runner, and reports whether it was accepted.
func (c *controlNode) updateOdometry(odometry controller.Odometry) bool {
	if c.lifecycle.inactive {
		return false
	}
	outcome := c.runner.UpdateOdometry(odometry)
	if outcome != controller.Dropped {
		c.transforms.resolver.SetPose(odometry.Stamp, frames.Transform{Translation: odometry.Position, Rotation: frames.Normalize(odometry.Orientation)})
		c.transforms.poll()
		c.references.afterOdometry()
		c.diagnostics.watchHandover()
	}
	return c.reportOutcome(outcome, c.runner.Quadrotor().State())
}

// updateState passes a linear model's state to the runner, and reports whether it was accepted.
func (c *controlNode) updateState(stamp time.Duration, x []float64) bool {
	return !c.lifecycle.inactive && c.reportOutcome(c.runner.UpdateState(stamp, x), x)
}

// reportOutcome updates the statistics, plots and log after the command has been published.
func (c *controlNode) reportOutcome(outcome controller.Outcome, x []float64) (accepted bool) {
	if outcome == controller.Dropped {
		return false
	}
	c.watchdog.lastStateTime = time.Now()
	c.diagnostics.window.stateCount++
	if outcome == controller.Stepped {
		status := c.runner.Controller().Status()
		c.diagnostics.window.addStep(&status, c.runner.StepTime())
		c.feedforward.publish(status.Feedforward)
		c.residual.publish(status.Residual)
		c.controllerState.publish(x, &status)
		c.logEvents()
	}
	return true
}

// logEvents logs each change of mode once. In shadow mode the modes do not describe the vehicle,
// which another controller flies.
func (c *controlNode) logEvents() {
	for c.shadow == nil {
		event, ok := c.runner.Controller().NextEvent()
		if !ok {
			return
		}
		c.diagnostics.requestUpdate()
		switch getDiagnosticLevel(event) {
		case msgs.DiagnosticOK:
			c.ros.Log.Infof("%v", event)
		case msgs.DiagnosticWarn:
			c.ros.Log.Warnf("%v", event)
		default:
			c.ros.Log.Errorf("%v on %s", event, c.adapter.getStateName())
		}
	}
}
