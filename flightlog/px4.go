package flightlog

import (
	"fmt"
	"math"
	"slices"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// px4Fields lists, by uORB topic, the fields that interpretPX4 reads.
var px4Fields = map[string][]string{
	"vehicle_local_position":          {"timestamp_sample", "x", "y", "z", "vx", "vy", "vz", "v_xy_valid"},
	"vehicle_local_position_setpoint": append(listElements("acceleration", 3), "x", "y", "z"),
	"vehicle_attitude":                append(listElements("q", 4), "timestamp_sample"),
	"vehicle_attitude_setpoint":       append(listElements("q_d", 4), "thrust_body[2]", "thrust"),
	"vehicle_thrust_setpoint":         {"xyz[2]"},
	"vehicle_land_detected":           {"landed", "ground_contact"},
	"vehicle_status":                  {"vehicle_type", "in_transition_mode"},
	"sensor_combined":                 listElements("accelerometer_m_s2", 3),
}

func selectPX4Field(t *topic.Topic, field string) bool {
	return slices.Contains(px4Fields[t.Name], field)
}

// listElements returns name[0], name[1] and so on.
func listElements(name string, count int) []string {
	elements := make([]string, count)
	for i := range elements {
		elements[i] = fmt.Sprintf("%s[%d]", name, i)
	}
	return elements
}

// interpretPX4 finds a multirotor's flight in the topics of a ULog.
func interpretPX4(set *topic.Set, _ Mapping, log *Log) error {
	const fixedWing, groundRover = 1, 10 // MAV_TYPE
	if vehicleType := set.Parameters["MAV_TYPE"]; vehicleType == fixedWing || vehicleType == groundRover {
		return fmt.Errorf("MAV_TYPE is %g, which is not a multirotor", vehicleType)
	}
	setpoint := set.FindTopic("vehicle_local_position_setpoint")
	f := flight{
		state: readPX4State(set.FindTopic("vehicle_local_position")),
		// The setpoint's velocity includes the position loop's feedback, so it is not the reference's.
		reference: ned.convertSignal(readSignal(setpoint, "x", "y", "z")), referenceTimeout: 1,
		grounded: readPX4Grounded(set), commandSampled: true,
	}
	axisSetpoint := ned.computeThrustAxis(readSignal(set.FindTopic("vehicle_attitude_setpoint"), listElements("q_d", 4)...))
	thrust, thrustSource := readPX4Thrust(set)
	commandSource := "vehicle_attitude_setpoint with " + thrustSource
	f.command, f.commandIsThrust = computeThrustVector(thrust, axisSetpoint), true
	if f.command.isEmpty() {
		commandSource = "vehicle_local_position_setpoint.acceleration"
		f.command, f.commandIsThrust = ned.convertSignal(readSignal(setpoint, listElements("acceleration", 3)...).dropInvalid()), false
	}
	if err := f.checkCompleteness("vehicle_local_position", "vehicle_local_position_setpoint", "vehicle_attitude_setpoint"); err != nil {
		return err
	}
	log.addSourceNotes(&f, "vehicle_local_position", commandSource, "vehicle_local_position_setpoint", "vehicle_land_detected", ned)
	log.StateNames = ned.listStateNames()
	log.CommandNames = ned.listAccelerationNames()

	attitude := readPX4Measurement(set.FindTopic("vehicle_attitude"), listElements("q", 4)...)
	specificForce := readSignal(set.FindTopic("sensor_combined"), listElements("accelerometer_m_s2", 3)...)
	log.ThrustAxis, log.ThrustAxisSetpoint = toSeries(ned.computeThrustAxis(attitude)), toSeries(axisSetpoint)
	log.Acceleration = toSeries(ned.computeAcceleration(specificForce, attitude))
	set.ReleaseSamples()
	return f.buildQuadrotorLog(log)
}

// readPX4Measurement is readSignal at the times of measurement, where the topic has them.
func readPX4Measurement(t *topic.Topic, fields ...string) signal {
	time := slices.Clone(t.GetColumn("timestamp_sample"))
	for k := range time {
		if time[k] *= 1e-6; math.Abs(time[k]-t.Time[k]) > 1 {
			time[k] = t.Time[k]
		}
	}
	if time == nil {
		return readSignal(t, fields...)
	}
	return readSignalAt(time, t, fields...)
}

func readPX4State(t *topic.Topic) signal {
	fields := []string{"x", "y", "z", "vx", "vy", "vz"}
	if t.GetColumn("v_xy_valid") != nil {
		fields = append(fields, "v_xy_valid")
	}
	return readPX4Measurement(t, fields...).mapSamples(6, func(dst []float64, _ float64, sample []float64) {
		copy(dst, sample)
		ned.convertVectors(dst)
		if slices.Contains(sample[6:], 0) {
			fillNaN(dst)
		}
	})
}

// readPX4Thrust returns the collective thrust from the fastest topic that has it. Its sign depends on the topic.
func readPX4Thrust(set *topic.Set) (thrust signal, source string) {
	for _, candidate := range [][2]string{
		{"vehicle_attitude_setpoint", "thrust_body[2]"}, {"vehicle_attitude_setpoint", "thrust"}, {"vehicle_thrust_setpoint", "xyz[2]"},
	} {
		if s := readSignal(set.FindTopic(candidate[0]), candidate[1]).dropInvalid(); len(s.time) > len(thrust.time) {
			thrust, source = s, candidate[0]+"."+candidate[1]
		}
	}
	return thrust, source
}

// readPX4Grounded returns when the multirotor model does not hold: on the ground, and while a VTOL flies on its wings.
func readPX4Grounded(set *topic.Set) signal {
	detector := set.FindTopic("vehicle_land_detected")
	landed := readSignal(detector, "landed", "ground_contact")
	if landed.isEmpty() {
		landed = readSignal(detector, "landed")
	}
	if landed.isEmpty() {
		return signal{}
	}
	const fixedWing = 2 // vehicle_status.vehicle_type
	status := readSignal(set.FindTopic("vehicle_status"), "vehicle_type", "in_transition_mode")
	flags, mode := make([]float64, len(landed.columns)), make([]float64, 2)
	return signal{time: mergeTimes(landed, status)}.mapSamples(1, func(dst []float64, time float64, _ []float64) {
		landed.hold(flags, max(time, landed.time[0]), math.Inf(1))
		status.hold(mode, time, math.Inf(1))
		if dst[0] = slices.Max(flags); mode[0] == fixedWing || mode[1] > 0 {
			dst[0] = 1
		}
	})
}
