package nodeconfig

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/prodr/prodr/controller"
)

func loadPreset(t *testing.T, path string) controller.Config {
	t.Helper()
	cfg, err := controller.Load(filepath.Join("../../config", path))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestValidatePresets(t *testing.T) {
	paths, err := filepath.Glob("../../config/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no presets: %v", err)
	}
	for _, path := range paths {
		if err := Validate(loadPreset(t, filepath.Base(path))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestValidateInconsistentWiring(t *testing.T) {
	for _, c := range []struct {
		preset, expected string
		change           func(*controller.Wiring)
	}{
		{"cartpole.yaml", "joints: these give 2 values, expected 4", func(w *controller.Wiring) { w.Joints = []string{"slider"} }},
		{"quadrotor.yaml", "output: got rotor_speeds", func(w *controller.Wiring) { w.Autopilot = controller.AutopilotPX4 }},
		{"mavros_ardupilot.yaml", "needs autopilot: mavlink", func(w *controller.Wiring) { w.Output = controller.OutputAttitude }},
		{"quadrotor.yaml", "shadow: got true", func(w *controller.Wiring) { w.Output, w.Shadow = controller.OutputAttitude, true }},
		{"px4.yaml", "shadow: got true", func(w *controller.Wiring) { w.Autopilot, w.Shadow = controller.AutopilotMAVLink, true }},
		{"px4.yaml", "mavlink.url: ", func(w *controller.Wiring) { w.Autopilot, w.MAVLinkURL = controller.AutopilotMAVLink, "com3" }},
	} {
		cfg := loadPreset(t, c.preset)
		c.change(&cfg.Wiring)
		if err := Validate(cfg); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: got %v, expected %q", c.preset, err, c.expected)
		}
	}
}
