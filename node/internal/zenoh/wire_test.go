//go:build cgo && zenoh

package zenoh

import (
	"testing"
	"time"

	"github.com/prodr/prodr/node/internal/rmw"
)

func TestTokenRoundTrip(t *testing.T) {
	cfg := rmw.Config{Domain: 7, Enclave: "/", Namespace: "/uav1", Name: "ctl"}
	e := newEndpoint(cfg, "/uav1/out", rmw.Type{Name: "std_msgs/msg/String", Hash: "RIHS01_df66"})
	if key := e.formatKey(cfg.Domain); key != "7/uav1/out/std_msgs::msg::dds_::String_/RIHS01_df66" {
		t.Errorf("got the key %s", key)
	}
	// The QoS strings are those of rmw_zenoh 0.2.10.
	for suffix, qos := range map[string]rmw.QoS{
		"::,10:,:,:,,":       {Reliable: true, Depth: 10},
		"2::,1:,:,:,,":       {Depth: 1},
		":1:,1000:,:10,0:,,": {Reliable: true, TransientLocal: true, Depth: 1000, Lifespan: 10 * time.Second},
	} {
		token := formatNodeToken(cfg, "ab12", 3, kindPublisher) + e.formatTokenSuffix(qos)
		if expected := "@ros2_lv/7/ab12/0/3/MP/%/%uav1/ctl/%uav1%out/std_msgs::msg::dds_::String_/RIHS01_df66/" + suffix; token != expected {
			t.Errorf("got %s, expected %s", token, expected)
		}
		parsed, ok := parseToken(token + "/backends:x") // as later releases append
		if expected := (entity{kindPublisher, e, rmw.PublisherInfo{Node: "/uav1/ctl", TransientLocal: qos.TransientLocal}}); !ok || parsed != expected {
			t.Errorf("parsed %s as %+v", token, parsed)
		}
	}
}
