//go:build cgo && zenoh

package zenoh

import (
	"sync"

	"github.com/prodr/prodr/node/internal/rmw"
)

// Limits on the graph that is tracked. Further entities still communicate, but are not counted.
const (
	maxEntityCount = 1 << 17
	maxTokenSize   = 2048
)

type countKey struct {
	kind     string
	endpoint endpoint
}

// A graph tracks the liveliness tokens of a domain.
type graph struct {
	mu       sync.Mutex
	entities map[rmw.GID]entity
	counts   map[countKey]int
}

func newGraph() *graph { return &graph{entities: map[rmw.GID]entity{}, counts: map[countKey]int{}} }

func (g *graph) update(token string, removed bool) {
	e, ok := parseToken(token)
	if !ok {
		return
	}
	gid := computeGID(token)
	g.mu.Lock()
	defer g.mu.Unlock()
	switch _, known := g.entities[gid]; {
	case removed && known:
		delete(g.entities, gid)
		g.addCount(e, -1)
	case !removed && !known && len(g.entities) < maxEntityCount:
		g.entities[gid] = e
		g.addCount(e, 1)
	}
}

func (g *graph) addCount(e entity, change int) {
	for _, key := range [...]countKey{{e.kind, e.endpoint}, {e.kind, e.endpoint.withAnyHash()}} {
		if g.counts[key] += change; g.counts[key] == 0 {
			delete(g.counts, key)
		}
	}
}

func (g *graph) countEntities(kind string, e endpoint) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.counts[countKey{kind, e}]
}

func (g *graph) lookUpPublisher(gid rmw.GID) (rmw.PublisherInfo, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e, found := g.entities[gid]
	return e.info, found
}
