//go:build cgo

package dds

import (
	"path"
	"slices"
	"sync"

	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/rmw"
)

// Limits on what is stored of other participants' announcements.
const (
	graphDepth           = 256
	maxStoredWriterCount = 1 << 16
)

// A graph exchanges node names and their endpoints on ros_discovery_info.
type graph struct {
	cfg         rmw.Config
	participant GUID
	writer      Writer
	reader      *reader

	mu               sync.Mutex
	announced        bool
	readers, writers []GUID

	namesMu   sync.Mutex
	nodeNames map[GUID]string // by writer
}

func newGraph(p *Participant, cfg rmw.Config) (g *graph, err error) {
	var m msgs.ParticipantEntitiesInfo[[16]uint8]
	typ := rmw.Type{Name: m.TypeName(), Hash: msgs.TypeHash(m), MaxSize: msgs.MaxSize}
	e := newEndpoint("ros_discovery_info", typ, QoS{Reliable: true, TransientLocal: true, Depth: 1})
	g = &graph{cfg: cfg, participant: p.GUID(), nodeNames: map[GUID]string{}}
	if g.writer, err = p.NewWriter(e); err != nil {
		return nil, err
	}
	e.QoS.Depth = graphDepth
	g.reader, err = p.newReader(e)
	return g, err
}

func (g *graph) addReader(guid GUID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.readers = append(g.readers, guid)
}

func (g *graph) removeReader(guid GUID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.readers = slices.DeleteFunc(g.readers, func(other GUID) bool { return other == guid })
}

func (g *graph) addWriter(guid GUID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.writers = append(g.writers, guid)
}

func (g *graph) announce() error {
	g.mu.Lock()
	g.announced = true
	g.mu.Unlock()
	return g.reannounce()
}

// reannounce publishes the current endpoints, if announce has been called.
func (g *graph) reannounce() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.announced {
		return nil
	}
	// Humble's 24-byte GID only hides the node from later releases, whereas their 16-byte
	// GID makes Humble nodes allocate gigabytes. So an unknown release gets Humble's.
	m := g.newAnnouncement(func(guid GUID) (padded [24]uint8) {
		copy(padded[:], guid[:])
		return padded
	})
	if g.cfg.IsAfterHumble() {
		m = g.newAnnouncement(func(guid GUID) [16]uint8 { return guid })
	}
	data, err := msgs.Encode(nil, m)
	if err != nil {
		return err
	}
	return g.writer.Write(data, SampleID{})
}

func (g *graph) newAnnouncement[D msgs.GidData](convert func(GUID) D) msgs.Message {
	convertAll := func(guids []GUID) (gids []msgs.Gid[D]) {
		for _, guid := range guids {
			gids = append(gids, msgs.Gid[D]{Data: convert(guid)})
		}
		return gids
	}
	return &msgs.ParticipantEntitiesInfo[D]{
		Gid: msgs.Gid[D]{Data: convert(g.participant)},
		NodeEntitiesInfoSeq: []msgs.NodeEntitiesInfo[D]{{
			NodeNamespace: g.cfg.Namespace, NodeName: g.cfg.Name,
			ReaderGidSeq: convertAll(g.readers), WriterGidSeq: convertAll(g.writers),
		}},
	}
}

func (g *graph) storeAnnouncement(s *sample) {
	if g.cfg.IsAfterHumble() {
		g.storeNodeNames(s.Data, func(gid [16]uint8) GUID { return gid })
	} else {
		g.storeNodeNames(s.Data, func(gid [24]uint8) GUID { return GUID(gid[:]) })
	}
}

// storeNodeNames ignores an announcement that it cannot decode, such as another release's.
func (g *graph) storeNodeNames[D msgs.GidData](data []byte, convert func(D) GUID) {
	var m msgs.ParticipantEntitiesInfo[D]
	if msgs.Decode(data, &m) != nil {
		return
	}
	g.namesMu.Lock()
	defer g.namesMu.Unlock()
	for _, node := range m.NodeEntitiesInfoSeq {
		name := path.Join(node.NodeNamespace, node.NodeName)
		for _, gid := range node.WriterGidSeq {
			if len(g.nodeNames) == maxStoredWriterCount {
				clear(g.nodeNames)
			}
			g.nodeNames[convert(gid.Data)] = name
		}
	}
}

func (g *graph) findNodeName(writer GUID) string {
	g.namesMu.Lock()
	defer g.namesMu.Unlock()
	return g.nodeNames[writer]
}
