package sim

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/baseline"
)

// Times of a Path, in seconds.
const (
	climbTime = 4.0
	blendTime = 4.0 // for the figure of eight to come up to speed
)

// A Setpoint is the reference at one time, in the world frame.
type Setpoint = baseline.Setpoint

// A Path is a reference: a smooth take-off, then a hover, a level figure of eight or irregular steps.
// It is continuous up to the acceleration.
type Path struct {
	Start     r3.Vec  // where the vehicle stands at time 0, m
	Height    float64 // to climb to, m
	Amplitude float64 // of the eight along x, to each side, m; it is half as wide; 0 is a hover
	Period    float64 // time round the eight, s
	StepSize  float64 // how far irregular steps stray on each axis, m; 0 is none
}

// The paths that ParsePath knows.
var (
	Hover = Path{Height: 2}
	Eight = Path{Height: 2, Amplitude: 2, Period: 10}
	Steps = Path{Height: 2, StepSize: 0.25}
)

// ParsePath returns the path named hover, eight or steps.
func ParsePath(name string) (Path, error) {
	switch strings.ToLower(name) {
	case "hover":
		return Hover, nil
	case "eight", "figure8", "figure-eight", "figure_eight":
		return Eight, nil
	case "steps":
		return Steps, nil
	}
	return Path{}, fmt.Errorf("trajectory %q is not hover, eight or steps", name)
}

// At returns the setpoint at a time, in seconds from the start.
func (p Path) At(t float64) Setpoint {
	s := Setpoint{Position: p.Start}
	climb := p.Height - p.Start.Z
	_, progress, rate, curvature := evaluateMinimumJerk(t, climbTime)
	s.Position.Z += climb * progress
	s.Velocity.Z, s.Acceleration.Z = climb*rate, climb*curvature
	if p.StepSize > 0 && t > climbTime {
		return p.step(s, t-climbTime)
	}
	if p.Amplitude == 0 || t <= climbTime {
		return s
	}
	// The phase's rate eases in, so the phase is the easing's integral.
	omega := 2 * math.Pi / p.Period
	integral, progress, rate, _ := evaluateMinimumJerk(t-climbTime, blendTime)
	evaluateAxis := func(amplitude, harmonic float64) (position, velocity, acceleration float64) {
		sin, cos := math.Sincos(harmonic * omega * integral)
		speed := harmonic * omega * progress
		return amplitude * sin, amplitude * cos * speed, amplitude * (cos*harmonic*omega*rate - sin*speed*speed)
	}
	var x, y float64
	x, s.Velocity.X, s.Acceleration.X = evaluateAxis(p.Amplitude, 1)
	y, s.Velocity.Y, s.Acceleration.Y = evaluateAxis(p.Amplitude/2, 2)
	s.Position = r3.Add(s.Position, r3.Vec{X: x, Y: y})
	return s
}

// Moves reports whether the path keeps moving after the take-off.
func (p Path) Moves() bool { return p.Amplitude > 0 || p.StepSize > 0 }

// WaypointPeriod is how often a controller should be sent the path ahead, in seconds.
const WaypointPeriod = 0.5

// AppendWaypoints appends the path for the four seconds from t, or up to where it comes to rest.
func (p Path) AppendWaypoints(points []controller.Waypoint, t float64) []controller.Waypoint {
	const count, spacing = 41, 0.1
	for i := range count {
		at := t + spacing*float64(i)
		s := p.At(at)
		points = append(points, controller.Waypoint{
			Stamp: Stamp(at), Position: s.Position, Velocity: s.Velocity, Acceleration: s.Acceleration,
		})
		if !p.Moves() && at >= climbTime {
			break
		}
	}
	return points
}

// evaluateMinimumJerk goes from 0 to 1 over a duration with the least jerk. It returns that value, with its integral and
// its first two derivatives in time.
func evaluateMinimumJerk(t, duration float64) (integral, value, rate, curvature float64) {
	if t >= duration {
		return t - duration/2, 1, 0, 0
	}
	u := max(t, 0) / duration
	return duration * u * u * u * u * (2.5 - 3*u + u*u),
		u * u * u * (10 - 15*u + 6*u*u),
		30 * u * u * (1 - u) * (1 - u) / duration,
		60 * u * (1 - u) * (1 - 2*u) / (duration * duration)
}
