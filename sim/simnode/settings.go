package simnode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
	"github.com/prodr/prodr/sim/wind"
)

// noTrajectory is the value of the parameter trajectory that leaves the reference to others.
const noTrajectory = "none"

var baselineNames = append([]string{tunedBaseline}, sim.ControllerNames...)

// settings are the values of the parameters. They are immutable.
type settings struct {
	wind                  wind.Model
	path                  *sim.Path // nil for noTrajectory
	commandIsAcceleration bool
	noise                 sim.Noise
	seed                  uint64

	world            gazebo.World // the embedded simulator reads only Vehicles and Load
	namespaces       []string     // of the ROS vehicles, relative to the node's
	baselines        []string
	controllerParams string // a parameter file, for the controllers in this process

	pace, duration, reportPeriod float64
	windSensor                   windSensorSettings
}

// doubleParameters are the parameters that are doubles.
var doubleParameters = []struct {
	name, description       string
	value, minimum, maximum float64
	field                   func(*settings) *float64
}{
	{"pace", "Simulated seconds per real second, at most; 0 is as fast as possible.", 1, 0, 1000,
		func(s *settings) *float64 { return &s.pace }},
	{"duration", "Simulated seconds after which to print the score and exit; 0 is never.", 0, 0, 1e9,
		func(s *settings) *float64 { return &s.duration }},
	{"report_period", "Simulated seconds between log lines with the error.", 5, 0.1, 1e9,
		func(s *settings) *float64 { return &s.reportPeriod }},
	{"sensor.noise", "Standard deviation of the wind sensor's noise, m/s.", 0.2, 0, 100,
		func(s *settings) *float64 { return &s.windSensor.noise }},
	{"sensor.gain", "Factor on the wind sensor's estimate; 1 is calibrated.", 1, -100, 100,
		func(s *settings) *float64 { return &s.windSensor.gain }},
	{"sensor.delay", "Seconds from the wind sensor's stamp to its message.", 0, 0, 10,
		func(s *settings) *float64 { return &s.windSensor.delay }},
}

func listParameters() []ros.Parameter {
	table := []ros.Parameter{
		{Name: "wind", Default: "gust", Description: "The wind, as for prodr fly --wind.", Constraints: wind.Usage},
		{Name: "trajectory", Default: "hover", ReadOnly: true, Description: "What to fly after take-off: hover, eight, steps, or none to publish your own."},
		{Name: "command", Default: controller.OutputRotorSpeeds, ReadOnly: true, Description: "What the topic command carries: rotor_speeds or acceleration."},
		{Name: "seed", Default: int64(1), ReadOnly: true, Description: "The seed of the wind and the noise."},
		{Name: "load", Default: false, ReadOnly: true, Description: "Each vehicle has 0.3 kg slung below it."},
		{Name: "imu", Default: false, ReadOnly: true, Description: "Publish a noisy IMU on imu."},
		{Name: "vehicles", Default: "", ReadOnly: true, Description: "Comma-separated namespaces of several vehicles; empty is one vehicle in the node's namespace."},
		{Name: "baselines", Default: "", ReadOnly: true, Description: "Comma-separated controllers that each fly one more vehicle.", Constraints: strings.Join(baselineNames, ", ")},
		{Name: "params", Default: "", ReadOnly: true, Description: "The parameter file of the baselines and of the attitude loop; empty is the preset."},
		{Name: "sensor.enabled", Default: true, Description: "Publish the wind sensor's estimate on disturbance."},
	}
	for _, n := range doubleParameters {
		table = append(table, ros.Parameter{
			Name: n.name, Default: n.value, Description: n.description, Constraints: fmt.Sprintf("from %g to %g", n.minimum, n.maximum),
		})
	}
	return table
}

// parseSettings checks the values of the table of parameters.
func parseSettings(values map[string]any) (s *settings, err error) {
	s = &settings{seed: uint64(values["seed"].(int64)), windSensor: windSensorSettings{enabled: values["sensor.enabled"].(bool)}}
	for _, n := range doubleParameters {
		value := values[n.name].(float64)
		if math.IsNaN(value) || value < n.minimum || value > n.maximum {
			return nil, fmt.Errorf("%s: got %g, expected from %g to %g", n.name, value, n.minimum, n.maximum)
		}
		*n.field(s) = value
	}
	if s.noise = sim.DefaultNoise; values["imu"].(bool) {
		s.noise.IMU = &sim.IMUNoise{White: 0.3, Bias: 0.1, Vibration: 0.3}
	}
	command := values["command"]
	if s.commandIsAcceleration = command == controller.OutputAcceleration; !s.commandIsAcceleration && command != controller.OutputRotorSpeeds {
		return nil, fmt.Errorf("command: got %q, expected %s or %s", command, controller.OutputRotorSpeeds, controller.OutputAcceleration)
	}
	if name := values["trajectory"].(string); name != noTrajectory {
		path, err := sim.ParsePath(name)
		if err != nil {
			return nil, fmt.Errorf("%w; %s leaves it to you", err, noTrajectory)
		}
		s.path = &path
	} else if s.duration > 0 {
		return nil, errors.New("duration: there is no error to score with trajectory " + noTrajectory)
	}
	if err := s.parseVehicles(values); err != nil {
		return nil, err
	}
	if s.wind, err = wind.Parse(values["wind"].(string)); err != nil {
		return nil, fmt.Errorf("wind: %w", err)
	}
	return s, nil
}

func (s *settings) parseVehicles(values map[string]any) (err error) {
	split := func(name string) []string {
		return strings.FieldsFunc(values[name].(string), func(r rune) bool { return r == ',' || r == ' ' })
	}
	s.namespaces, s.baselines, s.controllerParams = split("vehicles"), split("baselines"), values["params"].(string)
	for _, name := range s.baselines {
		if !slices.Contains(baselineNames, name) {
			return fmt.Errorf("baselines: got %.60q, expected one of %s", name, strings.Join(baselineNames, ", "))
		}
	}
	names := s.namespaces
	if len(names) == 0 {
		s.namespaces, names = []string{""}, []string{gazebo.DefaultVehicleName}
	}
	s.world = gazebo.World{Vehicles: slices.Concat(names, s.baselines), Load: values["load"].(bool)}
	if model, declared := values[modelParameter.Name].(string); declared {
		if s.world.Model, err = gazebo.LoadModel(model); err != nil {
			return err
		}
	}
	return s.world.Validate()
}
