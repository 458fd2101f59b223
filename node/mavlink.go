package node

import (
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot/mavlink"
)

// newMAVLinkAdapter connects to PX4 or ArduPilot directly.
func newMAVLinkAdapter(c *controlNode) (adapter, error) {
	cfg := c.runner.Controller().Design().Config
	link, err := mavlink.New(mavlink.Config{
		URL: c.wiring.MAVLinkURL, Rate: cfg.Rate, Log: c.ros.Log,
		Requirements: mavlink.Requirements{Attitude: c.wiring.Output == controller.OutputAttitude, MaxTilt: cfg.Limits.Tilt, MaxRate: cfg.Limits.Rate},
		OnIMU: func(stamp time.Duration, specificForce, angularVelocity r3.Vec) {
			c.executor.run(func() {
				c.runner.Quadrotor().UpdateIMU(controller.IMU{Stamp: stamp, SpecificForce: specificForce, AngularVelocity: angularVelocity})
			})
		},
		OnOdometry: func(odometry controller.Odometry) {
			c.executor.run(func() { c.updateOdometry(odometry) })
		},
	})
	if err != nil {
		return adapter{}, err
	}
	c.setLink(link)
	return adapter{
		stateSource: c.wiring.MAVLinkURL, references: subscribeQuadrotorReferences(c),
		run: link.Run,
		diagnose: func(r *report) {
			counters, err := link.Diagnose()
			if err != nil {
				r.addWarning("not connected to %s: %v", c.wiring.MAVLinkURL, err)
			}
			if err := link.Status().ConfigError; err != nil && !c.runner.IsReceivingStates() {
				r.addWarning("autopilot: %v", err)
			}
			r.addValue("mavlink_corrupt_packets", counters.Corrupt)
			r.addValue("mavlink_foreign_packets", counters.Foreign)
			diagnoseHandover(c, r)
		},
	}, nil
}
