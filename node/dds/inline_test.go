//go:build cgo

package dds

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestInlineDispatcherLeavesABacklogToTheGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []string
		isBusy := false
		d := &inlineDispatcher{
			tryPoll: func() bool {
				if !isBusy {
					calls = append(calls, "inline")
					time.Sleep(time.Second) // a stall, during which samples queue up
				}
				return !isBusy
			},
			notify: func() { calls = append(calls, "goroutine") },
		}
		for _, gap := range []time.Duration{0, 0, minInlineGap * 2 / 3, minInlineGap * 2 / 3, minInlineGap} {
			time.Sleep(gap)
			d.dispatch()
		}
		isBusy = true
		time.Sleep(time.Second)
		d.dispatch()
		if got, expected := strings.Join(calls, " "), "inline goroutine goroutine goroutine inline goroutine"; got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	})
}
