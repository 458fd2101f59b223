//go:build cgo

package stacktest

import (
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/node"
	"github.com/prodr/prodr/node/internal/fakeautopilot"
)

var (
	fakeStacks = []stack{px4DDS, px4MAVROS, px4MAVLink, arduPilotMAVROS, arduPilotMAVLink, px4DDSAttitude, px4MAVROSAttitude}

	hoverPosition = r3.Vec{X: 3, Y: -2, Z: 10}
)

const hoverYaw = 2.2 // rad: far from every axis, so that a wrong frame shows

// A fakeFlight is a flight whose vehicle is a fake autopilot, with the node in this process.
type fakeFlight struct {
	*flight
	*fakeautopilot.Autopilot
	nodeArguments []string
	stopNode      func()
}

// newFakeFlight returns a disarmed vehicle on the ground, and a node that has connected to it.
func newFakeFlight(t *testing.T, s stack, args ...string) *fakeFlight {
	t.Helper()
	return newPX4VariantFlight(t, s, fakeautopilot.PX4Options{Minor: 17}, args...)
}

func newPX4VariantFlight(t *testing.T, s stack, options fakeautopilot.PX4Options, args ...string) *fakeFlight {
	t.Helper()
	f := &fakeFlight{flight: newFlight(t, s), nodeArguments: slices.Concat(s.args, args, []string{"-p", fmt.Sprintf("takeoff.height:=%d.0", takeoffHeight)})}
	firmware := fakeautopilot.PX4
	if s.isArduPilot {
		firmware = fakeautopilot.ArduPilot
	}
	var err error
	switch {
	case s.preset == "px4":
		f.Autopilot, err = fakeautopilot.NewPX4(f.robot, options)
	case strings.Contains(s.name, "MAVROS"):
		f.Autopilot, err = fakeautopilot.NewMAVROS(f.robot, "mavros", firmware)
	default:
		socket, listenErr := net.ListenPacket("udp", "127.0.0.1:0")
		requireNoError(t, listenErr)
		t.Cleanup(func() { requireNoError(t, socket.Close()) })
		f.nodeArguments = append(f.nodeArguments, "-p", "mavlink.url:=udpout://"+socket.LocalAddr().String())
		f.Autopilot, err = fakeautopilot.NewMAVLink(f.robot, socket, firmware)
	}
	requireNoError(t, err)
	if s.isArduPilot && s.isAttitude() {
		maps.Copy(f.Parameters, attitudeParameters)
	}
	f.vehicle = f
	f.startNode()
	f.flyUntil("the node", f.IsConnected)
	f.flyUntilStatus("not armed")
	return f
}

func (f *fakeFlight) fly(seconds float64)               { f.Fly(seconds) }
func (f *fakeFlight) selectOffboard(on bool)            { f.SetOffboard(on) }
func (f *fakeFlight) setWind(wind func(float64) r3.Vec) { f.Wind = wind }
func (f *fakeFlight) setGPS(available bool)             { f.SetGPS(available) }
func (f *fakeFlight) setMass(factor float64)            { f.SetMass(factor) }

func (f *fakeFlight) observe() observation {
	s := f.Truth()
	return observation{time: f.Time(), position: s.Position, truePosition: s.Position, velocity: s.Velocity, yaw: s.Yaw, armed: f.Armed, offboard: f.IsOffboard()}
}

func (f *fakeFlight) startNode() {
	f.DropInput = false
	f.stopNode = f.runNode(node.Name, f.preset, f.nodeArguments...)
}

func (f *fakeFlight) signalNode(signal syscall.Signal) {
	f.DropInput = signal == syscall.SIGKILL
	f.stopNode()
}

// handOver puts the vehicle in the air, gives it to the node, and returns where it is held.
func (f *fakeFlight) handOver() r3.Vec {
	f.t.Helper()
	f.Hover(hoverPosition, hoverYaw)
	f.flyUntilStatus("ready for")
	f.switchMode(true)
	f.flyUntilStatus("has handed over")
	f.Fly(2)
	return f.Truth().Position
}

func (f *fakeFlight) assertNoAutopilotFaults() {
	f.t.Helper()
	f.assertAtMost("malformed messages", float64(f.Refused), 0)
	f.assertAtMost("ground contacts in the air", float64(f.FalseContacts), 0)
}

func TestMission(t *testing.T) {
	skipIfShort(t)
	forEachStack(t, fakeStacks, func(t *testing.T, s stack) {
		f := newFakeFlight(t, s)
		f.flyMission()
		f.assertNoAutopilotFaults()
	})
}

