package transport

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
)

// Limits on what a peer may send. A 1080p camera frame is 6 MiB in four frames.
const (
	MaxMessageSize = 16 << 20 // bytes in all the frames of one message
	MaxFrames      = 16
)

// ioTimeout bounds a handshake or a write to a peer that has stopped reading.
const ioTimeout = 30 * time.Second

var errTooLarge = fmt.Errorf("a message exceeds %d MiB or %d frames", MaxMessageSize>>20, MaxFrames)

// connection is one ZeroMQ connection. It uses zmq4's connections and not its
// sockets, whose queues would hide a lost peer and whose reads are unbounded.
type connection struct {
	stream *stream
	conn   *zmq4.Conn
	mu     sync.Mutex // keeps the frames of concurrent sends apart
}

// openConnection performs the ZMTP handshake on conn.
func openConnection(conn net.Conn, kind zmq4.SocketType, identity string, server bool) (l *connection, err error) {
	// zmq4 0.17 slices past the end of truncated handshake metadata.
	defer func() {
		if r := recover(); r != nil {
			l, err = nil, fmt.Errorf("malformed ZMTP handshake: %v", r)
		}
	}()
	if err := conn.SetDeadline(time.Now().Add(ioTimeout)); err != nil {
		return nil, err
	}
	s := &stream{Conn: conn, in: bufio.NewReader(conn), remaining: greetingSize}
	z, err := zmq4.Open(s, null.Security(), kind, zmq4.SocketIdentity(identity), server, nil)
	if err != nil {
		return nil, err
	}
	return &connection{stream: s, conn: z}, conn.SetDeadline(time.Time{})
}

// send writes messages, each a list of frames, in one system call.
func (l *connection) send(messages ...[][]byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stream.startBatch()
	var err error
	for _, frames := range messages {
		err = errors.Join(err, l.conn.SendMsg(zmq4.NewMsgFrom(frames...)))
	}
	return errors.Join(err, l.stream.flush())
}

// receive returns the frames of the next message, skipping ZMTP commands.
func (l *connection) receive() ([][]byte, error) {
	for {
		msg, err := l.conn.RecvMsg()
		if err != nil || msg.Type != zmq4.CmdMsg {
			return msg.Frames, err
		}
	}
}

// ZMTP 3 framing: a greeting, then frames of flags, a short or long size, and a body.
const (
	greetingSize = 64
	flagMore     = 1
	flagLong     = 2
)

// stream buffers a connection in both directions, and refuses an oversized
// message at its header, before zmq4 allocates whatever size that announces.
type stream struct {
	net.Conn
	in        *bufio.Reader
	remaining int // bytes until the next frame header
	size      int // bytes so far in the current message
	frames    int // frames so far in the current message

	mu       sync.Mutex
	batching bool
	out      []byte
}

func (s *stream) Read(p []byte) (int, error) {
	if s.remaining == 0 {
		if err := s.checkFrameHeader(); err != nil {
			return 0, err
		}
	}
	n, err := s.in.Read(p[:min(len(p), s.remaining)])
	s.remaining -= n
	return n, err
}

// checkFrameHeader checks the next frame's header against the limits.
func (s *stream) checkFrameHeader() error {
	header, err := s.in.Peek(2)
	if err != nil {
		return err
	}
	size := uint64(header[1])
	if header[0]&flagLong != 0 {
		if header, err = s.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if size > uint64(MaxMessageSize-s.size) || s.frames == MaxFrames {
		return errTooLarge
	}
	s.remaining = len(header) + int(size)
	s.size, s.frames = s.size+int(size), s.frames+1
	if header[0]&flagMore == 0 {
		s.size, s.frames = 0, 0
	}
	return nil
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.batching {
		return s.Conn.Write(p)
	}
	s.out = append(s.out, p...)
	return len(p), nil
}

// startBatch collects writes until flush.
func (s *stream) startBatch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batching = true
}

func (s *stream) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := s.out
	s.batching, s.out = false, s.out[:0]
	if err := s.SetWriteDeadline(time.Now().Add(ioTimeout)); err != nil {
		return err
	}
	_, err := s.Conn.Write(out)
	return err
}
