package ros

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

func TestHistoryFilterClassify(t *testing.T) {
	const latched, otherLatched, volatile = 1, 2, 3
	type step struct {
		delay              time.Duration
		publisher          byte
		sequence           int64
		age                time.Duration // by the publisher's clock
		accepted, retained bool
	}
	for name, steps := range map[string][]step{
		"published before the subscription": {{time.Second, latched, 1, time.Minute, true, true}},
		"published after the subscription":  {{time.Minute, latched, 1, time.Second, true, false}},
		"duplicate and reordered": {
			{0, volatile, 2, 0, true, false}, {0, volatile, 2, 0, false, false}, {0, volatile, 1, 0, false, false}, {0, latched, 1, 0, true, false},
		},
		"retained after a newer message":     {{0, volatile, 1, 0, true, false}, {0, latched, 1, time.Minute, false, true}},
		"two retained, the older one second": {{0, latched, 1, time.Minute, true, true}, {0, otherLatched, 1, time.Hour, false, true}},
		"volatile with a slow clock":         {{0, latched, 1, 0, true, false}, {0, volatile, 1, time.Hour, true, false}},
		"latched with a fast clock":          {{0, latched, 1, -time.Hour, true, true}, {2 * time.Second, latched, 2, -time.Hour, true, false}},
	} {
		synctest.Test(t, func(t *testing.T) {
			filter := newHistoryFilter(func(gid GID) bool { return gid[0] != volatile }, true)
			for i, s := range steps {
				time.Sleep(s.delay)
				accepted, retained := filter.classify(&rmw.Sample{Publisher: GID{s.publisher}, Sequence: s.sequence, SourceTime: time.Now().Add(-s.age)})
				if accepted != s.accepted || retained != s.retained {
					t.Errorf("%s, step %d: got accepted %v and retained %v", name, i, accepted, retained)
				}
			}
		})
	}
}

func TestHistoryFilterEvictsTheLeastRecentPublisher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		filter := newHistoryFilter(func(GID) bool { return false }, true)
		active := rmw.Sample{Publisher: GID{15: 1}}
		for i := range 2 * maxTrackedPublishers {
			time.Sleep(time.Millisecond)
			active.Sequence++
			filter.classify(&active)
			filter.classify(&rmw.Sample{Publisher: GID{byte(i), byte(i >> 8)}})
			if accepted, _ := filter.classify(&active); accepted || len(filter.publishers) > maxTrackedPublishers {
				t.Fatalf("with %d publishers tracked, a duplicate has accepted = %v", len(filter.publishers), accepted)
			}
		}
	})
}
