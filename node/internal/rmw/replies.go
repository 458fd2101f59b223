package rmw

import (
	"context"
	"slices"
)

// Replies passes a client's replies from the goroutine that receives them to the caller.
type Replies chan reply

type reply struct {
	sequence int64 // of the request
	data     []byte
}

// NewReplies returns an empty queue.
func NewReplies() Replies { return make(Replies, ServiceDepth) }

// Add queues a copy of data, unless the queue is full.
func (r Replies) Add(sequence int64, data []byte) {
	select {
	case r <- reply{sequence, slices.Clone(data)}:
	default:
	}
}

// Wait returns the reply to the request with this sequence number, and discards replies to others.
func (r Replies) Wait(ctx context.Context, closing <-chan struct{}, sequence int64) ([]byte, error) {
	for {
		select {
		case received := <-r:
			if received.sequence == sequence {
				return received.data, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-closing:
			return nil, ErrClosed
		}
	}
}
