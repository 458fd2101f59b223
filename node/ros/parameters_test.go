//go:build cgo

package ros

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
)

var testTable = []Parameter{
	{Name: "mass", Default: 1.0, Description: "kg"},
	{Name: "gains.q", Default: []float64{1, 2}},
	{Name: "gains.deep.r", Default: int64(1)},
	{Name: "frame", Default: "map", ReadOnly: true},
	{Name: "unset", Type: msgs.ParameterDoubleArray},
}

func TestDeclareRefusesBadOverrides(t *testing.T) {
	for args, expected := range map[string]string{"-p mas:=1": "the nearest is mass", "-p mass:=heavy": "mass: expected a number, got a string"} {
		if _, err := newNode(t, "node", args).Declare(testTable, nil); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v", args, err)
		}
	}
}

func TestDeclareIgnoresParametersOfOtherNodes(t *testing.T) {
	values, err := newNode(t, "node", "-p robot_name:=uav1 -p mass:=2").Declare(testTable, nil)
	if err != nil || values["robot_name"] != nil || values["mass"] != 2.0 {
		t.Errorf("got %v, %v", values, err)
	}
}

func TestParameterServices(t *testing.T) {
	n := newNode(t, "ctl", "-p mass:=2 -p gains.q:=[3,4]")
	_, err := n.Declare(testTable, func(values map[string]any) error {
		if values["mass"].(float64) <= 0 {
			return errors.New("mass must be positive")
		}
		return nil
	})
	requireNoError(t, err)
	requireNoError(t, n.Start())

	user := newNode(t, "user", "")
	list := NewClient[msgs.ListParametersRequest, msgs.ListParametersResponse](user, "/ctl/list_parameters")
	get := NewClient[msgs.GetParametersRequest, msgs.GetParametersResponse](user, "/ctl/get_parameters")
	types := NewClient[msgs.GetParameterTypesRequest, msgs.GetParameterTypesResponse](user, "/ctl/get_parameter_types")
	describe := NewClient[msgs.DescribeParametersRequest, msgs.DescribeParametersResponse](user, "/ctl/describe_parameters")
	set := NewClient[msgs.SetParametersRequest, msgs.SetParametersResponse](user, "/ctl/set_parameters")
	setAll := NewClient[msgs.SetParametersAtomicallyRequest, msgs.SetParametersAtomicallyResponse](user, "/ctl/set_parameters_atomically")
	changed := make(chan string, 10)
	Subscribe(user, "/parameter_events", QoS{Reliable: true, Depth: 10}, func(m *msgs.ParameterEvent) {
		for _, p := range m.ChangedParameters {
			changed <- fmt.Sprint(m.Node, " ", p.Name, " ", p.Value.Any())
		}
	})
	requireNoError(t, user.Start())
	nettest.WaitUntil(t, "the match", func() bool { return n.parameters.events.Subscribers() == 1 })

	assertPrints := func(got any, expected string) {
		t.Helper()
		if fmt.Sprint(got) != expected {
			t.Errorf("got %v, expected %s", got, expected)
		}
	}
	getValues := func(names ...string) (list []any) {
		for _, v := range callService(t, get, msgs.GetParametersRequest{Names: names}).Values {
			list = append(list, v.Any())
		}
		return list
	}
	newParameter := func(name string, v any) msgs.Parameter {
		return msgs.Parameter{Name: name, Value: msgs.ParameterValueOf(v)}
	}

	assertPrints(callService(t, list, msgs.ListParametersRequest{}).Result, "{[frame gains.deep.r gains.q mass use_sim_time] [gains.deep gains]}")
	assertPrints(callService(t, list, msgs.ListParametersRequest{Prefixes: []string{"gains", "ma"}, Depth: 1}).Result, "{[gains.q] [gains]}")
	assertPrints(getValues("mass", "nothing", "gains.q"), "[2 <nil> [3 4]]")
	assertPrints(getValues(make([]string, maxNames+1)...), "[]")
	assertPrints(callService(t, types, msgs.GetParameterTypesRequest{Names: []string{"mass", "nothing", "gains.q"}}).Types, "[3 0 8]")
	assertPrints(callService(t, describe, msgs.DescribeParametersRequest{Names: []string{"mass", "frame"}}).Descriptors, "[{mass 3 kg  false false [] []} {frame 4   true false [] []}]")

	assertPrints(callService(t, setAll, msgs.SetParametersAtomicallyRequest{Parameters: []msgs.Parameter{newParameter("gains.q", 9.0), newParameter("mass", -1.0)}}).Result, "{false mass must be positive}")
	assertPrints(getValues("mass", "gains.q"), "[2 [3 4]]")
	assertPrints(callService(t, set, msgs.SetParametersRequest{Parameters: []msgs.Parameter{newParameter("frame", "odom"), newParameter("frame", "map"), newParameter("mass", int64(3))}}).Results,
		"[{false frame is read-only: set it when the node starts} {true } {true }]")
	assertPrints(getValues("mass", "frame"), "[3 map]")
	assertPrints(<-changed, "/ctl mass 3")

	// The forms in which ros2 param load sends numbers such as 1e-05.
	for _, c := range []struct {
		parameter msgs.Parameter
		expected  string
	}{
		{newParameter("mass", "1e-05"), "[1e-05]"},
		{newParameter("gains.q", "[1e-05, 2.0]"), "[[1e-05 2]]"},
		{newParameter("gains.q", []string{"inf", "-1e-05"}), "[[+Inf -1e-05]]"},
	} {
		assertPrints(callService(t, set, msgs.SetParametersRequest{Parameters: []msgs.Parameter{c.parameter}}).Results, "[{true }]")
		assertPrints(getValues(c.parameter.Name), c.expected)
	}
}
