package nodeconfig

import (
	"fmt"
	"slices"
	"strings"
)

// Quantities are the lists of a JointState, in order.
var Quantities = []string{"position", "velocity", "effort"}

// A JointValue says where in a JointState one entry of the state is found.
type JointValue struct {
	Joint    string
	Quantity int // an index into Quantities
}

// ParseJoints reads the joints parameter, for a model that measures outputCount values.
func ParseJoints(joints []string, outputCount int) ([]JointValue, error) {
	var values, velocities []JointValue
	for _, entry := range joints {
		cut := strings.LastIndexByte(entry, '/')
		if quantity := slices.Index(Quantities, entry[cut+1:]); cut > 0 && quantity >= 0 {
			values = append(values, JointValue{entry[:cut], quantity})
		} else {
			values, velocities = append(values, JointValue{entry, 0}), append(velocities, JointValue{entry, 1})
		}
	}
	values = append(values, velocities...)
	if len(values) != outputCount {
		return nil, fmt.Errorf("joints: these give %d values, expected %d: one per state of model.a, or per row of model.c (a bare name gives two)", len(values), outputCount)
	}
	for i, v := range values {
		if slices.Index(values, v) < i {
			return nil, fmt.Errorf("joints: the %s of %q is given twice", Quantities[v.Quantity], v.Joint)
		}
	}
	return values, nil
}
