//go:build cgo

package dds

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/node/internal/rmw"
)

func TestMain(m *testing.M) { nettest.Main(m) }

const maxSample = 1 << 17

var topic = Endpoint{Topic: "bytes", Type: "Bytes", QoS: QoS{Reliable: true, Depth: 4}}

var requireNoError = testutil.RequireNoError

func openParticipant(t *testing.T, discovery Discovery, peers ...string) *Participant {
	t.Helper()
	if discovery == Subnet && !nettest.Isolated() {
		t.Skip("multicast needs a network namespace")
	}
	p, err := Open(Config{Domain: getTestDomain(), Discovery: discovery, Peers: peers, MaxSample: maxSample})
	requireNoError(t, err)
	t.Cleanup(p.Close)
	return p
}

func createEndpoints(t *testing.T, from, to *Participant) (Writer, *reader) {
	t.Helper()
	w, err := from.NewWriter(topic)
	requireNoError(t, err)
	r, err := to.newReader(topic)
	requireNoError(t, err)
	return w, r
}

func waitForMatch(t *testing.T, w Writer, r *reader) {
	t.Helper()
	nettest.WaitUntil(t, "the match", func() bool { return w.CountReaders(r.guid[:]) > 0 && r.countWriters() == 1 })
}

func TestWritePreservesBytesAndIdentity(t *testing.T) {
	w, r := createEndpoints(t, openParticipant(t, Loopback), openParticipant(t, Loopback))
	waitForMatch(t, w, r)
	data := bytes.Repeat([]byte{0, 1, 0, 0}, maxSample/4)
	related := SampleID{r.guid, 1<<32 + 5}
	requireNoError(t, w.Write(data, related))
	w.Flush(nettest.Timeout)
	samples := 0
	r.poll(func(s *sample) {
		if samples++; !bytes.Equal(s.Data, data) || s.Publisher != w.GUID() || s.Sequence != 1 || s.related != related {
			t.Errorf("got %d bytes, %v, %d, %v", len(s.Data), s.Publisher, s.Sequence, s.related)
		}
	})
	if samples != 1 {
		t.Errorf("got %d samples", samples)
	}
}

func TestDiscoveryOffMatchesNoWriter(t *testing.T) {
	from := openParticipant(t, Loopback)
	_, isolated := createEndpoints(t, from, openParticipant(t, Off))
	r, err := openParticipant(t, Loopback).newReader(topic)
	requireNoError(t, err)
	nettest.WaitUntil(t, "a later reader's match", func() bool { return r.countWriters() == 1 })
	time.Sleep(500 * time.Millisecond)
	if isolated.countWriters() != 0 {
		t.Error("it found a writer")
	}
}

// Unicast discovery tries the ports of only 32 participants, so further ones can be found by multicast alone.
func TestStaticPeersKeepMulticast(t *testing.T) {
	for range 32 {
		openParticipant(t, Off)
	}
	for _, discovery := range []Discovery{Loopback, Subnet} {
		from, to := openParticipant(t, discovery, "127.0.0.1"), openParticipant(t, discovery, "127.0.0.1")
		w, r := createEndpoints(t, from, to)
		waitForMatch(t, w, r)
		from.Close()
		to.Close()
	}
}

func TestCloseRejectsFurtherCalls(t *testing.T) {
	p := openParticipant(t, Loopback)
	w, r := createEndpoints(t, p, p)
	waitForMatch(t, w, r)
	p.Close()
	_, err := p.newReader(topic)
	if !errors.Is(err, rmw.ErrClosed) || !errors.Is(w.Write([]byte{0, 1, 0, 0}, SampleID{}), rmw.ErrClosed) || w.CountReaders(nil) != 0 {
		t.Errorf("a closed participant still works: %v", err)
	}
}

// Fast DDS derives a participant's ports from its number. Those of number 120 are the next domain's multicast ports.
func TestManyParticipantsLeaveNextDomainUsable(t *testing.T) {
	if !nettest.Isolated() {
		t.Skip("a second domain needs a network namespace")
	}
	for range 130 {
		p := openParticipant(t, Subnet)
		socket, err := net.ListenPacket("udp4", fmt.Sprint(":", 7400+250*(getTestDomain()+1)))
		requireNoError(t, err)
		requireNoError(t, socket.Close())
		p.Close()
	}
}

func TestUnicastDiscoveryFindsLaterParticipants(t *testing.T) {
	for range 32 {
		openParticipant(t, Off).Close()
	}
	w, r := createEndpoints(t, openParticipant(t, Host), openParticipant(t, Host))
	waitForMatch(t, w, r)
}
