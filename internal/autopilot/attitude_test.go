package autopilot

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/multirotor"
)

// Once the attitude has been reached, the thrust gives the acceleration that was asked for.
func TestAttitudeProducesTheAcceleration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(rapid.Float64Range(-4, 4), 3, 3).Draw(t, "acceleration")
		expected, yaw := r3.Vec{X: v[0], Y: v[1], Z: v[2]}, rapid.Float64Range(-3, 3).Draw(t, "yaw")
		const hoverThrust = 0.4
		c := NewAttitudeConverter(hoverThrust)
		c.Update(multirotor.Odometry{Orientation: c.Convert(expected, yaw).Orientation}, period, false)
		s := c.Convert(expected, yaw)
		force := r3.Rotation(s.Orientation).Rotate(r3.Vec{Z: multirotor.Gravity * s.Thrust / hoverThrust})
		if actual := r3.Sub(force, r3.Vec{Z: multirotor.Gravity}); r3.Norm(r3.Sub(actual, expected)) > 1e-9 {
			t.Fatalf("got %v, expected %v", actual, expected)
		}
		if actual := multirotor.Yaw(s.Orientation); math.Abs(actual-yaw) > 1e-9 {
			t.Fatalf("got the yaw %g, expected %g", actual, yaw)
		}
	})
}

func TestHoverThrustIsFoundFromAWrongStart(t *testing.T) {
	for _, expected := range []float64{0.2, 0.45, 0.75} {
		c, odometry := NewAttitudeConverter(0.6), multirotor.Odometry{Orientation: quat.Number{Real: 1}}
		for range 50 {
			thrust := c.Convert(r3.Vec{Z: -4 * odometry.Velocity.Z}, 0).Thrust
			odometry.Velocity.Z += period.Seconds() * multirotor.Gravity * (thrust/expected - 1)
			c.Update(odometry, period, true)
		}
		if math.Abs(c.HoverThrust()-expected) > 0.03 {
			t.Errorf("after 1 s: got %.3f, expected %.2f", c.HoverThrust(), expected)
		}
		before := c.HoverThrust()
		for range 500 {
			c.Convert(r3.Vec{Z: -8}, 0)
			c.Update(odometry, period, false)
		}
		if c.HoverThrust() != before {
			t.Errorf("the estimate changed on the ground, from %.3f to %.3f", before, c.HoverThrust())
		}
	}
}

func TestHoverThrustIgnoresThrustRampOnGround(t *testing.T) {
	const expected = 0.4
	f := newFixture(PX4)
	f.status.LandedState = OnGround
	f.run(time.Second)
	for f.status.LandedState = InAir; f.status.Thrust < expected-1e-9; f.run(500 * time.Millisecond) {
		f.status.Thrust += expected / 8
	}
	f.sample.Odometry.Velocity.Z = 0.3
	f.run(3 * time.Second)
	if actual := f.output.attitude.HoverThrust(); math.Abs(actual-expected) > 0.01 {
		t.Errorf("after the take-off: got %.3f, expected %.2f", actual, expected)
	}
}

func TestHoverThrustIgnoresInvalidSamples(t *testing.T) {
	for name, c := range map[string]struct {
		thrust  float64
		elapsed time.Duration
		jumped  bool
	}{
		"estimator reset": {0.5, period, true}, "repeated stamp": {0.5, 0, false}, "gap": {0.5, time.Second, false},
		"unknown thrust": {0, period, false}, "thrust above 1": {2, period, false},
	} {
		converter := NewAttitudeConverter(0.5)
		converter.SetThrust(c.thrust)
		converter.Update(multirotor.Odometry{Orientation: quat.Number{Real: 1}, Velocity: r3.Vec{Z: 1}, Jumped: c.jumped}, c.elapsed, true)
		if actual := converter.HoverThrust(); actual != 0.5 {
			t.Errorf("%s: the estimate changed to %.3f", name, actual)
		}
	}
}

func TestHoverThrustIsEstimatedOnlyInFlight(t *testing.T) {
	f := newFixture(PX4)
	for _, stage := range []struct {
		name                     string
		landedState              LandedState
		height, thrust, expected float64
	}{
		{"first flight", InAir, 2, 0.5, 0.5},
		{"touch-down", Landing, 0, 0.1, 0.5},
		{"slow take-off with a payload", InAir, 1, 0.7, 0.7},
	} {
		f.status.LandedState, f.sample.Odometry.Position.Z, f.status.Thrust = stage.landedState, stage.height, stage.thrust
		f.run(2 * time.Second)
		if actual := f.output.attitude.HoverThrust(); math.Abs(actual-stage.expected) > 0.01 {
			t.Errorf("%s: got %.3f, expected %.2f", stage.name, actual, stage.expected)
		}
	}

	f = newGroundFixture(ArduPilot)
	f.status.Armed, f.status.Thrust = true, 0.1
	if f.run(time.Second); f.output.attitude.HoverThrust() != 0.5 {
		t.Errorf("idling on the ground gave %.3f", f.output.attitude.HoverThrust())
	}
}
