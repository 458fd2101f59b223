package flightlog

import (
	"errors"
	"math"
	"slices"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

var ardupilotStateFields = []string{"PN", "PE", "PD", "VN", "VE", "VD"}

// ardupilotFields lists, by message type, the fields that interpretArduPilot reads.
var ardupilotFields = map[string][]string{
	"PSCN": {"TPN", "PN", "VN", "TAN"},
	"PSCE": {"TPE", "PE", "VE", "TAE"},
	"PSCD": {"TPD", "PD", "VD", "TAD"},
	"XKF1": ardupilotStateFields,
	"NKF1": ardupilotStateFields,
	"ATT":  {"DesRoll", "DesPitch", "DesYaw", "Roll", "Pitch", "Yaw"},
	"CTUN": {"ThO"},
	"IMU":  {"AccX", "AccY", "AccZ"},
	"EV":   {"Id"},
}

func selectArduPilotField(t *topic.Topic, field string) bool {
	return slices.Contains(ardupilotFields[t.Name], field)
}

// interpretArduPilot finds a multirotor's flight in the messages of a DataFlash log. It uses the
// position controller's messages, which Copter 4.1 and later write in position-controlled modes,
// and otherwise the estimator with the attitude target and the throttle.
func interpretArduPilot(set *topic.Set, _ Mapping, log *Log) error {
	_, hasWings := set.Parameters["PTCH2SRV_TCONST"]
	_, hasWheels := set.Parameters["CRUISE_THROTTLE"]
	if hasWings && set.Parameters["Q_ENABLE"] == 0 || hasWheels {
		return errors.New("its parameters are those of a plane or a rover, not of a multirotor")
	}
	readAxes := func(prefix string) signal {
		read := func(axis string) signal { return readSignal(set.FindTopic("PSC"+axis), prefix+axis) }
		return ned.convertSignal(alignAxes(read("N"), read("E"), read("D")))
	}
	attitudes := set.FindTopic("ATT")
	attitude := convertDegreesToQuaternion(readSignal(attitudes, "Roll", "Pitch", "Yaw"))
	axisSetpoint := ned.computeThrustAxis(convertDegreesToQuaternion(readSignal(attitudes, "DesRoll", "DesPitch", "DesYaw")))

	f := flight{
		state: stackSignals(readAxes("P"), readAxes("V")), command: readAxes("TA").dropInvalid(), commandSampled: true,
		reference: readAxes("TP"), referenceTimeout: 1, grounded: readArduPilotGrounded(set),
	}
	stateSource, commandSource := "PSCN, PSCE and PSCD", "their TAN, TAE and TAD"
	log.StateNames = []string{"PE", "PN", "-PD", "VE", "VN", "-VD"}
	log.CommandNames = []string{"TAE", "TAN", "-TAD"}
	if estimator := set.FindTopic("XKF1", "NKF1"); (f.state.isEmpty() || f.command.isEmpty()) && estimator != nil {
		stateSource, commandSource, log.CommandNames = estimator.Name, "ATT.DesRoll, DesPitch and DesYaw with CTUN.ThO", ned.listAccelerationNames()
		f.state, f.reference = ned.convertSignal(readSignal(estimator, ardupilotStateFields...)), signal{}
		f.command, f.commandIsThrust = computeThrustVector(readSignal(set.FindTopic("CTUN"), "ThO"), axisSetpoint), true
	}
	if err := f.checkCompleteness("PSCN, PSCE and PSCD, or XKF1", "PSCN.TPN", "PSCN.TAN, or ATT.DesRoll with CTUN.ThO"); err != nil {
		return err
	}
	log.addSourceNotes(&f, stateSource, commandSource, "their TPN, TPE and TPD", "EV", ned)
	if f.commandIsThrust {
		log.addNote("The attitude target comes after ArduPilot's input shaping, so the lag from an acceleration command is longer than this log shows.")
	}
	log.ThrustAxis, log.ThrustAxisSetpoint = toSeries(ned.computeThrustAxis(attitude)), toSeries(axisSetpoint)
	log.Acceleration = toSeries(ned.computeAcceleration(readSignal(set.FindTopic("IMU"), "AccX", "AccY", "AccZ"), attitude))
	set.ReleaseSamples()
	return f.buildQuadrotorLog(log)
}

// alignAxes joins signals that are written in one control cycle, microseconds apart, at the times of the first.
func alignAxes(axes ...signal) signal {
	const tolerance = 0.005 // s
	if slices.ContainsFunc(axes, signal.isEmpty) {
		return signal{}
	}
	return axes[0].mapSamples(len(axes), func(dst []float64, time float64, _ []float64) {
		for i, axis := range axes {
			if axis.hold(dst[i:i+1], time+tolerance, 2*tolerance); math.IsNaN(dst[i]) {
				axis.interpolate(dst[i:i+1], time, 0.5)
			}
		}
	})
}

// convertDegreesToQuaternion converts a signal of roll, pitch and yaw in degrees.
func convertDegreesToQuaternion(angles signal) signal {
	return angles.mapSamples(4, func(dst []float64, _ float64, sample []float64) {
		q := toRotation([]float64{sample[0] * math.Pi / 180, sample[1] * math.Pi / 180, sample[2] * math.Pi / 180})
		dst[0], dst[1], dst[2], dst[3] = q.Real, q.Imag, q.Jmag, q.Kmag
	})
}

// readArduPilotGrounded converts the land detector's events. Before the first, the state is its opposite.
func readArduPilotGrounded(set *topic.Set) signal {
	groundedByEvent := map[float64]float64{18: 1, 28: 0} // LAND_COMPLETE and NOT_LANDED
	events := set.FindTopic("EV")
	var time, grounded []float64
	for k, id := range events.GetColumn("Id") {
		if value, isLandEvent := groundedByEvent[id]; isLandEvent {
			if time == nil {
				time, grounded = []float64{-1}, []float64{1 - value}
			}
			time, grounded = append(time, events.Time[k]), append(grounded, value)
		}
	}
	return newSignal(time, grounded)
}
