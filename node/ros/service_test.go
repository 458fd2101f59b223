//go:build cgo

package ros

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/peer"
)

func TestIndependentPeers(t *testing.T) {
	cyclone, fastDDS := peer.Build(t)

	t.Run("no call from a fresh client is lost", func(t *testing.T) {
		n := newNode(t, "ctl", "")
		var handled atomic.Int64
		Serve(n, "~/enable", func(r *msgs.SetBoolRequest) msgs.SetBoolResponse {
			handled.Add(1)
			return msgs.SetBoolResponse{Success: true, Message: fmt.Sprint("got ", r.Data)}
		})
		requireNoError(t, n.Start())
		for p, calls := range map[peer.Peer]int{cyclone: 100, fastDDS: 20} {
			var clients errgroup.Group
			clients.SetLimit(3)
			for i := range calls {
				clients.Go(func() error {
					value := fmt.Sprint(i%2 == 0)
					if out, err := p.Call("/ctl/enable", value); err != nil || out != "1 got "+value {
						t.Errorf("%s call %d: %q, %v", p.Name(), i, out, err)
					}
					return nil
				})
			}
			requireNoError(t, clients.Wait())
		}
		if handled.Load() != 120 {
			t.Errorf("handled %d calls of 120", handled.Load())
		}
	})

	// Without the workaround in HookedTransport::send, this aborts the process on Debian's Fast DDS 2.9.1.
	t.Run("several Cyclone readers share a topic", func(t *testing.T) {
		n := newNode(t, "echo", "")
		out := NewPublisher[msgs.Vector3Stamped](n, "command", Reliable)
		var ranInline atomic.Bool
		SubscribeInline(n, "state", BestEffort, func(m *msgs.Odometry) {
			if bytes.Contains(debug.Stack(), []byte("dispatchInline")) {
				ranInline.Store(true)
			}
			out.Publish(&msgs.Vector3Stamped{Header: m.Header, Vector: m.Twist.Twist.Linear})
		})
		requireNoError(t, n.Start())
		for _, p := range []peer.Peer{cyclone, cyclone, cyclone, fastDDS} {
			vehicle := p.Hover(t, "", "best_effort")
			nettest.WaitUntil(t, "ten echoes", func() bool { return strings.Count(vehicle.Output(), "world 0.5 -0.25 0\n") >= 10 })
		}
		if !ranInline.Load() && strings.Contains(DescribeMiddleware(), "Fast DDS 2") {
			t.Error("no handler ran on the receiving thread")
		}
	})
}
