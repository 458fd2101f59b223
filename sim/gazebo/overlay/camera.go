package overlay

import (
	"context"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

var (
	trackTopic       = transport.Topic{Name: "/gui/track", Type: "gz.msgs.CameraTrack"}
	trackStatusTopic = transport.Topic{Name: "/gui/currently_tracked", Type: "gz.msgs.CameraTrack"}
)

// cameraTargetName is the GUI's name for the first marker. The camera follows that marker and not
// a vehicle, because its offset is in the target's frame and would tilt with the vehicle.
const cameraTargetName = "__GZ_MARKER_VISUAL_" + markerNamespace + "_1"

// Values of gz.msgs.CameraTrack.TrackMode.
const (
	trackModeNone   = 0
	trackModeFollow = 2
)

// cameraFollower makes the GUI's camera follow the vehicles, until the user releases it with Escape.
type cameraFollower struct {
	confirmed atomic.Bool // the GUI has reported that it follows
	distance  float64     // m, as last requested
}

func (c *cameraFollower) connect(ctx context.Context, client *transport.Client) error {
	if err := client.Advertise(ctx, trackTopic); err != nil {
		return err
	}
	return client.Subscribe(ctx, trackStatusTopic, func(data []byte) {
		var err error
		if proto.Read(data, &err).Uint(2) != trackModeNone {
			c.confirmed.Store(true)
		}
	})
}

// update repeats the request until the GUI confirms it, and when the vehicles need a different distance to fit the view.
func (c *cameraFollower) update(client *transport.Client, s Sample) error {
	const minDistance, distancePerRadius, hysteresis, gainPerFrame = 1.8, 1.0, 0.3, 0.3
	_, radius := computeBoundingSphere(s)
	distance := minDistance + distancePerRadius*radius
	if c.confirmed.Load() && math.Abs(distance/c.distance-1) < hysteresis {
		return nil
	}
	c.distance = distance
	// The view is oblique both to the default wind and to the row of vehicles.
	offset := r3.Scale(distance, r3.Unit(r3.Vec{X: -0.75, Y: -0.6, Z: 0.42}))
	return client.Publish(transport.Message{Topic: trackTopic, Data: proto.Builder{}.Uint(2, trackModeFollow).
		Message(3, proto.Builder{}.Text(3, cameraTargetName)).Vector(5, offset).Double(7, gainPerFrame).Double(8, gainPerFrame)})
}

// computeBoundingSphere returns the vehicles' centroid, and their largest distance from it.
func computeBoundingSphere(s Sample) (center r3.Vec, radius float64) {
	for _, v := range s.Vehicles {
		center = r3.Add(center, r3.Scale(1/float64(len(s.Vehicles)), v.Position))
	}
	for _, v := range s.Vehicles {
		radius = max(radius, r3.Norm(r3.Sub(v.Position, center)))
	}
	return center, radius
}
