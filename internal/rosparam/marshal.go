package rosparam

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Marshal returns a parameter file for every node, with the values under their sections in the given order of names.
func Marshal(values map[string]any, order []string, comment string) ([]byte, error) {
	root := &yaml.Node{Kind: yaml.MappingNode, HeadComment: comment}
	names := slices.Sorted(maps.Keys(values))
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	for _, name := range names {
		node := root
		for _, key := range append([]string{"/**", "ros__parameters"}, strings.Split(name, ".")...) {
			node = findOrAddChild(node, key)
		}
		if err := encodeValue(node, values[name]); err != nil {
			return nil, err
		}
	}
	return yaml.Dump(root, yaml.WithLineWidth(-1))
}

// findOrAddChild returns the value of a mapping's key.
func findOrAddChild(parent *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
	return node
}

// encodeValue keeps a double's decimal point, without which ROS takes it for an integer.
func encodeValue(node *yaml.Node, value any) error {
	if err := node.Encode(value); err != nil {
		return err
	}
	if node.Kind == yaml.SequenceNode {
		node.Style = yaml.FlowStyle
	}
	switch value.(type) {
	case float64, []float64:
		for _, n := range append([]*yaml.Node{node}, node.Content...) {
			if mantissa, _, _ := strings.Cut(n.Value, "e"); n.Kind == yaml.ScalarNode && !strings.Contains(mantissa, ".") {
				n.Tag, n.Value = "", mantissa+".0"+n.Value[len(mantissa):]
			}
		}
	}
	return nil
}
