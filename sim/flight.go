package sim

import (
	"context"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/sim/wind"
)

// A Controller is a controller in two loops. Both are called once in each Tick.
type Controller interface {
	// UpdatePosition is the position loop. It returns the command in force at time t, in seconds.
	UpdatePosition(t float64, measured State, path Path) Command
	// UpdateAttitude is the attitude loop and the mixer. It returns the rotor speeds, in rad/s.
	UpdateAttitude(command Command, measured State) []float64
}

// A Command is what a position loop asks for, and why.
type Command struct {
	Acceleration r3.Vec  // m/s², world frame, without gravity
	Yaw          float64 // rad
	Updated      bool    // it was computed in this tick, not held from an earlier one

	Feedforward r3.Vec     // q, in the unit of the model's input
	SafeRadius  float64    // the bound on the length of q
	Residual    [6]float64 // w, on position and velocity
	Status      string     // the controller's mode
	Grounded    bool       // the controller takes the vehicle to be on the ground

	Details *flightlog.Details // nil for a baseline; overwritten by the next step
}

// A Sample is a flight at one updated command.
type Sample struct {
	Time            float64 // s
	Truth, Measured State
	Reference       Setpoint
	Wind            r3.Vec // m/s
	Command         Command
}

// TrackingError is the true distance from the reference, in metres.
func (s Sample) TrackingError() float64 {
	return r3.Norm(r3.Sub(s.Truth.Position, s.Reference.Position))
}

// LogRow is the sample as a flight log holds it: what the controller saw and did.
func (s Sample) LogRow() flightlog.Row {
	c := s.Command
	return flightlog.Row{
		Time: s.Time, State: flattenVectors(s.Measured.Position, s.Measured.Velocity),
		Reference: flattenVectors(s.Reference.Position, s.Reference.Velocity),
		Command:   flattenVectors(c.Acceleration), Feedforward: flattenVectors(c.Feedforward), Residual: c.Residual[:],
		Details: c.Details, Status: c.Status, Grounded: c.Grounded || s.Truth.Position.Z < groundClearance,
	}
}

func flattenVectors(vectors ...r3.Vec) []float64 {
	flat := make([]float64, 0, 3*len(vectors))
	for _, v := range vectors {
		flat = append(flat, v.X, v.Y, v.Z)
	}
	return flat
}

// TakeOff is the time at the start of a flight that is not scored, in seconds.
const TakeOff = 10.0

// A Flight is a task that any controller can fly in any vehicle, with the same wind and the same noise.
type Flight struct {
	Wind     wind.Model // nil is calm
	Path     Path       // its Start is taken from the vehicle; the zero value is Hover
	Noise    Noise
	Seed     uint64  // of the wind and the noise
	Duration float64 // s
	Settle   float64 // s before scoring starts; 0 means TakeOff
	Delay    float64 // s from the position loop to the attitude loop, rounded to ticks

	// OnSample, if set, is called with every sample, from the start. An error ends the flight.
	OnSample func(Sample) error
}

// Fly flies a controller in a vehicle, both new, and scores the flight. Its memory does not grow with Duration.
func (f Flight) Fly(ctx context.Context, vehicle Vehicle, flightController Controller) (Score, error) {
	if f.Wind == nil {
		f.Wind = wind.Generated{}
	}
	if f.Path == (Path{}) {
		f.Path = Hover
	}
	f.Path.Start = vehicle.State().Position
	windAt, sensor := f.Wind.Start(f.Seed), NewSensor(f.Noise, f.Seed)
	delayLine := make([]Command, countTicks(f.Delay)+1)
	scorer := Scorer{From: f.getScoreStart()}
	for tick := range countTicks(f.Duration) {
		s := Sample{Time: float64(tick) * Tick, Truth: vehicle.State()}
		s.Measured, s.Wind = sensor.Measure(s.Truth), windAt(s.Time)
		s.Command = flightController.UpdatePosition(s.Time, s.Measured, f.Path)
		if s.Command.Updated {
			s.Reference = f.Path.At(s.Time)
			scorer.Add(s)
			if err := f.notifySample(ctx, s); err != nil {
				return Score{}, err
			}
		}
		delayLine[tick%len(delayLine)] = s.Command
		if err := vehicle.Step(flightController.UpdateAttitude(delayLine[(tick+1)%len(delayLine)], s.Measured), s.Wind); err != nil {
			return Score{}, err
		}
	}
	return scorer.Score(), nil
}

func (f Flight) notifySample(ctx context.Context, s Sample) error {
	if err := ctx.Err(); err != nil || f.OnSample == nil {
		return err
	}
	return f.OnSample(s)
}

func (f Flight) getScoreStart() float64 {
	if f.Settle == 0 {
		return TakeOff
	}
	return f.Settle
}

func countTicks(seconds float64) int { return int(math.Round(max(seconds, 0) / Tick)) }
