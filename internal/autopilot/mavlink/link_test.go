package mavlink

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"github.com/bluenviron/gomavlib/v3/pkg/streamwriter"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/multirotor"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
)

var requireNoError = testutil.RequireNoError

type discardLogger struct{}

func (discardLogger) Infof(string, ...any) {}
func (discardLogger) Warnf(string, ...any) {}

var (
	px4Heartbeat = &common.MessageHeartbeat{Type: common.MAV_TYPE_QUADROTOR, Autopilot: common.MAV_AUTOPILOT_PX4}
	px4Odometry  = &common.MessageOdometry{FrameId: common.MAV_FRAME_LOCAL_NED, ChildFrameId: common.MAV_FRAME_LOCAL_NED, X: 1, Y: 2, Z: 3, Q: [4]float32{1}}
)

func newCodec(t testing.TB) *dialect.ReadWriter {
	codec := &dialect.ReadWriter{Dialect: usedMessages}
	requireNoError(t, codec.Initialize())
	return codec
}

// encodeFrames returns the frames of an autopilot, back to back.
func encodeFrames(t testing.TB, systemID uint8, messages ...message.Message) []byte {
	var buffer bytes.Buffer
	writer := streamwriter.Writer{FrameWriter: &frame.Writer{ByteWriter: &buffer, DialectRW: newCodec(t)}, Version: streamwriter.V2, SystemID: systemID}
	requireNoError(t, errors.Join(writer.FrameWriter.Initialize(), writer.Initialize()))
	for _, m := range messages {
		requireNoError(t, writer.Write(m))
	}
	return buffer.Bytes()
}

type fixture struct {
	*Link
	t             *testing.T
	odometryCount atomic.Int32
	stop          func()
}

func startLink(t *testing.T, url string) *fixture {
	f := &fixture{t: t}
	var err error
	f.Link, err = New(Config{URL: url, Rate: 50, Log: discardLogger{}, OnOdometry: func(o multirotor.Odometry) {
		if f.odometryCount.Add(1); o.Position != (r3.Vec{X: 2, Y: 1, Z: -3}) {
			t.Errorf("got the position %v", o.Position)
		}
	}})
	requireNoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() { f.Run(ctx) })
	f.stop = func() { cancel(); group.Wait() }
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) write(peer io.Writer, data ...[]byte) {
	_, err := peer.Write(slices.Concat(data...))
	requireNoError(f.t, err)
}

func (f *fixture) waitForOdometry(count int32) {
	f.t.Helper()
	nettest.WaitUntil(f.t, "odometry", func() bool { return f.odometryCount.Load() == count })
}

// readUntil returns the next message of a type, and its sender.
func readUntil[M message.Message](t *testing.T, reader *bufio.Reader) (M, frame.Frame) {
	t.Helper()
	frames := frame.Reader{BufByteReader: reader, DialectRW: newCodec(t)}
	for {
		received, err := frames.Read()
		requireNoError(t, err)
		if m, matches := received.GetMessage().(M); matches {
			return m, received
		}
	}
}

// exchange checks both directions of a connection, and that the last setpoint survives the shutdown.
func (f *fixture) exchange(peer io.ReadWriter) {
	reader := bufio.NewReader(peer)
	readUntil[*common.MessageHeartbeat](f.t, reader)
	before := f.odometryCount.Load()
	f.write(peer, encodeFrames(f.t, 9, px4Heartbeat, px4Odometry))
	f.waitForOdometry(before + 1)
	f.Send(autopilot.Setpoint{Kind: autopilot.VelocitySetpoint, Velocity: r3.Vec{Z: 1}})
	f.stop()
	if m, sender := readUntil[*common.MessageSetPositionTargetLocalNed](f.t, reader); m.Vz != -1 || m.TargetSystem != 9 || sender.GetSystemID() != 9 || sender.GetComponentID() != 191 {
		f.t.Errorf("got %+v from %d/%d", m, sender.GetSystemID(), sender.GetComponentID())
	}
}

func TestTCPReconnects(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	requireNoError(t, err)
	defer func() { requireNoError(t, listener.Close()) }()
	f := startLink(t, "tcp://"+listener.Addr().String())
	first, err := listener.Accept()
	requireNoError(t, err)
	f.write(first, []byte("boot text\r\n"), encodeFrames(t, 9, px4Heartbeat, px4Odometry))
	f.waitForOdometry(1)
	requireNoError(t, first.Close())

	second, err := listener.Accept()
	requireNoError(t, err)
	if counters, err := f.Diagnose(); err == nil || counters.Corrupt != 1 {
		t.Errorf("while disconnected: %+v, %v", counters, err)
	}
	f.exchange(second)
	requireNoError(t, second.Close())
}

