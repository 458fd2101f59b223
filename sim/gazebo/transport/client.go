// Package transport speaks gz-transport, Gazebo's publish-subscribe and service
// protocol (versions 13 to 15 over ZeroMQ), in pure Go.
//
// A [Client] is one session with one simulator. It ends at the first failure,
// such as that simulator exiting; to recover, open another.
package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/user"
	"strings"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
)

// announcePeriod is the time between heartbeats, and between repeats of a client's
// advertisements and discovery requests. Gazebo drops a peer after 3 s without a heartbeat.
const announcePeriod = 250 * time.Millisecond

// Loopback is the default address: a simulator on it is reachable from this host only.
var Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Network is a gz-transport partition and interface. Both sides must use the same partition.
type Network struct {
	Partition string
	IP        netip.Addr // of the local interface
}

// NetworkFromEnv reads GZ_PARTITION, whose default is Gazebo's own, host:user,
// and GZ_IP, whose default is [Loopback].
func NetworkFromEnv() (Network, error) {
	address := cmp.Or(os.Getenv("GZ_IP"), Loopback.String())
	ip, err := netip.ParseAddr(address)
	if err != nil || !ip.Is4() {
		return Network{}, fmt.Errorf("GZ_IP is %q, expected an IPv4 address", address)
	}
	if partition := os.Getenv("GZ_PARTITION"); partition != "" {
		return Network{partition, ip}, nil
	}
	host, hostErr := os.Hostname()
	me, userErr := user.Current()
	if err := errors.Join(hostErr, userErr); err != nil {
		return Network{}, fmt.Errorf("set GZ_PARTITION, since its default is unknown: %w", err)
	}
	return Network{host + ":" + me.Username, ip}, nil
}

// Environ returns the variables that put a Gazebo process on the network.
func (n Network) Environ() []string {
	return []string{"GZ_PARTITION=" + n.Partition, "GZ_IP=" + n.IP.String()}
}

func (n Network) String() string { return strings.Join(n.Environ(), " ") }

// Client is a gz-transport process with one node. Its methods may be called
// from any goroutine.
type Client struct {
	network          Network
	id               string // UUID of the process, its node and its reply socket
	topics, services *discoverySocket
	publishAddress   string
	replyAddress     string
	providerAddress  string // differs from replyAddress, because Gazebo connects to an address only once

	ctx       context.Context
	fail      context.CancelCauseFunc
	workers   sync.WaitGroup
	replies   chan [][]byte
	callMutex sync.Mutex // one service call at a time

	mu          sync.Mutex
	changed     chan struct{}                   // closed and replaced when discovered or subscribers change
	advertised  map[string]string               // message type by topic
	requested   map[string]*discoverySocket     // the socket on which each topic or service is discovered
	discovered  map[string]announcement         // the advertisement of each requested name
	handlers    map[string]func([]byte)         // by topic
	providers   map[string]provider             // by service
	subscribers map[*connection]map[string]bool // the topics that each peer subscribes to
	connections map[string]*connection          // by address
}

// Open joins a network. The client lives until it fails or is closed.
func Open(network Network) (_ *Client, err error) {
	c := &Client{
		network:     network,
		id:          rand.Text(),
		replies:     make(chan [][]byte, 1),
		changed:     make(chan struct{}),
		advertised:  map[string]string{},
		requested:   map[string]*discoverySocket{},
		discovered:  map[string]announcement{},
		handlers:    map[string]func([]byte){},
		providers:   map[string]provider{},
		subscribers: map[*connection]map[string]bool{},
		connections: map[string]*connection{},
	}
	c.ctx, c.fail = context.WithCancelCause(context.Background())
	defer func() {
		if err != nil {
			c.Close()
			err = fmt.Errorf("joining Gazebo's network (%s): %w", network, err)
		}
	}()
	if c.topics, err = openDiscoverySocket(network.IP, topicPort); err != nil {
		return nil, err
	}
	c.closeOnExit(c.topics)
	if c.services, err = openDiscoverySocket(network.IP, servicePort); err != nil {
		return nil, err
	}
	c.closeOnExit(c.services)
	if c.publishAddress, err = c.listen(zmq4.Pub, c.serveSubscriber); err != nil {
		return nil, err
	}
	if c.replyAddress, err = c.listen(zmq4.Router, c.receiveReplies); err != nil {
		return nil, err
	}
	if c.providerAddress, err = c.listen(zmq4.Router, c.serveRequests); err != nil {
		return nil, err
	}
	c.spawn(func() error { return c.topics.listen(c.handleAnnouncement) })
	c.spawn(func() error { return c.services.listen(c.handleAnnouncement) })
	c.spawn(c.announcePeriodically)
	return c, nil
}

