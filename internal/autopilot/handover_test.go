package autopilot

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/multirotor"
)

const period = 20 * time.Millisecond

// fixture is a hand-over with a scripted link.
type fixture struct {
	Handover
	status    Status
	sample    Sample
	setpoints []Setpoint
	commands  []Command
	err       error
}

func (f *fixture) Status() Status        { return f.status }
func (f *fixture) Send(s Setpoint)       { f.setpoints = append(f.setpoints, s) }
func (f *fixture) SendCommand(c Command) { f.commands = append(f.commands, c) }

// newFixture returns a hovering vehicle in the pilot's mode.
func newFixture(firmware Firmware) *fixture {
	f := &fixture{
		status: Status{Firmware: firmware, Armed: true, LandedState: InAir},
		sample: Sample{Elapsed: period, MaxTilt: 0.5, Odometry: multirotor.Odometry{Orientation: quat.Number{Real: 1}}},
	}
	f.Handover = NewHandover(f, Config{HoverThrust: 0.5})
	return f
}

// newGroundFixture returns a disarmed vehicle on the ground.
func newGroundFixture(firmware Firmware) *fixture {
	f := newFixture(firmware)
	f.status.Armed, f.status.LandedState = false, OnGround
	f.run(period)
	return f
}

// run steps with fresh status messages, and returns the last setpoint.
func (f *fixture) run(duration time.Duration) Setpoint {
	for range duration / period {
		f.status.ModeCount++
		f.status.LandingCount++
		f.step()
	}
	return f.setpoints[len(f.setpoints)-1]
}

func (f *fixture) step() {
	if _, err := f.Update(f.sample); err != nil {
		f.err = err
	}
	f.Handover.Send(r3.Vec{}, 0)
}

func (f *fixture) handOver(t *testing.T) {
	t.Helper()
	f.run(3 * time.Second)
	f.status.Offboard = true
	if f.run(period); f.State() != Active {
		t.Fatalf("after the mode switch: %v", f)
	}
}

func forEachFirmware(t *testing.T, test func(*testing.T, *fixture)) {
	for _, firmware := range []Firmware{PX4, ArduPilot} {
		t.Run(firmware.String(), func(t *testing.T) { test(t, newFixture(firmware)) })
	}
}

func TestFlightInProgressNeedsARequest(t *testing.T) {
	forEachFirmware(t, func(t *testing.T, f *fixture) {
		f.status.Offboard = true
		if s := f.run(time.Second); s.Kind != NoSetpoint || !strings.Contains(f.String(), "~/handover") {
			t.Fatalf("sent %+v in state %q", s, f)
		}
		if err := f.RequestHandover(); err != nil || f.run(period).Kind != AccelerationSetpoint {
			t.Errorf("after the request: %v, state %q", err, f)
		}
	})
}

func TestAnotherProgramsOffboardTakeoffIsNotTaken(t *testing.T) {
	f := newFixture(PX4)
	f.status.LandedState = OnGround
	f.run(time.Second)
	f.status.Offboard = true
	f.run(time.Second)
	f.status.LandedState = InAir
	if s := f.run(time.Second); s.Kind != NoSetpoint {
		t.Errorf("sent %+v", s)
	}
}

func TestFailsafeIsNotCancelled(t *testing.T) {
	f := newFixture(PX4)
	f.status.Failsafe = true
	if s := f.run(time.Second); s.Kind != NoSetpoint {
		t.Errorf("sent %+v", s)
	}
}

