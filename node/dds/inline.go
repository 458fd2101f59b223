//go:build cgo

package dds

// #include <stdint.h>
import "C"

import (
	"runtime"
	"runtime/cgo"
	"sync"
	"time"
)

// minInlineGap separates samples that arrive live from a backlog in the socket's buffer.
const minInlineGap = 500 * time.Microsecond

// yieldInterval keeps the receiving thread within the Go runtime's time slice of 10 ms. The runtime
// counts successive callbacks as one slice. Once that is over, it preempts the next callback before
// its handler has run, and its monitor thread polls every 20 µs again.
const yieldInterval = 5 * time.Millisecond

// An inlineDispatcher runs a subscription's handler on the receiving thread, which saves waking a
// second one. The socket is not read meanwhile. So a sample that closely follows the previous one
// goes to the subscription's goroutine: the thread then drains a backlog at full speed, and the
// reader's depth discards the stale samples.
type inlineDispatcher struct {
	tryPoll func() bool // returns false if the handler is already running
	notify  func()      // wakes the subscription's goroutine

	mu           sync.Mutex // each socket has a thread of its own
	lastDispatch time.Time  // its end
	lastYield    time.Time
}

func (d *inlineDispatcher) dispatch() {
	if !d.mu.TryLock() {
		d.notify()
		return
	}
	defer d.mu.Unlock()
	if time.Since(d.lastDispatch) < minInlineGap || !d.tryPoll() {
		d.notify()
	}
	if d.lastDispatch = time.Now(); d.lastDispatch.Sub(d.lastYield) > yieldInterval {
		d.lastYield = d.lastDispatch
		runtime.Gosched()
	}
}

//export dispatchInline
func dispatchInline(handle C.uintptr_t) { cgo.Handle(handle).Value().(*inlineDispatcher).dispatch() }
