package runner_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

var level = quat.Number{Real: 1}

// fixture is a runner that flies the embedded vehicle, on a ground on which it can tip over.
type fixture struct {
	t            *testing.T
	runner       *runner.Runner
	quadrotor    *controller.Quadrotor
	clock        runner.ManualClock
	vehicle      *sim.Quadrotor
	airframe     sim.Airframe
	surroundings sim.Surroundings
	sensor       *sim.Sensor
	attitudeLoop *controller.InnerLoop // nil with rotor speeds

	// Set by a test.
	wind           r3.Vec
	ticksPerSample int
	outage         bool
	corrupt        func(*controller.Odometry) // may be nil

	tickCount, commandCount int
	command                 controller.Command
	log                     strings.Builder
}

// newFixture loads a preset, with some values replaced, and puts the vehicle on the ground.
func newFixture(t *testing.T, preset string, values map[string]any, airframe sim.Airframe) *fixture {
	t.Helper()
	cfg := testutil.Must(testutil.Must(controller.Load("../../config/" + preset + ".yaml")).With(values))
	return newFixtureFromConfig(t, cfg, airframe)
}

func newFixtureFromConfig(t *testing.T, cfg controller.Config, airframe sim.Airframe) *fixture {
	f := &fixture{t: t, vehicle: sim.NewQuadrotor(airframe), airframe: airframe, sensor: sim.NewSensor(sim.DefaultNoise, 1), ticksPerSample: 1}
	f.vehicle.SetSurroundings(&f.surroundings)
	f.runner = testutil.Must(runner.New(cfg, runner.Options{Clock: &f.clock, Log: f}))
	f.runner.SetSink(f)
	if f.quadrotor = f.runner.Quadrotor(); cfg.Wiring.Output == controller.OutputAcceleration {
		f.attitudeLoop = testutil.Must(controller.NewInnerLoop(cfg))
	}
	return f
}

// newHoveringFixture is newFixture after a take-off to 2 m.
func newHoveringFixture(t *testing.T, preset string, values map[string]any, airframe sim.Airframe) *fixture {
	t.Helper()
	f := newFixture(t, preset, values, airframe)
	if f.attitudeLoop == nil {
		f.requireNoError(f.runner.Arm(true))
	}
	f.runner.SetPose(r3.Vec{Z: 2}, level)
	f.fly(10, nil)
	f.expectPhase(controller.PhaseFlight)
	return f
}

func (f *fixture) Publish(command *runner.Command) {
	f.command, f.commandCount = command.Quadrotor, f.commandCount+1
	f.command.Rotors = slices.Clone(f.command.Rotors)
}

func (f *fixture) Infof(format string, a ...any) { fmt.Fprintf(&f.log, format+"\n", a...) }
func (f *fixture) Warnf(format string, a ...any) { f.Infof(format, a...) }

func (f *fixture) getTime() float64 { return float64(f.tickCount) * sim.Tick }

func (f *fixture) getPosition() r3.Vec { return f.vehicle.State().Position }

// fly calls onTick, unless it is nil, after each tick.
func (f *fixture) fly(seconds float64, onTick func(sim.State)) {
	for range int(math.Round(seconds / sim.Tick)) {
		f.clock.Time = sim.Stamp(f.getTime())
		odometry := f.sensor.Measure(f.vehicle.State()).Odometry(f.getTime())
		if sample := odometry; !f.outage && f.tickCount%f.ticksPerSample == 0 {
			if f.corrupt != nil {
				f.corrupt(&sample)
			}
			f.runner.UpdateOdometry(sample)
		}
		f.runner.CheckTimeout()
		speeds := f.command.Rotors
		if f.attitudeLoop != nil {
			speeds = f.attitudeLoop.Rotors(f.command.Acceleration, f.command.Yaw, odometry)
		}
		f.requireNoError(f.vehicle.Step(speeds, f.wind))
		if f.tickCount++; onTick != nil {
			onTick(f.vehicle.State())
		}
	}
}

// measureMaxError flies, and returns the largest distance from a position.
func (f *fixture) measureMaxError(seconds float64, position r3.Vec) (maxError float64) {
	f.fly(seconds, func(s sim.State) { maxError = max(maxError, r3.Norm(r3.Sub(s.Position, position))) })
	return maxError
}

// getThrustToWeight returns the true ratio for the last command.
func (f *fixture) getThrustToWeight() float64 {
	mass := sim.Mass * (1 + f.airframe.MassError + f.airframe.Fault.Payload)
	return sim.DefaultModel.MotorConstant * (1 + f.airframe.ThrustError) * floats.Dot(f.command.Rotors, f.command.Rotors) / (mass * controller.Gravity)
}

func (f *fixture) requireNoError(err error) {
	if err != nil {
		f.t.Helper()
		f.t.Fatal(err)
	}
}

func (f *fixture) expectPhase(expected controller.FlightPhase) {
	f.t.Helper()
	if phase := f.quadrotor.Phase(); phase != expected {
		f.t.Fatalf("at %.2f s and %.2f m the phase is %v, expected %v", f.getTime(), f.getPosition(), phase, expected)
	}
}

func (f *fixture) expectRotorsStopped(sim.State) {
	f.t.Helper()
	if slices.Max(f.command.Rotors) != 0 {
		f.t.Fatalf("at %.2f s, in phase %v, the rotors turn at %.0f rad/s", f.getTime(), f.quadrotor.Phase(), f.command.Rotors)
	}
}

func (f *fixture) expectDescendingThrust(minRatio float64) {
	f.t.Helper()
	if ratio := f.getThrustToWeight(); ratio < minRatio || ratio >= 0.99 {
		f.t.Errorf("the failsafe's thrust is %.2f times the weight, expected %.2f to 0.99", ratio, minRatio)
	}
}

func (f *fixture) expectError(err error, text string) {
	f.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		f.t.Errorf("got the error %v, expected %q", err, text)
	}
}

func (f *fixture) expectLog(text string) {
	f.t.Helper()
	if !strings.Contains(f.log.String(), text) {
		f.t.Errorf("expected %q in the log:\n%s", text, &f.log)
	}
}
