//go:build cgo && zenoh

package zenoh

/*
#cgo CXXFLAGS: -std=c++17
#cgo noescape zshim_take
#cgo nocallback zshim_take
#cgo noescape zshim_publish
#cgo nocallback zshim_publish
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/prodr/prodr/node/internal/rmw"
)

// Version names the Zenoh library.
func Version() string { return C.GoString(C.zshim_version()) }

// defaultConfig holds the settings of rmw_zenoh's default session that differ from Zenoh's,
// except for its administration space. Zenoh's own default would scout by multicast.
const defaultConfig = `{
	mode: "peer",
	connect: {endpoints: ["tcp/localhost:7447"]},
	listen: {endpoints: ["tcp/localhost:0"]},
	scouting: {
		multicast: {enabled: false},
		gossip: {target: {router: ["router", "peer"], peer: ["router"]}, autoconnect_strategy: {peer: {to_router: "always", to_peer: "greater-zid"}}},
	},
	timestamping: {enabled: true},
	transport: {
		unicast: {open_timeout: 60000, accept_timeout: 60000, accept_pending: 10000, max_sessions: 10000},
		link: {tx: {lease: 60000, keep_alive: 2}},
		shared_memory: {enabled: false},
	},
}`

// A session wraps the shim. After close, its methods fail with rmw.ErrClosed or do nothing.
type session struct {
	c     *C.zshim_session
	id    string
	guard rmw.Guard
}

// withCString passes a temporary C copy of text to call.
func withCString[T any](text string, call func(*C.char) T) T {
	c := C.CString(text)
	defer C.free(unsafe.Pointer(c))
	return call(c)
}

// openSession reads the configuration variables that rmw_zenoh would.
func openSession(warnf func(string, ...any)) (*session, error) {
	path := os.Getenv("ZENOH_SESSION_CONFIG_URI")
	config := withCString(path, func(path *C.char) *C.zshim_config {
		return withCString(defaultConfig, func(text *C.char) *C.zshim_config { return C.zshim_new_config(path, text) })
	})
	if config == nil {
		return nil, fmt.Errorf("%s cannot load the session configuration (ZENOH_SESSION_CONFIG_URI is %q)", Version(), path)
	}
	for pair := range strings.FieldsFuncSeq(os.Getenv("ZENOH_CONFIG_OVERRIDE"), func(r rune) bool { return r == ';' }) {
		key, value, _ := strings.Cut(pair, "=")
		if !withCString(strings.TrimSpace(key), func(key *C.char) C.bool {
			return withCString(value, func(value *C.char) C.bool { return C.zshim_set_config(config, key, value) })
		}) {
			warnf("ZENOH_CONFIG_OVERRIDE: ignoring %q, which is not a valid path/to/key=json5", key)
		}
	}
	var id [33]C.char
	c := C.zshim_open(config, &id[0])
	if c == nil {
		return nil, fmt.Errorf("%s could not open a session; check its configuration and, in client mode, the router", Version())
	}
	return &session{c: c, id: C.GoString(&id[0])}, nil
}

func (s *session) close() {
	if s.guard.Close() {
		C.zshim_close(s.c)
	}
}

// callWithKey calls a shim function that takes a key expression and reports success.
func (s *session) callWithKey(key string, call func(key *C.char) C.bool) error {
	succeeded := false
	if !s.guard.Do(func() { succeeded = bool(withCString(key, call)) }) {
		return rmw.ErrClosed
	}
	if !succeeded {
		return fmt.Errorf("zenoh-c rejected an operation on %s", key)
	}
	return nil
}

func (s *session) hasRouter() (found bool) {
	s.guard.Do(func() { found = bool(C.zshim_has_router(s.c)) })
	return found
}

// declareToken returns a function that withdraws the token, and may be called once.
func (s *session) declareToken(token string) (undeclare func(), err error) {
	var c *C.zshim_token
	err = s.callWithKey(token, func(key *C.char) C.bool {
		c = C.zshim_declare_token(s.c, key)
		return c != nil
	})
	return func() { s.guard.Do(func() { C.zshim_undeclare_token(s.c, c) }) }, err
}

func toCBytes(data []byte) (*C.uint8_t, C.size_t) {
	return (*C.uint8_t)(unsafe.SliceData(data)), C.size_t(len(data))
}

func toCAttachment(a attachment) C.zshim_attachment {
	return *(*C.zshim_attachment)(unsafe.Pointer(&a))
}

// A keyPublisher publishes on one key expression.
type keyPublisher struct {
	session *session
	c       *C.zshim_publisher
}

func (s *session) newPublisher(key string, qos rmw.QoS) (*keyPublisher, error) {
	p, cacheDepth := &keyPublisher{session: s}, 0
	if qos.TransientLocal {
		cacheDepth = max(1, qos.Depth)
	}
	return p, s.callWithKey(key, func(key *C.char) C.bool {
		p.c = C.zshim_new_publisher(s.c, key, C.bool(qos.Reliable), C.size_t(cacheDepth))
		return p.c != nil
	})
}

var errNotPublished = errors.New("zenoh-c rejected the sample")

func (p *keyPublisher) publish(data []byte, a attachment) error {
	err := rmw.ErrClosed
	p.session.guard.Do(func() {
		err = nil
		if bytes, size := toCBytes(data); !C.zshim_publish(p.c, bytes, size, toCAttachment(a)) {
			err = errNotPublished
		}
	})
	return err
}

func (p *keyPublisher) hasSubscriber() (found bool) {
	p.session.guard.Do(func() { found = bool(C.zshim_has_subscriber(p.c)) })
	return found
}

// A queue buffers what Zenoh's threads receive. Calls of poll must not overlap.
type queue struct {
	session *session
	c       *C.zshim_queue
	depth   int
	message message
}

// A message is a sample, a request, a reply or, with its key as Data, a token.
type message struct {
	rmw.Sample
	removed bool // the token has been withdrawn
}

func (s *session) newQueue(depth, maxSize int) (*queue, error) {
	q := &queue{session: s, depth: max(1, depth)}
	if !s.guard.Do(func() { q.c = C.zshim_new_queue(s.c, C.size_t(q.depth), C.size_t(maxSize)) }) {
		return nil, rmw.ErrClosed
	}
	return q, nil
}

// poll calls handle with the queued messages, up to the depth.
func (q *queue) poll(handle func(*message)) {
	q.session.guard.Do(func() {
		var taken C.zshim_message
		for count := 0; count < q.depth && C.zshim_take(q.c, &taken); count++ {
			data := unsafe.Slice((*byte)(taken.data), taken.size)
			q.message = message{(*attachment)(unsafe.Pointer(&taken.attachment)).toSample(data), bool(taken.removed)}
			handle(&q.message)
		}
	})
}

// receive calls handle with each message until the notifier is stopped.
func (q *queue) receive(notifier *rmw.Notifier, handle func(*message)) {
	q.session.guard.Do(func() { C.zshim_set_queue_fd(q.c, C.int(notifier.FD)) })
	notifier.Run(func() { q.poll(handle) })
}

func (q *queue) subscribe(key string, withHistory bool) error {
	return q.session.callWithKey(key, func(key *C.char) C.bool { return C.zshim_subscribe(q.session.c, q.c, key, C.bool(withHistory)) })
}

func (q *queue) unsubscribe() { q.session.guard.Do(func() { C.zshim_unsubscribe(q.c) }) }

func (q *queue) subscribeTokens(key string) error {
	return q.session.callWithKey(key, func(key *C.char) C.bool { return C.zshim_subscribe_tokens(q.session.c, q.c, key) })
}

func (q *queue) serve(key string) error {
	return q.session.callWithKey(key, func(key *C.char) C.bool { return C.zshim_serve(q.session.c, q.c, key) })
}

// sendRequest directs the replies into the queue.
func (q *queue) sendRequest(key string, data []byte, a attachment) error {
	bytes, size := toCBytes(data)
	return q.session.callWithKey(key, func(key *C.char) C.bool { return C.zshim_request(q.session.c, q.c, key, bytes, size, toCAttachment(a)) })
}

// sendReply replies to the request that is being handled.
func (q *queue) sendReply(key string, data []byte, a attachment) error {
	bytes, size := toCBytes(data)
	return q.session.callWithKey(key, func(key *C.char) C.bool { return C.zshim_reply(q.c, key, bytes, size, toCAttachment(a)) })
}
