package estimation

import "math"

// Angle is an output that measures one state modulo 2π.
type Angle struct{ Output, State int }

// Angles is the outputs that wrap.
type Angles []Angle

// Unwrap replaces the last measurement by the new one, with each angle moved to within π of its
// reference. It reports whether that made an angle jump by a whole turn.
func (angles Angles) Unwrap(last, measurement, reference []float64) (jumped bool) {
	unwrap := func(a Angle) float64 {
		return reference[a.State] + math.Remainder(measurement[a.Output]-reference[a.State], 2*math.Pi)
	}
	for _, a := range angles {
		jumped = jumped || math.Abs(unwrap(a)-last[a.Output]) > math.Pi
	}
	copy(last, measurement)
	for _, a := range angles {
		last[a.Output] = unwrap(a)
	}
	return jumped
}
