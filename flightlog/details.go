package flightlog

// Details is what the controller estimated and chose in a step. It is recorded for plotting, and
// [Read] does not read it back. A slice that is nil or short leaves its cells empty.
type Details struct {
	Estimate         []float64 // the estimated state
	Gain, Lag, Delay []float64 // of each input's actuator, as identified; s for the last two

	// A quadrotor's.
	Phase     string
	Stiffness []float64 // of each axis, as in cost.stiffness
	IMU       []float64 // the latest sample: specific force (m/s²), then angular velocity (rad/s), in the body frame
}

const phaseColumn = "phase"

// listDetailVectors lists the groups of columns in the order of the file and of [Details.listVectors].
func (l Layout) listDetailVectors() [6]vector {
	vectors := [...]vector{{"estimate", l.States + l.UnmeasuredStates}, {"gain", l.Inputs}, {"lag", l.Inputs}, {"delay", l.Inputs}, {"stiffness", 0}, {"imu", 0}}
	if l.Quadrotor {
		vectors[4].length, vectors[5].length = l.Inputs, 6
	}
	return vectors
}

func (d *Details) listVectors() [6][]float64 {
	return [...][]float64{d.Estimate, d.Gain, d.Lag, d.Delay, d.Stiffness, d.IMU}
}

// listDetailColumns returns the names of the numeric columns of Details.
func (l Layout) listDetailColumns() []string {
	var names []string
	for _, v := range l.listDetailVectors() {
		names = append(names, v.listNames()...)
	}
	return names
}