// TestMissionLegs flies the mission's legs in parallel, each after a take-off of its own.
func TestMissionLegs(t *testing.T) {
	if !testing.Short() {
		t.Skip("TestMission flies them in order")
	}
	t.Parallel()
	for _, leg := range missionLegs {
		t.Run(leg.name, func(t *testing.T) {
			t.Parallel()
			f := newFakeFlight(t, arduPilotMAVLink)
			f.takeOff()
			f.setWind(newSteadyWind(5))
			f.fly(5)
			leg.fly(f.flight)
			f.assertNoAutopilotFaults()
		})
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped with -short")
	}
}

func TestGustRejectionInEachPX4Frame(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, options := range []fakeautopilot.PX4Options{{Minor: 15}, {Minor: 18, Heading: 2, BodyVelocity: true}} {
		t.Run(fmt.Sprintf("%+v", options), func(t *testing.T) {
			t.Parallel()
			f := newPX4VariantFlight(t, px4DDS, options)
			f.handOver()
			goal := r3.Add(hoverPosition, r3.Vec{X: 4, Y: 2, Z: -3})
			f.sendPose(r3.Rotate(goal, options.Heading, r3.Vec{Z: 1}), 1+options.Heading)
			f.Wind = newSinusoidalWind()
			f.Fly(20)
			controlled, _ := f.measureError(10, goal)
			f.assertAtMost("yaw error, rad", math.Abs(f.Truth().Yaw-1), 0.05)
			f.assertAtMost("setpoints outside Offboard", float64(f.Collisions), 0)

			f.SetOffboard(false)
			f.Fly(20)
			own, _ := f.measureError(10, goal)
			f.assertAtMost("error relative to the fake's own position hold", controlled/own, 0.3)
		})
	}
}

// ArduPilot limits the jerk of an acceleration, and its own position loop adds to the tilt that is identified.
func TestRandomGustRejectionThroughArduPilotsAccelerations(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f := newFakeFlight(t, arduPilotMAVROS)
	position := f.handOver()
	// A median, because the node's timing varies between runs and can lower the gains for a while.
	measureGustError := func() float64 {
		f.Wind = newRandomWind(1, 0.5)
		f.Fly(settlingTime)
		var rmsErrors [5]float64
		for i := range rmsErrors {
			rmsErrors[i], _ = f.measureError(scoringTime, position)
		}
		return linalg.SortAndGetMedian(rmsErrors[:])
	}
	controlled := measureGustError()
	f.SetOffboard(false)
	f.assertAtMost("error relative to the fake's own position hold", controlled/measureGustError(), 0.35)
}

// newSinusoidalWind returns 4 ± 2 m/s at 0.2 Hz, starting at the mean.
func newSinusoidalWind() func(float64) r3.Vec {
	start := math.Inf(1)
	return func(t float64) r3.Vec {
		start = min(start, t)
		return r3.Scale(4+2*math.Sin(2*math.Pi*0.2*(t-start)), windDirection)
	}
}

func TestNothingIsSentOnTheGround(t *testing.T) {
	skipIfShort(t)
	forEachStack(t, []stack{px4DDS, px4MAVROS, arduPilotMAVLink}, func(t *testing.T, s stack) {
		f := newFakeFlight(t, s)
		f.Armed = true
		f.flyUntilStatus("not airborne")
		f.sendPose(hoverPosition, 0)
		if entered := f.SetOffboard(true); entered != s.isArduPilot {
			t.Errorf("on the ground, the mode change gave %v", entered)
		}
		f.Fly(3)
		if rate := f.getDiagnosticNumber("command_rate_hz"); f.Heartbeats != 0 || f.Setpoints != 0 || f.Truth().Position.Z > 0 || rate != 0 {
			t.Errorf("%d heartbeats, %d setpoints at %g Hz, height %.2f m", f.Heartbeats, f.Setpoints, rate, f.Truth().Position.Z)
		}
	})
}

func TestLossOfInputStartsTheAutopilotsFailsafe(t *testing.T) {
	skipIfShort(t)
	for name, fault := range map[string]struct {
		start       func(*fakeFlight)
		timeout     float64 // s
		key, report string
	}{
		"odometry": {func(f *fakeFlight) { f.DropOdometry = true }, 1, "mode", "failsafe"},
		"status":   {func(f *fakeFlight) { f.DropStatus = true }, 3.7, "autopilot", "its status is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			forEachStack(t, []stack{px4DDS, arduPilotMAVROS, arduPilotMAVLink}, func(t *testing.T, s stack) {
				f := newFakeFlight(t, s)
				f.Wind = newSteadyWind(4)
				position := f.handOver()
				fault.start(f)
				f.Fly(fault.timeout)
				f.waitForDiagnostic(fault.key, fault.report)
				f.Fly(0.1)
				sent := f.Heartbeats + f.Setpoints
				f.Fly(3.2)
				if more := f.Heartbeats + f.Setpoints - sent; more != 0 || !f.Failsafe {
					t.Errorf("%d more messages; the autopilot's failsafe is %v", more, f.Failsafe)
				}
				_, drift := f.measureError(5, position)
				f.assertAtMost("drift, m", drift, 2)
			})
		})
	}
}

