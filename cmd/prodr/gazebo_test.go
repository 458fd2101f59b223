package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/experiment/comparison"
)

// Nothing here starts Gazebo: sim/gazebo and sim/simnode do, in a network namespace.

func TestGazeboCommandsWithoutGazebo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, command := range []string{"fly", "bench", "serve"} {
		assertFailure(t, "not on the PATH", "", "gazebo", command)
	}
}

func TestGazeboWorldFlags(t *testing.T) {
	plain, full := requireSuccess(t, "", "gazebo", "world"), requireSuccess(t, "", "gazebo", "world", "--load", "--gui", "--vehicles", "uav1,uav2")
	for _, part := range []string{`<link name="load">`, "<gui>", "/uav2/odom"} {
		if strings.Contains(plain, part) || !strings.Contains(full, part) {
			t.Errorf("%s should be only in the world with flags", part)
		}
	}
}

func TestGazeboBenchEmbedded(t *testing.T) {
	assertFailure(t, "absent.csv", "", "gazebo", "bench", "--recorded", "absent.csv")
	assertFailure(t, "--duration", "", "gazebo", "bench", "--duration", "5")
	if testing.Short() {
		return
	}
	var report struct {
		Scenarios []comparison.Result
		Mean      float64 `json:"geometric_mean"`
	}
	out := requireSuccess(t, "", "gazebo", "bench", "--embedded", "--duration", "15", "--json")
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Scenarios) != 2 || !(report.Mean > 0) {
		t.Errorf("%v in %s", err, out)
	}
}
