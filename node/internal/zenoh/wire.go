//go:build cgo && zenoh

package zenoh

import (
	"encoding/binary"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/prodr/prodr/node/internal/rmw"
)

// The kinds of entity in a liveliness token.
const (
	kindNode         = "NN"
	kindPublisher    = "MP"
	kindSubscription = "MS"
	kindServer       = "SS"
	kindClient       = "SC"
)

// An endpoint is a topic or a service, as tokens spell it. Equal endpoints communicate.
type endpoint struct{ name, typeName, hash string }

func newEndpoint(cfg rmw.Config, name string, typ rmw.Type) endpoint {
	if cfg.Distro == "humble" {
		typ.Hash = "TypeHashNotSupported"
	}
	return endpoint{name, typ.DDSName(), typ.Hash}
}

// withAnyHash returns the pattern that matches the endpoint's name and type in any version.
func (e endpoint) withAnyHash() endpoint {
	e.hash = "*"
	return e
}

// newPublisherPattern returns the endpoint of the publishers that a subscription to topic receives.
func newPublisherPattern(cfg rmw.Config, topic rmw.Topic) endpoint {
	e := newEndpoint(cfg, topic.Name, topic.Type)
	if topic.Type.IsPartial {
		return e.withAnyHash()
	}
	return e
}

// formatKey returns the key expression that carries the endpoint's data.
func (e endpoint) formatKey(domain int) string {
	return fmt.Sprint(domain, e.name, "/", e.typeName, "/", e.hash)
}

func mangleName(name string) string { return strings.ReplaceAll(name, "/", "%") }

func unmangleName(name string) string { return strings.ReplaceAll(name, "%", "/") }

// formatNodeToken returns the part of a token that every entity has. The node's ID is 0.
func formatNodeToken(cfg rmw.Config, sessionID string, entityID int64, kind string) string {
	return fmt.Sprintf("@ros2_lv/%d/%s/0/%d/%s/%s/%s/%s", cfg.Domain, sessionID, entityID, kind, mangleName(cfg.Enclave), mangleName(cfg.Namespace), cfg.Name)
}

// formatTokenSuffix returns what follows formatNodeToken for a topic or a service.
func (e endpoint) formatTokenSuffix(qos rmw.QoS) string {
	// The numbers are rmw's. An empty field is the default: reliable, volatile, keep-last, infinite.
	var reliability, durability string
	if !qos.Reliable {
		reliability = "2"
	}
	if qos.TransientLocal {
		durability = "1"
	}
	return fmt.Sprintf("/%s/%s/%s/%s:%s:,%d:%s:%s:,%s", mangleName(e.name), e.typeName, e.hash,
		reliability, durability, max(1, qos.Depth), formatDuration(qos.Deadline), formatDuration(qos.Lifespan), formatDuration(qos.Lease))
}

func formatDuration(d time.Duration) string {
	if d == 0 {
		return ","
	}
	return fmt.Sprintf("%d,%d", d/time.Second, d%time.Second)
}

// An entity is a publisher, subscription, server or client in the graph.
type entity struct {
	kind     string
	endpoint endpoint
	info     rmw.PublisherInfo
}

// parseToken returns false for a node's token, and for a malformed one.
func parseToken(token string) (entity, bool) {
	const kind, namespace, node, name, typeName, hash, qos = 5, 7, 8, 9, 10, 11, 12
	parts := strings.Split(token, "/")
	if len(parts) <= qos { // later releases append parts
		return entity{}, false
	}
	_, policies, _ := strings.Cut(parts[qos], ":")
	return entity{
		kind:     parts[kind],
		endpoint: endpoint{unmangleName(parts[name]), parts[typeName], parts[hash]},
		info:     rmw.PublisherInfo{Node: path.Join(unmangleName(parts[namespace]), parts[node]), TransientLocal: strings.HasPrefix(policies, "1:")},
	}, true
}

func computeGID(token string) (gid rmw.GID) {
	hash := xxh3.HashString128(token)
	binary.LittleEndian.PutUint64(gid[:8], hash.Lo)
	binary.LittleEndian.PutUint64(gid[8:], hash.Hi)
	return gid
}

// An attachment holds a sequence number, the source time, the length of a GID and the GID.
type attachment [33]byte

func newAttachment(sender rmw.GID, sequence int64) (a attachment) {
	binary.LittleEndian.PutUint64(a[0:], uint64(sequence))
	binary.LittleEndian.PutUint64(a[8:], uint64(time.Now().UnixNano()))
	a[16] = byte(len(sender))
	copy(a[17:], sender[:])
	return a
}

func (a attachment) toSample(data []byte) rmw.Sample {
	return rmw.Sample{
		Data: data, Publisher: rmw.GID(a[17:]), Sequence: int64(binary.LittleEndian.Uint64(a[0:])),
		SourceTime: time.Unix(0, int64(binary.LittleEndian.Uint64(a[8:]))),
	}
}
