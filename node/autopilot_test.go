package node

import (
	"testing"

	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

func TestPX4StatusMessages(t *testing.T) {
	for name, c := range map[string]struct {
		receive  func(*px4Link)
		expected autopilot.Status
	}{
		"no horizontal position": {
			func(l *px4Link) { l.handleLocalPosition(&msgs.VehicleLocalPosition{ZValid: true}) }, autopilot.Status{PositionLost: true},
		},
		"no height": {
			func(l *px4Link) { l.handleLocalPosition(&msgs.VehicleLocalPosition{XyValid: true}) }, autopilot.Status{PositionLost: true},
		},
		"landed": {
			func(l *px4Link) { l.handleLandDetected(&msgs.VehicleLandDetected{Landed: true}) }, autopilot.Status{LandedState: autopilot.OnGround},
		},
		"maybe landed": {
			func(l *px4Link) { l.handleLandDetected(&msgs.VehicleLandDetected{MaybeLanded: true}) }, autopilot.Status{LandedState: autopilot.OnGround},
		},
		"an automatic mode of unknown cause": {
			func(l *px4Link) { l.handleControlMode(&msgs.VehicleControlMode{FlagControlAutoEnabled: true}) }, autopilot.Status{Failsafe: true},
		},
		"a failsafe of OFFBOARD": {
			func(l *px4Link) {
				l.handleVehicleStatus(&msgs.VehicleStatus{NavStateUserIntention: msgs.NavStateOffboard, NavState: msgs.NavStateAutoLand, TakeoffTime: 1})
			}, autopilot.Status{Failsafe: true, LandedState: autopilot.Landing},
		},
		"no subscriber of attitudes": {
			func(l *px4Link) {
				l.countAttitudeSubscribers = func() int { return 0 }
				l.handleControlMode(&msgs.VehicleControlMode{})
			}, autopilot.Status{ConfigError: errNoAttitudeSubscriber},
		},
	} {
		l := &px4Link{topics: statusTopics{landing: new(ros.Subscription)}}
		c.receive(l)
		actual := l.Status()
		if actual.ModeCount, actual.LandingCount = 0, 0; actual != c.expected {
			t.Errorf("%s: got %+v, expected %+v", name, actual, c.expected)
		}
	}
}

func TestPX4GetsNoSetpointOutsideOffboard(t *testing.T) {
	heartbeatCount := 0
	l := &px4Link{
		publishHeartbeat:  func(*msgs.OffboardControlMode) { heartbeatCount++ },
		publishTrajectory: func(*msgs.TrajectorySetpoint) { t.Error("a setpoint was published") },
	}
	l.Send(autopilot.Setpoint{Kind: autopilot.NoSetpoint})
	if l.Send(autopilot.Setpoint{Kind: autopilot.VelocitySetpoint}); heartbeatCount != 1 {
		t.Errorf("got %d heartbeats, expected 1", heartbeatCount)
	}
}

func TestMAVROSStatusMessages(t *testing.T) {
	var l mavrosLink
	if l.handleState(&msgs.MAVROSState{Armed: true}); l.Status().Armed {
		t.Error("the last state of a disconnected autopilot counts as armed")
	}
	const active, critical = 4, 5 // MAV_STATE
	for _, systemStatus := range []uint8{active, critical} {
		if l.handleState(&msgs.MAVROSState{SystemStatus: systemStatus}); l.Status().Failsafe != (systemStatus == critical) {
			t.Errorf("system_status %d gave %+v", systemStatus, l.Status())
		}
	}
	for m, expected := range map[msgs.EstimatorStatus]bool{{}: true, {PosHorizRelStatusFlag: true}: false, {PosHorizAbsStatusFlag: true}: false} {
		if l.handleEstimatorStatus(&m); l.Status().PositionLost != expected {
			t.Errorf("%+v gave %+v", m, l.Status())
		}
	}
}
