package transport

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/go-zeromq/zmq4"
)

// listen serves each peer that connects, and returns the address to advertise.
// A disconnect or a protocol error closes only that peer's connection.
func (c *Client) listen(kind zmq4.SocketType, serve func(*connection)) (string, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: c.network.IP.AsSlice()})
	if err != nil {
		return "", err
	}
	c.closeOnExit(listener)
	c.spawn(func() error {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return err
			}
			c.spawn(func() error {
				defer c.closeOnExit(conn)()
				if l, err := openConnection(conn, kind, c.id, true); err == nil {
					serve(l)
				}
				_ = conn.Close()
				return nil
			})
		}
	})
	return "tcp://" + listener.Addr().String(), nil
}

// dial returns the connection to an advertised address, opening it on first
// use. Each message from it goes to receive, and losing it ends the session.
func (c *Client) dial(ctx context.Context, address string, kind zmq4.SocketType, receive func([][]byte)) (*connection, error) {
	c.mu.Lock()
	l := c.connections[address]
	c.mu.Unlock()
	if l != nil {
		return l, nil
	}
	peer, err := netip.ParseAddrPort(strings.TrimPrefix(address, "tcp://"))
	if err != nil || (c.network.IP.IsLoopback() && !peer.Addr().IsLoopback()) {
		return nil, fmt.Errorf("the simulator advertises %q, which is not on the network of GZ_IP=%s", address, c.network.IP)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp4", peer.String())
	if err != nil {
		return nil, err
	}
	c.closeOnExit(conn)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// Anonymous: a provider routes by identity, and ours belongs to the reply socket.
	if l, err = openConnection(conn, kind, "", false); err != nil {
		return nil, err
	}
	c.updateState(func() { c.connections[address] = l })
	c.spawn(func() error {
		for {
			frames, err := l.receive()
			if err != nil {
				return fmt.Errorf("lost the connection to Gazebo: %w", err)
			}
			receive(frames)
		}
	})
	return l, nil
}
