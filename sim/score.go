package sim

import (
	"math"

	"github.com/prodr/prodr/internal/metrics"
)

// A Score summarises a flight. Its errors are those of the true position, in metres, and its roughness is
// that of the acceleration command, in m/s³. A vehicle has crashed if it turned over, or was on the ground
// while its reference was in the air.
type Score = metrics.FlightScore

// groundClearance is the height below which a vehicle counts as on the ground, in metres.
const groundClearance = 0.1

// A Scorer scores a flight sample by sample, in constant memory.
type Scorer struct {
	From float64 // s; earlier samples are only checked for a crash

	tracking          metrics.Scorer
	lastTime          float64
	hasFlown, crashed bool
}

// Add takes the next sample.
func (m *Scorer) Add(s Sample) {
	height := s.Truth.Position.Z
	m.hasFlown = m.hasFlown || height > 5*groundClearance
	grounded := height < groundClearance && s.Reference.Position.Z > 5*groundClearance && (m.hasFlown || s.Time >= TakeOff)
	m.crashed = m.crashed || grounded || s.Truth.Tilt() > math.Pi/2

	a := s.Command.Acceleration
	if command := []float64{a.X, a.Y, a.Z}; s.Time >= m.From {
		m.tracking.Add(s.TrackingError(), command, s.Time-m.lastTime)
	} else {
		m.tracking.Skip(command)
	}
	m.lastTime = s.Time
}

// Score returns the score of the samples so far.
func (m *Scorer) Score() Score { return Score{Score: m.tracking.Score(), Crashed: m.crashed} }
