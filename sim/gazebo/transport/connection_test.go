package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"
)

// scriptedPeer is a peer that sends fixed bytes and discards its input.
type scriptedPeer struct {
	net.Conn
	input io.Reader
}

func (s scriptedPeer) Read(p []byte) (int, error)  { return s.input.Read(p) }
func (s scriptedPeer) Write(p []byte) (int, error) { return len(p), nil }
func (s scriptedPeer) SetDeadline(time.Time) error { return nil }

// ZMTP 3.0's greeting for the NULL mechanism, and a publisher's READY command.
var (
	greeting = append([]byte("\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL"), make([]byte, 48)...)
	ready    = []byte("\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03PUB")
)

func encodeLongHeader(flags byte, size uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{flags | flagLong}, size)
}

// receiveAll returns the messages that a peer sends after its greeting, and the error that ends them.
func receiveAll(input ...[]byte) (messages [][][]byte, err error) {
	l, err := openConnection(scriptedPeer{input: bytes.NewReader(slices.Concat(greeting, slices.Concat(input...)))}, zmq4.Sub, "", false)
	for err == nil {
		var frames [][]byte
		if frames, err = l.receive(); err == nil {
			messages = append(messages, frames)
		}
	}
	return messages, err
}

func TestSizeLimitIsPerMessage(t *testing.T) {
	largest := slices.Concat([]byte{flagMore, 1, 'a'}, encodeLongHeader(0, MaxMessageSize-1), make([]byte, MaxMessageSize-1))
	messages, err := receiveAll(ready, largest, largest, bytes.Repeat([]byte{0, 0}, 2*MaxFrames))
	if len(messages) != 2+2*MaxFrames || !errors.Is(err, io.EOF) {
		t.Errorf("received %d messages, then %v", len(messages), err)
	}
}

func TestOversizedMessageRejectedBeforeAllocation(t *testing.T) {
	for name, input := range map[string][][]byte{
		"a huge handshake": {encodeLongHeader(4, 1<<40)},
		"a huge frame":     {ready, encodeLongHeader(0, 1<<63)},
		"one byte over":    {ready, {flagMore, 1, 'a'}, encodeLongHeader(0, MaxMessageSize)},
		"endless frames":   {ready, bytes.Repeat([]byte{flagMore, 0}, 1000)},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := receiveAll(input...)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errTooLarge) || used > 1<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, used)
		}
	}
}

func FuzzConnection(f *testing.F) {
	f.Add(slices.Concat(ready, []byte("\x01\x02hi\x00\x01x")))
	f.Add(slices.Concat(ready, []byte("\x04\x07\x04PING\x00\x00")))
	f.Add(slices.Concat(ready, encodeLongHeader(0, 1<<62)))
	f.Add([]byte("\x04\x08\x05READY\x02a")) // metadata cut short
	f.Fuzz(func(t *testing.T, input []byte) {
		messages, _ := receiveAll(input)
		for _, frames := range messages {
			if len(frames) == 0 || len(frames) > MaxFrames {
				t.Errorf("a message of %d frames", len(frames))
			}
		}
	})
}
