//go:build cgo

package dds

/*
#cgo CXXFLAGS: -std=c++17
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"github.com/prodr/prodr/node/internal/rmw"
)

// Version names the DDS library.
func Version() string { return C.GoString(C.shim_version()) }

// A Participant owns readers and writers. It is safe for concurrent use.
type Participant struct {
	c         *C.shim_participant
	guid      C.shim_guid
	maxSample int
	guard     rmw.Guard
}

func toGoGUID(guid C.shim_guid) GUID { return *(*GUID)(unsafe.Pointer(&guid)) }

func toCGUID(guid GUID) C.shim_guid { return *(*C.shim_guid)(unsafe.Pointer(&guid)) }

// cStrings holds C copies of strings until free is called.
type cStrings []*C.char

func (s *cStrings) add(text string) *C.char {
	*s = append(*s, C.CString(text))
	return (*s)[len(*s)-1]
}

func (s *cStrings) free() {
	for _, c := range *s {
		C.free(unsafe.Pointer(c))
	}
}

// Open joins a domain. Fast DDS's own XML profiles and discovery server apply.
func Open(cfg Config) (*Participant, error) {
	var s cStrings
	defer s.free()
	p := &Participant{maxSample: cfg.MaxSample}
	p.c = C.shim_open(C.uint32_t(cfg.Domain), s.add(cfg.UserData), C.int(cfg.Discovery), s.add(strings.Join(cfg.Peers, " ")), &p.guid)
	if p.c == nil {
		return nil, fmt.Errorf("%s could not join domain %d; is a network interface up, and is its XML profile valid?", Version(), cfg.Domain)
	}
	return p, nil
}

// GUID identifies the participant.
func (p *Participant) GUID() GUID { return toGoGUID(p.guid) }

// Close waits for running handlers and leaves the domain. A handler must not call it.
func (p *Participant) Close() {
	if p.guard.Close() {
		C.shim_close(p.c)
	}
}

// createEndpoint calls construct, one of the shim's constructors, which reports success.
func (p *Participant) createEndpoint(e Endpoint, construct func(C.shim_endpoint) bool) error {
	var s cStrings
	defer s.free()
	endpoint := C.shim_endpoint{
		topic: s.add(e.Topic), type_name: s.add(e.Type), user_data: s.add(e.UserData),
		max_sample: C.uint32_t(cmp.Or(e.MaxSample, p.maxSample)),
		reliable:   C.bool(e.QoS.Reliable), transient_local: C.bool(e.QoS.TransientLocal), depth: C.int32_t(max(1, e.QoS.Depth)),
		lifespan: C.double(e.QoS.Lifespan.Seconds()), deadline: C.double(e.QoS.Deadline.Seconds()), lease: C.double(e.QoS.Lease.Seconds()),
	}
	created := false
	if !p.guard.Do(func() { created = construct(endpoint) }) {
		return rmw.ErrClosed
	}
	if !created {
		return fmt.Errorf("cannot use DDS topic %s as %s; does the node use that name with another type?", e.Topic, e.Type)
	}
	return nil
}

// setDiscoveryNotifier makes the participant notify whenever a writer appears or leaves.
func (p *Participant) setDiscoveryNotifier(n *rmw.Notifier) {
	p.guard.Do(func() { C.shim_set_discovery_fd(p.c, C.int(n.FD)) })
}

// hasWriter reports whether a discovered writer has exactly the topic, type, reliability
// and durability of e.
func (p *Participant) hasWriter(e Endpoint) (found bool) {
	var s cStrings
	defer s.free()
	p.guard.Do(func() {
		found = bool(C.shim_has_writer(p.c, s.add(e.Topic), s.add(e.Type), C.bool(e.QoS.Reliable), C.bool(e.QoS.TransientLocal)))
	})
	return found
}

// lookUpWriter returns the durability of a discovered writer.
func (p *Participant) lookUpWriter(guid GUID) (transientLocal, found bool) {
	var durable C.bool
	p.guard.Do(func() { found = bool(C.shim_look_up_writer(p.c, toCGUID(guid), &durable)) })
	return bool(durable), found
}