func TestPX4EstimatorResetAndTimeSyncRestart(t *testing.T) {
	t.Parallel()
	f := newFakeFlight(t, px4DDS)
	position := f.handOver()
	f.ResetEstimator(r3.Vec{X: 2, Y: -1, Z: 0.5}) // The counter wraps from 255 to 0.
	_, peak := f.measureError(4, position)
	f.assertAtMost("true motion after the reset, m", peak, 0.03)

	goal := r3.Add(position, r3.Vec{X: 6})
	f.sendPose(r3.Add(goal, r3.Vec{X: 2, Y: -1, Z: 0.5}), hoverYaw)
	f.Fly(1)
	f.RestartTimeSync()
	f.flyFor(8, func(o observation) {
		if !o.offboard {
			t.Fatal("PX4's failsafe has started")
		}
	})
	f.assertAtMost("distance from the reference, m", r3.Norm(r3.Sub(f.Truth().Position, goal)), 0.05)
}

func TestSlowOdometryIsRefused(t *testing.T) {
	skipIfShort(t)
	forEachStack(t, []stack{px4MAVROS, arduPilotMAVROS}, func(t *testing.T, s stack) {
		f := newFakeFlight(t, s)
		f.OdometryRate = 4
		f.Hover(hoverPosition, hoverYaw)
		f.flyUntilStatus(" Hz")
		f.Fly(2)
		sent := f.Setpoints
		f.SetOffboard(true)
		f.Fly(5)
		f.assertAtMost("setpoints", float64(f.Setpoints-sent), 0)
	})
}

func TestLongLinkDelayHandsBack(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f := newFakeFlight(t, px4MAVLink)
	position := f.handOver()
	f.Wind, f.ExtraDelay = newSinusoidalWind(), 900*time.Millisecond
	_, peak := f.measureError(30, position)
	f.assertAtMost("peak error, m", peak, 8)
	if f.IsOffboard() {
		t.Error("the node still has the vehicle")
	}
}

func TestWrongParameterIsNamedAndEndsTheHandover(t *testing.T) {
	t.Parallel()
	f := newFakeFlight(t, arduPilotMAVLink)
	f.Wind = newSteadyWind(4)
	position := f.handOver()
	f.Parameters["FS_GCS_ENABLE"] = 0
	f.flyUntilStatus("FS_GCS_ENABLE is 0")
	f.Parameters["FS_GCS_ENABLE"] = 7
	sent := f.Setpoints
	_, drift := f.measureError(15, position)
	f.assertAtMost("drift, m", drift, 1.5)
	f.assertAtMost("setpoints after the correction", float64(f.Setpoints-sent), 3)
}

// The fake's MAVROS topics serve as the plain ones, so the node knows nothing of modes or of the hover thrust.
func TestAttitudeOnPlainTopics(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f := &fakeFlight{flight: newFlight(t, px4MAVROS), nodeArguments: []string{
		"-p", "autopilot:=none", "-p", "output:=attitude", "-r", "state:=mavros/local_position/odom", "-r", "command:=mavros/setpoint_raw/attitude",
	}}
	var err error
	f.vehicle = f
	f.Autopilot, err = fakeautopilot.NewMAVROS(f.robot, "mavros", fakeautopilot.PX4)
	requireNoError(t, err)
	f.Hover(hoverPosition, hoverYaw)
	f.startNode()
	f.switchMode(true)
	f.Wind = newSteadyWind(4)
	_, transient := f.measureError(15, hoverPosition)
	final, _ := f.measureError(5, hoverPosition)
	f.assertAtMost("peak error, m", transient, 1)
	f.assertAtMost("final error, m", final, 0.05)
}

func TestShadowSendsNothingAndReceivesAnotherController(t *testing.T) {
	skipIfShort(t)
	forEachStack(t, []stack{px4DDS, px4MAVROS}, func(t *testing.T, s stack) {
		const stiffness = "cost.stiffness:=1000.0" // Shadow mode does not predict self-tuning.
		f := newFakeFlight(t, s, "-p", "shadow:=true", "-p", stiffness)
		f.Hover(hoverPosition, hoverYaw)
		f.flyUntilStatus("ready for")
		f.assertAtMost("heartbeats and setpoints", float64(f.Heartbeats+f.Setpoints), 0)

		f.runNode("other", s.preset, "-p", "learner:=none", "-p", stiffness, "-r", "/diagnostics:=elsewhere")
		f.switchMode(true)
		f.Wind = newSinusoidalWind()
		f.flyUntil("a report on 30 s", func() bool { return f.getDiagnosticNumber("shadow_duration_s") > 30 })
		f.assertAtMost("ProDR's error relative to LQR's", f.getDiagnosticNumber("shadow_prodr_rms_error")/f.getDiagnosticNumber("shadow_flown_rms_error"), 0.7)
	})
}
