package autopilot

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/testutil"
)

var armCommand, disarmCommand = Command{CommandArm, [7]float32{1}}, Command{ID: CommandArm}

// expectCommand runs for a second, in which only this command may be sent, at most at the retry rate.
func (f *fixture) expectCommand(t *testing.T, expected Command) {
	t.Helper()
	f.commands = nil
	f.run(time.Second)
	if len(f.commands) > 2 || !slices.Equal(slices.Compact(f.commands), []Command{expected}) {
		t.Fatalf("sent %v, expected %v once or twice", f.commands, expected)
	}
}

func (f *fixture) expectNoCommand(t *testing.T) {
	t.Helper()
	f.commands = nil
	if f.run(time.Second); f.commands != nil {
		t.Fatalf("sent %v, expected no command", f.commands)
	}
}

// requestArmedTakeoff plays the autopilot's part of a take-off until it has armed.
func (f *fixture) requestArmedTakeoff(t *testing.T) {
	t.Helper()
	testutil.RequireNoError(t, f.RequestTakeoff(2))
	f.expectCommand(t, newOffboardCommand(f.status.Firmware))
	f.status.Offboard = true
	f.expectCommand(t, armCommand)
	f.status.Armed = true
}

func TestRequestsAreRefusedByStatus(t *testing.T) {
	requests := map[string]func(*fixture) error{
		"arm":      func(f *fixture) error { return f.RequestArm(true) },
		"disarm":   func(f *fixture) error { return f.RequestArm(false) },
		"takeoff":  func(f *fixture) error { return f.RequestTakeoff(1) },
		"handover": (*fixture).RequestHandover,
		"land":     (*fixture).RequestLanding,
	}
	for _, c := range []struct {
		status   Status
		accepted string
	}{
		{Status{LandedState: OnGround}, "arm disarm takeoff"},
		{Status{LandedState: OnGround, Armed: true}, "arm disarm takeoff"},
		{Status{LandedState: OnGround, PositionLost: true}, "disarm"},
		{Status{LandedState: InAir, Armed: true}, "handover land"},
		{Status{LandedState: InAir, Armed: true, PositionLost: true}, "land"},
		{Status{LandedState: InAir}, ""},
	} {
		for name, request := range requests {
			f := newFixture(PX4)
			f.status = c.status
			f.run(period)
			if err := request(f); (err == nil) != slices.Contains(strings.Fields(c.accepted), name) {
				t.Errorf("%s with %+v gave %v; expected only %q to be accepted", name, c.status, err, c.accepted)
			}
		}
	}
}

func TestDisarmingNeedsACurrentLandedState(t *testing.T) {
	f := newGroundFixture(PX4)
	f.status.Armed = true
	f.run(period)
	testutil.RequireNoError(t, f.RequestArm(false))
	f.expectCommand(t, disarmCommand)
	f.status.LandedState = InAir
	f.expectNoCommand(t)

	f.status.LandedState = OnGround
	f.run(period)
	for range StatusTimeout / period {
		f.step()
	}
	if f.RequestArm(false) == nil {
		t.Error("disarming was accepted on an expired landed state")
	}
}

func TestArmingStartsNoTakeoff(t *testing.T) {
	for _, firmware := range []Firmware{PX4, ArduPilot} {
		f := newGroundFixture(firmware)
		f.status.Offboard = true
		testutil.RequireNoError(t, f.RequestArm(true))
		f.expectCommand(t, armCommand)
		f.status.Armed = true
		if f.expectNoCommand(t); f.State() != Standby {
			t.Errorf("%s: got the state %q", firmware, f)
		}
	}
}

func TestFaultCancelsArming(t *testing.T) {
	f := newGroundFixture(ArduPilot)
	f.status.Offboard = true
	testutil.RequireNoError(t, f.RequestArm(true))
	f.status.PositionLost = true
	f.expectNoCommand(t)
}

func TestArduPilotsTakeoffIsNotInterrupted(t *testing.T) {
	f := newGroundFixture(ArduPilot)
	f.requestArmedTakeoff(t)
	f.expectCommand(t, Command{CommandTakeoff, [7]float32{6: 2}})
	f.expectNoCommand(t) // during its spool-up
	f.status.LandedState = TakingOff
	if f.run(time.Second); slices.ContainsFunc(f.setpoints, func(s Setpoint) bool { return s.Kind != NoSetpoint }) {
		t.Error("a setpoint was sent, which aborts the take-off")
	}
	f.status.LandedState = InAir
	if f.run(period); f.State() != Active {
		t.Errorf("in the air: %v", f)
	}
}

func TestPX4ClimbEndsAtItsHeightOrOnAnInterruption(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*fixture)
		expected State
	}{
		"height reached": {func(f *fixture) { f.status.LandedState, f.sample.Odometry.Position.Z = InAir, 2 }, Active},
		"pilot's mode":   {func(f *fixture) { f.status.Offboard = false }, Inactive},
		"landing":        {func(f *fixture) { testutil.RequireNoError(t, f.RequestLanding()) }, Descending},
		"brief fault":    {func(f *fixture) { f.status.PositionLost = true; f.run(period); f.status.PositionLost = false }, Inactive},
	} {
		f := newGroundFixture(PX4)
		f.requestArmedTakeoff(t)
		if s := f.run(time.Second); s.Velocity.Z != maxClimbSpeed || f.RequestTakeoff(1) == nil {
			t.Fatalf("sent %+v in state %q, or accepted a second take-off", s, f)
		}
		c.change(f)
		if s := f.run(time.Second); f.State() != c.expected || s.Velocity.Z > 0 {
			t.Errorf("%s: sent %+v in state %q", name, s, f)
		}
	}
}

func TestHandoverRequestEndsPX4sFailsafe(t *testing.T) {
	f := newFixture(PX4)
	f.status.Failsafe = true
	f.run(time.Second)
	testutil.RequireNoError(t, f.RequestHandover())
	if s := f.run(5 * period); s.Kind != VelocitySetpoint || f.commands != nil {
		t.Fatalf("sent %+v and %v, expected setpoints before the first command", s, f.commands)
	}
	f.expectCommand(t, newOffboardCommand(PX4))
	f.status.Offboard = true
	if f.expectNoCommand(t); f.State() != Active {
		t.Errorf("got the state %q", f)
	}
}

func TestRequestTimesOutAndYieldsToThePilot(t *testing.T) {
	f := newGroundFixture(ArduPilot)
	if f.RequestLanding() == nil || f.RequestHandover() == nil || f.RequestArm(true) != nil {
		t.Fatal("a disarmed vehicle must accept arming, and neither a landing nor a hand-over")
	}
	if f.run(6 * time.Second); f.err == nil || !strings.Contains(f.err.Error(), "arming failed") {
		t.Errorf("an ignored request gave %v", f.err)
	}
	f.status.Offboard = true
	if err := f.RequestArm(true); err != nil {
		t.Fatal(err)
	}
	f.run(period)
	f.status.Offboard, f.commands = false, nil
	if f.run(time.Second); f.commands != nil {
		t.Errorf("after the pilot changed the mode, sent %v", f.commands)
	}
}

func TestHandoverRequestNeverArms(t *testing.T) {
	f := newFixture(ArduPilot)
	f.run(period)
	testutil.RequireNoError(t, f.RequestHandover())
	f.status.Offboard, f.status.Armed = true, false
	f.expectNoCommand(t)
}
