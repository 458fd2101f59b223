package transport

import (
	"encoding/hex"
	"testing"
)

var sample = announcement{
	kind: newConnection, process: "p", node: "n", control: "c",
	topic: "@/x@/odom", address: "tcp://127.0.0.1:9", msgType: "gz.msgs.Odometry",
}

func TestAnnouncementMatchesProtoc(t *testing.T) {
	const expected = "4600" + // its length
		"100a1a017020063a3d0a09402f78402f6f646f6d12117463703a2f2f3132372e302e302e313a391a017022016e280232150a01631210677a2e6d7367732e4f646f6d65747279"
	if got := hex.EncodeToString(sample.marshal()); got != expected {
		t.Errorf("got  %s\nexpected %s", got, expected)
	}
	if got, err := parseAnnouncement(sample.marshal()); err != nil || got != sample {
		t.Errorf("read back %+v, %v", got, err)
	}
}

func TestParseAnnouncementInvalidDatagrams(t *testing.T) {
	otherVersion := sample.marshal()
	otherVersion[3] = wireVersion + 100
	for _, datagram := range [][]byte{nil, {0}, {0, 0}, sample.marshal()[:20], append(sample.marshal(), 0), otherVersion} {
		if a, err := parseAnnouncement(datagram); err == nil {
			t.Errorf("%x was read as %+v", datagram, a)
		}
	}
}

func FuzzAnnouncement(f *testing.F) {
	f.Add(sample.marshal())
	f.Add(announcement{kind: subscribe, process: "p", topic: "t"}.marshal())
	f.Add(announcement{kind: heartbeat}.marshal())
	f.Fuzz(func(t *testing.T, datagram []byte) {
		a, err := parseAnnouncement(datagram)
		if err != nil || len(datagram) > 1<<14 { // written again it may grow, past what a datagram holds
			return
		}
		if again, err := parseAnnouncement(a.marshal()); err != nil || again != a {
			t.Errorf("%+v became %+v, %v", a, again, err)
		}
	})
}