func TestFaultHandsBackPermanently(t *testing.T) {
	for name, setFault := range map[string]func(*fixture, bool){
		"position":   func(f *fixture, on bool) { f.status.PositionLost = on },
		"parameter":  func(f *fixture, on bool) { f.status.ConfigError = map[bool]error{true: errors.New("wrong")}[on] },
		"odometry":   func(f *fixture, on bool) { f.sample.OdometryError = map[bool]error{true: errors.New("slow")}[on] },
		"divergence": func(f *fixture, on bool) { f.sample.VelocityError = map[bool]float64{true: 4}[on] },
		"long gap": func(f *fixture, on bool) {
			f.sample.Elapsed = map[bool]time.Duration{true: time.Minute, false: period}[on]
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachFirmware(t, func(t *testing.T, f *fixture) {
				f.handOver(t)
				f.run(time.Second)
				setFault(f, true)
				if s := f.run(period); s != (Setpoint{Kind: VelocitySetpoint}) {
					t.Errorf("left the vehicle with %+v, expected zero velocity", s)
				}
				setFault(f, false)
				if s := f.run(time.Second); s.Kind != NoSetpoint {
					t.Errorf("resumed with %+v", s)
				}
			})
		})
	}
}

func TestFastVehicleIsTakenOver(t *testing.T) {
	f := newFixture(PX4)
	f.handOver(t)
	f.sample.VelocityError = 8
	if f.run(time.Second); f.State() != Active {
		t.Errorf("got %v", f)
	}
}

func TestInterruptLeavesZeroVelocityOnlyWhileActive(t *testing.T) {
	f := newFixture(ArduPilot)
	f.run(time.Second)
	count := len(f.setpoints)
	if f.Interrupt(); len(f.setpoints) != count {
		t.Error("a setpoint was sent under the pilot")
	}
	f.handOver(t)
	if f.Interrupt(); f.setpoints[len(f.setpoints)-1] != (Setpoint{Kind: VelocitySetpoint}) {
		t.Errorf("left the vehicle with %+v", f.setpoints[len(f.setpoints)-1])
	}
}

func TestEachStatusExpires(t *testing.T) {
	for _, isModeRepeated := range []bool{true, false} {
		f := newFixture(PX4)
		f.handOver(t)
		for range StatusTimeout / period {
			if f.State() != Active {
				t.Fatalf("before the timeout: %v", f)
			}
			if isModeRepeated {
				f.status.ModeCount++
			} else {
				f.status.LandingCount++
			}
			f.step()
		}
		if f.State() != Inactive || f.IsModeExpired() == isModeRepeated || f.IsLandingExpired() != isModeRepeated {
			t.Errorf("after the timeout, with the mode repeated %v: %v", isModeRepeated, f)
		}
	}
}

func TestTouchDownRequestsLanding(t *testing.T) {
	for name, touchDown := range map[string]func(*fixture){
		"own detector":         func(f *fixture) { f.sample.GroundContact = true },
		"autopilot's detector": func(f *fixture) { f.status.LandedState = OnGround },
	} {
		t.Run(name, func(t *testing.T) {
			forEachFirmware(t, func(t *testing.T, f *fixture) {
				f.handOver(t)
				touchDown(f)
				f.run(period)
				f.sample.GroundContact = false
				if s := f.run(time.Second); s.Velocity.Z >= 0 || len(f.commands) < 2 || f.commands[0] != newLandCommand(f.status.Firmware) {
					t.Fatalf("sent %+v and %v", s, f.commands)
				}
				f.status.Offboard, f.commands = false, nil
				if f.run(time.Second); f.commands != nil || f.State() == Descending {
					t.Errorf("after the mode change, sent %v in state %q", f.commands, f)
				}
			})
		})
	}
}

func TestPilotsModeChangeEndsAllOutput(t *testing.T) {
	f := newFixture(ArduPilot)
	f.handOver(t)
	f.status.Offboard, f.sample.GroundContact = false, true
	if s := f.run(period); s.Kind != NoSetpoint || f.commands != nil {
		t.Errorf("sent %+v and %v", s, f.commands)
	}

	f = newFixture(ArduPilot)
	f.handOver(t)
	f.status.Offboard, f.status.PositionLost = false, true
	if s := f.run(period); s.Kind != NoSetpoint {
		t.Errorf("after a fault in the pilot's mode, sent %+v", s)
	}
}

