package gazebo

import (
	"errors"
	"math"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
)

// The field numbers here are those of gz-msgs 10's .proto files.

// pose is the part of a gz.msgs.Odometry that is used. Its twist is not: that
// is a mean over the last ten physics steps, and lags more than a difference of poses.
type pose struct {
	time     time.Duration // of the simulation
	position r3.Vec        // m, world frame
	attitude quat.Number   // body to world
}

func parseOdometry(data []byte) (p pose, err error) {
	m := proto.Read(data, &err)
	position, attitude := m.Message(2).Message(4), m.Message(2).Message(5)
	p = pose{
		time:     readTime(m.Message(1).Message(1)),
		position: r3.Vec{X: position.Double(2), Y: position.Double(3), Z: position.Double(4)},
		attitude: quat.Number{Imag: attitude.Double(2), Jmag: attitude.Double(3), Kmag: attitude.Double(4), Real: attitude.Double(5)},
	}
	if err == nil && !(r3.Norm(p.position) < math.Inf(1) && math.Abs(quat.Abs(p.attitude)-1) < 1e-3) {
		err = errors.New("the pose is not finite, or its quaternion is not of unit length")
	}
	return p, err
}

// parseClock returns the simulation time in a gz.msgs.Clock.
func parseClock(data []byte) (t time.Duration, err error) {
	t = readTime(proto.Read(data, &err).Message(4))
	return t, err
}

func readTime(m proto.Reader) time.Duration {
	return time.Duration(m.Uint(1))*time.Second + time.Duration(m.Uint(2))
}

// encodeMotors returns a gz.msgs.Actuators with speeds in rad/s. A negative or NaN
// speed stops its motor, as in the embedded vehicle; Gazebo checks neither.
func encodeMotors(speeds []float64) []byte {
	valid := make([]float64, len(speeds))
	for i, speed := range speeds {
		if speed > 0 {
			valid[i] = speed
		}
	}
	return proto.Builder{}.Doubles(3, valid)
}

// encodeWind returns a gz.msgs.Wind in m/s. Its enable_wind must always be set.
func encodeWind(w r3.Vec) []byte {
	return proto.Builder{}.Vector(2, w).Bool(3, true)
}

// encodeSteps returns a gz.msgs.WorldControl that takes n physics steps and pauses.
func encodeSteps(n int) []byte { return proto.Builder{}.Bool(2, true).Uint(4, uint64(n)) }
