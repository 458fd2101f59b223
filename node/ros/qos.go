package ros

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/node/internal/rmw"
)

// QoS is a keep-last quality of service. Its fields are Reliable, TransientLocal, Depth and
// MatchAll, and the durations Lifespan, Deadline and Lease, for which 0 is infinite.
type QoS = rmw.QoS

// The standard profiles.
var (
	// BestEffort keeps the newest message. As a subscription it matches every publisher.
	BestEffort = QoS{Depth: 1}
	// Reliable keeps the newest message. As a publisher it matches every volatile subscription.
	Reliable = QoS{Reliable: true, Depth: 1}
	// Latched also delivers the newest message to subscriptions that join later.
	Latched = QoS{Reliable: true, TransientLocal: true, Depth: 1}
	// Lossless is for subscriptions to commands, such as references. It receives from every
	// publisher with the guarantees that the publisher offers, and each message once. A
	// retained message is dropped if one published after it has been delivered.
	Lossless = QoS{Reliable: true, MatchAll: true, Depth: 10}
)

// maxDepth bounds the depth that qos_overrides may set.
const maxDepth = 1000

// qosPolicies applies the value of each policy that rclcpp accepts in qos_overrides.
var qosPolicies = map[string]func(qos *QoS, value any) error{
	"reliability": func(qos *QoS, value any) error {
		return setKind(qos, &qos.Reliable, value, "reliable", "best_effort")
	},
	"durability": func(qos *QoS, value any) error {
		return setKind(qos, &qos.TransientLocal, value, "transient_local", "volatile")
	},
	"depth": func(qos *QoS, value any) error {
		depth, ok := value.(int64)
		if !ok || depth < 1 || depth > maxDepth {
			return fmt.Errorf("expected an integer from 1 to %d", maxDepth)
		}
		qos.Depth = int(depth)
		return nil
	},
	"history": func(qos *QoS, value any) error {
		if value == "keep_all" { // sorted after depth, which it overrides
			qos.Depth = maxDepth
			return nil
		}
		return requireOneOf(value, "keep_last", "keep_all", "system_default")
	},
	"lifespan":                  func(qos *QoS, value any) error { return setDuration(&qos.Lifespan, value) },
	"deadline":                  func(qos *QoS, value any) error { return setDuration(&qos.Deadline, value) },
	"liveliness_lease_duration": func(qos *QoS, value any) error { return setDuration(&qos.Lease, value) },
	"liveliness": func(_ *QoS, value any) error {
		return requireOneOf(value, "automatic", "system_default", "best_available")
	},
	"avoid_ros_namespace_conventions": func(_ *QoS, value any) error { return requireOneOf(value, false) },
}

func requireOneOf(value any, choices ...any) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("expected one of %v", choices)
	}
	return nil
}

// setKind sets the reliability or the durability. An explicit kind turns off MatchAll.
func setKind(qos *QoS, field *bool, value any, strong, weak string) error {
	switch value {
	case strong, weak:
		*field, qos.MatchAll = value == strong, false
	case "best_available":
		qos.MatchAll = true
	}
	return requireOneOf(value, strong, weak, "best_available", "system_default")
}

func setDuration(field *time.Duration, value any) error {
	nanoseconds, ok := value.(int64)
	if !ok || nanoseconds < 0 {
		return errors.New("expected an integer of at least 0, in nanoseconds")
	}
	// ROS writes infinity as the largest int64, and DDS holds 31 bits of seconds.
	if *field = time.Duration(nanoseconds); field.Seconds() >= math.MaxInt32 {
		*field = 0
	}
	return nil
}

// overrideQoS applies the parameters qos_overrides.TOPIC.KIND.POLICY to qos, and declares
// them. kind is publisher or subscription.
func (n *Node) overrideQoS(topic, kind string, qos QoS) QoS {
	prefix := rosparam.QoSPrefix + topic + "." + kind + "."
	for _, name := range slices.Sorted(maps.Keys(n.qosOverrides)) {
		policy, matches := strings.CutPrefix(name, prefix)
		if !matches {
			continue
		}
		value := n.qosOverrides[name]
		if apply := qosPolicies[policy]; apply == nil {
			n.recordError(fmt.Errorf("%s: unknown QoS policy; the nearest is %s", name, rosparam.Nearest(policy, slices.Sorted(maps.Keys(qosPolicies)))))
		} else if err := apply(&qos, value); err != nil {
			n.recordError(fmt.Errorf("%s is %v: %w", name, value, err))
		}
		n.parameters.declare(Parameter{Name: name, Description: "A QoS policy of this topic.", Default: value, ReadOnly: true})
	}
	return qos
}

// warnOfUnusedQoSOverrides names the overrides that match no endpoint. They are no error,
// because a file may be shared with other nodes.
func (n *Node) warnOfUnusedQoSOverrides() {
	unused := slices.DeleteFunc(slices.Sorted(maps.Keys(n.qosOverrides)), n.parameters.isDeclared)
	if len(unused) > 0 {
		n.Log.Warnf("ignoring %s: this node has no such publisher or subscription (the topic name is absolute, after remapping)", strings.Join(unused, ", "))
	}
}
