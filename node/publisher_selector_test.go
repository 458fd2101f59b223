package node

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/prodr/prodr/node/ros"
)

// oneOfTwo is a subscription with two publishers, which is handling a message of this one.
type oneOfTwo byte

func (p oneOfTwo) Info() ros.MessageInfo { return ros.MessageInfo{Publisher: ros.GID{byte(p)}} }
func (oneOfTwo) Publishers() int         { return 2 }

func TestPublisherFailover(t *testing.T) {
	for name, c := range map[string]struct {
		silence, lead time.Duration
		expected      bool
	}{
		"interleaved":        {0, failoverDelay / 2, false},
		"on another clock":   {0, 2 * maxFailoverLead, false},
		"followed is late":   {0, 2 * failoverDelay, true},
		"followed is silent": {2 * failoverDelay, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var s publisherSelector
			s.accept(oneOfTwo(1), time.Second)
			time.Sleep(c.silence)
			if actual := s.accept(oneOfTwo(2), time.Second+c.lead); actual != c.expected {
				t.Errorf("%s: accept returned %v for the second publisher", name, actual)
			}
		})
	}
}
