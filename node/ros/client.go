package ros

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

const serverPollPeriod = 2 * time.Millisecond

// A Client calls a service, one call at a time. Servers on rmw_cyclonedds do not reply to it.
type Client[Request, Response msgs.Message] struct {
	node   *Node
	name   string
	mu     sync.Mutex
	client rmw.Client
}

// NewClient prepares to call a service. It may be used once Start has succeeded.
func NewClient[Request, Response msgs.Message](n *Node, name string) *Client[Request, Response] {
	service, err := n.describeService[Request, Response](name)
	c := &Client[Request, Response]{node: n, name: service.Name}
	if err == nil {
		c.client, err = n.transport.NewClient(service)
	}
	n.recordError(err)
	return c
}

// Call waits for the service to appear, and then for its response.
func (c *Client[Request, Response]) Call(ctx context.Context, request Request) (response Response, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for !c.client.IsServerAvailable() {
		if ctx.Err() != nil || !c.node.sleep(serverPollPeriod) {
			return response, fmt.Errorf("service %s did not appear", c.name)
		}
	}
	data, err := msgs.Encode(nil, request)
	if err != nil {
		return response, err
	}
	if data, err = c.client.Call(ctx, data); err != nil {
		return response, fmt.Errorf("service %s did not reply: %w", c.name, err)
	}
	err = msgs.Decode(data, asMessage(&response))
	return response, err
}
