package mavlink

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"

	"github.com/prodr/prodr/internal/autopilot"
)

// Requirements are the controller's settings that the autopilot's parameters must suit.
type Requirements struct {
	Attitude bool      // the output is attitude and thrust
	MaxTilt  float64   // rad
	MaxRate  []float64 // m/s³: limits.rate, one value or three; 0 is no limit
}

// A parameter lists the names that one setting has had, newest first.
type parameter []string

var (
	px4LossTimeout    = parameter{"COM_OF_LOSS_T"}
	px4LossAction     = parameter{"COM_OBL_RC_ACT"}
	px4AcceptSetpoint = parameter{"MAV_FWDEXTSP"}
	px4MaxTilt        = parameter{"MPC_TILTMAX_AIR"}

	guidedOptions   = parameter{"GUID_OPTIONS"}
	guidedTimeout   = parameter{"GUID_TIMEOUT"}
	maxLeanAngle    = parameter{"ATC_ANGLE_MAX", "ANGLE_MAX"}
	horizontalJerk  = parameter{"PSC_NE_JERK", "PSC_JERK_NE", "PSC_JERK_XY"}
	verticalJerk    = parameter{"PSC_D_JERK", "PSC_JERK_D", "PSC_JERK_Z"}
	gcsFailsafe     = parameter{"FS_GCS_ENABLE"}
	gcsTimeout      = parameter{"FS_GCS_TIMEOUT"}
	gcsSystemID     = parameter{"MAV_GCS_SYSID", "SYSID_MYGCS"}
	gcsSystemIDHigh = parameter{"MAV_GCS_SYSID_HI"} // new in ArduCopter 4.7

	parametersByFirmware = [...][]parameter{
		autopilot.PX4:       {px4LossTimeout, px4LossAction, px4AcceptSetpoint, px4MaxTilt},
		autopilot.ArduPilot: {guidedOptions, guidedTimeout, maxLeanAngle, horizontalJerk, verticalJerk, gcsFailsafe, gcsTimeout, gcsSystemID, gcsSystemIDHigh},
	}
)

var errParametersUnknown = errors.New("its parameters have not been read yet")

// parameters are the values that have been read from the autopilot.
type parameters struct{ values map[string]float64 }

func (p *parameters) store(m *common.MessageParamValue, firmware autopilot.Firmware) {
	if !slices.ContainsFunc(parametersByFirmware[firmware], func(names parameter) bool { return slices.Contains(names, m.ParamId) }) {
		return
	}
	if p.values == nil {
		p.values = map[string]float64{}
	}
	p.values[m.ParamId] = float64(m.ParamValue)
	if firmware == autopilot.PX4 && m.ParamType == common.MAV_PARAM_TYPE_INT32 { // PX4 sends an integer's bits.
		p.values[m.ParamId] = float64(int32(math.Float32bits(m.ParamValue)))
	}
}

// find returns the name under which a parameter was read, or "", and its value.
func (p *parameters) find(names parameter) (string, float64) {
	for _, name := range names {
		if value, found := p.values[name]; found {
			return name, value
		}
	}
	return "", 0
}

// listNames returns the names to read: those of unknown parameters and, if refresh is set, of known ones.
func (p *parameters) listNames(firmware autopilot.Firmware, refresh bool) (list []string) {
	for _, names := range parametersByFirmware[firmware] {
		if name, _ := p.find(names); name == "" {
			list = append(list, names...)
		} else if refresh {
			list = append(list, name)
		}
	}
	return list
}

func (p *parameters) getGCSSystemID() uint8 {
	_, id := p.find(gcsSystemID)
	return uint8(id)
}

// A checker collects the parameters that are unknown or wrong.
type checker struct {
	parameters     *parameters
	unknown, wrong []string
}

func (c *checker) require(names parameter, expected string, isValid func(value float64) bool) {
	if name, value := c.parameters.find(names); name == "" {
		c.unknown = append(c.unknown, names[0])
	} else if !isValid(value) {
		c.wrong = append(c.wrong, fmt.Sprintf("%s is %.6g, expected %s", name, value, expected))
	}
}

