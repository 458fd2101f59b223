package ros

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/msgs"
)

const useSimTime = "use_sim_time"

// A Parameter is one row of a node's parameter table.
type Parameter struct {
	Name, Description string
	Constraints       string // in words, for ros2 param describe
	Default           any    // a bool, int64, float64, string or slice of these; nil for unset
	Type              uint8  // one of msgs.Parameter…; needed only without a default
	ReadOnly          bool
}

// parameters is the state behind the parameter services.
type parameters struct {
	events    *Publisher[msgs.ParameterEvent]
	overrides rosparam.Overrides

	mu     sync.Mutex
	table  map[string]Parameter
	values map[string]any // those that are set
	apply  func(map[string]any) error
}

// initialize stores the command line's parameters, and declares use_sim_time.
func (p *parameters) initialize(overrides rosparam.Overrides) (simTime bool, err error) {
	p.overrides, p.table, p.values = overrides, map[string]Parameter{}, map[string]any{}
	if value, given := overrides.Values[useSimTime]; given {
		if value, err = convertValue(useSimTime, value, msgs.ParameterBool); err != nil {
			return false, err
		}
		simTime = value.(bool)
		delete(overrides.Values, useSimTime)
	}
	p.declare(Parameter{Name: useSimTime, Description: "Take the time from /clock.", Default: simTime, ReadOnly: true})
	return simTime, nil
}

func (p *parameters) declare(row Parameter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if row.Default != nil {
		row.Type = msgs.ParameterValueOf(row.Default).Type
		p.values[row.Name] = row.Default
	}
	p.table[row.Name] = row
}

func (p *parameters) isDeclared(name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, declared := p.table[name]
	return declared
}

// TakeOverrides returns the parameters given at start, as they were written, for a node that
// parses them itself; Declare then ignores them. It omits use_sim_time and qos_overrides.
// Given the names of the node's parameters, it also omits those meant for other nodes: the
// ones under a wildcard such as /** that resemble none of the names.
func (n *Node) TakeOverrides(names ...string) map[string]any {
	overrides := n.parameters.overrides
	n.parameters.overrides = rosparam.Overrides{}
	if len(names) > 0 {
		if ignored := overrides.RemoveForeign(append(slices.Clone(names), useSimTime)); len(ignored) > 0 {
			n.Log.Infof("ignoring shared parameters that this node does not have: %s", strings.Join(ignored, ", "))
		}
	}
	return overrides.Values
}

// Declare sets the node's parameter table; call it once, before Start. It returns
// each parameter's value, from the command line or else its default, in the row's
// type. A wrong type on the command line is an error, and so is an unknown name that
// [Node.TakeOverrides] does not omit.
//
// When a peer changes parameters, apply gets all the values as they would then be.
// If it returns an error, that is the response to the peer and nothing changes. Calls do
// not overlap. apply may be nil if every row is read-only.
func (n *Node) Declare(table []Parameter, apply func(values map[string]any) error) (map[string]any, error) {
	p := &n.parameters
	var names []string
	for _, row := range table {
		p.declare(row)
		names = append(names, row.Name)
	}
	overrides := n.TakeOverrides(names...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.apply = apply
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		v, err := p.checkValue(name, overrides[name])
		if err != nil {
			return nil, err
		}
		p.values[name] = v
	}
	event := &msgs.ParameterEvent{Node: n.FullName()}
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		event.NewParameters = append(event.NewParameters, p.getParameter(name))
	}
	n.goAfterStart(func() { n.publishEvent(event) })
	return withoutBuiltins(p.values), nil
}

// withoutBuiltins omits the parameters that this package declares itself.
func withoutBuiltins(values map[string]any) map[string]any {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name string, _ any) bool {
		return name == useSimTime || strings.HasPrefix(name, rosparam.QoSPrefix)
	})
	return values
}

func (n *Node) publishEvent(event *msgs.ParameterEvent) {
	event.Stamp = msgs.TimeAt(n.Now())
	n.parameters.events.Publish(event)
}

func (p *parameters) getParameter(name string) msgs.Parameter {
	return msgs.Parameter{Name: name, Value: msgs.ParameterValueOf(p.values[name])}
}

// checkValue returns v in the type of the parameter's row.
func (p *parameters) checkValue(name string, v any) (any, error) {
	row, ok := p.table[name]
	if !ok {
		return nil, fmt.Errorf("unknown parameter %.100q; the nearest is %s", name, rosparam.Nearest(name, slices.Sorted(maps.Keys(p.table))))
	}
	return convertValue(name, v, row.Type)
}

// setParameters makes all the changes or none. Setting a value to what it is always succeeds,
// so that a dumped file can be loaded again.
func (n *Node) setParameters(changes []msgs.Parameter) error {
	p := &n.parameters
	p.mu.Lock()
	defer p.mu.Unlock()
	next := maps.Clone(p.values)
	event := &msgs.ParameterEvent{Node: n.FullName()}
	for _, change := range changes {
		v, err := p.checkValue(change.Name, change.Value.Any())
		switch {
		case err != nil:
			return err
		case reflect.DeepEqual(v, next[change.Name]):
			continue
		case p.table[change.Name].ReadOnly:
			return fmt.Errorf("%s is read-only: set it when the node starts", change.Name)
		}
		next[change.Name] = v
		event.ChangedParameters = append(event.ChangedParameters, msgs.Parameter{Name: change.Name, Value: msgs.ParameterValueOf(v)})
	}
	if len(event.ChangedParameters) == 0 {
		return nil
	}
	if err := p.apply(withoutBuiltins(next)); err != nil {
		return err
	}
	p.values = next
	for _, change := range event.ChangedParameters {
		n.Log.Infof("%s is now %v", change.Name, change.Value.Any())
	}
	n.publishEvent(event)
	return nil
}
