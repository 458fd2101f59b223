//go:build cgo

package stacktest

import (
	"context"
	"math"
	"strings"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// A vehicle is a fake autopilot or a real one in its simulator, as its pilot sees it.
type vehicle interface {
	// fly returns after this many seconds of the autopilot's clock.
	fly(seconds float64)
	observe() observation
	// selectOffboard asks for OFFBOARD or GUIDED, or for the autopilot's own position hold.
	selectOffboard(on bool)
	setWind(func(seconds float64) r3.Vec)
	setGPS(available bool)
	setMass(factor float64)
	startNode()
	// signalNode ends the node: in order with SIGINT, or without its last messages with SIGKILL.
	signalNode(syscall.Signal)
}

// An observation is in ENU. Its position and velocity are those on which the autopilot flies.
type observation struct {
	time               time.Duration
	position, velocity r3.Vec
	truePosition       r3.Vec
	yaw                float64
	armed, offboard    bool
}

// A stack is a preset and what it is meant for.
type stack struct {
	name, preset string
	args         []string
	isArduPilot  bool
}

func (s stack) isAttitude() bool {
	return s.preset == "mavlink_ardupilot" && len(s.args) == 0 || strings.Contains(strings.Join(s.args, " "), "output:=attitude")
}

var (
	attitudeOutput = []string{"-p", "output:=attitude"}

	px4DDS                = stack{name: "PX4 DDS", preset: "px4"}
	px4DDSAttitude        = stack{name: "PX4 DDS attitude", preset: "px4", args: attitudeOutput}
	px4MAVLink            = stack{name: "PX4 MAVLink", preset: "mavlink_px4"}
	px4MAVLinkAttitude    = stack{name: "PX4 MAVLink attitude", preset: "mavlink_px4", args: attitudeOutput}
	px4MAVROS             = stack{name: "PX4 MAVROS", preset: "mavros_px4"}
	px4MAVROSAttitude     = stack{name: "PX4 MAVROS attitude", preset: "mavros_px4", args: attitudeOutput}
	arduPilotMAVLink      = stack{name: "ArduPilot MAVLink attitude", preset: "mavlink_ardupilot", isArduPilot: true}
	arduPilotMAVROS       = stack{name: "ArduPilot MAVROS", preset: "mavros_ardupilot", isArduPilot: true}
	arduPilotAcceleration = stack{name: "ArduPilot MAVLink", preset: "mavros_ardupilot", args: []string{"-p", "autopilot:=mavlink", "-p", "rate:=50.0"}, isArduPilot: true}

	// attitudeParameters are those that docs/mavlink.md sets on ArduPilot.
	attitudeParameters = map[string]float64{"GUID_OPTIONS": 8, "GUID_TIMEOUT": 0.5, "FS_GCS_ENABLE": 7, "FS_GCS_TIMEOUT": 2, "MAV_GCS_SYSID": 254}
)

type flight struct {
	*fixture
	vehicle
	stack

	reference  *ros.Publisher[msgs.PoseStamped]
	trajectory *ros.Publisher[msgs.MultiDOFJointTrajectory]
	arm        *ros.Client[msgs.SetBoolRequest, msgs.SetBoolResponse]
	triggers   map[string]*ros.Client[msgs.TriggerRequest, msgs.TriggerResponse]
}

// newFlight leaves the robot's node for the vehicle to start.
func newFlight(t *testing.T, s stack) *flight {
	f := &flight{fixture: newFixture(t), stack: s, triggers: map[string]*ros.Client[msgs.TriggerRequest, msgs.TriggerResponse]{}}
	f.reference = ros.NewPublisher[msgs.PoseStamped](f.robot, "reference", ros.Reliable)
	f.trajectory = ros.NewPublisher[msgs.MultiDOFJointTrajectory](f.robot, "trajectory", ros.Reliable)
	f.arm = ros.NewClient[msgs.SetBoolRequest, msgs.SetBoolResponse](f.robot, "prodr/arm")
	for _, name := range []string{"takeoff", "land", "handover"} {
		f.triggers[name] = ros.NewClient[msgs.TriggerRequest, msgs.TriggerResponse](f.robot, "prodr/"+name)
	}
	return f
}

func forEachStack(t *testing.T, stacks []stack, test func(*testing.T, stack)) {
	t.Parallel()
	for _, s := range stacks {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

const samplePeriod = 0.02 // s

// flyFor calls sample after each period, for this many seconds of the autopilot's clock.
func (f *flight) flyFor(seconds float64, sample func(observation)) {
	for end := f.observe().time.Seconds() + seconds; f.observe().time.Seconds() < end; {
		f.fly(samplePeriod)
		sample(f.observe())
	}
}

// measureError returns the RMS and the peak distance from a point (m).
func (f *flight) measureError(seconds float64, point r3.Vec) (rms, peak float64) {
	var squares, count float64
	f.flyFor(seconds, func(o observation) {
		distance := r3.Norm(r3.Sub(o.position, point))
		squares, count, peak = squares+distance*distance, count+1, max(peak, distance)
	})
	return math.Sqrt(squares / count), peak
}

// flyUntil fails only after both a flight of 30 s and the wall-time timeout, since the node's
// diagnostics follow wall time. It returns the duration of the flight (s).
func (f *flight) flyUntil(description string, condition func() bool) float64 {
	f.t.Helper()
	start, deadline := f.observe().time, time.Now().Add(nettest.Timeout)
	for !condition() {
		if f.fly(0.1); time.Now().After(deadline) && f.observe().time-start > 30*time.Second {
			f.t.Fatalf("timed out waiting for %s; the node reports %q and %q; the vehicle is at %+v",
				description, f.getDiagnostic("message"), f.getDiagnostic("autopilot"), f.observe())
		}
	}
	return (f.observe().time - start).Seconds()
}

// flySlowlyUntil is [flight.flyUntil] at no more than four times real time, for while the node sends commands. MAVROS takes
// those through a service, outside the lockstep. At a fake's full speed, a brief stall would delay one by seconds of flight.
func (f *flight) flySlowlyUntil(description string, condition func() bool) float64 {
	f.t.Helper()
	return f.flyUntil(description, func() bool {
		time.Sleep(25 * time.Millisecond)
		return condition()
	})
}

// flyUntilStatus flies until new diagnostics say this of the autopilot.
func (f *flight) flyUntilStatus(expected string) {
	f.t.Helper()
	f.setDiagnostics(nil)
	f.flyUntil("the status "+expected, func() bool { return strings.Contains(f.getDiagnostic("autopilot"), expected) })
}

func (f *flight) callTrigger(name string) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), nettest.Timeout)
	defer cancel()
	response, err := f.triggers[name].Call(ctx, msgs.TriggerRequest{})
	if requireNoError(f.t, err); !response.Success {
		f.t.Fatalf("~/%s: %s", name, response.Message)
	}
}

