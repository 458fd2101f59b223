//go:build cgo

package dds

import (
	"context"

	"github.com/prodr/prodr/node/internal/rmw"
)

// A client follows the convention of rmw_fastrtps, which rmw_cyclonedds servers do not support.
type client struct {
	transport    *transport
	reader       *reader
	writer       Writer
	replies      rmw.Replies
	lastSequence int64 // of the last request written
}

func (t *transport) NewClient(service rmw.Service) (_ rmw.Client, err error) {
	requests, replies := newServiceEndpoints(service)
	c := &client{transport: t, replies: rmw.NewReplies()}
	if c.reader, err = t.newReader(replies); err != nil {
		return nil, err
	}
	if c.writer, err = t.newWriter(requests); err != nil {
		return nil, err
	}
	return c, t.receiveInBackground(c.reader, c.queueReply)
}

func (c *client) queueReply(reply *sample) {
	if reply.related.Writer == c.reader.guid { // or else it is another client's
		c.replies.Add(reply.related.Sequence, reply.Data)
	}
}

func (c *client) IsServerAvailable() bool {
	return c.writer.CountReaders(nil) > 0 && c.reader.countWriters() > 0
}

func (c *client) Call(ctx context.Context, request []byte) ([]byte, error) {
	if err := c.writer.Write(request, SampleID{Writer: c.reader.guid}); err != nil {
		return nil, err
	}
	c.lastSequence++
	return c.replies.Wait(ctx, c.transport.closing, c.lastSequence)
}
