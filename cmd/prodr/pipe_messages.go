package main

import (
	"fmt"
	"io"
)

// messageQueue writes the messages of prodr pipe from a goroutine of its own, so that a parent process that
// never reads standard error cannot hold up a command.
type messageQueue struct {
	queue                    chan string
	done                     chan struct{}
	faultCount, droppedCount int
}

// maxReportedFaults is how many faults in the input are reported one by one.
const maxReportedFaults = 10

func newMessageQueue(w io.Writer) *messageQueue {
	q := &messageQueue{queue: make(chan string, 4096), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for text := range q.queue {
			_, _ = fmt.Fprintln(w, "prodr:", text) // commands matter more than messages
		}
	}()
	return q
}

func (q *messageQueue) print(text string) {
	select {
	case q.queue <- text:
	default:
		q.droppedCount++
	}
}

// addError reports values that were ignored.
func (q *messageQueue) addError(err error) {
	if q.faultCount++; q.faultCount <= maxReportedFaults {
		q.print(err.Error() + "; ignored")
	}
}

func (q *messageQueue) close() {
	if q.faultCount > maxReportedFaults {
		q.queue <- fmt.Sprintf("%d more faults in the input were ignored", q.faultCount-maxReportedFaults)
	}
	if q.droppedCount > 0 {
		q.queue <- fmt.Sprintf("%d messages were dropped, because standard error was not being read", q.droppedCount)
	}
	close(q.queue)
	<-q.done
}
