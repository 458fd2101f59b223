package gazebo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/sim/gazebo/transport"
)

const (
	worldName   = "prodr"
	physicsStep = time.Millisecond
	tick        = 4 * time.Millisecond // between odometry messages, and between commands
)

// DefaultVehicleName is the name of the one vehicle of a World that lists none.
const DefaultVehicleName = "quad"

// MaxVehicles is the largest number of vehicles in a World.
const MaxVehicles = 16

// The world's topics and service.
var (
	windTopic  = transport.Topic{Name: "/world/" + worldName + "/wind", Type: "gz.msgs.Wind"}
	clockTopic = transport.Topic{Name: "/world/" + worldName + "/clock", Type: "gz.msgs.Clock"}
	syncTopic  = transport.Topic{Name: "/sync", Type: "gz.msgs.Empty"}
	ackTopic   = transport.Topic{Name: "/sync_ack", Type: "gz.msgs.Empty"}

	controlService = transport.Service{
		Name: "/world/" + worldName + "/control", Request: "gz.msgs.WorldControl", Reply: "gz.msgs.Boolean",
	}
)

// World configures the simulated world. The zero value is one built-in
// quadrotor on the ground, simulated as fast as the machine allows.
type World struct {
	Vehicles []string // model names; empty means one, DefaultVehicleName
	Model    *Model   // of every vehicle; nil is the built-in quadrotor
	Load     bool     // sling 0.3 kg below each built-in quadrotor, which then starts on a stand
	GUI      bool     // serve the scene to Gazebo's GUI
	RealTime bool     // throttle Gazebo, so that it does not use a whole core while paused
}

// SpawnPosition returns the point on the ground where a vehicle starts, in the world frame.
func SpawnPosition(vehicleIndex int) r3.Vec {
	const spacing = 1.5 // m, across the default wind
	return r3.Vec{Y: spacing * float64(vehicleIndex)}
}

// vehicleInstance is one vehicle of a World.
type vehicleInstance struct {
	Name                      string
	OdometryTopic, MotorTopic transport.Topic
}

// vehicleName matches the names that are valid both as a Gazebo model and as a ROS namespace.
var vehicleName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*$`)

// Validate reports whether the fields are consistent.
func (w World) Validate() error {
	if len(w.Vehicles) > MaxVehicles {
		return fmt.Errorf("vehicles: got %d names, expected at most %d", len(w.Vehicles), MaxVehicles)
	}
	for i, name := range w.Vehicles {
		if !vehicleName.MatchString(name) || slices.Index(w.Vehicles, name) != i {
			return fmt.Errorf("vehicles: got %.60q, expected unique names of letters, digits and single underscores that start with a letter", name)
		}
	}
	switch {
	case w.Model == nil:
	case w.Load:
		return fmt.Errorf("load applies only to the built-in quadrotor; add the load to %s", w.Model.path)
	case len(w.Vehicles) > 1 && w.Model.motors[0].Namespace != "":
		return fmt.Errorf("%s sets <robotNamespace>, so its copies would share one motor topic; remove it to fly several", w.Model.path)
	}
	return nil
}

func (w World) listVehicles() ([]vehicleInstance, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	names, motor := w.Vehicles, sdfPlugin{SubTopic: "motors"}
	if len(names) == 0 {
		names = []string{DefaultVehicleName}
	}
	if w.Model != nil {
		motor = w.Model.motors[0]
	}
	vehicles := make([]vehicleInstance, len(names))
	for i, name := range names {
		vehicles[i] = vehicleInstance{
			Name:          name,
			OdometryTopic: transport.Topic{Name: "/" + name + "/odom", Type: "gz.msgs.Odometry"},
			MotorTopic:    transport.Topic{Name: "/" + cmp.Or(motor.Namespace, name) + "/" + motor.SubTopic, Type: "gz.msgs.Actuators"},
		}
	}
	return vehicles, nil
}
