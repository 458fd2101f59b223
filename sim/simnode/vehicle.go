package simnode

import (
	"path"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
)

// rosVehicle is a vehicle that another ROS node controls.
type rosVehicle struct {
	index       int
	log         *ros.Logger
	link        *controllerLink
	reference   *referenceSource
	disturbance *ros.Publisher[msgs.WrenchStamped]
	tf          *ros.Publisher[msgs.TFMessage]
	staticTF    *ros.Publisher[msgs.TFMessage]
	description *ros.Publisher[msgs.String]

	// Replaced by reset.
	sensor     *sim.Sensor
	windSensor *windSensor
	reporter   errorReporter
}

func newROSVehicle(n *ros.Node, s *settings, index int) (*rosVehicle, error) {
	namespace := s.namespaces[index]
	link, err := newControllerLink(n, namespace, s)
	return &rosVehicle{
		index: index, log: n.Log, link: link, reference: newReferenceSource(n, namespace),
		disturbance: ros.NewPublisher[msgs.WrenchStamped](n, path.Join(namespace, "disturbance"), ros.Reliable),
		tf:          ros.NewPublisher[msgs.TFMessage](n, path.Join(namespace, "tf"), ros.Reliable),
		staticTF:    ros.NewPublisher[msgs.TFMessage](n, path.Join(namespace, "tf_static"), ros.Latched),
		description: ros.NewPublisher[msgs.String](n, path.Join(namespace, "robot_description"), ros.Latched),
	}, err
}

// reset starts a flight from state, and publishes the retained topics.
func (v *rosVehicle) reset(s *settings, now time.Duration, state sim.State) {
	seed := s.seed + uint64(v.index)
	v.sensor, v.windSensor = sim.NewSensor(s.noise, seed), newWindSensor(seed)
	v.reporter = newErrorReporter(v.log, s.namespaces[v.index], now.Seconds(), s.duration)
	v.reference.start(s.path, now.Seconds(), state.Position.Z)
	v.description.Publish(&msgs.String{Data: robotDescription})
	if len(s.namespaces) > 1 { // With one vehicle, the frame map is left to the user's localisation.
		transform := newTransform(now, mapFrame, worldFrame, gazebo.SpawnPosition(v.index), quat.Number{Real: 1})
		v.staticTF.Publish(&msgs.TFMessage{Transforms: []msgs.TransformStamped{transform}})
	}
}

// publishSample publishes the trajectory, the wind sensor's estimate and TF.
func (v *rosVehicle) publishSample(s *settings, now time.Duration, state sim.State, wind r3.Vec) {
	v.reference.update(now.Seconds())
	v.windSensor.measure(s.windSensor, now, r3.Sub(wind, state.Velocity), v.disturbance.Publish)
	setpoint, _ := v.reference.getSetpoint(now.Seconds())
	v.tf.Publish(&msgs.TFMessage{Transforms: []msgs.TransformStamped{
		newTransform(now, worldFrame, bodyFrame, state.Position, state.Orientation),
		newTransform(now, worldFrame, setpointFrame, setpoint.Position, quat.Number{Real: 1}),
	}})
}
