package flightlog

import (
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/msgs"
)

// rosQuantity is something that a ROS message may hold.
type rosQuantity int

const (
	rosPosition     rosQuantity = iota // x, y, z in the world
	rosVelocity                        // x, y, z in the world or the body
	rosOrientation                     // w, x, y, z
	rosAcceleration                    // a command: x, y, z in the world
	rosAttitude                        // a command: w, x, y, z and thrust
	rosTarget                          // a position that is a reference, whatever the topic's name
	rosLanded
	rosSpecificForce
)

// rosType says which fields of a message type hold which quantity.
type rosType struct {
	frame  convention
	fields map[rosQuantity][]string
}

func listXYZ(prefix string) []string { return []string{prefix + "x", prefix + "y", prefix + "z"} }

func listWXYZ(prefix string) []string { return append([]string{prefix + "w"}, listXYZ(prefix)...) }

var rosTypes = map[string]rosType{
	"nav_msgs/msg/Odometry": {enu, map[rosQuantity][]string{
		rosPosition: listXYZ("pose.pose.position."), rosOrientation: listWXYZ("pose.pose.orientation."), rosVelocity: listXYZ("twist.twist.linear."),
	}},
	"geometry_msgs/msg/PoseStamped": {enu, map[rosQuantity][]string{rosPosition: listXYZ("pose.position."), rosOrientation: listWXYZ("pose.orientation.")}},
	"geometry_msgs/msg/PoseWithCovarianceStamped": {enu, map[rosQuantity][]string{
		rosPosition: listXYZ("pose.pose.position."), rosOrientation: listWXYZ("pose.pose.orientation."),
	}},
	"geometry_msgs/msg/TwistStamped":   {enu, map[rosQuantity][]string{rosVelocity: listXYZ("twist.linear.")}},
	"geometry_msgs/msg/Vector3Stamped": {enu, map[rosQuantity][]string{rosAcceleration: listXYZ("vector.")}},
	"geometry_msgs/msg/AccelStamped":   {enu, map[rosQuantity][]string{rosAcceleration: listXYZ("accel.linear.")}},
	"sensor_msgs/msg/Imu":              {enu, map[rosQuantity][]string{rosSpecificForce: listXYZ("linear_acceleration.")}},
	"mavros_msgs/msg/PositionTarget":   {enu, map[rosQuantity][]string{rosTarget: listXYZ("position."), rosAcceleration: listXYZ("acceleration_or_force.")}},
	"mavros_msgs/msg/AttitudeTarget":   {enu, map[rosQuantity][]string{rosAttitude: append(listWXYZ("orientation."), "thrust")}},
	"mavros_msgs/msg/ExtendedState":    {enu, map[rosQuantity][]string{rosLanded: {"landed_state"}}},
	"px4_msgs/msg/VehicleOdometry": {ned, map[rosQuantity][]string{
		rosPosition: listElements("position", 3), rosOrientation: listElements("q", 4), rosVelocity: listElements("velocity", 3),
	}},
	"px4_msgs/msg/VehicleLocalPosition":         {ned, map[rosQuantity][]string{rosPosition: listXYZ(""), rosVelocity: listXYZ("v")}},
	"px4_msgs/msg/TrajectorySetpoint":           {ned, map[rosQuantity][]string{rosTarget: listElements("position", 3), rosAcceleration: listElements("acceleration", 3)}},
	"px4_msgs/msg/VehicleLocalPositionSetpoint": {ned, map[rosQuantity][]string{rosTarget: listXYZ(""), rosAcceleration: listElements("acceleration", 3)}},
	"px4_msgs/msg/VehicleAttitudeSetpoint":      {ned, map[rosQuantity][]string{rosAttitude: append(listElements("q_d", 4), "thrust_body[2]")}},
	"px4_msgs/msg/VehicleLandDetected":          {ned, map[rosQuantity][]string{rosLanded: {"landed"}}},
}

// Types that need more than a list of fields.
const (
	trajectoryType = "trajectory_msgs/msg/MultiDOFJointTrajectory"
	jointStateType = "sensor_msgs/msg/JointState"
)

func isArray(t *topic.Topic) bool {
	return t.Type == "std_msgs/msg/Float64MultiArray" || t.Type == "std_msgs/msg/Float32MultiArray"
}

// isVectorEntry reports whether a field is an entry of an array, or a joint's position or velocity.
func isVectorEntry(t *topic.Topic, field string) bool {
	name, _, _ := strings.Cut(field, "[")
	return isArray(t) && name == "data" || t.Type == jointStateType && (name == "position" || name == "velocity")
}

// firstPointFields is the position of a trajectory's first point.
var firstPointFields = listXYZ("points[0].transforms[0].translation.")

func selectROSField(t *topic.Topic, field string) bool {
	known, isKnown := rosTypes[t.Type]
	for _, fields := range known.fields {
		if slices.Contains(fields, field) {
			return true
		}
	}
	return isVectorEntry(t, field) || t.Type == trajectoryType && slices.Contains(firstPointFields, field) ||
		(isKnown || t.Type == jointStateType) && (field == "type_mask" || slices.Contains(stampFields, field))
}

// readQuantity returns the valid samples of a quantity in the topic's own frame.
func (c bagClock) readQuantity(t *topic.Topic, quantity rosQuantity) signal {
	return c.readMasked(t, quantity).dropInvalid()
}

// readMasked returns a quantity, with NaN where a MAVROS type mask says that it is not controlled.
func (c bagClock) readMasked(t *topic.Topic, quantity rosQuantity) signal {
	fields := rosTypes[t.Type].fields[quantity]
	if t.Type == trajectoryType && quantity == rosTarget {
		fields = firstPointFields
	}
	if fields == nil {
		return signal{}
	}
	if t.GetColumn("type_mask") == nil {
		return readSignalAt(c.getTimes(t), t, fields...)
	}
	const ignoreThrust, ignoreAttitude = 64, 128 // bits of AttitudeTarget
	ignored := map[rosQuantity]int{rosTarget: msgs.IgnorePosition, rosAcceleration: msgs.IgnoreAcceleration, rosAttitude: ignoreThrust | ignoreAttitude}[quantity]
	return readSignalAt(c.getTimes(t), t, append(slices.Clone(fields), "type_mask")...).mapSamples(len(fields), func(dst []float64, _ float64, sample []float64) {
		if copy(dst, sample); int(sample[len(fields)])&ignored != 0 {
			dst[0] = math.NaN()
		}
	})
}
