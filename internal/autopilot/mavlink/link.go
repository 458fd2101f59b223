// Package mavlink is an [autopilot.Link] over MAVLink 2, for PX4 and ArduCopter on UDP, TCP or a
// serial port. It requests its own streams, reconnects, and reads the parameters that a hand-over
// depends on. It never writes a parameter.
//
// Each connection has one goroutine that reads and one that writes. Periodic work follows the
// autopilot's heartbeat, so it follows a simulator's clock.
package mavlink

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bluenviron/gomavlib/v3/pkg/dialect"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"github.com/bluenviron/gomavlib/v3/pkg/frame"
	"github.com/bluenviron/gomavlib/v3/pkg/message"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/autopilot"
	"github.com/prodr/prodr/internal/multirotor"
)

const (
	reconnectPeriod = 500 * time.Millisecond
	heartbeatPeriod = time.Second
	idleTimeout     = 5 * time.Second // without a frame from the autopilot, after which the connection is reopened
	flushTimeout    = time.Second
	// lingerTime lets the last setpoints arrive: closing a TCP socket with unread input resets the
	// connection, and ArduPilot then discards them.
	lingerTime  = 300 * time.Millisecond
	queueLength = 64
)

// A Logger takes messages for the operator.
type Logger interface {
	Infof(format string, a ...any)
	Warnf(format string, a ...any)
}

// Config configures a [Link]. Its callbacks run on the link's reading goroutine, and may call the link.
type Config struct {
	URL          string
	Rate         float64 // Hz, of the odometry to request
	Requirements Requirements
	Log          Logger
	OnOdometry   func(multirotor.Odometry)
	OnIMU        func(stamp time.Duration, specificForce, angularVelocity r3.Vec) // in m/s² and rad/s, FLU
}

// Counters count the frames that a link has received.
type Counters struct {
	Corrupt uint64 // a wrong checksum, or bytes that are no frame
	Foreign uint64 // from another system, component or address
}

// A Link is a connection to one autopilot. It is safe for concurrent use.
type Link struct {
	config   Config
	endpoint Endpoint
	codec    *dialect.ReadWriter
	queue    chan outgoing

	mutex           sync.Mutex
	vehicle         vehicle
	counters        Counters
	lastFrameTime   time.Time
	connectionError error
}

// outgoing is a queued message or, if that is nil, a setpoint that the writer encodes.
type outgoing struct {
	message  message.Message
	setpoint autopilot.Setpoint
}

// New returns a link that is not yet connected.
func New(config Config) (*Link, error) {
	endpoint, err := ParseURL(config.URL)
	if err != nil {
		return nil, fmt.Errorf("mavlink.url: %w", err)
	}
	l := &Link{
		config: config, endpoint: endpoint, codec: &dialect.ReadWriter{Dialect: usedMessages},
		queue: make(chan outgoing, queueLength), connectionError: errNoHeartbeat,
	}
	l.vehicle = vehicle{config: &l.config, systemID: endpoint.systemID, send: func(m message.Message) { l.enqueue(outgoing{message: m}) }}
	return l, l.codec.Initialize()
}

var errNoHeartbeat = errors.New("no heartbeat from PX4 or ArduCopter")

// Run connects and reconnects until ctx ends. It then sends what is queued, and returns.
func (l *Link) Run(ctx context.Context) {
	for reported := ""; ; {
		err := l.runConnection(ctx)
		if ctx.Err() != nil {
			return
		}
		l.mutex.Lock()
		if l.connectionError == nil || err.Error() != reported {
			l.config.Log.Warnf("%s: %v; reconnecting", l.config.URL, err)
		}
		l.connectionError, reported = err, err.Error()
		l.mutex.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectPeriod):
		}
	}
}

// Status implements [autopilot.Link].
func (l *Link) Status() autopilot.Status {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.vehicle.status
}

// Diagnose returns the counters, and why the autopilot is not connected, or nil.
func (l *Link) Diagnose() (Counters, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.counters, l.connectionError
}

// Send implements [autopilot.Link].
func (l *Link) Send(setpoint autopilot.Setpoint) { l.enqueue(outgoing{setpoint: setpoint}) }

