package ros

import (
	"strings"
	"testing"
)

func TestNewRejectsInvalidEnvironment(t *testing.T) {
	for env, expected := range map[string]string{
		"ROS_DOMAIN_ID=233": "0 to 232",
		"ROS_SECURITY_ENABLE=true ROS_SECURITY_STRATEGY=Enforce": "is Enforce",
	} {
		t.Run(env, func(t *testing.T) {
			for setting := range strings.FieldsSeq(env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			if _, err := New("node"); err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("got %v, expected %q", err, expected)
			}
		})
	}
}
