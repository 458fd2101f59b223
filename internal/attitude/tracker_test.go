package attitude

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/testutil"
)

const interval, stepPeriod, motorLag = 0.004, 0.02, 0.05 // s

// fixture is a tracker on a rigid body with first-order motors.
type fixture struct {
	tracker  *Tracker
	airframe Airframe
	odometry multirotor.Odometry
	speeds   []float64
	torque   r3.Vec // a disturbance, N m
}

func newFixture() *fixture {
	airframe := Airframe{Mass: 2, Inertia: r3.Vec{X: 0.02, Y: 0.025, Z: 0.04}, Allocator: testutil.Must(allocation.New(allocation.Propulsion{
		Rotors: allocation.NewQuadrotorLayout(0.18), MotorConstant: 1e-5, MomentConstant: 0.016, MaxRotorForce: 12,
	}))}
	f := &fixture{airframe: airframe, odometry: multirotor.Odometry{Orientation: quat.Number{Real: 1}}, speeds: make([]float64, 4)}
	airframe.Allocator.Allocate(f.speeds, allocation.Wrench{Thrust: airframe.Mass * multirotor.Gravity})
	f.tracker = NewTracker(airframe, Tuning{
		Feedback: Geometric{Tilt: Gains{Angle: 200, Rate: 25}, Yaw: Gains{Angle: 16, Rate: 8}}, Motor: lti.Actuator{Gain: 1, Lag: motorLag},
		TorqueLag: 0.015, ThrustLag: 0.02, CommandLag: 0.07, CommandRamp: stepPeriod, ObserverBandwidth: 25,
	})
	return f
}

// step holds a command for one stepPeriod, and returns the mean acceleration along x.
func (f *fixture) step(command r3.Vec) (acceleration float64) {
	const substeps, samples = 8, stepPeriod / interval
	o := &f.odometry
	for sample := range int(samples) {
		if f.tracker.Observe(*o, interval, interval, true); sample == 0 {
			f.tracker.SetCommand(command)
		}
		commands := f.tracker.ComputeRotorSpeeds(0, r3.Vec{}, interval)
		for range substeps {
			for i, speed := range commands {
				f.speeds[i] += getFilterGain(interval/substeps, motorLag) * (speed - f.speeds[i])
			}
			wrench := f.airframe.Allocator.Propulsion.ComputeWrench(f.speeds)
			o.AngularVelocity = r3.Add(o.AngularVelocity, r3.Scale(interval/substeps, divideElements(r3.Add(wrench.Torque, f.torque), f.airframe.Inertia)))
			o.Orientation = frames.Normalize(frames.RotateBy(o.Orientation, r3.Scale(interval/substeps, o.AngularVelocity)))
			acceleration += r3.Rotation(o.Orientation).Rotate(r3.Vec{Z: wrench.Thrust / f.airframe.Mass}).X / (substeps * samples)
		}
	}
	return acceleration
}

// The position loop is designed for this actuator. Feedback alone, with these gains, would miss it by 1 m/s².
func TestTrackerRealisesItsActuatorModel(t *testing.T) {
	f := newFixture()
	model := lti.Actuator{Gain: 1, Lag: 0.07, Delay: stepPeriod/2 + f.tracker.Tuning.TorqueLag}.NewFilter(stepPeriod)
	for i := range 150 {
		command := 1.5 * math.Sin(8*stepPeriod*float64(i))
		testutil.AssertNear(t, "acceleration", f.step(r3.Vec{X: command}), model.Step(command), 0.06)
		if f.tracker.IsDeviating() {
			t.Fatalf("step %d: the tracker reports a deviation", i)
		}
	}
}

func TestObserverCancelsConstantTorque(t *testing.T) {
	f := newFixture()
	f.torque = r3.Vec{X: 0.25, Y: -0.25, Z: 0.02} // a rotor that has lost 30%
	for range 150 {
		f.step(r3.Vec{})
	}
	testutil.AssertNear(t, "attitude error", r3.Norm(frames.RotationVector(f.odometry.Orientation)), 0, 1e-3)

	f.tracker.Observe(f.odometry, interval, interval, false)
	if got := f.tracker.observer.disturbance; got != (r3.Vec{}) {
		t.Errorf("on the ground the disturbance is %v, expected zero", got)
	}
}

func TestLargeTiltIsLevelledWithoutOvershoot(t *testing.T) {
	f := newFixture()
	f.tracker.Tuning.Feedback.Tilt = Gains{Angle: 875, Rate: 50}
	f.odometry.Orientation = frames.RotateBy(f.odometry.Orientation, r3.Vec{X: 1, Y: 1})
	for range 50 {
		f.step(r3.Vec{})
		testutil.AssertAtMost(t, "overshoot", -frames.RotationVector(f.odometry.Orientation).X, 0.1)
	}
	testutil.AssertNear(t, "tilt after 1 s", frames.RotationVector(f.odometry.Orientation).X, 0, 0.01)
}

func TestInfeasibleCommandIsLimitedAndReported(t *testing.T) {
	f := newFixture()
	f.step(r3.Vec{})
	peak, reported := 0.0, false
	for i := range 100 {
		command := r3.Vec{X: float64(9 - 18*(i/25%2))}
		peak, reported = max(peak, math.Abs(f.step(command))), reported || f.tracker.IsDeviating()
	}
	testutil.AssertAtMost(t, "peak acceleration", peak, 1.1*9)
	if !reported {
		t.Error("a reversal of 18 m/s² was not reported as a deviation")
	}
}
