package autotune

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/allocation"
	"github.com/prodr/prodr/internal/attitude"
	"github.com/prodr/prodr/internal/lti"
	"github.com/prodr/prodr/internal/testutil"
)

const interval = 0.004 // s

// fixture is a tuner on a rate loop: two axes whose angular acceleration is the output of a motor.
type fixture struct {
	rotors        *Rotors
	tuner         *Tuner
	motors        [2]*lti.ActuatorFilter
	rate          [2]float64
	random        *rand.Rand
	trackingError float64 // m

	command     r3.Vec
	gust        float64 // standard deviation of a disturbing angular acceleration, rad/s²
	disturbance [2]float64
	// rotorNoise returns the standard deviation of the rotor commands at a frequency, rad/s.
	rotorNoise func(frequency float64) float64
}

func newFixture(motor lti.Actuator) *fixture {
	airframe := attitude.Airframe{Mass: 2, Inertia: r3.Vec{X: 0.022, Y: 0.022, Z: 0.04}, Allocator: testutil.Must(allocation.New(allocation.Propulsion{
		Rotors: allocation.NewQuadrotorLayout(0.18), MotorConstant: 1e-5, MomentConstant: 0.016, MaxRotorForce: 12,
	}))}
	f := &fixture{trackingError: 0.005, rotors: NewRotors(airframe, 0.02), random: rand.New(rand.NewPCG(1, 1)), rotorNoise: func(float64) float64 { return 0.01 }}
	f.rotors.Initial.Lateral.Actuator = lti.Actuator{Gain: 1, Lag: 0.07, Delay: 0.06}
	f.tuner = NewTuner(f.rotors, 5, false)
	f.setMotor(motor)
	return f
}

func (f *fixture) setMotor(motor lti.Actuator) {
	f.motors = [2]*lti.ActuatorFilter{motor.NewFilter(interval), motor.NewFilter(interval)}
}

// run closes the rate loop with a gain, in 1/s, for a time.
func (f *fixture) run(seconds, rateGain float64) {
	for range int(seconds / interval) {
		var measured [2]float64
		for axis, command := range []float64{f.command.X, f.command.Y} {
			f.disturbance[axis] += -interval*f.disturbance[axis]/0.1 + f.gust*math.Sqrt(2*interval/0.1)*f.random.NormFloat64()
			f.rate[axis] += interval * (f.motors[axis].Step(command) + f.disturbance[axis])
			measured[axis] = f.rate[axis] + 0.01*f.random.NormFloat64()
		}
		speeds := make([]float64, 4)
		for i := range speeds {
			speeds[i] = f.rotorNoise(f.tuner.Frequency()) * f.random.NormFloat64()
		}
		rate := r3.Vec{X: measured[0], Y: measured[1]}
		f.tuner.Observe(Observation{Interval: interval, MeanInterval: interval, AngularAcceleration: f.command, BodyRate: rate, RotorSpeeds: speeds, PositionNoise: 0.001})
		f.tuner.CheckError(r3.Vec{X: f.trackingError}, r3.Vec{}, false, interval)
		f.command = r3.Sub(f.rotors.Excitation(), r3.Scale(rateGain, rate))
		if norm := r3.Norm(f.command); norm > 100 {
			f.command = r3.Scale(100/norm, f.command)
		}
	}
}

func TestMotorIsIdentifiedWithinTwoSeconds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		motor := lti.Actuator{
			Gain: rapid.Float64Range(0.6, 1.6).Draw(t, "gain"), Lag: rapid.Float64Range(0.004, 0.08).Draw(t, "lag"),
			Delay: rapid.Float64Range(0, 0.025).Draw(t, "delay"),
		}
		f := newFixture(motor)
		f.run(2, 10)
		got := f.rotors.Response().Actuator
		latency := motor.Lag + motor.Delay
		if math.Abs(got.Lag+got.Delay-latency) > 0.002+0.2*latency || math.Abs(got.Gain/motor.Gain-1) > 0.2 {
			t.Errorf("got %+v, expected %+v", got, motor)
		}
	})
}

