//go:build !cgo

package dds

import (
	"errors"

	"github.com/prodr/prodr/node/internal/rmw"
)

// NewTransport fails: this build has no DDS library.
func NewTransport(rmw.Config) (rmw.Transport, error) {
	return nil, errors.New("this program was built without cgo, so it has no DDS; install g++ and libfastrtps-dev and build it with CGO_ENABLED=1")
}

// Version names the DDS library.
func Version() string { return "no DDS" }
