package trajectory

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// Transform maps the waypoints from a frame to its parent frame.
func (t Trajectory) Transform(transform frames.Transform) {
	if transform == frames.Identity() {
		return
	}
	for i := range t {
		w := &t[i]
		sin, cos := math.Sincos(w.Yaw)
		heading := transform.RotateVector(r3.Vec{X: cos, Y: sin})
		w.Position, w.Yaw = transform.TransformPoint(w.Position), math.Atan2(heading.Y, heading.X)
		w.Velocity, w.Acceleration = transform.RotateVector(w.Velocity), transform.RotateVector(w.Acceleration)
	}
}
