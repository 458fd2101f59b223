package msgs

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func TestAutopilotMessagesAgreeWithTheirDefinitions(t *testing.T) {
	var file struct {
		Cases []struct {
			Name, Type, Hash string
			Value            map[string]any
			Hex              hexBytes
		}
	}
	data, err := os.ReadFile("testdata/autopilots.json")
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, prototype := range []Message{
		MAVROSState{}, ExtendedState{}, PositionTarget{}, AttitudeTarget{}, EstimatorStatus{}, CommandLongRequest{}, CommandLongResponse{},
		VehicleAttitudeSetpoint{}, VehicleCommand{}, SensorCombined{}, BondStatus{},
		VehicleOdometry{}, TrajectorySetpoint{}, OffboardControlMode{}, VehicleLandDetected{}, VehicleControlMode{}, VehicleStatus{},
	} {
		checked := false
		for _, c := range file.Cases {
			if c.Type != prototype.TypeName() {
				continue
			}
			checked = true
			m := newEmptyMessage(prototype)
			if err := Decode(c.Hex, m); err != nil {
				t.Fatal(err)
			}
			for name, got := range toJSONValue(reflect.ValueOf(m).Elem()).(map[string]any) {
				if !reflect.DeepEqual(got, c.Value[name]) {
					t.Errorf("%s: %s is %v, expected %v", c.Name, name, got, c.Value[name])
				}
			}
			if !IsPartial(m) && TypeHash(m) != c.Hash {
				t.Errorf("%s: hash %s, expected %s", c.Name, TypeHash(m), c.Hash)
			}
		}
		if !checked {
			t.Errorf("no case for %s", prototype.TypeName())
		}
	}
}
