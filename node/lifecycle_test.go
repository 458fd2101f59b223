//go:build cgo

package node

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// managedRotorNode is the rotor preset with a lifecycle, fed the odometry of a motionless vehicle.
type managedRotorNode struct {
	*fixture
	odometry    controller.Odometry
	state       *ros.Publisher[msgs.Odometry]
	reference   *ros.Publisher[msgs.PoseStamped]
	commands    messageQueue[msgs.Actuators]
	arm         *ros.Client[msgs.SetBoolRequest, msgs.SetBoolResponse]
	changeState *ros.Client[msgs.ChangeStateRequest, msgs.ChangeStateResponse]
}

func startManagedRotorNode(t *testing.T, rosArgs string) *managedRotorNode {
	t.Helper()
	f := newFixture(t, presetArgs+"-p lifecycle:=true "+rosArgs)
	m := &managedRotorNode{
		fixture: f, odometry: controller.Odometry{Stamp: time.Second, Orientation: newYawRotation(0)},
		state:       ros.NewPublisher[msgs.Odometry](f.user, "state", ros.Reliable),
		reference:   ros.NewPublisher[msgs.PoseStamped](f.user, "reference", ros.Reliable),
		commands:    newMessageQueue[msgs.Actuators](t, f.user, "command"),
		arm:         ros.NewClient[msgs.SetBoolRequest, msgs.SetBoolResponse](f.user, "prodr/arm"),
		changeState: ros.NewClient[msgs.ChangeStateRequest, msgs.ChangeStateResponse](f.user, "prodr/change_state"),
	}
	f.start()
	return m
}

func (m *managedRotorNode) requestTransitions(labels ...string) {
	m.t.Helper()
	for _, label := range labels {
		if !callService(m.t, m.changeState, msgs.ChangeStateRequest{Transition: msgs.Transition{Label: label}}).Success {
			m.t.Fatalf("%s was refused", label)
		}
	}
}

// exchange returns the rotor speeds in response to the last of stepCount states.
func (m *managedRotorNode) exchange(stepCount int) (speeds []float64) {
	m.t.Helper()
	for range stepCount {
		m.odometry.Stamp += tick
		state := toOdometryMessage(m.odometry)
		m.state.Publish(state)
		command := m.commands.receiveNext(m.t)
		if command.Header != state.Header {
			m.t.Fatalf("the state with %+v got the reply %+v", state.Header, command)
		}
		speeds = command.Velocity
	}
	return speeds
}

// takeOff arms the vehicle and moves it up by 2 m.
func (m *managedRotorNode) takeOff() {
	m.t.Helper()
	m.exchange(20)
	if response := callService(m.t, m.arm, msgs.SetBoolRequest{Data: true}); !response.Success {
		m.t.Fatal(response.Message)
	}
	m.reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point{Z: 2}}})
	nettest.WaitUntil(m.t, "the rotors to spool up", func() bool { return m.exchange(10)[0] > 400 })
	for m.odometry.Velocity.Z = 1; m.odometry.Position.Z < 2; m.odometry.Position.Z += tick.Seconds() {
		m.exchange(1)
	}
	m.odometry.Velocity.Z = 0
	m.exchange(5)
}

// assertSilent publishes a state, and expects no command by the second report after it.
func (m *managedRotorNode) assertSilent() {
	m.t.Helper()
	m.waitForStatus("a report of the inactive node", func(d *diagnosticStatus) bool { return strings.Contains(d.message, "not active") })
	m.odometry.Stamp += tick
	m.state.Publish(toOdometryMessage(m.odometry))
	for range 2 {
		previous := m.reports.Load()
		m.waitForStatus("the next report", func(d *diagnosticStatus) bool { return d != previous })
	}
	if len(m.commands) > 0 {
		m.t.Fatalf("an inactive node published %+v", m.commands.receiveNext(m.t))
	}
}

func TestDeactivateLeavesTheCommandOfAShutdown(t *testing.T) {
	t.Parallel()
	deactivated, stopped := startManagedRotorNode(t, ""), startManagedRotorNode(t, "")
	for _, m := range []*managedRotorNode{deactivated, stopped} {
		m.requestTransitions("configure", "activate")
		m.takeOff()
	}
	deactivated.requestTransitions("deactivate")
	stopped.node.Signal(syscall.SIGINT)
	got, expected := deactivated.commands.receiveNext(t).Velocity, stopped.commands.receiveNext(t).Velocity
	if !slices.Equal(got, expected) || got[0] < 400 {
		t.Errorf("deactivation left %v and a shutdown %v", got, expected)
	}
	deactivated.assertSilent()

	deactivated.requestTransitions("activate")
	if speeds := deactivated.exchange(1); speeds[0] < 400 { // a hover takes 495 rad/s
		t.Errorf("activation in flight commands %v", speeds)
	}
}

func TestActivateResumesNoEarlierReference(t *testing.T) {
	t.Parallel()
	m := startManagedRotorNode(t, "-p arm_on_start:=true")
	goal := &msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point{Z: 2}, Orientation: msgs.Quaternion{W: 1}}}
	m.requestTransitions("configure", "activate")
	m.exchange(1)
	m.reference.Publish(goal)
	nettest.WaitUntil(t, "the take-off", func() bool { return m.exchange(1)[0] > 100 })
	m.requestTransitions("deactivate")
	m.commands.receiveNext(t)

	if response := callService(t, m.arm, msgs.SetBoolRequest{Data: true}); response.Success {
		t.Error("an inactive node accepted ~/arm")
	}
	m.reference.Publish(goal)
	m.assertSilent()
	m.requestTransitions("activate")
	if speeds := m.exchange(400); slices.Max(speeds) != 0 {
		t.Errorf("the rotors of a parked vehicle turn at %v", speeds)
	}
}