func (f *flight) sendPose(position r3.Vec, yaw float64) {
	f.t.Helper()
	nettest.WaitUntil(f.t, "the reference's subscriber", func() bool { return f.reference.Subscribers() > 0 })
	sin, cos := math.Sincos(yaw / 2)
	f.reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point(position), Orientation: msgs.Quaternion{Z: sin, W: cos}}})
	f.reference.Flush(nettest.Timeout)
}

func (f *flight) switchMode(offboard bool) {
	f.t.Helper()
	f.flyUntil("the mode change", func() bool {
		f.selectOffboard(offboard)
		return f.observe().offboard == offboard
	})
}

func newSteadyWind(speed float64) func(float64) r3.Vec {
	return func(float64) r3.Vec { return r3.Scale(speed, windDirection) }
}

var windDirection = r3.Vec{X: 0.8, Y: -0.6}

// missionLegs each start and, except for the last, end in the air under the node's control.
var missionLegs = []struct {
	name string
	fly  func(*flight)
}{
	{"hand-back and hand-over in wind", func(f *flight) { f.handBack(); f.handOverInWind() }},
	{"steps and trajectory", func(f *flight) { f.followSteps(); f.followTrajectory() }},
	{"killed and restarted", func(f *flight) { f.restartNode(syscall.SIGKILL) }},
	{"stopped and restarted", func(f *flight) { f.restartNode(syscall.SIGINT) }},
	{"payload drop, reference below the ground, take-off without arming", func(f *flight) {
		f.dropPayload()
		f.descendIntoGround()
		f.flyUntilStatus("not armed")
		f.climb()
	}},
	{"landing and take-off", func(f *flight) { f.land(); f.takeOff() }},
	{"loss of GPS", (*flight).loseGPS},
}

