package autopilot

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/testutil"
)

func TestTrimIsContinuousAndDecays(t *testing.T) {
	const tilt = 0.15 // rad, about y
	for firmware, expected := range map[Firmware]float64{PX4: multirotor.Gravity * math.Tan(tilt), ArduPilot: 0} {
		f := newFixture(firmware)
		f.sample.Odometry.Orientation = quat.Number(r3.NewRotation(tilt, r3.Vec{Y: 1}))
		f.handOver(t)
		if first, last := f.run(period).Acceleration, f.run(6*trimDecayTime*time.Second).Acceleration; r3.Norm(r3.Sub(first, r3.Vec{X: expected})) > 0.02 || r3.Norm(last) > 0.01 {
			t.Errorf("%s: the command starts at %v and ends at %v, expected %.2f and 0", firmware, first, last, expected)
		}
	}
}

func TestTrimIgnoresASlopeAndEstimatorResets(t *testing.T) {
	f := newGroundFixture(PX4)
	f.status.Armed, f.sample.Odometry.Orientation = true, quat.Number(r3.NewRotation(0.2, r3.Vec{Y: 1}))
	f.run(3 * time.Second)
	testutil.AssertAtMost(t, "the trim on a slope", r3.Norm(f.output.trim), 0)

	f = newFixture(PX4)
	f.sample.Odometry.Velocity.X, f.sample.Odometry.Jumped = 2, true
	f.run(period)
	f.sample.Odometry.Jumped, f.sample.Elapsed = false, 0
	f.run(period)
	testutil.AssertAtMost(t, "the trim after a reset and a repeated stamp", r3.Norm(f.output.trim), 0)
}

func TestTrimStaysWithinTheTiltLimit(t *testing.T) {
	for _, o := range []outputStage{{firmware: PX4}, {firmware: ArduPilot, isAttitude: true, attitude: NewAttitudeConverter(0.5)}} {
		o.trim, o.maxTilt = r3.Vec{X: 3}, 0.5
		s := o.convert(r3.Vec{X: 5}, 0)
		tilt := math.Atan2(s.Acceleration.X, multirotor.Gravity)
		if o.isAttitude {
			tilt = math.Acos(r3.Rotation(s.Orientation).Rotate(r3.Vec{Z: 1}).Z)
		}
		testutil.AssertNear(t, o.firmware.String()+"'s tilt", tilt, o.maxTilt, 1e-9)
	}
}

func TestOnlyTheProbeLetsPX4DetectContact(t *testing.T) {
	for _, c := range []struct {
		climbRate, acceleration float64
		isDescentRequested      bool
	}{{-0.2, -4, false}, {-0.2, -8, true}, {-1, -4, true}} {
		o := outputStage{firmware: PX4, velocity: r3.Vec{Z: c.climbRate}}
		if s := o.convert(r3.Vec{Z: c.acceleration}, 0); (s.Velocity.Z < -maxRestClimbRate) != c.isDescentRequested {
			t.Errorf("%+v: the setpoint's climb rate is %.2f m/s", c, s.Velocity.Z)
		}
	}
}

func TestPositionTargetMask(t *testing.T) {
	const verticalVelocity = 32 // without it, PX4 has no position failsafe
	velocity, acceleration := Setpoint{Kind: VelocitySetpoint}, Setpoint{Kind: AccelerationSetpoint}
	if velocity.PositionTargetMask(PX4) != 0b1101_1100_0111 || acceleration.PositionTargetMask(ArduPilot) != 0b1000_0011_1111 ||
		acceleration.PositionTargetMask(PX4) != 0b1000_0011_1111&^verticalVelocity {
		t.Error("a mask differs from MAVLink's POSITION_TARGET_TYPEMASK")
	}
}
