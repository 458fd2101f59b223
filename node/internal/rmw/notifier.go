//go:build linux

package rmw

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A Notifier lets a middleware's thread wake a goroutine: the thread calls eventfd_write
// on FD. The goroutine waits in the runtime's network poller, because blocking in a C call
// keeps the runtime's monitor thread polling, which doubles the node's CPU time.
type Notifier struct {
	FD int

	file    *os.File
	stopped atomic.Bool
}

// Run calls drain once, and again after each notification, until [Notifiers.Stop].
func (n *Notifier) Run(drain func()) {
	conn, err := n.file.SyscallConn()
	if err != nil {
		return
	}
	// The poller is edge-triggered and each write to an eventfd is an edge, so the
	// counter is never read. The only error is that the file has been closed.
	_ = conn.Read(func(uintptr) bool {
		if !n.stopped.Load() {
			drain()
		}
		return n.stopped.Load()
	})
}

// Notify wakes Run.
func (n *Notifier) Notify() {
	var increment [8]byte
	binary.NativeEndian.PutUint64(increment[:], 1)
	_, _ = unix.Write(n.FD, increment[:]) // fails only if the counter overflows
}

// Notifiers owns the notifiers of one transport. The zero value is ready for use.
type Notifiers struct {
	mu      sync.Mutex
	list    []*Notifier
	stopped bool
}

// New returns a notifier that lives until Close.
func (s *Notifiers) New() (*Notifier, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return nil, ErrClosed
	}
	fd, err := unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot create an eventfd: %w", err)
	}
	n := &Notifier{FD: fd, file: os.NewFile(uintptr(fd), "eventfd")}
	s.list = append(s.list, n)
	return n, nil
}

// Stop makes every Run return.
func (s *Notifiers) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, n := range s.list {
		n.stopped.Store(true)
		n.Notify()
	}
}

// Close closes the descriptors. The middleware must no longer write to them.
func (s *Notifiers) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.list {
		_ = n.file.Close() // an eventfd buffers no data
	}
	s.list = nil
}
