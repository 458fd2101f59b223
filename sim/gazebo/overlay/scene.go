package overlay

import (
	"image/color"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
)

var (
	setpointColor = color.RGBA{40, 230, 70, 255}
	windColor     = color.RGBA{255, 255, 255, 255}
)

// scene builds the 3D markers: the camera's target, the wind, and each vehicle's setpoint and trail.
type scene struct {
	time         float64 // of the last sample, s
	displacement r3.Vec  // of the wind streaks, m
	cameraTarget r3.Vec
}

func (s *scene) buildMarkers(history []Sample) []marker {
	newest := history[len(history)-1]
	const slowMotion = 0.4 // at full speed a streak crosses the view in a few frames
	s.displacement = r3.Add(s.displacement, r3.Scale(slowMotion*max(newest.Time-s.time, 0), newest.Wind))
	s.time = newest.Time

	// The target has a dead zone, so that the camera does not hide the motion of a hovering vehicle.
	const deadZone = 0.3 // m
	center, radius := computeBoundingSphere(newest)
	if offset := r3.Sub(center, s.cameraTarget); r3.Norm(offset) > deadZone {
		s.cameraTarget = r3.Sub(center, r3.Scale(deadZone, r3.Unit(offset)))
	}
	const recenterGain = 0.01
	s.cameraTarget = r3.Add(s.cameraTarget, r3.Scale(recenterGain, r3.Sub(center, s.cameraTarget)))

	markers := []marker{
		{kind: sphere, position: s.cameraTarget, scale: 1e-4},
		{kind: lineList, position: center, scale: 1, color: windColor, points: s.buildWindStreaks(center, 2+radius, newest.Wind)},
	}
	for i, v := range newest.Vehicles {
		markers = append(markers,
			marker{kind: triangleList, position: v.Setpoint, scale: 1, color: setpointColor, points: setpointShape},
			marker{kind: lineStrip, scale: 1, color: VehicleColor(i), points: buildTrail(history, i)},
		)
	}
	return markers
}

// buildWindStreaks returns line segments that drift with the wind and wrap around in a cube about center.
func (s *scene) buildWindStreaks(center r3.Vec, halfSide float64, wind r3.Vec) []r3.Vec {
	const count, exposure = 60, 0.06 // s
	random, side := rand.New(rand.NewPCG(1, 1)), 2*math.Round(halfSide)
	wrap := func(shift float64) float64 { return math.Remainder(side*random.Float64()+shift, side) }
	shift := r3.Sub(s.displacement, center)
	points := make([]r3.Vec, 0, 2*count)
	for range count {
		start := r3.Vec{X: wrap(shift.X), Y: wrap(shift.Y), Z: wrap(shift.Z) / 2}
		points = append(points, start, r3.Add(start, r3.Scale(exposure, wind)))
	}
	return points
}

// buildTrail returns a vehicle's recent positions.
func buildTrail(history []Sample, vehicleIndex int) (points []r3.Vec) {
	const stride = 4
	for i := len(history) - 1; i >= 0; i -= stride {
		points = append(points, history[i].Vehicles[vehicleIndex].Position)
	}
	return append(points, history[0].Vehicles[vehicleIndex].Position)
}

// setpointShape is a flat ring that a vehicle fits in, as triangles that are visible from both sides.
var setpointShape = func() (points []r3.Vec) {
	const segmentCount, innerRadius, outerRadius = 32, 0.40, 0.44
	vertex := func(index int, radius float64) r3.Vec {
		sin, cos := math.Sincos(2 * math.Pi * float64(index) / segmentCount)
		return r3.Vec{X: radius * cos, Y: radius * sin}
	}
	for i := range segmentCount {
		a, b, c, d := vertex(i, innerRadius), vertex(i, outerRadius), vertex(i+1, outerRadius), vertex(i+1, innerRadius)
		points = append(points, a, b, c, a, c, d, c, b, a, d, c, a)
	}
	return points
}()
