//go:build cgo

package dds

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

const (
	matchTimeout = 5 * time.Second
	pollPeriod   = 2 * time.Millisecond

	// rmw_cyclonedds puts a client ID and a sequence number after the CDR header of a
	// request, and expects them in the reply. rmw_fastrtps carries them in the related
	// sample identity, which Cyclone leaves zero.
	cycloneIDSize = 16
)

func newServiceEndpoints(service rmw.Service) (requests, replies Endpoint) {
	qos := QoS{Reliable: true, Depth: rmw.ServiceDepth}
	return newEndpoint("rq"+service.Name+"Request", service.Request, qos), newEndpoint("rr"+service.Name+"Reply", service.Response, qos)
}

// A server replies to clients of rmw_fastrtps and rmw_cyclonedds. It sends each reply from a
// goroutine of its own, so that a client that has left delays no other.
type server struct {
	transport *transport
	name      string
	reader    *reader
	writer    Writer
	notifier  *rmw.Notifier
	semaphore chan struct{}       // bounds the replies in progress
	primed    map[GUID]*sync.Once // by Cyclone request writer
}

func (t *transport) NewServer(service rmw.Service) (_ rmw.Server, err error) {
	requests, replies := newServiceEndpoints(service)
	s := &server{transport: t, name: service.Name, semaphore: make(chan struct{}, rmw.ServiceDepth), primed: map[GUID]*sync.Once{}}
	if s.notifier, err = t.notifiers.New(); err != nil {
		return nil, err
	}
	if s.writer, err = t.newWriter(replies); err != nil {
		return nil, err
	}
	if s.reader, err = t.newReader(requests); err != nil {
		return nil, err
	}
	s.reader.setNotifier(s.notifier, 0)
	return s, nil
}

func (s *server) Serve(handle func(request []byte) (reply []byte)) {
	s.notifier.Run(func() {
		s.reader.poll(func(request *sample) {
			payload, cycloneID := splitRequest(request)
			if reply := handle(payload); reply != nil {
				s.sendReply(reply, SampleID{request.Publisher, request.Sequence}, request.related.Writer, cycloneID)
			}
		})
	})
}

// splitRequest returns the bare request and, if it is from Cyclone, its ID.
func splitRequest(request *sample) (payload, cycloneID []byte) {
	const end = msgs.HeaderSize + cycloneIDSize
	switch data := request.Data; {
	case request.related.Writer != GUID{}:
		return data, nil
	case len(data) < end:
		return nil, nil
	default:
		return slices.Concat(data[:msgs.HeaderSize], data[end:]), slices.Clone(data[msgs.HeaderSize:end])
	}
}

func (s *server) sendReply(reply []byte, request SampleID, replyReader GUID, cycloneID []byte) {
	var primeOnce *sync.Once
	if cycloneID != nil {
		if len(s.primed) > 8*rmw.ServiceDepth {
			clear(s.primed) // priming a client twice is harmless
		}
		if s.primed[request.Writer] == nil {
			s.primed[request.Writer] = new(sync.Once)
		}
		primeOnce = s.primed[request.Writer]
	}
	s.semaphore <- struct{}{}
	s.transport.goroutines.Go(func() {
		defer func() { <-s.semaphore }()
		if cycloneID == nil {
			s.waitForReader(replyReader, request.Writer)
			s.writeReply(reply, SampleID{Writer: replyReader, Sequence: request.Sequence})
			return
		}
		primeOnce.Do(func() { s.primeCycloneClient(request.Writer, reply) })
		s.writeReply(slices.Insert(reply, msgs.HeaderSize, cycloneID...), SampleID{})
	})
}

// primeCycloneClient prepares a new client for its first reply. Its reader skips all that
// the first heartbeat covers, and Fast DDS may send that heartbeat along with the reply.
// So it is first sent a reply with an ID of zero, which no client accepts.
func (s *server) primeCycloneClient(requestWriter GUID, reply []byte) {
	replyReader := requestWriter // Cyclone creates the reader next, so its number is known
	binary.BigEndian.PutUint32(replyReader[PrefixSize:], binary.BigEndian.Uint32(requestWriter[PrefixSize:])+0x101)
	s.waitForReader(replyReader, requestWriter)
	s.writeReply(slices.Concat(reply[:msgs.HeaderSize], make([]byte, cycloneIDSize), reply[msgs.HeaderSize:]), SampleID{})
	s.transport.sleep(10 * time.Millisecond)
	s.writer.Flush(250 * time.Millisecond)
}

// waitForReader waits until a reply would reach the client: until replyReader is matched
// or, after a tenth of matchTimeout, any reader of its participant.
func (s *server) waitForReader(replyReader, requestWriter GUID) {
	for start := time.Now(); s.writer.CountReaders(replyReader[:]) == 0; {
		elapsed := time.Since(start)
		if elapsed > matchTimeout/10 && s.writer.CountReaders(requestWriter[:PrefixSize]) > 0 {
			return
		}
		if elapsed > matchTimeout || !s.transport.sleep(pollPeriod) {
			return
		}
	}
}

func (s *server) writeReply(reply []byte, related SampleID) {
	if err := s.writer.Write(reply, related); err != nil && !errors.Is(err, rmw.ErrClosed) {
		s.transport.cfg.Warnf("cannot reply to a request to %s: %v", s.name, err)
	}
}
