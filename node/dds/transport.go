//go:build cgo

package dds

import (
	"errors"
	"runtime/cgo"
	"sync"
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

// transport implements [rmw.Transport] on one participant.
type transport struct {
	cfg         rmw.Config
	participant *Participant
	graph       *graph
	notifiers   rmw.Notifiers
	closing     chan struct{}
	closeOnce   sync.Once
	goroutines  sync.WaitGroup

	mu       sync.Mutex      // guards the creation and deletion of subscriptions' readers
	matchAll []*subscription // those with QoS.MatchAll
	handles  []cgo.Handle    // of inline dispatchers
}

// NewTransport joins the domain of cfg, with the discovery settings of the ROS environment.
func NewTransport(cfg rmw.Config) (rmw.Transport, error) {
	discovery, peers := readDiscoveryEnvironment(cfg)
	participant, err := Open(Config{Domain: cfg.Domain, UserData: "enclave=" + cfg.Enclave + ";", Discovery: discovery, Peers: peers})
	if err != nil {
		return nil, err
	}
	t := &transport{cfg: cfg, participant: participant, closing: make(chan struct{})}
	if err := t.startDiscovery(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// startDiscovery tracks the names of other nodes and the QoS of their publishers.
func (t *transport) startDiscovery() (err error) {
	if t.graph, err = newGraph(t.participant, t.cfg); err != nil {
		return err
	}
	if err := t.receiveInBackground(t.graph.reader, t.graph.storeAnnouncement); err != nil {
		return err
	}
	notifier, err := t.notifiers.New()
	if err != nil {
		return err
	}
	t.participant.setDiscoveryNotifier(notifier)
	t.goroutines.Go(func() { notifier.Run(t.updateAllReaders) })
	return nil
}

func (t *transport) receiveInBackground(r *reader, handle func(*sample)) error {
	notifier, err := t.notifiers.New()
	if err != nil {
		return err
	}
	r.setNotifier(notifier, 0)
	t.goroutines.Go(func() { notifier.Run(func() { r.poll(handle) }) })
	return nil
}

func newEndpoint(topic string, typ rmw.Type, qos QoS) Endpoint {
	return Endpoint{Topic: topic, Type: typ.DDSName(), UserData: "typehash=" + typ.Hash + ";", QoS: qos, MaxSample: typ.MaxSize}
}

func (t *transport) newReader(e Endpoint) (*reader, error) {
	r, err := t.participant.newReader(e)
	if err != nil {
		return nil, err
	}
	t.graph.addReader(r.guid)
	return r, t.graph.reannounce()
}

func (t *transport) deleteReader(r *reader) {
	r.close()
	t.graph.removeReader(r.guid)
	if err := t.graph.reannounce(); err != nil && !errors.Is(err, rmw.ErrClosed) {
		t.cfg.Warnf("cannot update the ROS graph: %v", err)
	}
}

func (t *transport) newWriter(e Endpoint) (Writer, error) {
	w, err := t.participant.NewWriter(e)
	if err == nil {
		t.graph.addWriter(w.GUID())
	}
	return w, err
}

func (t *transport) Announce() error { return t.graph.announce() }

func (t *transport) LookUpPublisher(gid rmw.GID) (rmw.PublisherInfo, bool) {
	transientLocal, found := t.participant.lookUpWriter(gid)
	return rmw.PublisherInfo{Node: t.graph.findNodeName(gid), TransientLocal: transientLocal}, found
}

// sleep reports whether the transport stayed open for duration.
func (t *transport) sleep(duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-t.closing:
		return false
	}
}

func (t *transport) Close() {
	t.closeOnce.Do(func() {
		close(t.closing)
		t.notifiers.Stop()
		t.participant.Close()
		t.goroutines.Wait()
		t.notifiers.Close()
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, handle := range t.handles {
			handle.Delete()
		}
	})
}

type publisher struct{ writer Writer }

func (t *transport) NewPublisher(topic rmw.Topic) (rmw.Publisher, error) {
	w, err := t.newWriter(newEndpoint("rt"+topic.Name, topic.Type, topic.QoS))
	if err != nil {
		return nil, err
	}
	return publisher{w}, nil
}

func (p publisher) Publish(data []byte) error { return p.writer.Write(data, SampleID{}) }

func (p publisher) SubscriptionCount() int { return p.writer.CountReaders(nil) }

func (p publisher) Flush(timeout time.Duration) bool { return p.writer.Flush(timeout) }
