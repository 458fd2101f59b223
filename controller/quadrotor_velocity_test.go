package controller_test

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/sim"
)

// teleoperation flies the embedded quadrotor from the ground.
type teleoperation struct {
	quadrotor *controller.Quadrotor
	vehicle   *sim.Quadrotor
	tickCount int
}

func newTeleoperation(t *testing.T) *teleoperation {
	cfg, err := sim.LoadConfig("")
	if err != nil {
		t.Fatal(err)
	}
	quadrotor, err := controller.NewQuadrotor(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return &teleoperation{quadrotor: quadrotor, vehicle: sim.NewQuadrotor(sim.Airframe{})}
}

// fly sends a command at 10 Hz, or nothing if it is nil, and returns the final state.
func (f *teleoperation) fly(duration time.Duration, command *controller.VelocityCommand) sim.State {
	for range duration / sim.Stamp(sim.Tick) {
		if f.tickCount++; command != nil && f.tickCount%25 == 0 {
			f.quadrotor.SetVelocity(*command)
		}
		output, _ := f.quadrotor.Update(f.vehicle.State().Odometry(float64(f.tickCount) * sim.Tick))
		_ = f.vehicle.Step(output.Rotors, r3.Vec{})
	}
	return f.vehicle.State()
}

func TestSetVelocityFromTakeOffToTouchDown(t *testing.T) {
	f := newTeleoperation(t)
	if f.fly(2*time.Second, &controller.VelocityCommand{Linear: r3.Vec{X: 1}, YawRate: 1}); f.quadrotor.Phase() != controller.PhaseLanded {
		t.Fatalf("a horizontal command on the ground gave the phase %v", f.quadrotor.Phase())
	}
	if s := f.fly(4*time.Second, &controller.VelocityCommand{Linear: r3.Vec{Z: 0.5}}); math.Abs(s.Velocity.Z-0.5) > 0.05 {
		t.Fatalf("climbing at %.2f m/s", s.Velocity.Z)
	}
	height := f.fly(2*time.Second, nil).Position.Z
	s := f.fly(4*time.Second, &controller.VelocityCommand{Linear: r3.Vec{X: 2}, YawRate: 0.5, InHeadingFrame: true})
	if heading := math.Atan2(s.Velocity.Y, s.Velocity.X); math.Abs(s.Yaw()-2) > 0.4 || math.Abs(heading-s.Yaw()) > 0.3 || math.Abs(s.Position.Z-height) > 0.05 {
		t.Errorf("in a turn: yaw %.2f, course %.2f, height %.2f from %.2f", s.Yaw(), heading, s.Position.Z, height)
	}
	if s = f.fly(3*time.Second, nil); r3.Norm(s.Velocity) > 0.02 {
		t.Errorf("moving at %.2f m/s after the timeout", s.Velocity)
	}
	if f.fly(8*time.Second, &controller.VelocityCommand{Linear: r3.Vec{Z: -0.5}}); f.quadrotor.Phase() != controller.PhaseLanded {
		t.Errorf("a descent ended in the phase %v", f.quadrotor.Phase())
	}
}

func TestZeroVelocityDoesNotInterruptGoal(t *testing.T) {
	f, goal := newTeleoperation(t), r3.Vec{X: 1, Z: 1}
	f.fly(2*time.Second, &controller.VelocityCommand{Linear: r3.Vec{Z: 0.5}})
	f.quadrotor.SetPose(goal, 0)
	if s := f.fly(5*time.Second, &controller.VelocityCommand{}); r3.Norm(r3.Sub(s.Position, goal)) > 0.02 {
		t.Errorf("the vehicle is at %.2f, expected %.2f", s.Position, goal)
	}
	if f.quadrotor.SetVelocity(controller.VelocityCommand{YawRate: math.NaN()}) {
		t.Error("accepted a NaN yaw rate")
	}
}

func TestTransformReferenceDoesNotStartTakeOff(t *testing.T) {
	f := newTeleoperation(t)
	f.fly(time.Second, nil)
	f.quadrotor.SetPose(r3.Vec{}, 0)
	f.fly(time.Second, nil)
	f.quadrotor.TransformReference(r3.Vec{Z: 1}, frames.YawRotation(0))
	if f.fly(time.Second, nil); f.quadrotor.Phase() != controller.PhaseLanded {
		t.Errorf("the phase is %v", f.quadrotor.Phase())
	}
}