func TestUDPDropsCorruptAndForeignPackets(t *testing.T) {
	t.Parallel()
	reserved, err := net.ListenPacket("udp", "127.0.0.1:0")
	requireNoError(t, err)
	address := reserved.LocalAddr()
	requireNoError(t, reserved.Close())
	f := startLink(t, "udpin://"+address.String()+"?system=9")
	newPeer := func() io.Writer {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		requireNoError(t, err)
		t.Cleanup(func() { requireNoError(t, socket.Close()) })
		listener := &udpListener{socket: socket.(*net.UDPConn)}
		listener.peer.Store(new(address.(*net.UDPAddr).AddrPort()))
		return listener
	}
	vehicle, other := newPeer(), newPeer()
	nettest.WaitUntil(t, "the connection", func() bool {
		f.write(other, encodeFrames(t, 1, px4Heartbeat))
		f.write(vehicle, encodeFrames(t, 9, px4Heartbeat))
		_, err := f.Diagnose()
		return err == nil
	})
	valid := encodeFrames(t, 9, px4Odometry)
	f.write(vehicle, valid)
	f.waitForOdometry(1)
	before, _ := f.Diagnose()

	damaged := slices.Clone(valid)
	damaged[20] ^= 1
	f.write(vehicle, damaged)
	f.write(vehicle, valid[:15])
	f.write(vehicle, encodeFrames(t, 1, px4Odometry))
	f.write(other, valid)
	f.write(vehicle, valid, valid, valid) // A router may put several frames in one datagram.
	f.waitForOdometry(4)
	if counters, _ := f.Diagnose(); counters != (Counters{Corrupt: 2, Foreign: before.Foreign + 2}) {
		t.Errorf("got %+v, expected 2 corrupt packets and 2 more foreign ones than %d", counters, before.Foreign)
	}
}

func TestSilentConnectionTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, err := New(Config{URL: "udp://:1"})
		requireNoError(t, err)
		l.lastFrameTime = time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 2*idleTimeout)
		defer cancel()
		if err := l.watchIdleTimeout(ctx); !errors.Is(err, errNoHeartbeat) || time.Since(l.lastFrameTime) < idleTimeout {
			t.Errorf("got %v after %v", err, time.Since(l.lastFrameTime))
		}
	})
}

type recordingPort struct {
	bytes.Buffer
	io.Closer
}

func TestQueueIsWrittenAtShutdown(t *testing.T) {
	l, err := New(Config{URL: "udp://:1"})
	requireNoError(t, err)
	l.Send(autopilot.Setpoint{Kind: autopilot.VelocitySetpoint})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var port recordingPort
	requireNoError(t, l.writeQueue(ctx, &connection{ReadWriteCloser: &port}))
	readUntil[*common.MessageSetPositionTargetLocalNed](t, bufio.NewReader(&port))
}

func TestForeignIMUIsDropped(t *testing.T) {
	l, err := New(Config{URL: "udp://:1", OnIMU: func(time.Duration, r3.Vec, r3.Vec) { t.Error("the sample was passed on") }})
	requireNoError(t, err)
	l.handleFrame(&connection{}, &frame.V2Frame{SystemID: 2, ComponentID: 1, Message: &common.MessageHighresImu{}})
}

type inputOnly struct {
	io.Reader
	io.WriteCloser
}

func FuzzReceive(f *testing.F) {
	f.Add(encodeFrames(f, 1, px4Heartbeat, px4Odometry, &common.MessageParamValue{ParamId: "MAV_FWDEXTSP"}, &common.MessageCommandAck{Result: 9}))
	f.Add([]byte{0xfd, 0xff, 0xfe, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := New(Config{URL: "udp://:1", Requirements: Requirements{MaxRate: []float64{0}}, Rate: 50, Log: discardLogger{}, OnOdometry: func(multirotor.Odometry) {}, OnIMU: func(time.Duration, r3.Vec, r3.Vec) {}})
		requireNoError(t, err)
		conn := &connection{ReadWriteCloser: inputOnly{Reader: bytes.NewReader(data)}}
		if err := conn.readFrames(l.codec, func(f frame.Frame) { l.handleFrame(conn, f) }, l.countCorrupt); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, expected the end of the input", err)
		}
	})
}