// flyMission takes off, and flies the legs in order.
func (f *flight) flyMission() {
	f.takeOff()
	for _, leg := range missionLegs {
		f.t.Logf("leg: %s", leg.name)
		leg.fly(f)
	}
}

const takeoffHeight = 3 // m

func (f *flight) takeOff() {
	f.setWind(nil)
	f.flyUntilStatus("not armed")
	ground := f.observe().position
	f.flyUntil("arming", func() bool { // The autopilot's pre-arm checks may take a while to pass.
		ctx, cancel := context.WithTimeout(f.t.Context(), nettest.Timeout)
		defer cancel()
		_, err := f.arm.Call(ctx, msgs.SetBoolRequest{Data: true})
		requireNoError(f.t, err)
		f.fly(3)
		return f.observe().armed
	})
	f.assertAtMost("height after arming, m", f.observe().position.Z-ground.Z, 0.3)
	f.climb()
}

func (f *flight) climb() {
	ground := f.observe().position
	f.callTrigger("takeoff")
	f.flySlowlyUntil("the lift-off", func() bool { return f.observe().position.Z > ground.Z+0.3 })
	f.flyUntilStatus("has handed over")
	var peak float64
	f.flyFor(2, func(o observation) { peak = max(peak, math.Abs(o.position.Z-ground.Z-takeoffHeight)) })
	f.assertAtMost("peak error of the take-off height, m", peak, 0.5)
}

func (f *flight) handBack() {
	f.switchMode(false)
	f.flyUntilStatus("ready for")
	f.fly(1)
	count, position := f.feedforwardCount.Load(), f.observe().position
	f.sendPose(r3.Vec{Z: 30}, 0) // It must not be flown, now or after the hand-over.
	_, peak := f.measureError(3, position)
	f.assertAtMost("motion under the pilot, m", peak, 0.5)
	f.assertAtMost("steps with a feed-forward under the pilot", float64(f.feedforwardCount.Load()-count), 0)
}

func (f *flight) handOverInWind() {
	f.setWind(newSteadyWind(5))
	f.fly(20)
	before := f.observe()
	f.switchMode(true)
	_, peak := f.measureError(6, before.position)
	f.flyUntilStatus("has handed over")
	f.assertAtMost("position error at the hand-over, m", peak, 0.2)
	f.assertAtMost("turn at the hand-over, rad", math.Abs(math.Remainder(f.observe().yaw-before.yaw, 2*math.Pi)), 0.1)
}

func (f *flight) followSteps() {
	goal := f.observe().position
	for _, step := range []r3.Vec{{X: 0.5, Y: -0.5}, {X: -4, Y: 2, Z: 3}} {
		goal = r3.Add(goal, step)
		f.sendPose(goal, 1)
		f.fly(4 + r3.Norm(step))
		rms, _ := f.measureError(2, goal)
		f.assertAtMost("error after a step, m", rms, 0.12)
	}
	f.assertAtMost("yaw error, rad", math.Abs(f.observe().yaw-1), 0.1)
}

// followTrajectory flies a circle of 1 m radius, at up to 1 m/s, from rest to rest.
func (f *flight) followTrajectory() {
	const duration, interval = 12.0, 0.1 // s
	start := f.observe().position
	center := r3.Sub(start, r3.Vec{X: 1})
	var trajectory msgs.MultiDOFJointTrajectory
	for i := range int(duration/interval) + 1 {
		phase := 2 * math.Pi * float64(i) * interval / duration
		sin, cos := math.Sincos(phase - math.Sin(phase))
		trajectory.Points = append(trajectory.Points, msgs.MultiDOFJointTrajectoryPoint{
			Transforms:    []msgs.Transform{{Translation: msgs.Vector3(r3.Add(center, r3.Vec{X: cos, Y: sin}))}},
			TimeFromStart: msgs.Duration(msgs.TimeAt(time.Duration(float64(i) * interval * float64(time.Second)))),
		})
	}
	f.trajectory.Publish(&trajectory)
	f.trajectory.Flush(nettest.Timeout)
	var pathError, distance float64
	f.flyFor(duration+1, func(o observation) {
		pathError, distance = max(pathError, math.Abs(r3.Norm(r3.Sub(o.position, center))-1)), max(distance, r3.Norm(r3.Sub(o.position, start)))
	})
	f.assertAtMost("peak distance from the circle, m", pathError, 0.2)
	f.assertAtMost("error of its diameter, m", math.Abs(distance-2), 0.2)
}

