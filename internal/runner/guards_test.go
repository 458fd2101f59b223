package runner_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

func TestShadowRefusesPhaseRequests(t *testing.T) {
	f := newFixture(t, "quadrotor", map[string]any{"shadow": true}, sim.Airframe{})
	for _, err := range []error{f.runner.Arm(true), f.runner.TakeOff(), f.runner.Land()} {
		f.expectError(err, "shadow mode")
	}
}

func TestTakeOffNeedsOdometry(t *testing.T) {
	f := newFixture(t, "quadrotor", nil, sim.Airframe{})
	f.requireNoError(f.runner.Arm(true))
	f.expectError(f.runner.TakeOff(), "no odometry")
}

func TestDisarmWithoutOdometryStopsRotors(t *testing.T) {
	f := newFixture(t, "quadrotor", nil, sim.Airframe{})
	f.fly(0.5, nil)
	f.requireNoError(f.runner.Arm(true))
	f.requireNoError(f.runner.TakeOff())
	f.fly(0.1, nil)
	f.outage = true
	if f.fly(0.5, nil); slices.Max(f.command.Rotors) == 0 {
		t.Fatal("the failsafe stopped the rotors, so the test shows nothing")
	}
	f.requireNoError(f.runner.Arm(false))
	f.expectRotorsStopped(f.vehicle.State())
}

func TestReferenceWhileDisarmedIsRefused(t *testing.T) {
	f := newFixture(t, "quadrotor", nil, sim.Airframe{})
	f.runner.SetPose(r3.Vec{Z: 2}, level)
	f.fly(0.1, f.expectRotorsStopped)
	f.expectLog("ignoring a reference")
}

func TestAttitudeDeviationSelectsSoftDesign(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	if f.quadrotor.Tuning().FallingBack {
		t.Fatal("a calm hover is on the soft design")
	}
	s := f.vehicle.State()
	s.AngularVelocity.X = 6
	f.vehicle.SetState(s)
	if f.fly(0.12, nil); !f.quadrotor.Tuning().FallingBack {
		t.Error("a deviation of the attitude left the tuned stiffness in use")
	}
}

func TestLateFailsafeUpdateAppliesNoLevellingTorque(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	s := f.vehicle.State()
	s.Orientation = quat.Number{Real: math.Cos(0.3), Imag: math.Sin(0.3)}
	f.vehicle.SetState(s)
	f.fly(0.02, nil)
	f.quadrotor.Failsafe()
	measureSpeedSpread := func(elapsed time.Duration) float64 {
		command, _, _ := f.quadrotor.UpdateFailsafe(elapsed)
		return slices.Max(command.Rotors) - slices.Min(command.Rotors)
	}
	measureSpeedSpread(20 * time.Millisecond)
	prompt, late := measureSpeedSpread(24*time.Millisecond), measureSpeedSpread(84*time.Millisecond)
	if prompt < 50 || late > 5 {
		t.Errorf("the rotor speeds differ by %.0f rad/s after 4 ms and by %.0f after 60 ms, expected a torque only in the first", prompt, late)
	}
}

func TestRestartKeepsFlightArmedAndLearningDisabled(t *testing.T) {
	f := newHoveringFixture(t, "quadrotor", nil, sim.Airframe{})
	f.runner.Controller().Enable(false)
	f.requireNoError(f.runner.Restart())
	f.quadrotor = f.runner.Quadrotor()
	testutil.AssertAtMost(t, "the error after the restart, m", f.measureMaxError(2, r3.Vec{Z: 2}), 0.5)
	if f.expectPhase(controller.PhaseFlight); f.runner.Controller().Enabled() {
		t.Error("the restart enabled learning")
	}
}

// commandLog is a sink that keeps the first input of each command.
type commandLog []float64

func (l *commandLog) Publish(command *runner.Command) { *l = append(*l, command.Input[0]) }

func TestLatchingPlantGetsCommandsOnlyAfterFirstState(t *testing.T) {
	cfg := testutil.Must(controller.Parse(map[string]any{
		"rate": 10.0, "model.a": []float64{1}, "model.b": []float64{0.1}, "cost.state": []float64{1}, "cost.input": []float64{1},
		"limits.min": []float64{-1}, "limits.max": []float64{1}, "failsafe.command": []float64{0.25},
	}))
	var commands commandLog
	r := testutil.Must(runner.New(cfg, runner.Options{Clock: &runner.ManualClock{}}))
	r.SetSink(&commands)
	r.UpdateState(time.Second, []float64{math.NaN()})
	r.UpdateState(2*time.Second, []float64{100})
	r.UpdateState(3*time.Second, []float64{math.NaN()})
	r.Stop()
	if expected := (commandLog{-1, -1, 0.25}); !slices.Equal(commands, expected) {
		t.Errorf("got %v, expected %v: the command, its repetition for the invalid state, and the failsafe's", commands, expected)
	}
}

// scriptedLink is an autopilot that reports a fixed status, anew on every call.
type scriptedLink struct {
	status       autopilot.Status
	lastSetpoint autopilot.Setpoint
}

func (l *scriptedLink) Status() autopilot.Status {
	l.status.ModeCount++
	l.status.LandingCount++
	return l.status
}
func (l *scriptedLink) Send(s autopilot.Setpoint)     { l.lastSetpoint = s }
func (l *scriptedLink) SendCommand(autopilot.Command) {}

func TestStateTimeoutLeavesAutopilotAtZeroVelocity(t *testing.T) {
	var clock runner.ManualClock
	link := &scriptedLink{status: autopilot.Status{Firmware: autopilot.PX4, Armed: true, LandedState: autopilot.InAir}}
	r := testutil.Must(runner.New(testutil.Must(controller.Load("../../config/px4.yaml")), runner.Options{Clock: &clock}))
	r.SetLink(link)
	hover := func(stepCount int) {
		for range stepCount {
			clock.Time += 20 * time.Millisecond
			r.UpdateOdometry(controller.Odometry{Stamp: clock.Time, Position: r3.Vec{Z: 5}, Orientation: level})
		}
	}
	if hover(1); r.Controller().Status().Reason != controller.ReasonStandby {
		t.Errorf("before the hand-over the reason is %q", r.Controller().Status().Reason)
	}
	hover(150)
	link.status.Offboard = true
	if hover(5); r.Handover().State() != autopilot.Active {
		t.Fatalf("after the mode switch: %v", r.Handover())
	}
	clock.Time += 2 * time.Second
	if r.CheckTimeout(); link.lastSetpoint != (autopilot.Setpoint{Kind: autopilot.VelocitySetpoint}) {
		t.Errorf("the last setpoint is %+v", link.lastSetpoint)
	}
}
