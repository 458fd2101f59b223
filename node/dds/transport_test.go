//go:build cgo

package dds

import (
	"os"
	"strconv"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

func getTestDomain() int {
	domain, _ := strconv.Atoi(os.Getenv("ROS_DOMAIN_ID")) // 0 if unset
	return domain
}

func openTransport(t *testing.T, distro string) *transport {
	t.Helper()
	opened, err := NewTransport(rmw.Config{Domain: getTestDomain(), Distro: distro, Enclave: "/", Namespace: "/uav1", Name: "ctl", Warnf: t.Errorf})
	requireNoError(t, err)
	t.Cleanup(opened.Close)
	return opened.(*transport)
}

func newTopic(qos QoS) rmw.Topic {
	return rmw.Topic{Name: "/ticks", Type: rmw.Type{Name: "test/msg/Bytes", MaxSize: maxSample}, QoS: qos}
}

func TestAnnounceUsesTheGIDSizeOfTheRelease(t *testing.T) {
	// The header, the participant's GID, one node named /uav1/ctl, no reader and one writer.
	for distro, gidSize := range map[string]int{"": 24, "humble": 24, "jazzy": 16} {
		node := openTransport(t, distro)
		_, err := node.NewPublisher(newTopic(QoS{}))
		requireNoError(t, err)
		requireNoError(t, node.Announce())
		observer := openParticipant(t, Loopback)
		r, err := observer.newReader(Endpoint{Topic: "ros_discovery_info", Type: "rmw_dds_common::msg::dds_::ParticipantEntitiesInfo_", QoS: QoS{Reliable: true, TransientLocal: true}})
		requireNoError(t, err)
		size := 0
		nettest.WaitUntil(t, "the announcement", func() bool {
			r.poll(func(s *sample) { size = len(s.Data) })
			return size > 0
		})
		if expected := msgs.HeaderSize + gidSize + 4 + 12 + 8 + 4 + 4 + gidSize; size != expected {
			t.Errorf("%q: the announcement has %d bytes, expected %d", distro, size, expected)
		}
		node.Close()
		observer.Close()
	}
}

// A reader whose QoS no publisher offers would make the next publisher log a warning.
func TestMatchAllRemovesUnneededReaders(t *testing.T) {
	node := openTransport(t, "jazzy")
	_, err := node.NewSubscription(newTopic(QoS{Reliable: true, MatchAll: true}))
	requireNoError(t, err)
	waitForReaderCount := func(expected int) {
		t.Helper()
		nettest.WaitUntil(t, strconv.Itoa(expected)+" readers", func() bool {
			node.graph.mu.Lock()
			defer node.graph.mu.Unlock()
			return len(node.graph.readers) == expected
		})
	}
	remote := openTransport(t, "jazzy")
	for _, qos := range []QoS{{Reliable: true}, {Reliable: true, TransientLocal: true}, {}} {
		_, err = remote.NewPublisher(newTopic(qos))
		requireNoError(t, err)
	}
	waitForReaderCount(3)
	remote.Close()
	waitForReaderCount(1)
}
