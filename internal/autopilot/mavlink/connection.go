package mavlink

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"go.bug.st/serial"
)

const (
	dialTimeout     = 5 * time.Second
	maxDatagramSize = 65535
)

// A connection carries frames over one socket or serial port. It uses gomavlib's codec rather than
// its Node, which reads one frame per datagram, discards queued frames when it is closed, and does
// not report why a connection fails.
type connection struct {
	io.ReadWriteCloser
	isDatagram bool
}

func (e Endpoint) open(ctx context.Context) (*connection, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	switch e.scheme {
	case "serial":
		port, err := serial.Open(e.address, &serial.Mode{BaudRate: e.baudRate})
		return &connection{port, false}, err
	case "tcpout":
		socket, err := dialer.DialContext(ctx, "tcp", e.address)
		return &connection{socket, false}, err
	case "udpout":
		socket, err := dialer.DialContext(ctx, "udp", e.address)
		return &connection{socket, true}, err
	}
	socket, err := net.ListenPacket("udp", e.address)
	if err != nil {
		return nil, err
	}
	return &connection{&udpListener{socket: socket.(*net.UDPConn)}, true}, nil
}

// readFrames calls handleFrame for each frame and countCorrupt for each run of invalid bytes, until
// the connection fails.
func (c *connection) readFrames(codec *dialect.ReadWriter, handleFrame func(frame.Frame), countCorrupt func()) error {
	buffer := bufio.NewReader(c)
	reader := frame.Reader{BufByteReader: buffer, DialectRW: codec}
	if err := reader.Initialize(); err != nil {
		return err
	}
	readUntilError := func() error {
		for synchronized := true; ; {
			received, err := reader.Read()
			if _, isCorrupt := errors.AsType[frame.ReadError](err); err == nil {
				handleFrame(received)
			} else if !isCorrupt {
				return err
			} else if synchronized {
				countCorrupt()
			}
			synchronized = err == nil
		}
	}
	if !c.isDatagram {
		return readUntilError()
	}
	// Each datagram is parsed alone, so that a truncated frame cannot consume the next one.
	var payload bytes.Reader
	datagram := make([]byte, maxDatagramSize)
	for {
		size, err := c.Read(datagram)
		if err != nil {
			return err
		}
		payload.Reset(datagram[:size])
		buffer.Reset(&payload)
		_ = readUntilError() // io.EOF
	}
}

// acceptSource reports whether the frame being handled comes from the connection's peer. The first
// source that is passed with mayBind set becomes the peer.
func (c *connection) acceptSource(mayBind bool) bool {
	listener, isListener := c.ReadWriteCloser.(*udpListener)
	if !isListener {
		return true
	}
	if mayBind {
		listener.peer.CompareAndSwap(nil, new(listener.source))
	}
	peer := listener.peer.Load()
	return peer != nil && *peer == listener.source
}

// A udpListener receives from any address, and sends to its peer.
type udpListener struct {
	socket *net.UDPConn
	source netip.AddrPort // of the last datagram
	peer   atomic.Pointer[netip.AddrPort]
}

func (l *udpListener) Read(buffer []byte) (size int, err error) {
	size, l.source, err = l.socket.ReadFromUDPAddrPort(buffer)
	return size, err
}

func (l *udpListener) Write(datagram []byte) (int, error) {
	if peer := l.peer.Load(); peer != nil {
		return l.socket.WriteToUDPAddrPort(datagram, *peer)
	}
	return len(datagram), nil
}

func (l *udpListener) Close() error { return l.socket.Close() }
