//go:build cgo && zenoh && !cmake

package zenoh

// #cgo pkg-config: zenohc
import "C"
