// Package dds is the node's transport for rmw_fastrtps and rmw_cyclonedds peers.
//
// It has two layers. A [Participant] moves serialized samples between DDS endpoints, through
// Fast DDS 2.6 to 3.x behind a C++ shim. [NewTransport] adds ROS's conventions: name
// mangling, services and the graph.
//
// A plain build links the system's Fast DDS 2, or 3 with the fastdds3 tag. With the cmake tag,
// CGO_CPPFLAGS and CGO_LDFLAGS name the library.
// Without cgo the package compiles, and NewTransport fails.
package dds

import (
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

// A GUID identifies a participant or an endpoint: the participant's prefix, then a
// big-endian entity number.
type GUID = rmw.GID

// PrefixSize is the length of the part of a [GUID] that identifies the participant.
const PrefixSize = 12

// A SampleID identifies one sample of one writer.
type SampleID struct {
	Writer   GUID
	Sequence int64
}

// Discovery selects how a participant finds others.
type Discovery int

// The discovery modes. Under the first two, Config.Peers are contacted too.
const (
	Subnet   Discovery = iota // multicast
	Host                      // unicast to this host, without multicast
	Loopback                  // the loopback interface, with no socket on any other
	Off                       // none
)

// Config describes a participant.
type Config struct {
	Domain    int
	UserData  string
	Discovery Discovery
	Peers     []string // IPv4 addresses
	MaxSample int      // bytes; the default of Endpoint.MaxSample
}

// QoS is a keep-last quality of service. A [Participant] ignores MatchAll.
type QoS = rmw.QoS

// An Endpoint describes a reader or a writer. Topic and Type are DDS names.
type Endpoint struct {
	Topic, Type, UserData string
	QoS                   QoS
	MaxSample             int // bytes; a larger sample is dropped before it is stored
}

// A Writer sends one topic. It is safe for concurrent use.
type Writer interface {
	GUID() GUID
	// CountReaders returns the number of matched readers whose GUID starts with prefix.
	CountReaders(prefix []byte) int
	// Write sends a payload without waiting for any reader. related may be zero.
	Write(data []byte, related SampleID) error
	// Flush reports whether every reliable reader acknowledged all samples within timeout.
	Flush(timeout time.Duration) bool
}
