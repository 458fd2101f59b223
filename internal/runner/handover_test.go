package runner_test

import (
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/internal/testutil"
)

// An autopilot's land detector may never fire while the controller still commands thrust.
func TestOwnLandDetectorStartsTheAutopilotsLanding(t *testing.T) {
	const period = 20 * time.Millisecond
	var clock runner.ManualClock
	link := &scriptedLink{status: autopilot.Status{Firmware: autopilot.PX4, Armed: true, LandedState: autopilot.InAir}}
	r := testutil.Must(runner.New(testutil.Must(controller.Load("../../config/px4.yaml")), runner.Options{Clock: &clock}))
	r.SetLink(link)
	odometry := controller.Odometry{Position: r3.Vec{Z: 1}, Orientation: level}
	fly := func(duration time.Duration) {
		for range duration / period {
			clock.Time += period
			odometry.Stamp = clock.Time
			r.UpdateOdometry(odometry)
			if r.Handover().State() == autopilot.Descending {
				return
			}
			odometry.Velocity.Z += period.Seconds() * link.lastSetpoint.Acceleration.Z
			if odometry.Position.Z += period.Seconds() * odometry.Velocity.Z; odometry.Position.Z <= 0 {
				odometry.Position.Z, odometry.Velocity.Z = 0, 0
			}
		}
	}
	fly(time.Second)
	link.status.Offboard = true
	if fly(3 * time.Second); r.Handover().State() != autopilot.Active {
		t.Fatalf("in the hover: %v", r.Handover())
	}
	r.SetPose(r3.Vec{Z: -1}, level)
	if fly(15 * time.Second); r.Handover().State() != autopilot.Descending || odometry.Position.Z > 0 {
		t.Errorf("at a height of %.2f m: %v", odometry.Position.Z, r.Handover())
	}
}
