package flightlog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prodr/prodr/internal/outfile"
)

const (
	// queueCapacity is the maximum backlog in rows: 8 s at 1 kHz.
	queueCapacity = 8192
	// flushPeriod bounds what a killed process loses.
	flushPeriod = 200 * time.Millisecond
	// syncPeriod bounds what a power cut loses.
	syncPeriod = time.Second
)

// file is the part of [os.File] that a Writer uses.
type file interface {
	io.WriteCloser
	Sync() error
}

// Writer records a flight without delaying it: rows wait in a queue, and a
// goroutine of its own formats and writes them.
//
// Record, Write and Close belong to one goroutine; the other methods may be
// called from any.
type Writer struct {
	path   string
	layout Layout
	file   file
	text   []byte // the buffer of flush

	// The queue is a ring with one producer and one consumer.
	queue           []queuedRow
	queued, written atomic.Uint64
	dropped         atomic.Uint64
	failure         atomic.Pointer[error]

	flushRequested, spaceAvailable, closing chan struct{}
	running                                 sync.WaitGroup
	closed                                  bool
}

type queuedRow struct {
	numbers  []float64
	status   string
	grounded bool
	phase    string
	details  []float64 // NaN for an empty cell
}

// Create starts a log at path. It never overwrites: if path exists, the log gets
// a numbered name beside it, which [Writer.Path] returns.
func Create(path string, layout Layout) (*Writer, error) {
	if layout.States < 1 || layout.Inputs < 1 {
		return nil, fmt.Errorf("flight log: %d states and %d inputs, expected at least one of each", layout.States, layout.Inputs)
	}
	f, err := outfile.CreateUnique(path)
	if err != nil {
		return nil, fmt.Errorf("flight log: %w", err)
	}
	return startWriter(f, f.Name(), layout)
}

func startWriter(f file, path string, layout Layout) (*Writer, error) {
	numeric := layout.listNumericColumns()
	details := layout.listDetailColumns()
	header := append(slices.Clone(numeric), statusColumn, groundedColumn, kindColumn)
	if layout.Quadrotor {
		header = append(header, phaseColumn)
	}
	header = append(append(header, details...), versionColumn)
	if err := csv.NewWriter(f).WriteAll([][]string{header}); err != nil {
		return nil, fmt.Errorf("flight log: %w", errors.Join(err, f.Close()))
	}
	w := &Writer{
		path: path, layout: layout, file: f, queue: make([]queuedRow, queueCapacity),
		flushRequested: make(chan struct{}, 1), spaceAvailable: make(chan struct{}, 1), closing: make(chan struct{}),
	}
	width := len(numeric) + len(details)
	numbers := make([]float64, queueCapacity*width)
	for i := range w.queue {
		w.queue[i].numbers, w.queue[i].details = numbers[i*width:][:len(numeric)], numbers[i*width+len(numeric):][:len(details)]
	}
	w.running.Add(2)
	go w.runPeriodically(flushPeriod, w.flushRequested, w.flush)
	// A separate goroutine, so that a slow sync does not delay the flushes.
	go w.runPeriodically(syncPeriod, nil, f.Sync)
	return w, nil
}

// Record queues a copy of row. It never blocks and never allocates: if the disk
// has fallen too far behind, or has failed, the row is counted in Dropped.
func (w *Writer) Record(row Row) {
	if w.closed || w.countPendingRows() == queueCapacity || w.failure.Load() != nil {
		w.dropped.Add(1)
		return
	}
	slot := &w.queue[w.queued.Load()%queueCapacity]
	slot.status, slot.grounded, slot.numbers[0] = row.Status, row.Grounded, row.Time
	rest, values := slot.numbers[1:], row.listVectors()
	for i, v := range w.layout.listVectors() {
		clear(rest[copy(rest[:v.length], values[i]):v.length])
		rest = rest[v.length:]
	}
	slot.storeDetails(row.Details, w.layout)
	w.queued.Add(1)
	if w.countPendingRows() == queueCapacity/4 {
		notify(w.flushRequested)
	}
}

