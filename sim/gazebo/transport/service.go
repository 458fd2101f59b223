package transport

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/go-zeromq/zmq4"
)

// The number of frames in a request and in a reply.
const (
	requestFrameCount = 8
	replyFrameCount   = 5
)

// Service is a service's name and the protobuf types of its two messages.
type Service struct {
	Name           string
	Request, Reply string
}

// Call waits for a provider of the service, sends it an encoded request and
// returns the encoded reply.
func (c *Client) Call(ctx context.Context, service Service, request []byte) ([]byte, error) {
	c.callMutex.Lock()
	defer c.callMutex.Unlock()
	name := c.qualifyName(service.Name)
	server, err := c.discover(ctx, c.services, name)
	if err != nil {
		return nil, fmt.Errorf("waiting for the service %s: %w", service.Name, err)
	}
	// Replies do not come back this way: the provider dials our reply address.
	l, err := c.dial(ctx, server.address, zmq4.Dealer, func([][]byte) {})
	if err != nil {
		return nil, err
	}
	id, call := []byte(c.id), rand.Text()
	err = l.send([][]byte{
		[]byte(name), []byte(c.replyAddress), id, id, []byte(call), request, []byte(service.Request), []byte(service.Reply),
	})
	if err != nil {
		return nil, fmt.Errorf("calling %s: %w", service.Name, err)
	}
	for {
		select {
		case reply := <-c.replies: // name, node, call, data, success
			if len(reply) != replyFrameCount || string(reply[2]) != call {
				continue
			}
			if string(reply[4]) != "1" {
				return nil, fmt.Errorf("%s refused the request", service.Name)
			}
			return reply[3], nil
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for the reply of %s: %w", service.Name, context.Cause(ctx))
		case <-c.Done():
			return nil, c.Err()
		}
	}
}

// CallIdempotent is Call for a request that may be executed twice. It repeats the request until a reply
// arrives: a provider discards its first reply if it has not connected to the caller within 100 ms.
func (c *Client) CallIdempotent(ctx context.Context, service Service, request []byte) ([]byte, error) {
	if _, err := c.discover(ctx, c.services, c.qualifyName(service.Name)); err != nil {
		return nil, fmt.Errorf("waiting for the service %s: %w", service.Name, err)
	}
	for timeout := 2 * time.Second; ; timeout *= 2 {
		attempt, cancel := context.WithTimeout(ctx, timeout)
		reply, err := c.Call(attempt, service, request)
		timedOut := attempt.Err() != nil && ctx.Err() == nil
		if cancel(); err == nil || !timedOut {
			return reply, err
		}
	}
}

// provider is a service that the client serves.
type provider struct {
	Service
	handle func(request []byte) (reply []byte)
}

// Serve advertises a service. handle receives each encoded request and returns the encoded reply.
func (c *Client) Serve(service Service, handle func(request []byte) (reply []byte)) error {
	c.updateState(func() { c.providers[c.qualifyName(service.Name)] = provider{service, handle} })
	return c.announce()
}

// handleRequest replies to a request, whose frames are those that Call sends.
func (c *Client) handleRequest(frames [][]byte) error {
	name, replyAddress, node, call, request := frames[0], frames[1], frames[3], frames[4], frames[5]
	c.mu.Lock()
	p, served := c.providers[string(name)]
	c.mu.Unlock()
	if !served {
		return nil
	}
	reply := p.handle(request)
	l, err := c.dial(c.ctx, string(replyAddress), zmq4.Dealer, func([][]byte) {})
	if err != nil {
		return err
	}
	return l.send([][]byte{name, node, call, reply, []byte("1")})
}

// serveRequests handles a peer's requests, until it disconnects or sends an invalid one.
func (c *Client) serveRequests(l *connection) {
	for {
		if frames, err := l.receive(); err != nil || len(frames) != requestFrameCount || c.handleRequest(frames) != nil {
			return
		}
	}
}

// receiveReplies passes a provider's replies to Call, until it disconnects.
func (c *Client) receiveReplies(l *connection) {
	for {
		frames, err := l.receive()
		if err != nil {
			return
		}
		select {
		case c.replies <- frames:
		case <-c.Done():
			return
		}
	}
}