// In a closed loop, a fit to noise or to gusts finds the inverse of the controller in place of the motor.
func TestDisturbancesDoNotMoveTheEstimate(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.04})
	f.run(2, 25)
	expected := f.rotors.Response().Actuator
	for _, f.gust = range []float64{0, 5} {
		if f.run(20, 25); !isSimilar(f.rotors.Response().Actuator, expected) {
			t.Errorf("gust %g: got %+v, expected %+v", f.gust, f.rotors.Response().Actuator, expected)
		}
	}
	if got := f.rotors.Excitation(); got != (r3.Vec{}) {
		t.Errorf("the excitation is still %v", got)
	}
}

func TestChangeIsConfirmedUnderExcitation(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.run(5, 45)
	before := f.rotors.Response().Actuator
	f.setMotor(lti.Actuator{Gain: 1, Lag: 0.01, Delay: 0.036})
	for i := 0; i < 500 && f.rotors.Excitation() == (r3.Vec{}); i++ {
		f.run(interval, 45)
	}
	if got := f.rotors.Response(); got.BlockCount != 0 || !isSimilar(got.Actuator, before) {
		t.Errorf("at the start of the excitation: got %+v, expected no blocks and %+v", got, before)
	}
}

func TestFrequencyFallsWhenDelayGrows(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.run(5, 45)
	before := f.tuner.Frequency()
	f.setMotor(lti.Actuator{Gain: 1, Lag: 0.01, Delay: 0.036})
	f.run(2, 45)
	testutil.AssertNear(t, "delay", f.rotors.Response().Actuator.Delay, 0.036, 0.005)
	if after := f.tuner.Frequency(); before < 15 || after > 0.6*before {
		t.Errorf("the frequency went from %.1f to %.1f rad/s, expected at least 15, then at most 60%% of that", before, after)
	}
}

func TestFrequencySettlesAtRoughnessBudget(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.trackingError = 0.95 * noiseRatio * 0.001 // the budget is then about nominal
	for _, expected := range []float64{12, 10, 14} {
		// The change of white noise has √2 times its deviation.
		f.rotorNoise = func(frequency float64) float64 {
			return rotorRoughness * f.rotors.hoverSpeed / math.Sqrt2 * frequency * frequency / (expected * expected)
		}
		f.run(8, 20)
		testutil.AssertNear(t, "frequency", f.tuner.Frequency(), expected, 0.12*expected)
	}
}

func TestFrequencyStaysLowWhileErrorIsWithinNoise(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.trackingError = 0.0003
	f.rotorNoise = func(frequency float64) float64 {
		return rotorRoughness * f.rotors.hoverSpeed / math.Sqrt2 * frequency * frequency / (16 * 16)
	}
	f.run(10, 20)
	testutil.AssertAtMost(t, "frequency", f.tuner.Frequency(), 10)
}

func TestFallbackAndCeiling(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.run(5, 20)
	tuned := f.tuner.Frequency()
	f.run(relapseTime, 20)
	disturbAndRecover := func() {
		t.Helper()
		if f.tuner.CheckError(r3.Vec{X: 0.3}, r3.Vec{}, false, 0.02); !f.tuner.IsFallingBack() {
			t.Fatal("an error of 0.3 m did not select the soft design")
		}
		for range 60 {
			f.tuner.CheckError(r3.Vec{}, r3.Vec{}, false, 0.02)
		}
		if f.run(0.1, 20); f.tuner.IsFallingBack() {
			t.Fatal("the tuned design did not return")
		}
	}
	disturbAndRecover()
	testutil.AssertNear(t, "frequency after one fallback", f.tuner.Frequency(), tuned, 0)
	disturbAndRecover()
	testutil.AssertNear(t, "frequency after a relapse", f.tuner.Frequency(), relapseFactor*tuned, 0.01*tuned)
}

