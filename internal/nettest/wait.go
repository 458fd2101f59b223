package nettest

import (
	"testing"
	"time"
)

// Timeout is how long [WaitUntil] waits. It allows for discovery on a busy machine.
const Timeout = 30 * time.Second

// WaitUntil polls until condition returns true. After [Timeout], the test fails with
// description.
func WaitUntil(t testing.TB, description string, condition func() bool) {
	t.Helper()
	WaitUntilWithin(t, Timeout, description, condition)
}

// WaitUntilWithin is [WaitUntil] with another timeout.
func WaitUntilWithin(t testing.TB, timeout time.Duration, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %v waiting for %s", timeout, description)
		}
	}
}
