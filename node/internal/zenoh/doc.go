// Package zenoh is the node's transport for rmw_zenoh peers.
//
// It needs zenoh-c 1.x with the unstable API, whose struct layouts differ between builds, and
// so is compiled only with the zenoh tag. pkg-config finds the library; with the cmake tag,
// CGO_CPPFLAGS and CGO_LDFLAGS name it. Without the zenoh tag, [NewTransport] fails.
package zenoh
