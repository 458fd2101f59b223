package controller

import (
	"fmt"

	"github.com/prodr/prodr/internal/rosparam"
)

// Load reads a ROS parameter file. Like the node, it ignores other nodes' parameters under
// a wildcard such as /**, unless they resemble one of its own. See [Parse].
func Load(path string) (Config, error) {
	values, err := rosparam.ReadFile(path, append(ListParameterNames(), "use_sim_time")...)
	if err != nil {
		return Config{}, err
	}
	cfg, err := Parse(values)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, nil
}

// Parse turns ROS-typed values, keyed by dotted name, into a configuration with
// every default filled in. It checks names, types and ranges; shapes and the
// model itself are checked by [New].
func Parse(values map[string]any) (Config, error) { return Config{}.With(values) }

// With returns a copy of the configuration with some values replaced, checked
// as by [Parse]. ROS's own parameters, such as use_sim_time, are ignored.
func (c Config) With(values map[string]any) (Config, error) {
	if err := Parameters.Set(&c, values); err != nil {
		return Config{}, err
	}
	return c.complete()
}

// complete returns the configuration with its defaults, after checking every parameter.
func (c Config) complete() (Config, error) {
	if err := c.checkAirframe(); err != nil {
		return Config{}, err
	}
	if err := Parameters.Complete(&c); err != nil {
		return Config{}, err
	}
	return c, nil
}

// ModelKind returns Model.Kind, or its default.
func (c Config) ModelKind() string {
	if c.Model.Kind == "" {
		return KindLinear
	}
	return c.Model.Kind
}

// RenderParameterReference returns [Parameters] as Markdown tables.
func RenderParameterReference() string { return Parameters.RenderReference(KindLinear, KindQuadrotor) }

// ListParameterNames returns the name of every row of [Parameters].
func ListParameterNames() []string {
	names := make([]string, len(Parameters))
	for i, p := range Parameters {
		names[i] = p.Name
	}
	return names
}
