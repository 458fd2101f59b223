//go:build cgo && zenoh

package zenoh

import (
	"context"
	"errors"

	"github.com/prodr/prodr/node/internal/rmw"
)

var serviceQoS = rmw.QoS{Reliable: true, Depth: rmw.ServiceDepth}

type server struct {
	key      string
	queue    *queue
	notifier *rmw.Notifier
	warnf    func(string, ...any)
}

func (t *transport) NewServer(service rmw.Service) (_ rmw.Server, err error) {
	e := newEndpoint(t.cfg, service.Name, service.Type)
	s := &server{key: e.formatKey(t.cfg.Domain), warnf: t.cfg.Warnf}
	if s.queue, s.notifier, err = t.newQueue(rmw.ServiceDepth, service.Request.MaxSize); err != nil {
		return nil, err
	}
	if err := s.queue.serve(s.key); err != nil {
		return nil, err
	}
	if _, _, err := t.declareEntity(kindServer, e, serviceQoS); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *server) Serve(handle func(request []byte) (reply []byte)) {
	s.queue.receive(s.notifier, func(request *message) {
		reply := handle(request.Data)
		if reply == nil {
			return
		}
		if err := s.queue.sendReply(s.key, reply, newAttachment(request.Publisher, request.Sequence)); err != nil && !errors.Is(err, rmw.ErrClosed) {
			s.warnf("cannot reply to a request: %v", err)
		}
	})
}

type client struct {
	transport    *transport
	endpoint     endpoint
	gid          rmw.GID
	queue        *queue
	replies      rmw.Replies
	lastSequence int64
}

func (t *transport) NewClient(service rmw.Service) (rmw.Client, error) {
	q, notifier, err := t.newQueue(rmw.ServiceDepth, service.Response.MaxSize)
	if err != nil {
		return nil, err
	}
	c := &client{transport: t, endpoint: newEndpoint(t.cfg, service.Name, service.Type), queue: q, replies: rmw.NewReplies()}
	if c.gid, _, err = t.declareEntity(kindClient, c.endpoint, serviceQoS); err != nil {
		return nil, err
	}
	t.goroutines.Go(func() { q.receive(notifier, func(reply *message) { c.replies.Add(reply.Sequence, reply.Data) }) })
	return c, nil
}

func (c *client) IsServerAvailable() bool {
	return c.transport.graph.countEntities(kindServer, c.endpoint) > 0
}

func (c *client) Call(ctx context.Context, request []byte) ([]byte, error) {
	c.lastSequence++
	if err := c.queue.sendRequest(c.endpoint.formatKey(c.transport.cfg.Domain), request, newAttachment(c.gid, c.lastSequence)); err != nil {
		return nil, err
	}
	return c.replies.Wait(ctx, c.transport.closing, c.lastSequence)
}
