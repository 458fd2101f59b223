package attitude

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/allocation"
)

// wrenchHistoryLength covers a delay of 0.12 s at 2 kHz.
const wrenchHistoryLength = 256

// rotorModel predicts the rotors' wrench from their commands, in place of rotor telemetry. The lag acts on each speed, so
// a large command changes the wrench faster downwards than upwards.
type rotorModel struct {
	propulsion *allocation.Propulsion
	speeds     [allocation.MaxRotors]float64 // rad/s
}

// advance holds the commanded speeds for dt seconds, and returns the wrench at the end.
func (m *rotorModel) advance(commands []float64, dt, lag float64) allocation.Wrench {
	gain := getFilterGain(dt, lag)
	for i, command := range commands {
		m.speeds[i] += gain * (command - m.speeds[i])
	}
	return m.propulsion.ComputeWrench(m.speeds[:])
}

// motorModel is a rotorModel followed by a delay.
type motorModel struct {
	rotors rotorModel

	history [wrenchHistoryLength]allocation.Wrench // ring buffer of the rotors' wrench
	newest  int
}

func (m *motorModel) reset(speeds []float64) {
	copy(m.rotors.speeds[:], speeds)
	wrench := m.rotors.propulsion.ComputeWrench(speeds)
	for i := range m.history {
		m.history[i] = wrench
	}
}

// advance holds the commanded speeds for dt seconds.
func (m *motorModel) advance(commands []float64, dt, lag float64) {
	m.newest = (m.newest + 1) % wrenchHistoryLength
	m.history[m.newest] = m.rotors.advance(commands, dt, lag)
}

// getWrench returns the wrench as it was a number of samples ago, which may be fractional.
func (m *motorModel) getWrench(age float64) allocation.Wrench {
	age = min(age, wrenchHistoryLength-2)
	index := m.newest - int(age) + wrenchHistoryLength
	newer, older := m.history[index%wrenchHistoryLength], m.history[(index-1)%wrenchHistoryLength]
	fraction := age - float64(int(age))
	return allocation.Wrench{
		Thrust: newer.Thrust + fraction*(older.Thrust-newer.Thrust), Torque: interpolate(newer.Torque, older.Torque, fraction),
	}
}

func interpolate(from, to r3.Vec, fraction float64) r3.Vec {
	return r3.Add(from, r3.Scale(fraction, r3.Sub(to, from)))
}
