package controller

import (
	"strings"
	"testing"
)

func TestRotorSpeedsRequireAirframe(t *testing.T) {
	values := map[string]any{
		"rate": 50.0, "output": OutputRotorSpeeds, "model.kind": KindQuadrotor, "model.mass": 2.0, "limits.tilt": 0.6, "limits.thrust": 48.0,
		"model.arm": 0.2,
	}
	const expected = "model.inertia, model.motor_constant, model.moment_constant: missing"
	if _, err := Parse(values); err == nil || !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
	values["output"] = OutputAcceleration
	if _, err := Parse(values); err != nil {
		t.Error(err)
	}
}
