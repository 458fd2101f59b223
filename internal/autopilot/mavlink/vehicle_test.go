package mavlink

import (
	"bufio"
	"bytes"
	"maps"
	"testing"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/autopilot"
)

var arduPilotHeartbeat = &common.MessageHeartbeat{Type: common.MAV_TYPE_QUADROTOR, Autopilot: common.MAV_AUTOPILOT_ARDUPILOTMEGA}

func newFrame(m message.Message) frame.Frame {
	return &frame.V2Frame{SystemID: 1, ComponentID: 1, Message: m}
}

func newConnectedVehicle(heartbeat message.Message) *vehicle {
	v := &vehicle{config: &Config{Rate: 50, Requirements: Requirements{Attitude: true}}, send: func(message.Message) {}}
	v.handleFrame(newFrame(heartbeat))
	return v
}

func TestSlowStreamIsRequestedAgain(t *testing.T) {
	var requestCount int
	v := vehicle{config: &Config{Rate: 50}, send: func(m message.Message) {
		if c, isCommand := m.(*common.MessageCommandLong); isCommand && c.Param1 == float32(px4Odometry.GetID()) && c.Param2 == 20000 {
			requestCount++
		}
	}}
	for _, c := range []struct{ rate, expectedCount int }{{50, 1}, {50, 1}, {4, 1}, {4, 2}} {
		for range streamCheckInterval {
			v.handleFrame(&frame.V2Frame{Message: px4Heartbeat})
			for range c.rate {
				v.handleFrame(&frame.V2Frame{Message: px4Odometry})
			}
		}
		if requestCount != c.expectedCount {
			t.Fatalf("at %d Hz: %d requests, expected %d", c.rate, requestCount, c.expectedCount)
		}
	}
}

func TestOnlyAMultirotorsAutopilotIsAccepted(t *testing.T) {
	plane := &common.MessageHeartbeat{Type: common.MAV_TYPE_FIXED_WING, Autopilot: common.MAV_AUTOPILOT_PX4}
	if early := (&vehicle{systemID: 1}); early.isSender(newFrame(px4Odometry)) {
		t.Error("odometry was accepted before the firmware was known")
	}
	if new(vehicle).isOwnHeartbeat(&frame.V2Frame{ComponentID: 1, Message: px4Heartbeat}) {
		t.Error("the broadcast address was selected")
	}
	v := newConnectedVehicle(px4Heartbeat)
	for name, f := range map[string]frame.Frame{
		"a plane's heartbeat":  newFrame(plane),
		"a camera's heartbeat": &frame.V2Frame{SystemID: 1, ComponentID: 100, Message: px4Heartbeat},
		"a camera's odometry":  &frame.V2Frame{SystemID: 1, ComponentID: 197, Message: px4Odometry},
	} {
		if v.isOwnHeartbeat(f) || v.isSender(f) {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestIncompleteOdometryIsDropped(t *testing.T) {
	position := &common.MessageLocalPositionNed{}
	px4 := newConnectedVehicle(px4Heartbeat)
	px4.handleFrame(newFrame(&common.MessageAttitudeQuaternion{Q1: 1}))
	for name, c := range map[string]struct {
		receiver *vehicle
		message  message.Message
	}{
		"ArduPilot's position before an attitude": {newConnectedVehicle(arduPilotHeartbeat), position},
		"PX4's second position stream":            {px4, position},
		"an ENU position":                         {px4, &common.MessageOdometry{FrameId: common.MAV_FRAME_LOCAL_ENU, ChildFrameId: common.MAV_FRAME_LOCAL_ENU}},
		"an ENU velocity":                         {px4, &common.MessageOdometry{FrameId: common.MAV_FRAME_LOCAL_NED, ChildFrameId: common.MAV_FRAME_LOCAL_ENU}},
	} {
		if _, isComplete := c.receiver.handleFrame(newFrame(c.message)); isComplete {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestOdometryReportsResetsAndBodyVelocity(t *testing.T) {
	v := newConnectedVehicle(px4Heartbeat)
	for index, resetCount := range []uint8{255, 255, 0, 0} {
		m := &common.MessageOdometry{FrameId: common.MAV_FRAME_LOCAL_FRD, ChildFrameId: common.MAV_FRAME_BODY_FRD, Vx: 1, Vy: 2, ResetCounter: resetCount}
		if o, _ := v.handleFrame(newFrame(m)); o.Jumped != (index == 2) || !o.BodyVelocity || o.Velocity != (r3.Vec{X: 1, Y: -2}) {
			t.Errorf("sample %d: got %+v", index, o)
		}
	}
}

func TestWatchdogHeartbeatNeedsValidParameters(t *testing.T) {
	valid := map[string]float64{"GUID_OPTIONS": 8, "GUID_TIMEOUT": 0.5, "ATC_ANGLE_MAX": 30, "FS_GCS_ENABLE": 7, "FS_GCS_TIMEOUT": 2, "MAV_GCS_SYSID": 254}
	// A heartbeat under the ground station's ID, 255, would hide the loss of that station.
	for id, expected := range map[float64]uint8{254: 254, 255: 0, 1: 0, 0: 0} {
		v := newConnectedVehicle(arduPilotHeartbeat)
		v.parameters.values = maps.Clone(valid)
		v.parameters.values["MAV_GCS_SYSID"] = id
		v.handleFrame(newFrame(arduPilotHeartbeat))
		if actual := v.getTarget().watchdogID; actual != expected || (v.status.ConfigError == nil) != (expected != 0) {
			t.Errorf("MAV_GCS_SYSID %g: got the ID %d and %v, expected the ID %d", id, actual, v.status.ConfigError, expected)
		}
		if v.config.Requirements.Attitude = false; v.getTarget().watchdogID != 0 {
			t.Errorf("MAV_GCS_SYSID %g: a heartbeat is sent with accelerations", id)
		}
	}
}

func TestInactiveStepWritesOnlyTheWatchdogHeartbeat(t *testing.T) {
	for _, watchdogID := range []uint8{0, 254} {
		var buffer bytes.Buffer
		w, err := newWriter(&buffer, newCodec(t))
		requireNoError(t, err)
		for _, stamp := range []time.Duration{time.Second, time.Second + watchdogPeriod/2} {
			requireNoError(t, w.write(outgoing{}, target{firmware: autopilot.ArduPilot, systemID: 1, watchdogID: watchdogID, stamp: stamp}))
		}
		reader := bufio.NewReader(&buffer)
		if watchdogID != 0 {
			if _, sender := readUntil[*common.MessageHeartbeat](t, reader); sender.GetSystemID() != watchdogID {
				t.Errorf("the heartbeat has the ID %d", sender.GetSystemID())
			}
		}
		if extra, _ := reader.Peek(1); len(extra) > 0 {
			t.Errorf("with the ID %d, another message was written", watchdogID)
		}
	}
}