func TestFrequencyFallsUntilSoftDesignCanHandOver(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.run(5, 20)
	f.trackingError = 0.1 // more than the tuned design may start from
	if f.run(0.1, 20); !f.tuner.IsFallingBack() {
		t.Fatal("an error of 0.1 m did not select the soft design")
	}
	for range 50 {
		if f.run(0.1, 20); !f.tuner.IsFallingBack() {
			return
		}
	}
	t.Error("the soft design was kept for 5 s")
}

func TestInterruptSelectsSoftDesign(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.run(5, 20)
	tuned := f.tuner.Frequency()
	for range 2 {
		if f.tuner.Interrupt(); !f.tuner.IsFallingBack() {
			t.Error("the tuned design is in use after a gap")
		}
		f.run(1.1*recoveryTime, 20)
	}
	if f.tuner.IsFallingBack() || f.tuner.Frequency() != tuned {
		t.Errorf("got %g rad/s after two gaps, expected a return to %g", f.tuner.Frequency(), tuned)
	}
}

func TestDragEstimatorIgnoresWind(t *testing.T) {
	var e DragEstimator
	for i := range 1500 {
		now := 0.02 * float64(i)
		velocity, wind := r3.Vec{X: 2 * math.Sin(0.8*now), Y: math.Cos(1.6 * now)}, r3.Vec{X: 3 + math.Sin(2.9*now)}
		if now < 10 {
			velocity = r3.Vec{}
		}
		if e.Update(velocity, r3.Sub(wind, r3.Scale(0.45, velocity)), 0.02); now < 10 && e.Drag() != 0 {
			t.Fatalf("in a hover: got a drag of %g, expected 0", e.Drag())
		}
	}
	testutil.AssertNear(t, "drag", e.Drag(), 0.45, 0.04)
}

func TestComputeFrequencyInvertsComputeStiffness(t *testing.T) {
	for _, lag := range []float64{0, 0.07, 0.5} {
		testutil.AssertNear(t, "frequency", ComputeFrequency(ComputeStiffness(12, lag), lag), 12, 1e-6)
	}
}

func TestFrequencyDoesNotHuntWhereErrorSetsTheBudget(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.rotorNoise = func(frequency float64) float64 {
		f.trackingError = 1.5 * noiseRatio * 0.001 * math.Pow(12/frequency, errorExponent)
		return 1.5 * rotorRoughness * f.rotors.hoverSpeed / math.Sqrt2 * math.Pow(frequency/12, roughnessExponent)
	}
	f.run(15, 20)
	for range 20 {
		f.run(0.5, 20)
		testutil.AssertNear(t, "frequency", f.tuner.Frequency(), 12, 1.3)
	}
}

// The preset's roughness grows with this power of the frequency near its limit.
func TestFrequencyDoesNotHuntWhereRoughnessIsSteep(t *testing.T) {
	f := newFixture(lti.Actuator{Gain: 1, Lag: 0.01})
	f.trackingError = 0
	f.rotorNoise = func(frequency float64) float64 {
		return minBudget * rotorRoughness * f.rotors.hoverSpeed / math.Sqrt2 * math.Pow(frequency/12, 2.7)
	}
	f.run(15, 20)
	for range 200 {
		f.run(0.5, 20)
		testutil.AssertNear(t, "frequency", f.tuner.Frequency(), 12, 1)
	}
}

func TestSlowAttitudeLoopLeavesVerticalStiffness(t *testing.T) {
	axis := Axis{Stiffness: ComputeStiffness(4, 0.05), Actuator: lti.Actuator{Gain: 1, Lag: 0.05}}
	a := NewAutopilot(0.02)
	a.Configure(Design{Lateral: axis, Vertical: axis}, math.Inf(1), true)
	a.estimator.response.Actuator = lti.Actuator{Gain: 1, Lag: 0.6}
	tuned, soft := a.design(2, 2)
	for _, d := range []Design{tuned, soft} {
		testutil.AssertNear(t, "the vertical frequency", ComputeFrequency(d.Vertical.Stiffness, 0.05), 4, 0.01)
	}
}