func (c *checker) requireAtMost(names parameter, limit float64, reason string) {
	c.require(names, fmt.Sprintf("at most %g, %s", limit, reason), func(value float64) bool { return value <= limit })
}

func (c *checker) requireTilt(names parameter, maxTilt float64) {
	minimum := maxTilt * 180 / math.Pi
	if name, _ := c.parameters.find(names); name == "ANGLE_MAX" { // in centidegrees
		minimum *= 100
	}
	minimum = math.Round(minimum)
	c.require(names, fmt.Sprintf("at least %g, or a lower limits.tilt", minimum), func(value float64) bool { return value >= minimum })
}

// requireJerk compares limits.rate with ArduPilot's limits on the jerk of an acceleration setpoint.
// A faster command would be delayed by them, which can sustain an oscillation.
func (c *checker) requireJerk(maxRate []float64) {
	getRate := func(axis int) float64 { return cmp.Or(maxRate[axis%len(maxRate)], math.Inf(1)) }
	const expected = "at least what limits.rate allows; the default jerk needs limits.rate: [3.5, 3.5, 5.0]"
	c.require(horizontalJerk, expected, func(jerk float64) bool { return jerk >= math.Hypot(getRate(0), getRate(1)) })
	c.require(verticalJerk, expected, func(jerk float64) bool { return jerk >= getRate(2) })
}

// check returns an error that names every parameter that forbids a hand-over.
func (p *parameters) check(firmware autopilot.Firmware, systemID uint8, required Requirements) error {
	c := checker{parameters: p}
	if firmware == autopilot.PX4 {
		c.checkPX4(required)
	} else {
		c.checkArduPilot(required, systemID)
	}
	switch {
	case len(c.unknown) > 0:
		return errParametersUnknown
	case len(c.wrong) > 0:
		return fmt.Errorf("refusing the hand-over: %s", strings.Join(c.wrong, "; "))
	}
	return nil
}

const timeoutReason = "because the last command stays in force that long"

func (c *checker) checkPX4(required Requirements) {
	const terminate, disarm = 6, 7
	c.requireAtMost(px4LossTimeout, 1, timeoutReason)
	c.require(px4LossAction, "an action other than Terminate or Disarm", func(action float64) bool { return action != terminate && action != disarm })
	c.require(px4AcceptSetpoint, "1, without which PX4 ignores setpoints", func(value float64) bool { return value != 0 })
	c.requireTilt(px4MaxTilt, required.MaxTilt)
}

func (c *checker) checkArduPilot(required Requirements, systemID uint8) {
	const thrustAsThrust, noStabilization, defaultGCSSystemID = 8, 16 | 32, 255
	c.require(guidedOptions, "bits 4 and 5 (48) clear, so that GUIDED holds its position", func(options float64) bool { return int(options)&noStabilization == 0 })
	c.requireTilt(maxLeanAngle, required.MaxTilt)
	if !required.Attitude {
		c.requireAtMost(guidedTimeout, 3, timeoutReason)
		c.requireJerk(required.MaxRate)
		return
	}
	c.requireAtMost(guidedTimeout, 1, timeoutReason)
	c.require(guidedOptions, "bit 3 (8) set, without which thrust is read as a climb rate", func(options float64) bool { return int(options)&thrustAsThrust != 0 })
	c.require(gcsFailsafe, "an action such as 7 (Brake), without which the vehicle drifts if the node ends", func(action float64) bool { return action != 0 })
	c.requireAtMost(gcsTimeout, 5, "because the vehicle drifts that long if the node ends")
	c.require(gcsSystemID, "an ID that no other system uses, such as 254, so that the GCS failsafe monitors this node", func(id float64) bool {
		return id >= 1 && id < defaultGCSSystemID && id != float64(systemID)
	})
	if name, _ := c.parameters.find(gcsSystemIDHigh); name != "" {
		c.requireAtMost(gcsSystemIDHigh, float64(c.parameters.getGCSSystemID()), "so that the GCS failsafe monitors this node alone")
	}
}
