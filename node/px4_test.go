package node

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
)

func TestPX4Frames(t *testing.T) {
	const half = math.Sqrt2 / 2
	north, east := [4]float32{1, 0, 0, 0}, [4]float32{half, 0, 0, half}
	for name, c := range map[string]struct {
		q        [4]float32
		frame    uint8
		yaw      float64
		velocity r3.Vec
	}{
		"facing north":                {north, msgs.FrameNED, math.Pi / 2, r3.Vec{X: 5, Y: 4, Z: -6}},
		"facing east":                 {east, msgs.FrameNED, 0, r3.Vec{X: 5, Y: 4, Z: -6}},
		"facing north, body velocity": {north, msgs.FrameBodyFRD, math.Pi / 2, r3.Vec{X: 5, Y: 4, Z: -6}},
		"facing east, body velocity":  {east, msgs.FrameBodyFRD, 0, r3.Vec{X: 4, Y: -5, Z: -6}},
	} {
		o, known := convertPX4Odometry(&msgs.VehicleOdometry{
			PoseFrame: msgs.FrameNED, Position: [3]float32{1, 2, 3}, Q: c.q, VelocityFrame: c.frame, Velocity: [3]float32{4, 5, 6},
		})
		o, usable := o.Normalised()
		if !known || !usable || o.Position != (r3.Vec{X: 2, Y: 1, Z: -3}) ||
			math.Abs(o.Yaw()-c.yaw) > 1e-6 || r3.Norm(r3.Sub(o.Velocity, c.velocity)) > 1e-5 {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestPX4UnsupportedFramesAreRejected(t *testing.T) {
	for _, frames := range [][2]uint8{{0, 0}, {1, 0}, {0, 3}, {1, 2}, {2, 1}, {3, 3}} {
		if _, known := convertPX4Odometry(&msgs.VehicleOdometry{PoseFrame: frames[0], VelocityFrame: frames[1]}); known {
			t.Errorf("accepted pose and velocity frames %v", frames)
		}
	}
}
