package ros

import (
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

const (
	// historyWindow is how long after its first sample a publisher may still be sending history.
	historyWindow = time.Second
	// maxClockLead is how far a publisher's clock may be ahead for its source times to be trusted.
	maxClockLead = time.Second
	// maxTrackedPublishers bounds a filter's memory. The least recently active is evicted.
	maxTrackedPublishers = 256
)

// A historyFilter drops duplicate samples, and identifies those that were retained.
//
// No middleware marks a retained sample. So a sample counts as retained if its publisher is
// transient-local, it is among that publisher's first, and its source time is not between the
// subscription's creation and now. An unsynchronized clock thus errs towards retained, and
// only for a publisher's first samples.
type historyFilter struct {
	mayRetain      func(GID) bool
	dropSuperseded bool // whether to drop a retained sample older than one already delivered

	created      time.Time
	newestSource time.Time
	publishers   map[GID]publisherState
}

type publisherState struct {
	lastSequence              int64
	firstArrival, lastArrival time.Time
}

func newHistoryFilter(mayRetain func(GID) bool, dropSuperseded bool) *historyFilter {
	return &historyFilter{mayRetain: mayRetain, dropSuperseded: dropSuperseded, created: time.Now(), publishers: map[GID]publisherState{}}
}

// newHistoryFilterFor returns nil if a subscription needs no filter. effective is the requested
// QoS after qos_overrides.
func newHistoryFilterFor(n *Node, requested, effective QoS) *historyFilter {
	if !effective.MatchAll && !effective.TransientLocal {
		return nil
	}
	return newHistoryFilter(n.mayRetain, requested.MatchAll)
}

func (f *historyFilter) classify(sample *rmw.Sample) (accepted, retained bool) {
	now := time.Now()
	state, known := f.publishers[sample.Publisher]
	if !known {
		f.evictIfFull()
		state.firstArrival = now
	} else if sample.Sequence <= state.lastSequence {
		return false, false
	}
	state.lastSequence, state.lastArrival = sample.Sequence, now
	f.publishers[sample.Publisher] = state

	isRecent := !sample.SourceTime.Before(f.created) && sample.SourceTime.Before(now.Add(maxClockLead))
	retained = !isRecent && now.Sub(state.firstArrival) < historyWindow && f.mayRetain(sample.Publisher)
	if sample.SourceTime.Before(f.newestSource) {
		return !retained || !f.dropSuperseded, retained
	}
	f.newestSource = sample.SourceTime
	return true, retained
}

func (f *historyFilter) evictIfFull() {
	if len(f.publishers) < maxTrackedPublishers {
		return
	}
	var oldest GID
	var oldestArrival time.Time
	for gid, state := range f.publishers {
		if oldestArrival.IsZero() || state.lastArrival.Before(oldestArrival) {
			oldest, oldestArrival = gid, state.lastArrival
		}
	}
	delete(f.publishers, oldest)
}
