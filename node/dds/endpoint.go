//go:build cgo

package dds

/*
#cgo nocallback shim_take
#cgo noescape shim_write
#cgo nocallback shim_write
#include "shim.h"
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"time"
	"unsafe"

	"github.com/prodr/prodr/node/internal/rmw"
)

// A sample is one payload with its encapsulation header.
type sample struct {
	rmw.Sample
	related SampleID // zero unless the writer gave one
}

// A reader receives one topic. Calls of poll, hasData and close must not overlap.
type reader struct {
	participant *Participant
	c           *C.shim_reader
	guid        GUID
	depth       int
	sample      sample
}

func (p *Participant) newReader(e Endpoint) (*reader, error) {
	r := &reader{participant: p, depth: max(1, e.QoS.Depth)}
	var guid C.shim_guid
	if err := p.createEndpoint(e, func(endpoint C.shim_endpoint) bool {
		r.c = C.shim_new_reader(p.c, endpoint, &guid)
		return r.c != nil
	}); err != nil {
		return nil, err
	}
	r.guid = toGoGUID(guid)
	return r, nil
}

// setNotifier makes the reader notify now, and whenever a sample arrives.
// inline is 0, or the handle of an inlineDispatcher that is called instead where possible.
func (r *reader) setNotifier(n *rmw.Notifier, inline cgo.Handle) {
	r.participant.guard.Do(func() { C.shim_set_reader_fd(r.c, C.int(n.FD), C.uintptr_t(inline)) })
}

func (r *reader) countWriters() (count int) {
	r.participant.guard.Do(func() { count = int(C.shim_count_writers(r.c)) })
	return count
}

// poll calls handle with the queued samples, up to the depth. A sample that it leaves
// queued arrived during the call, and so has notified again.
func (r *reader) poll(handle func(*sample)) {
	r.participant.guard.Do(func() {
		for range r.depth {
			taken := C.shim_take(r.c)
			if taken == nil {
				return
			}
			r.sample = sample{
				Data:      unsafe.Slice((*byte)(taken.data), taken.size),
				Publisher: toGoGUID(taken.id.writer), Sequence: int64(taken.id.sequence),
				SourceTime: time.Unix(0, int64(taken.source_time)),
				related:    SampleID{toGoGUID(taken.related.writer), int64(taken.related.sequence)},
			}
			handle(&r.sample)
		}
	})
}

func (r *reader) hasData() (queued bool) {
	r.participant.guard.Do(func() { queued = bool(C.shim_has_data(r.c)) })
	return queued
}

func (r *reader) close() {
	r.participant.guard.Do(func() { C.shim_delete_reader(r.participant.c, r.c) })
}

type writer struct {
	participant *Participant
	c           *C.shim_writer
	guid        C.shim_guid
}

// NewWriter returns a writer that lives until the participant is closed.
func (p *Participant) NewWriter(e Endpoint) (Writer, error) {
	w := &writer{participant: p}
	if err := p.createEndpoint(e, func(endpoint C.shim_endpoint) bool {
		w.c = C.shim_new_writer(p.c, endpoint, &w.guid)
		return w.c != nil
	}); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) GUID() GUID { return toGoGUID(w.guid) }

func (w *writer) CountReaders(prefix []byte) (count int) {
	var guid GUID
	length := copy(guid[:], prefix)
	w.participant.guard.Do(func() { count = int(C.shim_count_readers(w.c, toCGUID(guid), C.int(length))) })
	return count
}

var errNotWritten = errors.New("DDS rejected the sample")

func (w *writer) Write(data []byte, related SampleID) error {
	id := C.shim_sample_id{writer: toCGUID(related.Writer), sequence: C.int64_t(related.Sequence)}
	err := rmw.ErrClosed
	w.participant.guard.Do(func() {
		err = nil
		if !C.shim_write(w.c, (*C.uint8_t)(unsafe.SliceData(data)), C.uint32_t(len(data)), id) {
			err = errNotWritten
		}
	})
	return err
}

func (w *writer) Flush(timeout time.Duration) (acknowledged bool) {
	w.participant.guard.Do(func() { acknowledged = bool(C.shim_flush(w.c, C.double(timeout.Seconds()))) })
	return acknowledged
}
