package runner

import (
	"errors"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/trajectory"
)

// maxSinglePointLead is the largest time_from_start of a single waypoint that is taken literally.
// Beyond it the time is the point's in a whole trajectory, which a sampler is streaming.
const maxSinglePointLead = 500 * time.Millisecond

// SetPose sets a quadrotor's reference position (m) and heading. The zero quaternion keeps the
// heading. An invalid pose is logged and ignored.
func (r *Runner) SetPose(position r3.Vec, orientation quat.Number) {
	r.SetTrajectory([]controller.Waypoint{{Position: position, Yaw: controller.Yaw(orientation), NoYaw: orientation == quat.Number{}}}, 0)
}

// SetTrajectory sets a quadrotor's trajectory, and may modify points. Their stamps are relative to
// start, on the odometry's clock; a start of zero means the next odometry, as in ROS. An invalid
// trajectory is logged and ignored.
func (r *Runner) SetTrajectory(points []controller.Waypoint, start time.Duration) {
	if start == 0 {
		r.quadrotor.SetRelativeTrajectory(points)
	} else {
		if len(points) == 1 && points[0].Stamp > maxSinglePointLead {
			points[0].Stamp = 0
		}
		trajectory.Trajectory(points).Delay(start)
		r.quadrotor.SetTrajectory(points)
	}
	r.logReferenceError()
}

// logReferenceError has a format for each cause, since a Logger may throttle by format.
func (r *Runner) logReferenceError() {
	switch err := r.quadrotor.TakeReferenceError(); {
	case err == nil:
	case errors.Is(err, trajectory.ErrExpired):
		r.options.Log.Warnf("ignoring a trajectory in the past: %v", err)
	case errors.Is(err, trajectory.ErrDistantStart):
		r.options.Log.Warnf("ignoring a trajectory in the future: %v", err)
	case errors.Is(err, multirotor.ErrDisarmed), errors.Is(err, multirotor.ErrLanding):
		r.options.Log.Warnf("ignoring a reference: %v", err)
	default:
		r.options.Log.Warnf("ignoring a reference or trajectory: %v", err)
	}
}
