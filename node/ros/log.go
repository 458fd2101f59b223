package ros

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/msgs"
)

const (
	logQueueSize    = 256 // lines per sink; more are dropped and counted
	maxLogLength    = 2000
	logFlushTimeout = 300 * time.Millisecond
)

// levelNames are those of msgs.LogDebug to msgs.LogFatal.
var levelNames = []string{"DEBUG", "INFO", "WARN", "ERROR", "FATAL"}

// A Logger writes to standard error and /rosout, in ROS's format. It never blocks:
// a sink that falls behind drops lines, and then logs their number.
type Logger struct {
	node            *Node
	name            string
	level           uint8
	console, rosout *sink // nil if disabled
	sinks           []*sink
}

type sink struct {
	lines   chan *msgs.Log
	dropped atomic.Uint64
	done    chan struct{}
}

func newLogger(n *Node, args *rosparam.Args) *Logger {
	l := &Logger{node: n, name: n.names.Logger()}
	l.level = msgs.LogDebug * uint8(1+slices.Index(levelNames, strings.ToUpper(args.LogLevel(l.name))))
	if args.StdoutLogs {
		l.console = l.addSink()
	}
	if args.RosoutLogs {
		l.rosout = l.addSink()
	}
	return l
}

func (l *Logger) addSink() *sink {
	s := &sink{lines: make(chan *msgs.Log, logQueueSize), done: make(chan struct{})}
	l.sinks = append(l.sinks, s)
	return s
}

// startSinks needs the node's transport. Lines logged earlier are queued.
func (l *Logger) startSinks() {
	if l.console != nil {
		go l.drain(l.console, func(m *msgs.Log) { printLine(os.Stderr, m) }, func() {})
	}
	if l.rosout != nil {
		p := NewPublisher[msgs.Log](l.node, "/rosout", QoS{Reliable: true, TransientLocal: true, Depth: 1000, Lifespan: 10 * time.Second})
		go l.drain(l.rosout, p.Publish, func() { p.Flush(logFlushTimeout / 2) })
	}
}

func printLine(w io.Writer, m *msgs.Log) {
	// A console that fails has nowhere to be reported.
	_, _ = fmt.Fprintf(w, "[%s] [%d.%09d] [%s]: %s\n", levelNames[m.Level/msgs.LogDebug-1], m.Stamp.Sec, m.Stamp.Nanosec, m.Name, m.Msg)
}

// drain writes the sink's lines until the node closes.
func (l *Logger) drain(s *sink, write func(*msgs.Log), flush func()) {
	defer close(s.done)
	defer flush()
	for {
		select {
		case m := <-s.lines:
			write(m)
			if len(s.lines) == 0 && s.dropped.Load() > 0 {
				write(&msgs.Log{Stamp: m.Stamp, Level: msgs.LogWarn, Name: l.name, Msg: fmt.Sprintf("%d log lines were lost", s.dropped.Swap(0))})
			}
		case <-l.node.closing:
			if len(s.lines) == 0 {
				return
			}
		}
	}
}

// close waits up to logFlushTimeout for the sinks to drain.
func (l *Logger) close() {
	deadline := time.Now().Add(logFlushTimeout)
	for _, s := range l.sinks {
		select {
		case <-s.done:
		case <-time.After(time.Until(deadline)):
		}
	}
}

// Debugf logs a detail that is hidden unless --log-level asks for it.
func (l *Logger) Debugf(format string, a ...any) { l.logf(msgs.LogDebug, format, a...) }

// Infof logs a normal event.
func (l *Logger) Infof(format string, a ...any) { l.logf(msgs.LogInfo, format, a...) }

// Warnf logs something that the user should look at.
func (l *Logger) Warnf(format string, a ...any) { l.logf(msgs.LogWarn, format, a...) }

// Errorf logs a failure.
func (l *Logger) Errorf(format string, a ...any) { l.logf(msgs.LogError, format, a...) }

func (l *Logger) logf(level uint8, format string, a ...any) {
	if level < l.level {
		return
	}
	m := &msgs.Log{Stamp: msgs.TimeAt(time.Duration(time.Now().UnixNano())), Level: level, Name: l.name}
	m.Msg = sanitizeText(fmt.Sprintf(format, a...))
	if pc, file, line, ok := runtime.Caller(2); ok {
		m.File, m.Line, m.Function = filepath.Base(file), uint32(line), runtime.FuncForPC(pc).Name()
	}
	for _, s := range l.sinks {
		select {
		case s.lines <- m:
		default:
			s.dropped.Add(1)
		}
	}
}

// sanitizeText truncates text that may quote a peer, and replaces control characters and
// invalid UTF-8, which rclpy rejects.
func sanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text[:min(len(text), maxLogLength)])
}