func TestFaultOnStandbyStopsTheSetpoints(t *testing.T) {
	f := newFixture(PX4)
	f.run(time.Second)
	f.status.PositionLost = true
	if s := f.run(period); s.Kind != NoSetpoint {
		t.Errorf("sent %+v, with which PX4 could enter OFFBOARD", s)
	}
}

func TestDisarmingEndsTheGrant(t *testing.T) {
	f := newGroundFixture(ArduPilot)
	f.status.Offboard, f.status.Armed = true, true
	f.run(time.Second)
	f.status.Armed = false
	f.run(time.Second)
	f.status.Armed, f.status.LandedState = true, InAir // another program's flight
	if s := f.run(time.Second); s.Kind != NoSetpoint {
		t.Errorf("sent %+v", s)
	}
}

func TestFaultDuringArduPilotsTakeoffEndsTheGrant(t *testing.T) {
	f := newGroundFixture(ArduPilot)
	f.status.Offboard, f.status.Armed = true, true
	f.run(period)
	f.status.LandedState, f.status.PositionLost = TakingOff, true
	f.run(period)
	f.status.LandedState, f.status.PositionLost = InAir, false
	if s := f.run(time.Second); s.Kind != NoSetpoint {
		t.Errorf("sent %+v", s)
	}
}

func TestSlowDivergenceHandsBack(t *testing.T) {
	f := newFixture(PX4)
	f.handOver(t)
	for f.run(time.Second); f.sample.VelocityError < 1.1*maxVelocityError; f.sample.VelocityError += 0.1 {
		f.run(period)
	}
	if f.State() == Active || !errors.Is(f.err, errControlLost) {
		t.Errorf("got the state %q and the error %v", f, f.err)
	}
}

func TestShadowFollowsAnyOffboardFlightAndRequestsNothing(t *testing.T) {
	f := newFixture(PX4)
	f.Handover = NewHandover(f, Config{Shadow: true})
	f.status.Offboard = true
	f.run(time.Second)
	f.sample.GroundContact, f.sample.VelocityError = true, 2*maxVelocityError
	if f.run(time.Second); f.State() != Active || f.commands != nil || f.err != nil {
		t.Errorf("sent %v in state %q, with the error %v", f.commands, f, f.err)
	}
}

// Whatever the autopilot reports, no request means no arming, no climb, and no command outside the offboard mode.
func TestNothingUnrequestedIsSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(rapid.SampledFrom([]Firmware{PX4, ArduPilot}).Draw(t, "firmware"))
		flags := []*bool{&f.status.Armed, &f.status.Offboard, &f.status.Failsafe, &f.status.PositionLost, &f.sample.GroundContact}
		for _, event := range rapid.SliceOfN(rapid.IntRange(0, len(flags)+4), 1, 60).Draw(t, "events") {
			if event < len(flags) {
				*flags[event] = !*flags[event]
			} else {
				f.status.LandedState = LandedState(event - len(flags))
			}
			s, status := f.run(period), f.status
			mayFly := status.Armed && status.Offboard && status.LandedState == InAir && !status.PositionLost
			if s.Kind == AccelerationSetpoint && !mayFly || s.Kind == VelocitySetpoint && s.Velocity.Z > 0 {
				t.Fatalf("sent %+v with the status %+v", s, status)
			}
		}
		if slices.ContainsFunc(f.commands, func(c Command) bool { return c != newLandCommand(f.status.Firmware) }) {
			t.Fatalf("sent %v", f.commands)
		}
	})
}

func TestStepAllocatesNothing(t *testing.T) {
	f := newFixture(PX4)
	f.handOver(t)
	if count := testing.AllocsPerRun(100, func() { f.setpoints = f.setpoints[:0]; f.run(period) }); count != 0 {
		t.Errorf("%g allocations per step", count)
	}
}
