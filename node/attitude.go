package node

import (
	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/runner"
	"github.com/prodr/prodr/msgs"
)

// newAttitudeAdapter commands an inner loop by attitude and normalised thrust.
func newAttitudeAdapter(c *controlNode) (adapter, error) {
	advertiseSink(c, "command", func(m *msgs.AttitudeTarget, command *runner.Command) {
		*m = encodeAttitudeTarget(c.publishers.stateHeader, command.Attitude)
	}, nil)
	return subscribeQuadrotorInputs(c), nil
}

func encodeAttitudeTarget(header msgs.Header, setpoint autopilot.Setpoint) msgs.AttitudeTarget {
	q := setpoint.Orientation
	return msgs.AttitudeTarget{
		Header: header, TypeMask: autopilot.IgnoreBodyRates,
		Orientation: msgs.Quaternion{X: q.Imag, Y: q.Jmag, Z: q.Kmag, W: q.Real}, Thrust: float32(setpoint.Thrust),
	}
}