// SendCommand implements [autopilot.Link].
func (l *Link) SendCommand(command autopilot.Command) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.vehicle.sendCommand(command)
}

// enqueue discards the oldest entry if the queue is full.
func (l *Link) enqueue(entry outgoing) {
	for {
		select {
		case l.queue <- entry:
			return
		default:
			l.discardOldest()
		}
	}
}

func (l *Link) discardOldest() {
	select {
	case <-l.queue:
	default:
	}
}

// runConnection returns when the connection fails or ctx ends.
func (l *Link) runConnection(ctx context.Context) error {
	conn, err := l.endpoint.open(ctx)
	if err != nil {
		return err
	}
	for range len(l.queue) { // Setpoints and commands for the previous connection are out of date.
		l.discardOldest()
	}
	l.mutex.Lock()
	l.lastFrameTime = time.Now()
	l.mutex.Unlock()

	ctx, cancel := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	workers.Go(func() {
		cancel(conn.readFrames(l.codec, func(f frame.Frame) { l.handleFrame(conn, f) }, l.countCorrupt))
	})
	workers.Go(func() { cancel(l.watchIdleTimeout(ctx)) })
	flushed := make(chan struct{})
	workers.Go(func() {
		defer close(flushed)
		cancel(l.writeQueue(ctx, conn))
	})
	<-ctx.Done()
	select {
	case <-flushed:
		time.Sleep(lingerTime)
	case <-time.After(flushTimeout):
	}
	_ = conn.Close() // The cause that ended the connection is the one to report.
	workers.Wait()
	return context.Cause(ctx)
}

// watchIdleTimeout also sends heartbeats while the autopilot is silent, because a UDP server does
// not know its client before that.
func (l *Link) watchIdleTimeout(ctx context.Context) error {
	ticker := time.NewTicker(heartbeatPeriod)
	defer ticker.Stop()
	for {
		l.mutex.Lock()
		idleTime, isConnected := time.Since(l.lastFrameTime), l.connectionError == nil
		l.mutex.Unlock()
		if idleTime > idleTimeout {
			return errNoHeartbeat
		}
		if !isConnected {
			l.enqueue(outgoing{message: ownHeartbeat})
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// writeQueue writes until ctx has ended and the queue is empty.
func (l *Link) writeQueue(ctx context.Context, conn *connection) error {
	w, err := newWriter(conn, l.codec)
	for err == nil && (ctx.Err() == nil || len(l.queue) > 0) {
		select {
		case <-ctx.Done():
		case entry := <-l.queue:
			l.mutex.Lock()
			target := l.vehicle.getTarget()
			l.mutex.Unlock()
			err = w.write(entry, target)
		}
	}
	return err
}

func (l *Link) countCorrupt() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counters.Corrupt++
}

func (l *Link) handleFrame(conn *connection, f frame.Frame) {
	odometry, isComplete, isAccepted := l.updateVehicle(conn, f)
	if isComplete {
		l.config.OnOdometry(odometry)
	}
	if m, isIMU := f.GetMessage().(*common.MessageHighresImu); isIMU && isAccepted {
		l.config.OnIMU(time.Duration(m.TimeUsec)*time.Microsecond,
			autopilot.DecodeBodyVector([3]float32{m.Xacc, m.Yacc, m.Zacc}), autopilot.DecodeBodyVector([3]float32{m.Xgyro, m.Ygyro, m.Zgyro}))
	}
}

func (l *Link) updateVehicle(conn *connection, f frame.Frame) (odometry multirotor.Odometry, isComplete, isAccepted bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	isHeartbeat := l.vehicle.isOwnHeartbeat(f)
	if !isHeartbeat && !l.vehicle.isSender(f) || !conn.acceptSource(isHeartbeat) {
		if l.connectionError == nil {
			l.counters.Foreign++
		}
		return odometry, false, false
	}
	l.lastFrameTime = time.Now()
	odometry, isComplete = l.vehicle.handleFrame(f)
	if isHeartbeat && l.connectionError != nil {
		l.connectionError = nil
		l.config.Log.Infof("connected to %s, system %d, on %s", l.vehicle.status.Firmware, l.vehicle.systemID, l.config.URL)
	}
	return odometry, isComplete, true
}
