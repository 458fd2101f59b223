package gazebo

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim"
)

// writeModel writes the model directory directory/name, and returns its path.
func writeModel(t *testing.T, directory, name, content string) string {
	t.Helper()
	directory = filepath.Join(directory, name)
	requireNoError(t, os.MkdirAll(directory, 0o700))
	sdf := `<?xml version="1.0" encoding="ISO-8859-1"?><sdf version="1.9"><model name="` + name + `">` + content + `</model></sdf>`
	requireNoError(t, os.WriteFile(filepath.Join(directory, name+".sdf"), []byte(sdf), 0o600))
	config := `<model><name>` + name + `</name><sdf version="1.9">` + name + `.sdf</sdf></model>`
	requireNoError(t, os.WriteFile(filepath.Join(directory, "model.config"), []byte(config), 0o600))
	return directory
}

// The model is the built-in quadrotor, split as PX4's models are: the links are in
// a merged include whose frame is offset, and the motors have no namespace.
func TestModelFliesLikeBuiltInQuadrotor(t *testing.T) {
	var sdf strings.Builder
	requireNoError(t, World{}.WriteSDF(&sdf))
	body := regexp.MustCompile(`(?s)<model name="quad">(.*)</model>`).FindStringSubmatch(sdf.String())[1]
	plugins := regexp.MustCompile(`(?s)<plugin.*?</plugin>`)
	motors := strings.Join(plugins.FindAllString(body, 4), "")
	motors = strings.NewReplacer("<robotNamespace>quad</robotNamespace>", "", ">motors<", ">command/motor_speed<").Replace(motors)
	directory := filepath.Join(t.TempDir(), "R&D models")
	writeModel(t, directory, "frame", plugins.ReplaceAllString(body, ""))
	model, err := LoadModel(writeModel(t, directory, "drone", `<include merge="true"><uri>model://frame</uri></include>`+motors))
	requireNoError(t, err)
	if model.RotorCount() != 4 || model.bodyOffset != (r3.Vec{Z: 0.08}) {
		t.Errorf("%d rotors, and the body at %v", model.RotorCount(), model.bodyOffset)
	}
	requireGazebo(t)
	got, expected := flyOpenLoopInGazebo(t, World{Model: model}), flyOpenLoop(t, sim.NewQuadrotor(sim.Airframe{}))
	if r3.Norm(r3.Sub(got.Velocity, expected.Velocity)) > 0.05*r3.Norm(expected.Velocity) {
		t.Errorf("the velocity is %.3f, expected %.3f", got.Velocity, expected.Velocity)
	}
}

func TestLoadModelErrors(t *testing.T) {
	motor := func(elements string) string {
		return `<plugin name="gz::sim::systems::MulticopterMotorModel">` + elements + `</plugin>`
	}
	for expected, content := range map[string]string{
		"no gz::sim::systems::MulticopterMotorModel": `<link name="base"/>`,
		"the same <commandSubTopic>":                 motor("<commandSubTopic>a</commandSubTopic>") + motor("<commandSubTopic>b</commandSubTopic>"),
		`"model://absent"`:                           "<include><uri>model://absent</uri></include>",
		"more than 64 included files":                "<include><uri>model://drone</uri></include>",
		"<pose>":                                     "<pose>up</pose>",
		"XML syntax error":                           "<link>",
		"sets <robotNamespace>":                      motor("<robotNamespace>x</robotNamespace><commandSubTopic>a</commandSubTopic>"),
	} {
		model, err := LoadModel(writeModel(t, t.TempDir(), "drone", content))
		if err == nil {
			err = World{Model: model, Vehicles: []string{"a", "b"}}.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