// Done is closed when the session has ended.
func (c *Client) Done() <-chan struct{} { return c.ctx.Done() }

// Err returns the cause of the session's end, or nil.
func (c *Client) Err() error { return context.Cause(c.ctx) }

// Close ends the session. No handler runs after it has returned.
func (c *Client) Close() {
	if c.topics != nil && c.Err() == nil {
		// Best effort: without it Gazebo drops the client after its heartbeat timeout.
		_ = c.topics.send(announcement{kind: bye, process: c.id})
	}
	c.fail(net.ErrClosed)
	c.workers.Wait()
}

// spawn runs work in the background. Its error ends the session.
func (c *Client) spawn(work func() error) {
	c.workers.Add(1)
	go func() {
		defer c.workers.Done()
		if err := work(); err != nil {
			c.fail(err)
		}
	}()
}

// closeOnExit closes a socket when the session ends, unless release is called first.
func (c *Client) closeOnExit(socket io.Closer) (release func() bool) {
	return context.AfterFunc(c.ctx, func() { _ = socket.Close() })
}

// qualifyName returns a topic's or a service's name on the wire.
func (c *Client) qualifyName(name string) string {
	return "@/" + strings.Trim(c.network.Partition, "/") + "@" + name
}

// updateState changes the client's tables and wakes the callers of waitUntil.
func (c *Client) updateState(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

// waitUntil blocks until ready, which is called under the lock, returns true.
func (c *Client) waitUntil(ctx context.Context, ready func() bool) error {
	for {
		c.mu.Lock()
		ok, changed := ready(), c.changed
		c.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.Done():
			return c.Err()
		}
	}
}

func (c *Client) announcePeriodically() error {
	ticker := time.NewTicker(announcePeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := c.announce(); err != nil {
				return err
			}
		case <-c.Done():
			return nil
		}
	}
}

// announce sends a heartbeat, the advertisements, and the pending discovery requests.
func (c *Client) announce() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.topics.send(announcement{kind: heartbeat, process: c.id})
	for topic, msgType := range c.advertised {
		err = errors.Join(err, c.topics.send(announcement{
			kind: advertise, process: c.id, node: c.id, topic: topic, address: c.publishAddress, msgType: msgType,
		}))
	}
	for name, p := range c.providers {
		err = errors.Join(err, c.services.send(announcement{
			kind: advertise, process: c.id, node: c.id, topic: name, address: c.providerAddress, msgType: p.Request, replyType: p.Reply,
		}))
	}
	for name, socket := range c.requested {
		if _, ok := c.discovered[name]; !ok {
			err = errors.Join(err, socket.send(announcement{kind: subscribe, process: c.id, topic: name}))
		}
	}
	return err
}

// handleAnnouncement stores the first advertisement of each requested name. Publishers
// repeat theirs every second, and a repeat renews the registration, in case
// the datagram that carried it was lost.
func (c *Client) handleAnnouncement(a announcement) (err error) {
	if a.kind != advertise || a.process == c.id {
		return nil
	}
	c.updateState(func() {
		known, ok := c.discovered[a.topic]
		switch {
		case !ok && c.requested[a.topic] != nil:
			c.discovered[a.topic] = a
		case known.process == a.process && c.handlers[a.topic] != nil:
			err = c.register(a)
		}
	})
	return err
}

// discover waits for the advertisement of a topic or a service.
func (c *Client) discover(ctx context.Context, socket *discoverySocket, name string) (a announcement, err error) {
	c.mu.Lock()
	a, ok := c.discovered[name]
	c.requested[name] = socket
	c.mu.Unlock()
	if ok {
		return a, nil
	}
	if err := c.announce(); err != nil {
		return a, err
	}
	err = c.waitUntil(ctx, func() bool { a, ok = c.discovered[name]; return ok })
	return a, err
}