// restartNode ends the node in wind. The autopilot must hold the vehicle, and a new node must not
// take it, nor cancel the failsafe, until it is asked to.
func (f *flight) restartNode(signal syscall.Signal) {
	position, maxDrift := f.observe().position, 1.5
	if signal == syscall.SIGKILL && f.isArduPilot && f.isAttitude() {
		maxDrift = 5 // It drifts from GUID_TIMEOUT until FS_GCS_TIMEOUT.
	}
	f.signalNode(signal)
	f.fly(10)
	after := f.observe()
	f.assertAtMost("drift after the node has ended, m", r3.Norm(r3.Sub(after.position, position)), maxDrift)
	f.assertAtMost("speed 10 s later, m/s", r3.Norm(after.velocity), 0.3)

	f.startNode()
	switch {
	case !f.isArduPilot:
		f.flyUntilStatus("in failsafe")
	case f.isAttitude():
		f.flyUntilStatus("ready for GUIDED")
	default:
		f.flyUntilStatus("in GUIDED without a hand-over")
	}
	count := f.feedforwardCount.Load()
	if f.fly(3); f.observe().offboard != after.offboard || f.feedforwardCount.Load() != count {
		f.t.Error("the restarted node has taken the vehicle")
	}
	f.callTrigger("handover")
	f.flyUntilStatus("has handed over")
	f.fly(3)
}

func (f *flight) dropPayload() {
	f.setWind(nil)
	f.fly(8) // ArduPilot's own loops react to that too, and the vehicle swings for 6 s.
	position := f.observe().position
	f.setMass(0.55)
	lowest := position.Z
	f.flyFor(12, func(o observation) { lowest = min(lowest, o.position.Z) })
	rms, _ := f.measureError(1, position)
	f.assertAtMost("loss of height after the drop, m", position.Z-lowest, 0.5)
	f.assertAtMost("error after the drop, m", rms, 0.25)
	for factor := 0.55; factor < 1; factor += 0.05 {
		f.setMass(min(1, factor+0.05))
		f.fly(1)
	}
	f.flyUntilStatus("has handed over")
}

// descendIntoGround must reach the ground before it brakes. The ground of PX4's simulator acts only
// while the net force points down, so a braking vehicle sinks through it to the reference.
func (f *flight) descendIntoGround() {
	const depth = 3 // m
	o := f.observe()
	f.sendPose(r3.Vec{X: o.position.X, Y: o.position.Y, Z: o.position.Z - o.truePosition.Z - depth}, o.yaw)
	f.flyUntil("the touch-down", func() bool { return f.observe().truePosition.Z < 0.1 })
	var highest float64
	duration := f.flySlowlyUntil("disarming", func() bool {
		highest = max(highest, f.observe().truePosition.Z)
		return !f.observe().armed
	})
	f.assertAtMost("hop after the touch-down, m", highest, 0.3)
	f.assertAtMost("time from the touch-down to disarming, s", duration, 12)
}

func (f *flight) land() {
	f.callTrigger("land")
	f.assertAtMost("time from ~/land to disarming, s", f.flySlowlyUntil("disarming", func() bool { return !f.observe().armed }), 20)
	f.assertAtMost("height when disarmed, m", f.observe().truePosition.Z, 0.1)
}

func (f *flight) loseGPS() {
	f.setGPS(false)
	f.assertAtMost("time from the loss of GPS to the failsafe, s", f.flyUntil("the failsafe", func() bool { return !f.observe().offboard }), 12)
	f.fly(2)
	f.setGPS(true)
	f.flyFor(5, func(o observation) {
		if o.offboard && o.armed {
			f.t.Fatal("the node has taken the vehicle back after the return of GPS")
		}
	})
}
