package overlay

import (
	"image"
	"image/color"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/internal/proto"
	"github.com/prodr/prodr/sim/gazebo/transport"
)

// The field numbers here are those of gz-msgs 10's .proto files.

var markerService = transport.Service{Name: "/marker_array", Request: "gz.msgs.Marker_V", Reply: "gz.msgs.Boolean"}

const markerNamespace = "prodr"

// markerType is a gz.msgs.Marker.Type.
type markerType uint64

const (
	lineStrip    markerType = 3
	lineList     markerType = 4
	sphere       markerType = 6
	triangleList markerType = 9
)

// marker is a gz.msgs.Marker.
type marker struct {
	kind     markerType
	position r3.Vec  // m
	scale    float64 // a sphere's diameter, m; 1 for points
	color    color.RGBA
	points   []r3.Vec // relative to position
}

// encodeMarkers returns a gz.msgs.Marker_V. A marker's id is its index plus one, since 0 requests a new id.
func encodeMarkers(markers []marker) []byte {
	var list proto.Builder
	for i, m := range markers {
		c := proto.Builder{}.Float(2, float32(m.color.R)/255).Float(3, float32(m.color.G)/255).Float(4, float32(m.color.B)/255).Float(5, float32(m.color.A)/255)
		pose := proto.Builder{}.Vector(4, m.position).Message(5, proto.Builder{}.Double(5, 1))
		b := proto.Builder{}.Text(3, markerNamespace).Uint(4, uint64(i+1)).Uint(6, uint64(m.kind)).Message(8, pose).
			Vector(9, r3.Vec{X: m.scale, Y: m.scale, Z: m.scale}).Message(10, proto.Builder{}.Message(5, c).Message(6, c).Message(8, c))
		for _, point := range m.points {
			b = b.Vector(11, point)
		}
		list = list.Message(2, b)
	}
	return list
}

// encodeImage returns a gz.msgs.Image of 8-bit RGB pixels.
func encodeImage(img *image.RGBA) []byte {
	const rgbInt8 = 3
	pixels := make([]byte, 0, len(img.Pix)/4*3)
	for i := 0; i < len(img.Pix); i += 4 {
		pixels = append(pixels, img.Pix[i:i+3]...)
	}
	width, height := uint64(img.Rect.Dx()), uint64(img.Rect.Dy())
	return proto.Builder{}.Uint(2, width).Uint(3, height).Uint(4, 3*width).Message(5, pixels).Uint(6, rgbInt8)
}
