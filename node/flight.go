package node

import (
	"errors"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// serveFlightPhases advertises a quadrotor's ~/arm, ~/takeoff and ~/land, and ~/handover with an autopilot.
func serveFlightPhases(c *controlNode) {
	// handle runs a request, and replies with the resulting phase or the cause of the refusal.
	handle := func(request func() error) (success bool, message string) {
		err := errors.New(stoppingMessage)
		c.executor.run(func() {
			if c.lifecycle.inactive {
				err = errors.New(inactiveMessage)
			} else if err, message = request(), "requested from the autopilot"; c.wiring.Autopilot == controller.AutopilotNone {
				message = "the flight phase is " + c.runner.Quadrotor().Phase().String()
			}
		})
		if err != nil {
			return false, err.Error()
		}
		c.diagnostics.requestUpdate()
		return true, message
	}
	ros.Serve(c.ros, "~/arm", func(request *msgs.SetBoolRequest) (response msgs.SetBoolResponse) {
		response.Success, response.Message = handle(func() error { return c.runner.Arm(request.Data) })
		return response
	})
	serveTrigger := func(name string, request func() error) {
		ros.Serve(c.ros, name, func(*msgs.TriggerRequest) (response msgs.TriggerResponse) {
			response.Success, response.Message = handle(request)
			return response
		})
	}
	serveTrigger("~/takeoff", c.runner.TakeOff)
	serveTrigger("~/land", c.runner.Land)
	if c.wiring.Autopilot != controller.AutopilotNone {
		serveTrigger("~/handover", c.runner.Handover().RequestHandover)
	}
}

func diagnoseFlightPhase(c *controlNode, r *report) {
	quadrotor := c.runner.Quadrotor()
	if c.wiring.Autopilot != controller.AutopilotNone {
		return // The hand-over reports the vehicle's state.
	}
	r.addValue("phase", quadrotor.Phase())
	if quadrotor.Phase() == controller.PhaseDisarmed {
		r.message += "; disarmed: call ~/arm"
	}
	if err := quadrotor.CheckOdometryRate(); err != nil {
		r.addWarning("not taking over: %v", err)
	}
}
