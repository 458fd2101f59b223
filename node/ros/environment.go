package ros

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/prodr/prodr/node/dds"
	"github.com/prodr/prodr/node/internal/rmw"
	"github.com/prodr/prodr/node/internal/zenoh"
)

// maxDomain is the last domain whose UDP ports fit in 16 bits.
const maxDomain = 232

// readDomain returns the value of ROS_DOMAIN_ID, or 0 if it is unset.
func readDomain() (int, error) {
	text := cmp.Or(os.Getenv("ROS_DOMAIN_ID"), "0")
	domain, err := strconv.Atoi(text)
	if err != nil || domain < 0 || domain > maxDomain {
		return 0, fmt.Errorf("ROS_DOMAIN_ID is %q; expected an integer from 0 to %d", text, maxDomain)
	}
	return domain, nil
}

// openTransport completes cfg from the variables that rcl would read, and opens the
// transport that RMW_IMPLEMENTATION selects.
func openTransport(cfg rmw.Config) (_ rmw.Transport, err error) {
	cfg.Distro = os.Getenv("ROS_DISTRO")
	if os.Getenv("ROS_SECURITY_ENABLE") == "true" {
		if os.Getenv("ROS_SECURITY_STRATEGY") == "Enforce" {
			return nil, errors.New("ROS_SECURITY_STRATEGY is Enforce, but this node does not support SROS 2")
		}
		cfg.Warnf("ROS_SECURITY_ENABLE is true, but this node does not support SROS 2; it runs unsecured, and secured nodes cannot reach it")
	}
	if !UsesZenoh() {
		return dds.NewTransport(cfg)
	}
	transport, err := zenoh.NewTransport(cfg)
	if err != nil {
		return nil, fmt.Errorf("RMW_IMPLEMENTATION is %s: %w", os.Getenv("RMW_IMPLEMENTATION"), err)
	}
	return transport, nil
}

// UsesZenoh reports whether RMW_IMPLEMENTATION selects Zenoh. Any other value selects DDS.
func UsesZenoh() bool { return strings.Contains(os.Getenv("RMW_IMPLEMENTATION"), "zenoh") }

// DescribeMiddleware names the middleware libraries that the program is linked to.
func DescribeMiddleware() string { return dds.Version() + ", " + zenoh.Version() }
