package simnode

import (
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/sim"
)

// The wind sensor's calibration: the drag of the hovering vehicle, in N per m/s.
// It ignores tilt and the load. The rotors add drag only in their plane.
const (
	horizontalDrag = 0.4
	verticalDrag   = 0.17
)

type windSensorSettings struct {
	enabled            bool
	noise, gain, delay float64 // m/s, a factor, s
}

// windSensor is an anemometer on the vehicle, estimateForce as a force in the world frame.
type windSensor struct {
	random  *rand.Rand
	delayed []msgs.WrenchStamped // oldest first
}

func newWindSensor(seed uint64) *windSensor {
	return &windSensor{random: rand.New(rand.NewPCG(seed, 0xa1e0))}
}

// measure takes a reading of the air's velocity relative to the vehicle, and
// publishes those whose delay has passed.
func (w *windSensor) measure(s windSensorSettings, now time.Duration, airflow r3.Vec, publish func(*msgs.WrenchStamped)) {
	if !s.enabled {
		w.delayed = nil
		return
	}
	estimateForce := func(speed, drag float64) float64 { return s.gain * drag * (speed + s.noise*w.random.NormFloat64()) }
	force := msgs.Vector3{X: estimateForce(airflow.X, horizontalDrag), Y: estimateForce(airflow.Y, horizontalDrag), Z: estimateForce(airflow.Z, verticalDrag)}
	w.delayed = append(w.delayed, msgs.WrenchStamped{Header: newHeader(now), Wrench: msgs.Wrench{Force: force}})
	for len(w.delayed) > 0 && w.delayed[0].Header.Stamp.Duration()+sim.Stamp(s.delay) <= now {
		publish(&w.delayed[0])
		w.delayed = w.delayed[1:]
	}
}
