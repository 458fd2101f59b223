package runner

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/linalg"
)

// SetLink directs a quadrotor's commands to an autopilot, in place of the sink. The controller is
// on standby until the autopilot hands the vehicle over.
func (r *Runner) SetLink(link autopilot.Link) {
	cfg := r.controller.Design().Config
	r.link, r.handover = link, autopilot.NewHandover(link, autopilot.Config{
		Attitude: cfg.Wiring.Output == controller.OutputAttitude, HoverThrust: estimateHoverThrust(cfg), Shadow: cfg.Wiring.Shadow,
	})
	r.quadrotor.Standby(true)
}

// estimateHoverThrust returns the fraction of full thrust that the parameters imply for a hover.
func estimateHoverThrust(cfg controller.Config) float64 {
	return cfg.Model.Mass * controller.Gravity / cfg.Limits.Thrust
}

// Handover returns the hand-over from the autopilot. It is valid after SetLink.
func (r *Runner) Handover() *autopilot.Handover { return &r.handover }

// updateAutopilot takes odometry that the controller has accepted, before the runner records its time.
func (r *Runner) updateAutopilot(odometry controller.Odometry) {
	if r.link != nil {
		odometry, _ = odometry.Normalised()
		r.updateHandover(odometry)
	} else if r.controller.Design().Config.Wiring.Output == controller.OutputAttitude {
		odometry, _ = odometry.Normalised()
		r.attitude.Update(odometry, r.quadrotor.Time()-r.time, !r.quadrotor.Grounded())
		r.command.Attitude = r.attitude.Convert(r.command.Quadrotor.Acceleration, r.command.Quadrotor.Yaw)
	}
}

func (r *Runner) updateHandover(odometry controller.Odometry) {
	previous, referenceVelocity := r.handover.String(), linalg.ToVec(r.quadrotor.Status().Reference[3:])
	state, err := r.handover.Update(autopilot.Sample{
		Odometry: odometry, Elapsed: r.quadrotor.Time() - r.time, MaxTilt: r.controller.Design().Config.Limits.Tilt,
		VelocityError: r3.Norm(r3.Sub(odometry.Velocity, referenceVelocity)),
		GroundContact: r.quadrotor.Phase() == controller.PhaseLanded, OdometryError: r.quadrotor.CheckOdometryRate(),
	})
	r.quadrotor.Standby(state != autopilot.Active)
	if err != nil {
		r.options.Log.Warnf("autopilot: %v", err)
	}
	if description := r.handover.String(); description != previous {
		r.options.Log.Infof("autopilot: %s", description)
	}
}

func (r *Runner) sendSetpoint() {
	r.handover.Send(r.command.Quadrotor.Acceleration, r.command.Quadrotor.Yaw)
}
