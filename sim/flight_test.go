package sim

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/baseline"
	"github.com/prodr/prodr/sim/wind"
)

func newPID(t *testing.T, gains Gains) Controller {
	t.Helper()
	cfg, err := LoadConfig("")
	if err != nil {
		t.Fatal(err)
	}
	flightController, err := NewPIDController(cfg, gains)
	if err != nil {
		t.Fatal(err)
	}
	return flightController
}

func flyPID(t *testing.T, f Flight, airframe Airframe, gains Gains) Score {
	t.Helper()
	score, err := f.Fly(t.Context(), NewQuadrotor(airframe), newPID(t, gains))
	if err != nil {
		t.Fatal(err)
	}
	return score
}

// The expected errors were measured in Gazebo 8, on the same vehicle, with a controller written apart from ours.
func TestBaselineScoresMatchGazebo(t *testing.T) {
	pd := Gains{Position: 6, Velocity: 4}
	for _, c := range []struct {
		wind     wind.Model
		gains    Gains
		expected float64
	}{
		{wind.Steady(5), pd, 0.181},
		{wind.Gust(0.3), pd, 0.191},
		{wind.Gust(0.3), baseline.PIDGains, 0.084},
		{wind.Gust(0.4), baseline.PIDGains, 0.069},
		{wind.Gust(0.6), baseline.PIDGains, 0.047},
		{wind.Gust(0.4), baseline.ObserverGains, 0.019},
	} {
		score := flyPID(t, Flight{Wind: c.wind, Noise: DefaultNoise, Duration: 30}, Airframe{}, c.gains)
		assertNear(t, "RMS error", score.RMSError, c.expected, 0.08*c.expected)
	}
}

func TestFlyDetectsCrash(t *testing.T) {
	flight := Flight{Wind: wind.Gust(0.4), Duration: 30}
	if flyPID(t, flight, Airframe{}, baseline.PIDGains).Crashed {
		t.Error("the nominal flight crashes")
	}
	if !flyPID(t, flight, Airframe{MassError: 2}, baseline.PIDGains).Crashed {
		t.Error("a vehicle too heavy to lift passes")
	}
	if flight.Delay = 0.6; !flyPID(t, flight, Airframe{}, baseline.PIDGains).Crashed {
		t.Error("600 ms of delay does no harm")
	}
}

// delayProbe notes when its first command reaches its attitude loop.
type delayProbe struct{ tickCount, arrivalTick int }

func (*delayProbe) UpdatePosition(float64, State, Path) Command {
	return Command{Yaw: 1, Updated: true}
}

func (s *delayProbe) UpdateAttitude(c Command, _ State) (speeds []float64) {
	if s.tickCount++; c.Yaw == 0 {
		s.arrivalTick = s.tickCount
	}
	return speeds
}

func TestDelayIsExact(t *testing.T) {
	for delay, expected := range map[float64]int{0: 0, 0.1: 25} {
		var s delayProbe
		if _, err := (Flight{Duration: 1, Delay: delay}).Fly(t.Context(), NewQuadrotor(Airframe{}), &s); err != nil || s.arrivalTick != expected {
			t.Errorf("%v s is %d ticks (%v), expected %d", delay, s.arrivalTick, err, expected)
		}
	}
}

func TestFlyStopsOnCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Flight{Duration: 1e9}).Fly(ctx, NewQuadrotor(Airframe{}), &delayProbe{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// A sinusoid of amplitude a and angular frequency ω has an RMS of a/√2, and an RMS rate of aω/√2.
func TestScorerSkipsSamplesBeforeFrom(t *testing.T) {
	scorer := Scorer{From: 5}
	for i := range 750 {
		now := float64(i) / 50
		wave := math.Sin(2 * math.Pi * now)
		if now < 4 {
			wave *= 100
		}
		scorer.Add(Sample{
			Time: now, Command: Command{Acceleration: r3.Vec{Y: 2 * wave}},
			Truth: State{Position: r3.Vec{X: 0.1 * wave}, Orientation: quat.Number{Real: 1}},
		})
	}
	score := scorer.Score()
	assertNear(t, "RMS error", score.RMSError, 0.1/math.Sqrt2, 1e-6)
	assertNear(t, "roughness", score.Roughness, 4*math.Pi/math.Sqrt2, 0.01)
	assertNear(t, "worst error", score.MaxError, 0.1, 0.001)
}
