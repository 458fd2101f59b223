package rmw

import "sync"

// A Guard keeps a C object alive during calls that use it. Calls may nest. The zero value
// is open.
type Guard struct {
	mu     sync.Mutex
	closed bool
	calls  sync.WaitGroup
}

// Do runs call unless the guard is closed, and reports whether it did.
func (g *Guard) Do(call func()) bool {
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return false
	}
	g.calls.Add(1)
	g.mu.Unlock()
	defer g.calls.Done()
	call()
	return true
}

// Close rejects further calls and waits for those in progress. Only its first call
// returns true.
func (g *Guard) Close() (first bool) {
	g.mu.Lock()
	first, g.closed = !g.closed, true
	g.mu.Unlock()
	g.calls.Wait()
	return first
}
