//go:build cgo

package dds

import (
	"context"
	"net"
	"os"
	"strings"
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

// readDiscoveryEnvironment reads the discovery variables that rcl would.
func readDiscoveryEnvironment(cfg rmw.Config) (discovery Discovery, peers []string) {
	if os.Getenv("ROS_LOCALHOST_ONLY") == "1" {
		if cfg.IsAfterHumble() {
			return Host, nil
		}
		return Loopback, nil
	}
	switch value := os.Getenv("ROS_AUTOMATIC_DISCOVERY_RANGE"); value {
	case "", "SUBNET", "SYSTEM_DEFAULT":
	case "OFF":
		return Off, nil
	case "LOCALHOST":
		discovery = Host
	default:
		cfg.Warnf("ROS_AUTOMATIC_DISCOVERY_RANGE is %q, which is taken as LOCALHOST", value)
		discovery = Host
	}
	for host := range strings.FieldsFuncSeq(os.Getenv("ROS_STATIC_PEERS"), func(r rune) bool { return r == ';' }) {
		addresses, err := resolveHost(strings.TrimSpace(host))
		if err != nil {
			cfg.Warnf("ROS_STATIC_PEERS: %v", err)
		}
		for _, address := range addresses {
			peers = append(peers, address.String())
		}
	}
	return discovery, peers
}

func resolveHost(host string) ([]net.IP, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return net.DefaultResolver.LookupIP(ctx, "ip4", host)
}
