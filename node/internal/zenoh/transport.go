//go:build cgo && zenoh

package zenoh

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prodr/prodr/node/internal/rmw"
)

// transport implements [rmw.Transport] on one session.
type transport struct {
	cfg          rmw.Config
	session      *session
	graph        *graph
	lastEntityID atomic.Int64
	notifiers    rmw.Notifiers
	closing      chan struct{}
	closeOnce    sync.Once
	goroutines   sync.WaitGroup
}

// NewTransport opens a session with the settings of the ROS environment. Without a router it
// warns, and keeps trying to connect.
func NewTransport(cfg rmw.Config) (rmw.Transport, error) {
	s, err := openSession(cfg.Warnf)
	if err != nil {
		return nil, err
	}
	t := &transport{cfg: cfg, session: s, graph: newGraph(), closing: make(chan struct{})}
	if err := t.joinGraph(); err != nil {
		t.Close()
		return nil, err
	}
	if !s.hasRouter() && !strings.HasPrefix(os.Getenv("ZENOH_ROUTER_CHECK_ATTEMPTS"), "-") {
		cfg.Warnf("no Zenoh router is connected yet, so other nodes may not find this one; start one with: ros2 run rmw_zenoh_cpp rmw_zenohd")
	}
	return t, nil
}

// joinGraph tracks the domain's tokens, and declares the node's, which precedes its entities'.
func (t *transport) joinGraph() error {
	tokens, notifier, err := t.newQueue(maxEntityCount, maxTokenSize)
	if err != nil {
		return err
	}
	t.goroutines.Go(func() { tokens.receive(notifier, func(m *message) { t.graph.update(string(m.Data), m.removed) }) })
	if err := tokens.subscribeTokens(fmt.Sprintf("@ros2_lv/%d/**", t.cfg.Domain)); err != nil {
		return err
	}
	_, err = t.session.declareToken(formatNodeToken(t.cfg, t.session.id, 0, kindNode))
	return err
}

func (t *transport) newQueue(depth, maxSize int) (*queue, *rmw.Notifier, error) {
	notifier, err := t.notifiers.New()
	if err != nil {
		return nil, nil, err
	}
	q, err := t.session.newQueue(depth, maxSize)
	return q, notifier, err
}

// declareEntity adds an endpoint, which must be ready to communicate, to the graph.
func (t *transport) declareEntity(kind string, e endpoint, qos rmw.QoS) (gid rmw.GID, undeclare func(), err error) {
	token := formatNodeToken(t.cfg, t.session.id, t.lastEntityID.Add(1), kind) + e.formatTokenSuffix(qos)
	undeclare, err = t.session.declareToken(token)
	return computeGID(token), undeclare, err
}

// Announce has nothing to do: each entity is announced when it is created.
func (t *transport) Announce() error { return nil }

func (t *transport) HasPublisher(topic rmw.Topic) bool {
	return t.graph.countEntities(kindPublisher, newPublisherPattern(t.cfg, topic)) > 0
}

func (t *transport) LookUpPublisher(gid rmw.GID) (rmw.PublisherInfo, bool) {
	return t.graph.lookUpPublisher(gid)
}

func (t *transport) Close() {
	t.closeOnce.Do(func() {
		close(t.closing)
		t.notifiers.Stop()
		t.session.close()
		t.goroutines.Wait()
		t.notifiers.Close()
	})
}
