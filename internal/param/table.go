package param

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prodr/prodr/internal/rosparam"
)

// Table is every parameter of a configuration of type C.
type Table[C Config] []Parameter[C]

// Lookup returns the parameter with this name.
func (t Table[C]) Lookup(name string) (Parameter[C], bool) {
	i := slices.IndexFunc(t, func(p Parameter[C]) bool { return p.Name == name })
	if i < 0 {
		return Parameter[C]{}, false
	}
	return t[i], true
}

// Set stores ROS-typed values, keyed by dotted name, in cfg. It checks names, types and
// ranges, and skips the parameters that every ROS node has, such as use_sim_time.
func (t Table[C]) Set(cfg *C, values map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p, ok := t.Lookup(name)
		if !ok && (name == "use_sim_time" || name == "start_type_description_service" || strings.HasPrefix(name, "qos_overrides.")) {
			continue
		}
		if !ok {
			return fmt.Errorf("%s: unknown parameter; the nearest is %s", name, rosparam.Nearest(name, t.Names()))
		}
		if err := p.set(cfg, values[name]); err != nil {
			return err
		}
	}
	return nil
}

// Names returns the parameters' names, in the table's order.
func (t Table[C]) Names() []string {
	names := make([]string, len(t))
	for i, p := range t {
		names[i] = p.Name
	}
	return names
}

// Complete fills in the default of every unset parameter, and checks all of them.
func (t Table[C]) Complete(cfg *C) error {
	for _, p := range t {
		if err := p.complete(cfg); err != nil {
			return err
		}
	}
	return nil
}
