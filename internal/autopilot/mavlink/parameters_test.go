package mavlink

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"

	"github.com/prodr/prodr/internal/autopilot"
)

func TestWrongParameterIsNamed(t *testing.T) {
	for _, c := range []struct {
		firmware     autopilot.Firmware
		attitude     bool
		valid, wrong map[string]float64
	}{
		{
			autopilot.PX4, false,
			map[string]float64{"COM_OF_LOSS_T": 1, "COM_OBL_RC_ACT": 0, "MAV_FWDEXTSP": 1, "MPC_TILTMAX_AIR": 45},
			map[string]float64{"COM_OF_LOSS_T": 10, "COM_OBL_RC_ACT": 7, "MAV_FWDEXTSP": 0, "MPC_TILTMAX_AIR": 20},
		},
		{
			autopilot.PX4, true,
			map[string]float64{"COM_OF_LOSS_T": 0.5, "COM_OBL_RC_ACT": 5, "MAV_FWDEXTSP": 1, "MPC_TILTMAX_AIR": 29},
			map[string]float64{"COM_OBL_RC_ACT": 6},
		},
		{
			autopilot.ArduPilot, false,
			map[string]float64{"GUID_OPTIONS": 0, "GUID_TIMEOUT": 3, "ANGLE_MAX": 3000, "PSC_JERK_XY": 5, "PSC_JERK_Z": 5},
			map[string]float64{"GUID_OPTIONS": 48, "GUID_TIMEOUT": 5, "ANGLE_MAX": 2000, "PSC_JERK_XY": 4, "PSC_JERK_Z": 4},
		},
		{
			autopilot.ArduPilot, true,
			map[string]float64{"GUID_OPTIONS": 8, "GUID_TIMEOUT": 0.5, "ATC_ANGLE_MAX": 30, "FS_GCS_ENABLE": 7, "FS_GCS_TIMEOUT": 2, "MAV_GCS_SYSID": 254},
			map[string]float64{"GUID_OPTIONS": 0, "GUID_TIMEOUT": 3, "ATC_ANGLE_MAX": 20, "FS_GCS_ENABLE": 0, "FS_GCS_TIMEOUT": 60, "MAV_GCS_SYSID": 255, "MAV_GCS_SYSID_HI": 255},
		},
	} {
		check := func(values map[string]float64) error {
			return (&parameters{values}).check(c.firmware, 1, Requirements{Attitude: c.attitude, MaxTilt: 0.5, MaxRate: []float64{3.5, 3.5, 5}})
		}
		if err := check(c.valid); err != nil {
			t.Errorf("%v: %v", c.valid, err)
		}
		for name, value := range c.wrong {
			values := maps.Clone(c.valid)
			values[name] = value
			if err := check(values); err == nil || !strings.Contains(err.Error(), name+" is ") {
				t.Errorf("%s = %g gave %v", name, value, err)
			}
			if delete(values, name); len(values) < len(c.valid) && check(values) == nil {
				t.Errorf("accepted although %s is unknown", name)
			}
		}
	}
}

func TestIntegerParameterEncoding(t *testing.T) {
	var p parameters
	p.store(&common.MessageParamValue{ParamId: "COM_OBL_RC_ACT", ParamValue: math.Float32frombits(7), ParamType: common.MAV_PARAM_TYPE_INT32}, autopilot.PX4)
	p.store(&common.MessageParamValue{ParamId: "GUID_OPTIONS", ParamValue: 8, ParamType: common.MAV_PARAM_TYPE_INT32}, autopilot.ArduPilot)
	p.store(&common.MessageParamValue{ParamId: "UNUSED"}, autopilot.ArduPilot)
	if expected := map[string]float64{"COM_OBL_RC_ACT": 7, "GUID_OPTIONS": 8}; !maps.Equal(p.values, expected) {
		t.Errorf("got %v, expected %v", p.values, expected)
	}
}

func TestParseURL(t *testing.T) {
	for text, expected := range map[string]Endpoint{
		"udp://:14540":                 {scheme: "udpin", address: ":14540"},
		"udpout://[::1]:1?system=3":    {scheme: "udpout", address: "[::1]:1", systemID: 3},
		"tcp://localhost:5760":         {scheme: "tcpout", address: "localhost:5760"},
		"serial:///dev/a-0:1.0:921600": {scheme: "serial", address: "/dev/a-0:1.0", baudRate: 921600},
	} {
		if actual, err := ParseURL(text); err != nil || actual != expected {
			t.Errorf("%s: got %+v, %v", text, actual, err)
		}
	}
	for _, text := range []string{
		"", "/dev/ttyACM0", "udp:127.0.0.1:14550", "udp://:14540@127.0.0.1:14557", "udp://host", "udp://:70000", "tcp://:5760",
		"serial:///dev/ttyACM0", "serial://dev/ttyACM0:57600", "http://host:80", "udp://:1?system=0", "udp://:1?id=1",
	} {
		if _, err := ParseURL(text); err == nil || !strings.Contains(err.Error(), urlForms) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
