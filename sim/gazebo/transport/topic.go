package transport

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zeromq/zmq4"
)

// The first byte of a ZeroMQ subscriber's message to its publisher.
const subscribeByte = 1

// Topic is a topic's name and the protobuf type of its messages.
type Topic struct {
	Name string // such as /quad/odom
	Type string // such as gz.msgs.Odometry
}

// Message is an encoded protobuf message on a topic.
type Message struct {
	Topic Topic
	Data  []byte
}

// Subscribe waits for a publisher of the topic and asks it for its messages.
// Handlers of one publishing process run on one goroutine, in the order of
// publication, and must not block. Subscriptions take effect in order, so a
// message on a later one shows that the earlier ones are active.
func (c *Client) Subscribe(ctx context.Context, topic Topic, handle func(data []byte)) error {
	name := c.qualifyName(topic.Name)
	publisher, err := c.discover(ctx, c.topics, name)
	if err != nil {
		return fmt.Errorf("waiting for a publisher of %s: %w", topic.Name, err)
	}
	if publisher.msgType != topic.Type {
		return fmt.Errorf("%s carries %q, expected %s", topic.Name, publisher.msgType, topic.Type)
	}
	l, err := c.dial(ctx, publisher.address, zmq4.Sub, c.dispatchMessage)
	if err != nil {
		return err
	}
	c.updateState(func() { c.handlers[name] = handle })
	return errors.Join(l.send([][]byte{append([]byte{subscribeByte}, name...)}), c.register(publisher))
}

// register tells a publisher that it has a subscriber; until then it sends nothing.
func (c *Client) register(publisher announcement) error {
	return c.topics.send(announcement{
		kind: newConnection, process: c.id, node: c.id, control: publisher.process,
		topic: publisher.topic, address: publisher.address, msgType: publisher.msgType,
	})
}

// dispatchMessage calls the handler of a message, whose frames are name, sender, data and type.
func (c *Client) dispatchMessage(frames [][]byte) {
	if len(frames) < 4 {
		return
	}
	c.mu.Lock()
	handle := c.handlers[string(frames[0])]
	c.mu.Unlock()
	if handle != nil {
		handle(frames[2])
	}
}

// Advertise announces a topic and waits for its first subscriber, so that no
// later message is lost.
func (c *Client) Advertise(ctx context.Context, topic Topic) error {
	name := c.qualifyName(topic.Name)
	c.updateState(func() { c.advertised[name] = topic.Type })
	if err := c.announce(); err != nil {
		return err
	}
	err := c.waitUntil(ctx, func() bool {
		for _, subscriptions := range c.subscribers {
			if subscriptions[name] {
				return true
			}
		}
		return false
	})
	if err != nil {
		return fmt.Errorf("waiting for a subscriber of %s: %w", topic.Name, err)
	}
	return nil
}

// serveSubscriber records what a peer subscribes to, until it disconnects. Peers
// send all their subscriptions to every publisher, and some before the client advertises
// the topic, so they are kept up to a bound.
func (c *Client) serveSubscriber(l *connection) {
	const maxTopics, maxName = 4096, 1024
	subscriptions := map[string]bool{}
	c.updateState(func() { c.subscribers[l] = subscriptions })
	defer c.updateState(func() { delete(c.subscribers, l) })
	for len(subscriptions) < maxTopics {
		frames, err := l.receive()
		if err != nil || len(frames[0]) == 0 || len(frames[0]) > maxName {
			return
		}
		c.updateState(func() { subscriptions[string(frames[0][1:])] = frames[0][0] == subscribeByte })
	}
}

// Publish sends messages on advertised topics. Each subscribing process
// receives them in this order. One that cannot be written to is dropped.
func (c *Client) Publish(messages ...Message) error {
	batches := map[*connection][][][]byte{}
	c.mu.Lock()
	for _, m := range messages {
		name := c.qualifyName(m.Topic.Name)
		for l, subscriptions := range c.subscribers {
			if subscriptions[name] {
				batches[l] = append(batches[l], [][]byte{[]byte(name), []byte(c.publishAddress), m.Data, []byte(m.Topic.Type)})
			}
		}
	}
	c.mu.Unlock()
	for l, batch := range batches {
		if l.send(batch...) != nil {
			_ = l.conn.Close()
		}
	}
	return c.Err()
}
