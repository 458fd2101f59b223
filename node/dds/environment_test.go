//go:build cgo

package dds

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prodr/prodr/node/internal/rmw"
)

func TestReadDiscoveryEnvironment(t *testing.T) {
	for _, c := range []struct {
		env, distro    string
		discovery      Discovery
		peers, warning string
	}{
		{env: ""},
		{env: "ROS_LOCALHOST_ONLY=1 ROS_STATIC_PEERS=127.0.0.2", discovery: Loopback},
		{env: "ROS_LOCALHOST_ONLY=1", distro: "jazzy", discovery: Host},
		{env: "ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_STATIC_PEERS=127.0.0.2;127.0.0.3", discovery: Host, peers: "127.0.0.2 127.0.0.3"},
		{env: "ROS_AUTOMATIC_DISCOVERY_RANGE=OFF ROS_STATIC_PEERS=127.0.0.2", discovery: Off},
		{env: "ROS_AUTOMATIC_DISCOVERY_RANGE=near", discovery: Host, warning: "taken as LOCALHOST"},
	} {
		t.Run(c.env, func(t *testing.T) {
			for setting := range strings.FieldsSeq("ROS_LOCALHOST_ONLY ROS_AUTOMATIC_DISCOVERY_RANGE ROS_STATIC_PEERS " + c.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			warning := ""
			discovery, peers := readDiscoveryEnvironment(rmw.Config{Distro: c.distro, Warnf: func(format string, args ...any) { warning = fmt.Sprintf(format, args...) }})
			if !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
				t.Errorf("got warning %q, expected %q", warning, c.warning)
			}
			if discovery != c.discovery || strings.Join(peers, " ") != c.peers {
				t.Errorf("got discovery %v and peers %v", discovery, peers)
			}
		})
	}
}
