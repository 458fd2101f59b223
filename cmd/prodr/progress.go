package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// progress shows how far a long task is. A task that ends within a second prints nothing. On a
// terminal it rewrites one line; elsewhere it prints a line every five seconds.
type progress struct {
	mutex      sync.Mutex
	output     io.Writer
	label      string
	isTerminal bool
	nextUpdate time.Time
	hasPrinted bool
}

func newProgress(output io.Writer, label string) *progress {
	p := &progress{output: output, label: label, nextUpdate: time.Now().Add(time.Second)}
	if file, isFile := output.(*os.File); isFile {
		info, err := file.Stat()
		p.isTerminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return p
}

// update reports the fraction of the task that is done. It is safe for concurrent use.
func (p *progress) update(fraction float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	now := time.Now()
	if now.Before(p.nextUpdate) {
		return
	}
	format, interval := "%s: %.0f%%\n", 5*time.Second
	if p.isTerminal {
		format, interval = "\r%s: %3.0f%%", 200*time.Millisecond
	}
	_, _ = fmt.Fprintf(p.output, format, p.label, 100*fraction) // The task matters more than its display.
	p.nextUpdate, p.hasPrinted = now.Add(interval), true
}

// updateCount is update for a task of countable parts.
func (p *progress) updateCount(done, total int) { p.update(float64(done) / float64(max(total, 1))) }

// finish erases the line on a terminal.
func (p *progress) finish() {
	if p.isTerminal && p.hasPrinted {
		_, _ = fmt.Fprint(p.output, "\r\x1b[K")
	}
}
