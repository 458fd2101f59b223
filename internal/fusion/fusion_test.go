package fusion

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/testutil"
)

const (
	interval                     = 0.004
	positionNoise, velocityNoise = 0.001, 0.01
)

// getTruth is a level vehicle that a force shakes along x, with no thrust to explain it.
func getTruth(t float64) (position, velocity, acceleration r3.Vec) {
	for _, omega := range []float64{1.3, 4.1, 11} {
		sin, cos := math.Sincos(omega * t)
		position.X, velocity.X, acceleration.X = position.X-sin/(omega*omega), velocity.X-cos/omega, acceleration.X+sin
	}
	return position, velocity, acceleration
}

// runFilter returns the RMS error of the velocity over the last 6 of 10 seconds. corrupt changes each sample.
func runFilter(f *Filter, corrupt func(t float64, s *Sample)) float64 {
	random := rand.New(rand.NewPCG(1, 2))
	addNoise := func(v r3.Vec, deviation float64) r3.Vec {
		return r3.Add(v, r3.Scale(deviation, r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}))
	}
	sum := 0.0
	for i := range 2500 {
		t := float64(i) * interval
		position, velocity, acceleration := getTruth(t)
		s := Sample{
			Interval: interval, Position: addNoise(position, positionNoise), Velocity: addNoise(velocity, velocityNoise), HasVelocity: true,
			Orientation: quat.Number{Real: 1}, SpecificThrust: multirotor.Gravity,
			SpecificForce: addNoise(r3.Add(acceleration, r3.Vec{Z: multirotor.Gravity}), 0.1), HasSpecificForce: true,
		}
		corrupt(t, &s)
		if estimate := f.Update(s); i >= 1000 {
			sum += r3.Norm2(r3.Sub(estimate.Velocity, velocity))
		}
	}
	return math.Sqrt(sum / 1500)
}

func removeIMU(_ float64, s *Sample) { s.HasSpecificForce = false }

func TestFilterReducesVelocityNoise(t *testing.T) {
	var f Filter
	without, with := runFilter(&Filter{}, removeIMU), runFilter(&f, func(float64, *Sample) {})
	testutil.AssertAtMost(t, "error without an IMU", without, 0.5*math.Sqrt(3)*velocityNoise)
	testutil.AssertAtMost(t, "error with an IMU", with, 0.7*without)
	testutil.AssertNear(t, "accelerometer weight", f.AccelerometerWeight(), 1, 0.01)
	testutil.AssertNear(t, "position noise", f.PositionNoise(), positionNoise, 0.15*positionNoise)
}

func TestFaultyIMUIsNoWorseThanNone(t *testing.T) {
	without := runFilter(&Filter{}, removeIMU)
	for name, corrupt := range map[string]func(float64, *Sample){
		"biased":    func(_ float64, s *Sample) { s.SpecificForce = r3.Add(s.SpecificForce, r3.Vec{X: 1.5, Y: -1, Z: 2}) },
		"vibrating": func(t float64, s *Sample) { s.SpecificForce.X += 15 * math.Sin(2*math.Pi*83*t) },
		"aliased":   func(t float64, s *Sample) { s.SpecificForce.Y += 2 * math.Sin(2*math.Pi*3*t) },
		"late": func(t float64, s *Sample) {
			_, _, late := getTruth(t - 0.1)
			s.SpecificForce.X = late.X
		},
		"misaligned": func(_ float64, s *Sample) {
			s.SpecificForce = r3.NewRotation(1.5, r3.Vec{Z: 1}).Rotate(s.SpecificForce)
		},
		"upside down": func(_ float64, s *Sample) { s.SpecificForce = r3.Scale(-1, s.SpecificForce) },
		"in g":        func(_ float64, s *Sample) { s.SpecificForce = r3.Scale(1/multirotor.Gravity, s.SpecificForce) },
		"vanishing":   func(t float64, s *Sample) { s.HasSpecificForce = math.Mod(t, 2) < 1 },
		"stuck from 6 s": func(t float64, s *Sample) {
			if t > 6 {
				s.SpecificForce = r3.Vec{Z: multirotor.Gravity}
			}
		},
	} {
		testutil.AssertAtMost(t, name, runFilter(&Filter{}, corrupt), 1.05*without)
	}
}

func TestVelocityThatContradictsPositionIsRejected(t *testing.T) {
	for name, c := range map[string]struct {
		corrupt  func(float64, *Sample)
		rejected bool
	}{
		"absent":         {func(_ float64, s *Sample) { s.Velocity, s.HasVelocity = r3.Vec{}, false }, false},
		"zero":           {func(_ float64, s *Sample) { s.Velocity = r3.Vec{} }, true},
		"wrong frame":    {func(_ float64, s *Sample) { s.Velocity = r3.NewRotation(2, r3.Vec{Z: 1}).Rotate(s.Velocity) }, true},
		"position jumps": {func(t float64, s *Sample) { s.Position.Y += math.Floor(t) }, false},
	} {
		var f Filter
		testutil.AssertAtMost(t, name, runFilter(&f, c.corrupt), 0.02)
		if f.IsVelocityRejected() != c.rejected {
			t.Errorf("%s: IsVelocityRejected is %v, expected %v", name, !c.rejected, c.rejected)
		}
	}
}

func TestOutliersAtStartLeaveNoTrace(t *testing.T) {
	for name, corrupt := range map[string]func(float64, *Sample){
		"position": func(t float64, s *Sample) {
			if t == 2*interval {
				s.Position.X += 1e5
			}
		},
		"many velocities": func(t float64, s *Sample) {
			if t < 0.1 {
				s.Velocity.X = 1e3 * math.Sin(1e3*t)
			}
		},
		"velocity, then none": func(t float64, s *Sample) {
			if s.HasVelocity = t == 0; s.HasVelocity {
				s.Velocity.X = 1e5
			}
		},
	} {
		var f Filter
		testutil.AssertAtMost(t, name, runFilter(&f, corrupt), 0.02)
		testutil.AssertNear(t, name+": position noise", f.PositionNoise(), positionNoise, 0.15*positionNoise)
	}
}

// An estimator's velocity may have a small offset. The position must still follow the measured one.
func TestPositionFollowsUnderVelocityOffset(t *testing.T) {
	var f Filter
	runFilter(&f, func(_ float64, s *Sample) { s.Velocity.Y += 0.1 })
	testutil.AssertNear(t, "position along y", f.mix(position).Y, 0, 3*positionNoise)
}

func TestIMUQueueMatchesSamplesByStamp(t *testing.T) {
	const ms = time.Millisecond
	var q IMUQueue
	for _, stamp := range []time.Duration{time.Hour, 0, 98, 100, 102, 104} { // another clock, too old, two due, two ahead
		q.Push(IMU{Stamp: stamp * ms, SpecificForce: r3.Vec{X: float64(stamp)}})
	}
	for _, c := range []struct {
		stamp    time.Duration
		expected float64
	}{{100 * ms, 99}, {101 * ms, 0}, {104 * ms, 103}, {108 * ms, 0}} {
		if mean, ok := q.PopMean(c.stamp); mean.SpecificForce.X != c.expected || ok != (c.expected != 0) {
			t.Errorf("at %v: got %v, %v, expected %v", c.stamp, mean.SpecificForce.X, ok, c.expected)
		}
	}
}
