//go:build cgo

package node

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

func TestServicesFlyFromDisarmedToDisarmed(t *testing.T) {
	t.Parallel()
	r := newFixture(t, presetArgs+"-p takeoff.height:=0.5")
	state, commands := ros.NewPublisher[msgs.Odometry](r.user, "state", ros.Reliable), newMessageQueue[msgs.Actuators](t, r.user, "command")
	reference := ros.NewPublisher[msgs.PoseStamped](r.user, "reference", ros.Reliable)
	arm := ros.NewClient[msgs.SetBoolRequest, msgs.SetBoolResponse](r.user, "prodr/arm")
	takeOff := ros.NewClient[msgs.TriggerRequest, msgs.TriggerResponse](r.user, "prodr/takeoff")
	land := ros.NewClient[msgs.TriggerRequest, msgs.TriggerResponse](r.user, "prodr/land")
	r.start()

	vehicle, tickCount := sim.NewQuadrotor(sim.Airframe{}), 0
	// fly returns the highest rotor speed.
	fly := func(seconds float64) (maxSpeed float64) {
		for range int(seconds / sim.Tick) {
			state.Publish(toOdometryMessage(vehicle.State().Odometry(float64(tickCount) * sim.Tick)))
			speeds := commands.receiveNext(t).Velocity
			requireNoError(t, vehicle.Step(speeds, r3.Vec{}))
			tickCount, maxSpeed = tickCount+1, max(maxSpeed, slices.Max(speeds))
		}
		return maxSpeed
	}
	expectReply := func(response msgs.TriggerResponse, success bool, text string) {
		t.Helper()
		if response.Success != success || !strings.Contains(response.Message, text) {
			t.Fatalf("got %+v, expected success %v and %q", response, success, text)
		}
	}
	setArmed := func(on bool) msgs.TriggerResponse {
		return msgs.TriggerResponse(callService(t, arm, msgs.SetBoolRequest{Data: on}))
	}

	reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point{Z: 3}}})
	speed := fly(0.3)
	r.waitForValues("phase=disarmed")
	expectReply(callService(t, takeOff, msgs.TriggerRequest{}), false, "disarmed")
	expectReply(setArmed(true), true, "landed")
	if speed = max(speed, fly(0.3)); speed != 0 {
		t.Fatalf("the rotors turned at %.0f rad/s before the take-off", speed)
	}

	expectReply(callService(t, takeOff, msgs.TriggerRequest{}), true, "spool_up")
	if fly(3); math.Abs(vehicle.State().Position.Z-0.5) > 0.02 {
		t.Fatalf("the take-off ended at %.3f", vehicle.State().Position)
	}
	expectReply(setArmed(false), false, "in the air")

	expectReply(callService(t, land, msgs.TriggerRequest{}), true, "landing")
	fly(3)
	if speed := fly(0.1); speed != 0 || vehicle.State().Position.Z != 0 {
		t.Errorf("after the landing: %.0f rad/s at %.3f", speed, vehicle.State().Position)
	}
	r.waitForValues("phase=disarmed")
}
