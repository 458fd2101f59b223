package node

import (
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nodeconfig"
	"github.com/prodr/prodr/msgs"
)

func TestJointsAreReadByName(t *testing.T) {
	m := msgs.JointState{Name: []string{"left/knee", "other", "hip"}, Position: []float64{1, 2, 3}, Velocity: []float64{4, 5, 6}}
	for _, c := range []struct {
		joints   []string
		states   int
		expected []float64
	}{
		{[]string{"hip", "left/knee"}, 4, []float64{3, 1, 6, 4}},
		{[]string{"hip/velocity", "left/knee/position"}, 2, []float64{6, 1}},
		{[]string{"hip", "other/velocity"}, 3, []float64{3, 5, 6}},
		{[]string{"hip/position", "hip/effort"}, 2, []float64{3}}, // the message has no efforts
		{[]string{"ankle"}, 2, nil},
	} {
		values, err := nodeconfig.ParseJoints(c.joints, c.states)
		if got := appendJointValues(nil, &m, values); err != nil || !slices.Equal(got, c.expected) {
			t.Errorf("%v: got %v, %v; expected %v", c.joints, got, err, c.expected)
		}
	}
}

func TestJointsValidation(t *testing.T) {
	for expected, joints := range map[string][]string{
		"joints: these give 2 values, expected 4": {"cart"},
		`the position of "cart" is given twice`:   {"cart", "cart"},
	} {
		if _, err := nodeconfig.ParseJoints(joints, 4); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v: got %v, expected %s", joints, err, expected)
		}
	}
}
