package gazebo

import (
	"embed"
	"fmt"
	"io"
	"text/template"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/sim/gazebo/overlay"
)

//go:embed world/*.tmpl
var templateFiles embed.FS

var worldTemplate = template.Must(template.New("world.sdf.tmpl").Funcs(template.FuncMap{
	"list": func(items ...string) []string { return items },
	"mul":  func(a, b float64) string { return fmt.Sprintf("%.4g", a*b) },
	"box":  func(x, y, z float64) string { return fmt.Sprintf("<box><size>%g %g %g</size></box>", x, y, z) },
	"sphere": func(radius float64) string {
		return fmt.Sprintf("<sphere><radius>%g</radius></sphere>", radius)
	},
	"ellipsoid": func(x, y, z float64) string {
		return fmt.Sprintf("<ellipsoid><radii>%g %g %g</radii></ellipsoid>", x, y, z)
	},
	"cylinder": func(radius, length float64) string {
		return fmt.Sprintf("<cylinder><radius>%g</radius><length>%g</length></cylinder>", radius, length)
	},
	"visual": func(name, pose, shape, rgb string) string {
		return fmt.Sprintf(`<visual name="%s"><pose>%s</pose><geometry>%s</geometry>`+
			`<material><ambient>%[4]s 1</ambient><diffuse>%[4]s 1</diffuse></material></visual>`, name, pose, shape, rgb)
	},
	"spawnPosition": SpawnPosition,
	"vehicleColor": func(index int) string {
		c := overlay.VehicleColor(index)
		return fmt.Sprintf("%.2f %.2f %.2f", float64(c.R)/255, float64(c.G)/255, float64(c.B)/255)
	},
}).ParseFS(templateFiles, "world/*.tmpl"))

// builtInRotors gives each rotor's position (m) and direction, in the order of the commands.
var builtInRotors = []struct {
	X, Y      float64
	Direction string
}{{0.18, -0.18, "ccw"}, {-0.18, 0.18, "ccw"}, {0.18, 0.18, "cw"}, {-0.18, -0.18, "cw"}}

var treePositions = []struct{ X, Y float64 }{
	{9, 27}, {12, 29}, {24, 21}, {30, 23}, {21, 6}, {18, -5}, {-2, 36}, {-6, 19}, {-17, 4}, {-12, -15}, {4, -19},
}

// WriteSDF writes the world as one SDF document, which refers to no file other than the Model's.
func (w World) WriteSDF(out io.Writer) error {
	vehicles, err := w.listVehicles()
	if err != nil {
		return err
	}
	// Gazebo throttles its paused iterations too, and a tick takes two of them
	// besides its four steps. A factor of 0 disables the throttle.
	realTimeFactor := 0
	if w.RealTime {
		realTimeFactor = 4
	}
	data := map[string]any{
		"Name": worldName, "PhysicsStep": physicsStep.Seconds(), "Rate": int(time.Second / tick), "RealTimeFactor": realTimeFactor,
		"Vehicles": vehicles, "Rotors": builtInRotors, "Trees": treePositions, "Load": w.Load, "GUI": w.GUI,
		"Sync": syncTopic, "Ack": ackTopic,
		"PanelTopic": overlay.PanelTopic, "StatisticsTopic": overlay.StatisticsTopic, "PauseService": overlay.PauseService,
	}
	if w.GUI { // Lines on the ground show motion to a camera that follows.
		data["GridOffsets"] = floats.Span(make([]float64, 21), -20, 20)
	}
	if m := w.Model; m != nil {
		data["Model"] = map[string]any{"Path": m.path, "SpawnHeight": m.spawnHeight, "BodyOffset": m.bodyOffset}
	}
	return worldTemplate.Execute(out, data)
}
