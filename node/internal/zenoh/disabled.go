//go:build !(cgo && zenoh)

package zenoh

import (
	"errors"

	"github.com/prodr/prodr/node/internal/rmw"
)

// NewTransport fails: this build has no zenoh-c.
func NewTransport(rmw.Config) (rmw.Transport, error) {
	return nil, errors.New("this program was built without Zenoh, so rmw_zenoh nodes could not reach it; " +
		"install rmw_zenoh_cpp and run colcon build again, or install zenoh-c and run go build -tags zenoh")
}

// Version names the Zenoh library.
func Version() string { return "no Zenoh" }
