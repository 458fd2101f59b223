//go:build cgo

package ros

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
)

func TestLifecycleTransitions(t *testing.T) {
	n, manager := newNode(t, "ctl", ""), newNode(t, "manager", "")
	callbacks := make(chan string, 10)
	refusals := []error{errors.New("not ready"), nil, nil}
	n.ServeLifecycle(LifecycleCallbacks{
		Activate: func() (err error) {
			err, refusals = refusals[0], refusals[1:]
			return err
		},
		Deactivate: func() { callbacks <- "deactivate" },
		Cleanup:    func() { callbacks <- "cleanup" },
	})
	requireNoError(t, n.Start())
	change := NewClient[msgs.ChangeStateRequest, msgs.ChangeStateResponse](manager, "/ctl/change_state")
	getState := NewClient[msgs.GetStateRequest, msgs.GetStateResponse](manager, "/ctl/get_state")
	var events []string
	eventSubscription := SubscribePolled(manager, "/ctl/transition_event", QoS{Reliable: true, Depth: 100}, func(m *msgs.TransitionEvent) {
		events = append(events, m.StartState.Label+">"+m.GoalState.Label)
	})
	var bond msgs.BondStatus
	bondSubscription := SubscribePolled(manager, "bond", Reliable, func(m *msgs.BondStatus) { bond = *m })
	requireNoError(t, manager.Start())
	waitForSubscriber(t, n.lifecycle.events)

	for i, step := range []struct {
		request         msgs.Transition
		success         bool
		state, callback string
	}{
		{msgs.Transition{Label: "activate"}, false, "unconfigured", ""},
		{msgs.Transition{ID: 1}, true, "inactive", ""},
		{msgs.Transition{Label: "activate"}, false, "inactive", ""},
		{msgs.Transition{Label: "activate"}, true, "active", ""},
		{msgs.Transition{Label: "cleanup"}, false, "active", ""},
		{msgs.Transition{ID: 4}, true, "inactive", "deactivate"},
		{msgs.Transition{Label: "cleanup"}, true, "unconfigured", "cleanup"},
		{msgs.Transition{Label: "configure"}, true, "inactive", ""},
		{msgs.Transition{ID: 3}, true, "active", ""},
		{msgs.Transition{Label: "shutdown"}, true, "finalized", "deactivate"},
		{msgs.Transition{Label: "configure"}, false, "finalized", ""},
	} {
		success := callService(t, change, msgs.ChangeStateRequest{Transition: step.request}).Success
		state := callService(t, getState, msgs.GetStateRequest{}).CurrentState.Label
		callback := ""
		if len(callbacks) > 0 {
			callback = <-callbacks
		}
		if success != step.success || state != step.state || callback != step.callback {
			t.Fatalf("step %d: got success %v, state %s and callback %q", i, success, state, callback)
		}
		nettest.WaitUntil(t, "the bond in state "+state, func() bool {
			bondSubscription.Poll()
			eventSubscription.Poll()
			return bond.Active == (state == "active")
		})
	}
	expected := strings.Fields("unconfigured>configuring configuring>inactive inactive>activating activating>inactive inactive>activating activating>active")
	nettest.WaitUntil(t, "the events", func() bool { eventSubscription.Poll(); return len(events) >= len(expected) })
	if !slices.Equal(events[:len(expected)], expected) || bond.ID != "ctl" {
		t.Errorf("got events %v and bond %+v", events, bond)
	}
}

func TestInactiveNodeMarksMessagesAsRetained(t *testing.T) {
	n := newNode(t, "ctl", "")
	n.ServeLifecycle(LifecycleCallbacks{})
	log := newStringLog(t, n, Lossless)
	_, p := newStringPublisher(t, "", Reliable)
	waitForSubscriber(t, p)
	p.Publish(&msgs.String{Data: "early"})
	log.assertEntries(t, "early (retained)")
	n.lifecycle.changeState(msgs.Transition{Label: "configure"})
	n.lifecycle.changeState(msgs.Transition{Label: "activate"})
	p.Publish(&msgs.String{Data: "live"})
	log.assertEntries(t, "early (retained)", "live")
}
