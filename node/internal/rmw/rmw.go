// Package rmw is the interface between package ros and a middleware. Names are absolute
// ROS names, and payloads are CDR with the encapsulation header. A transport adds its own
// name mangling, service framing and graph announcements.
package rmw

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"
	"time"
)

// Config describes the node that a transport serves.
type Config struct {
	Domain          int
	Enclave         string
	Namespace, Name string
	Distro          string // ROS_DISTRO; empty if no release is sourced
	// Warnf logs a problem that does not stop the transport. It must not block.
	Warnf func(format string, args ...any)
}

// IsAfterHumble reports whether Distro is Iron or later. Releases are named in alphabetical
// order.
func (c Config) IsAfterHumble() bool { return c.Distro >= "i" }

// QoS is a keep-last quality of service. A duration of 0 is infinite.
type QoS struct {
	Reliable       bool
	TransientLocal bool
	Depth          int

	// MatchAll makes a subscription receive from every publisher with the reliability
	// and durability that the publisher offers.
	MatchAll bool

	Lifespan time.Duration // publishers only
	Deadline time.Duration
	Lease    time.Duration // of automatic liveliness
}

// A Type identifies a message or service definition.
type Type struct {
	Name    string // such as nav_msgs/msg/Odometry
	Hash    string // RIHS01_…
	MaxSize int    // bytes; a transport drops a larger payload without storing it
	// IsPartial says that only the leading fields are known, so Hash is not that of any publisher.
	IsPartial bool
}

// DDSName returns the name that both DDS and rmw_zenoh use, such as
// nav_msgs::msg::dds_::Odometry_.
func (t Type) DDSName() string {
	scope, name, _ := strings.CutLast(t.Name, "/")
	return strings.ReplaceAll(scope, "/", "::") + "::dds_::" + name + "_"
}

// A Topic describes a publisher or a subscription.
type Topic struct {
	Name string
	Type Type
	QoS  QoS
	// Inline permits [Subscription.Receive] to call its handler on the transport's own thread.
	Inline bool
}

// A Service describes a server or a client.
type Service struct {
	Name                    string
	Type, Request, Response Type
}

// ServiceDepth is the number of requests, and of replies, that may be queued per service.
const ServiceDepth = 128

// A GID identifies a publisher across the network.
type GID [16]byte

func (g GID) String() string { return hex.EncodeToString(g[:]) }

// A Sample is one received message. It is valid only during the call that receives it.
type Sample struct {
	Data       []byte
	Publisher  GID
	Sequence   int64 // increases with each message of Publisher
	SourceTime time.Time
}

// PublisherInfo is what discovery has revealed about a publisher.
type PublisherInfo struct {
	Node           string // the full name; empty if unknown
	TransientLocal bool
}

// ErrClosed is returned after [Transport.Close].
var ErrClosed = errors.New("the transport is closed")

// A Transport owns a node's endpoints. It is safe for concurrent use.
type Transport interface {
	NewPublisher(Topic) (Publisher, error)
	NewSubscription(Topic) (Subscription, error)
	NewServer(Service) (Server, error)
	NewClient(Service) (Client, error)
	// Announce adds the node, and the endpoints created so far, to the ROS graph.
	Announce() error
	// HasPublisher reports whether a publisher of the topic's name and type is discovered.
	HasPublisher(Topic) bool
	// LookUpPublisher returns false if the publisher is not, or no longer, discovered.
	LookUpPublisher(GID) (PublisherInfo, bool)
	// Close ends every Receive and Serve, waits for running handlers and leaves the
	// graph. A handler must not call it.
	Close()
}

// A Publisher sends one topic. It is safe for concurrent use.
type Publisher interface {
	// Publish sends data without waiting for any subscription.
	Publish(data []byte) error
	// SubscriptionCount returns the number of matched subscriptions.
	SubscriptionCount() int
	// Flush reports whether all that was published was delivered within timeout.
	Flush(timeout time.Duration) bool
}

// A Subscription receives one topic. Calls of Receive and Poll must not overlap. Under
// [QoS.MatchAll] or [QoS.TransientLocal] a sample may arrive more than once.
type Subscription interface {
	// Receive calls handle with each sample until the transport is closed.
	// It always returns an error, normally [ErrClosed].
	Receive(handle func(*Sample)) error
	// Poll calls handle with the queued samples, up to the depth, and does not wait.
	Poll(handle func(*Sample))
	// PublisherCount returns the number of matched publishers.
	PublisherCount() int
	// Close removes a polled subscription, and may overlap Poll. A handler must not call it.
	Close()
}

// A Server serves one service.
type Server interface {
	// Serve calls handle with one request at a time until the transport is closed. It
	// takes ownership of the reply. A nil reply leaves the request unanswered.
	Serve(handle func(request []byte) (reply []byte))
}

// A Client calls one service. Calls must not overlap.
type Client interface {
	// IsServerAvailable reports whether a request would reach a server.
	IsServerAvailable() bool
	// Call sends request and waits for the reply.
	Call(ctx context.Context, request []byte) (reply []byte, err error)
}
