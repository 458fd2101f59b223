// Package nodeconfig holds the node's start-up checks on how a controller is connected to a robot.
// It needs no ROS, so that `prodr design` rejects exactly the parameter files that the node does.
package nodeconfig

import (
	"errors"
	"fmt"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot/mavlink"
)

// Validate returns the first reason why the node would not start with cfg. It leaves
// out what depends on the host: the directory of record, and the MAVLink device or port.
func Validate(cfg controller.Config) error {
	design, err := controller.NewDesign(cfg)
	if err != nil {
		return err
	}
	wiring := design.Config.Wiring
	if len(wiring.Joints) > 0 {
		_, err := ParseJoints(wiring.Joints, design.Outputs)
		return err
	}
	if design.Config.Model.Kind == controller.KindQuadrotor {
		return validateQuadrotor(wiring)
	}
	return nil
}

func validateQuadrotor(w controller.Wiring) error {
	hasAutopilot, isAttitude := w.Autopilot != controller.AutopilotNone, w.Output == controller.OutputAttitude
	switch {
	case hasAutopilot && w.Output == controller.OutputRotorSpeeds:
		return fmt.Errorf("output: got %s, expected %s or %s, which are what an autopilot takes",
			w.Output, controller.OutputAcceleration, controller.OutputAttitude)
	case isAttitude && w.Autopilot == controller.AutopilotMAVROSArduPilot:
		return errors.New("output: got attitude, which on ArduPilot needs autopilot: mavlink. " +
			"ArduPilot holds no position after an attitude setpoint times out, and through MAVROS it cannot detect that this node has ended")
	case w.Shadow && isAttitude && !hasAutopilot:
		return errors.New("shadow: got true, which output: attitude does not support on plain topics")
	case w.Shadow && w.Autopilot == controller.AutopilotMAVLink:
		return errors.New("shadow: got true, but autopilot: mavlink cannot receive another controller's commands")
	case w.Autopilot == controller.AutopilotMAVLink:
		if _, err := mavlink.ParseURL(w.MAVLinkURL); err != nil {
			return fmt.Errorf("mavlink.url: %w", err)
		}
	}
	return nil
}
