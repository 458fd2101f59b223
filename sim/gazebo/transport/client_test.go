package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
)

// These tests pair two clients. The parent package tests against Gazebo.

func TestMain(m *testing.M) { nettest.Main(m) }

var testTopic = Topic{Name: "/chatter", Type: "gz.msgs.Bytes"}

var requireNoError = testutil.RequireNoError

func openClient(t *testing.T, partition string) *Client {
	t.Helper()
	c, err := Open(Network{partition, Loopback})
	requireNoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// advertiseAsync advertises testTopic in the background and reports when it has a subscriber.
func advertiseAsync(t *testing.T, c *Client) <-chan error {
	subscribed := make(chan error, 1)
	go func() { subscribed <- c.Advertise(t.Context(), testTopic) }()
	return subscribed
}

func TestPublishOrderAndDisconnect(t *testing.T) {
	partition := rand.Text()
	publisher, subscriber := openClient(t, partition), openClient(t, partition)
	subscribed, received := advertiseAsync(t, publisher), make(chan byte, 256)

	// A malformed connection does not affect the publisher.
	stray, err := net.Dial("tcp", strings.TrimPrefix(publisher.publishAddress, "tcp://"))
	requireNoError(t, err)
	_, err = stray.Write([]byte(strings.Repeat("nonsense", 20)))
	requireNoError(t, errors.Join(err, stray.Close()))

	requireNoError(t, subscriber.Subscribe(t.Context(), testTopic, func(data []byte) { received <- data[0] }))
	requireNoError(t, <-subscribed)
	for i := range byte(200) {
		requireNoError(t, publisher.Publish(Message{testTopic, []byte{i}}, Message{Topic{Name: "/other"}, []byte{255}}))
	}
	for i := range byte(200) {
		if got := <-received; got != i {
			t.Fatalf("message %d is %d", i, got)
		}
	}
	publisher.Close()
	nettest.WaitUntil(t, "the subscriber to notice", func() bool { return subscriber.Err() != nil })
}

func TestSubscribeChecksPartitionAndType(t *testing.T) {
	partition := rand.Text()
	advertiseAsync(t, openClient(t, partition))
	err := openClient(t, partition).Subscribe(t.Context(), Topic{testTopic.Name, "gz.msgs.Clock"}, nil)
	if err == nil || !strings.Contains(err.Error(), testTopic.Type) {
		t.Errorf("with another type: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*announcePeriod)
	defer cancel()
	if err := openClient(t, partition+"x").Subscribe(ctx, testTopic, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("in another partition: %v", err)
	}
}

func TestServeRepliesToCall(t *testing.T) {
	partition, service := rand.Text(), Service{Name: "/echo", Request: "gz.msgs.Bytes", Reply: "gz.msgs.Bytes"}
	requireNoError(t, openClient(t, partition).Serve(service, func(request []byte) []byte { return append(request, '!') }))
	if reply, err := openClient(t, partition).Call(t.Context(), service, []byte("ping")); err != nil || string(reply) != "ping!" {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestNetworkFromEnv(t *testing.T) {
	t.Setenv("GZ_PARTITION", "field")
	t.Setenv("GZ_IP", "")
	if got, err := NetworkFromEnv(); err != nil || got != (Network{"field", Loopback}) {
		t.Errorf("got %v, %v", got, err)
	}
	t.Setenv("GZ_IP", "::1")
	if _, err := NetworkFromEnv(); err == nil || !strings.Contains(err.Error(), "GZ_IP") {
		t.Errorf("got %v, expected an error that names GZ_IP", err)
	}
}