func (r *queuedRow) storeDetails(details *Details, layout Layout) {
	r.phase = ""
	if fillNaN(r.details); details == nil {
		return
	}
	r.phase = details.Phase
	rest, values := r.details, details.listVectors()
	for i, v := range layout.listDetailVectors() {
		copy(rest[:v.length], values[i])
		rest = rest[v.length:]
	}
}

// Write is Record for a simulation that is faster than the disk: it waits for space in
// the queue, so no row is dropped. It returns what Err returns.
func (w *Writer) Write(row Row) error {
	for !w.closed && w.countPendingRows() == queueCapacity && w.Err() == nil {
		notify(w.flushRequested)
		<-w.spaceAvailable
	}
	w.Record(row)
	return w.Err()
}

// Path returns the name of the file being written.
func (w *Writer) Path() string { return w.path }

// Dropped returns how many rows did not reach the file.
func (w *Writer) Dropped() uint64 { return w.dropped.Load() }

// Err returns the error that stopped the log, such as a full disk, or nil.
func (w *Writer) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Close writes the rows still queued and closes the file. It returns the first
// error that occurred.
func (w *Writer) Close() error {
	if !w.closed {
		w.closed = true
		close(w.closing)
		w.running.Wait()
		w.recordError(errors.Join(w.flush(), w.file.Sync(), w.file.Close()))
	}
	return w.Err()
}

func (w *Writer) countPendingRows() uint64 { return w.queued.Load() - w.written.Load() }

// runPeriodically runs job each period and on each trigger, until the log is closed.
func (w *Writer) runPeriodically(period time.Duration, trigger <-chan struct{}, job func() error) {
	defer w.running.Done()
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-trigger:
		case <-w.closing:
			return
		}
		w.recordError(job())
	}
}

// flush writes the queued rows to the operating system, as whole lines in one
// write. After a failure it discards them: the file may end within a line.
func (w *Writer) flush() error {
	from, to := w.written.Load(), w.queued.Load()
	defer notify(w.spaceAvailable)
	defer w.written.Store(to)
	if from == to || w.Err() != nil {
		w.dropped.Add(to - from)
		return nil
	}
	w.text = w.text[:0]
	for i := from; i < to; i++ {
		w.text = w.appendRow(w.text, &w.queue[i%queueCapacity])
	}
	n, err := w.file.Write(w.text)
	w.dropped.Add(uint64(bytes.Count(w.text[n:], []byte{'\n'})))
	return err
}

// appendRow formats a row without allocating, so that recording starts no garbage collection in the control process.
func (w *Writer) appendRow(text []byte, row *queuedRow) []byte {
	text = strconv.AppendFloat(text, row.numbers[0], 'f', -1, 64)
	for _, x := range row.numbers[1:] {
		text = strconv.AppendFloat(append(text, ','), x, 'g', -1, 64)
	}
	grounded := "0"
	if row.grounded {
		grounded = "1"
	}
	text = appendCells(text, row.status, grounded, w.layout.getKind())
	if w.layout.Quadrotor {
		text = appendCells(text, row.phase)
	}
	for _, x := range row.details {
		if text = append(text, ','); !math.IsNaN(x) {
			text = strconv.AppendFloat(text, x, 'g', 9, 64)
		}
	}
	return append(strconv.AppendInt(append(text, ','), Version, 10), '\n')
}

// appendCells appends each cell after a comma, quoted as CSV requires.
func appendCells(text []byte, cells ...string) []byte {
	for _, cell := range cells {
		if strings.ContainsAny(cell, ",\"\r\n") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		text = append(append(text, ','), cell...)
	}
	return text
}

func (w *Writer) recordError(err error) {
	if err != nil {
		wrapped := fmt.Errorf("flight log: %w", err)
		w.failure.CompareAndSwap(nil, &wrapped)
	}
}

// notify sends, without blocking, to a channel of capacity one.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
