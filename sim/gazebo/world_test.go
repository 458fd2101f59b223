package gazebo

import (
	"bytes"
	"encoding/xml"
	"math"
	"regexp"
	"testing"
)

func TestWriteSDFIsSelfContained(t *testing.T) {
	forbidden := regexp.MustCompile(`<uri>|<include>|://|<no value>|<%`) // the last would run as Ruby
	for variant := range 8 {
		world := World{Load: variant&1 != 0, GUI: variant&2 != 0, Vehicles: []string{"a", "b"}[:1+variant/4]}
		var sdf bytes.Buffer
		requireNoError(t, world.WriteSDF(&sdf))
		if found := forbidden.Find(sdf.Bytes()); found != nil {
			t.Errorf("%+v contains %q", world, found)
		}
		var parsed struct {
			Masses []float64 `xml:"world>model>link>inertial>mass"`
		}
		requireNoError(t, xml.Unmarshal(sdf.Bytes(), &parsed))
		remainingMass := 2.0
		if world.Load {
			remainingMass += 0.3
		}
		remainingMass *= float64(len(world.Vehicles))
		for _, mass := range parsed.Masses {
			remainingMass -= mass
		}
		if math.Abs(remainingMass) > 1e-9 {
			t.Errorf("%+v has the masses %v kg", world, parsed.Masses)
		}
	}
}

func TestValidateVehicleNames(t *testing.T) {
	for _, names := range [][]string{{"a", "a"}, {""}, {"1st"}, {"a/b"}, {`a"><b`}, {"a__b"}, make([]string, MaxVehicles+1)} {
		if (World{Vehicles: names}).Validate() == nil {
			t.Errorf("%q was accepted", names)
		}
	}
}
