package rosparam

import "testing"

func TestParseOmitsOnlyForeignParameters(t *testing.T) {
	known := []string{"rate", "learner", "limits.speed", "model.mass"}
	for _, c := range []struct {
		key, name string
		kept      bool
	}{
		{"/**", "robot_name", false},
		{"/**", "frame", false},
		{"/**", "date_format", false},
		{"/**", "planner.rate", false},
		{"/prodr", "qos_overrides./state.subscription.depth", false},
		{"/**", "rate", true},
		{"/**", "rtae", true},
		{"/**", "Rate", true},
		{"/**", "lerner", true},
		{"/**", "limit.speed", true},
		{"/**", "limits.max_speed", true},
		{"/**", "model_mass", true},
		{"/prodr", "robot_name", true},
		{"/**/prodr", "robot_name", true},
	} {
		values, err := Parse([]byte(c.key+":\n  ros__parameters:\n    "+c.name+": 1\n"), known...)
		if _, kept := values[c.name]; err != nil || kept != c.kept {
			t.Errorf("%s under %s: got %v, %v", c.name, c.key, values, err)
		}
	}
}
