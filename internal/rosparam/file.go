package rosparam

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"
)

// DefaultNode is the full name of the control node unless it is remapped.
const DefaultNode = "/prodr"

const parametersKey = "ros__parameters"

var nodeKey = regexp.MustCompile(`^(/(\*\*?|` + token + `))+$`)

// A section holds the parameters under one node key, such as /** or /uav1/ctl.
type section struct {
	key    string
	values map[string]any
}

// sections are in the order in which each key first appeared, as in rcl.
type sections struct {
	list  []section
	index map[string]int
}

// getOrAdd returns the values under a node key, adding the key if it is new.
func (s *sections) getOrAdd(key string) map[string]any {
	i, ok := s.index[key]
	if !ok {
		if s.index == nil {
			s.index = map[string]int{}
		}
		i, s.index[key] = len(s.list), len(s.list)
		s.list = append(s.list, section{key, map[string]any{}})
	}
	return s.list[i].values
}

// merge combines the sections that apply to a node, and reports whether any does.
func (s *sections) merge(node string) (overrides Overrides, found bool) {
	overrides = Overrides{Values: map[string]any{}, addressed: map[string]bool{}}
	for _, sec := range s.list {
		if !matchPattern(strings.Split(sec.key, "/"), strings.Split(node, "/")) {
			continue
		}
		found = true
		for name, value := range sec.values {
			overrides.Values[name] = value
			overrides.addressed[name] = overrides.addressed[name] || !strings.HasSuffix(sec.key, "*")
		}
	}
	maps.DeleteFunc(overrides.Values, func(_ string, value any) bool { return value == nil })
	return overrides, found
}

// check refuses a file that has sections, but none for the node.
func (s *sections) check(node string) error {
	if _, found := s.merge(node); found || len(s.list) == 0 {
		return nil
	}
	keys := make([]string, len(s.list))
	for i, sec := range s.list {
		keys[i] = sec.key
	}
	return fmt.Errorf("no section applies to node %s; the nearest key is %s (key the section %s, or /** for any node)", node, Nearest(node, keys), node)
}

// matchPattern reports whether a name matches a pattern in which * stands for one token
// and ** for any number.
func matchPattern(pattern, name []string) bool {
	matched := make([]bool, len(name)+1) // matched[i]: the pattern so far matches name[:i]
	matched[0] = true
	for _, p := range pattern {
		if p == "**" {
			for i := range name {
				matched[i+1] = matched[i+1] || matched[i]
			}
			continue
		}
		for i := len(name); i > 0; i-- {
			matched[i] = matched[i-1] && (p == "*" || p == name[i-1])
		}
		matched[0] = false
	}
	return matched[len(name)]
}

// Nearest returns the candidate with the least edit distance to word, or "" if
// there is none.
func Nearest(word string, candidates []string) string {
	if len(candidates) == 0 {
		return ""
	}
	word = word[:min(len(word), MaxNameLength)]
	distances := make([]int, len(candidates))
	for i, c := range candidates {
		distances[i] = levenshtein.ComputeDistance(word, c)
	}
	return candidates[slices.Index(distances, slices.Min(distances))]
}

// ReadFile returns the parameters of a file for a program that has no node name.
// See [Parse].
func ReadFile(path string, names ...string) (map[string]any, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	values, err := Parse(data, names...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

// Parse returns the parameters that a file's text gives to [DefaultNode] or, if
// no section applies to that node, those of its only section. Given the names of the
// node's parameters, it omits qos_overrides and what [Overrides.RemoveForeign] removes.
func Parse(data []byte, names ...string) (map[string]any, error) {
	s, err := parseSections(data)
	if err != nil {
		return nil, err
	}
	node := DefaultNode
	if len(s.list) == 1 {
		node = s.list[0].key
	}
	if err := s.check(node); err != nil {
		return nil, fmt.Errorf("the file has %d node sections and %w", len(s.list), err)
	}
	overrides, _ := s.merge(node)
	if len(names) > 0 {
		overrides.TakeQoS()
		overrides.RemoveForeign(names)
	}
	return overrides.Values, nil
}

// readLimited reads just enough of a file to tell that it is too large.
func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	return data, errors.Join(err, f.Close())
}

func parseSections(data []byte) (*sections, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("a parameter file may hold at most %d MiB", MaxFileSize>>20)
	}
	roots, err := parseYAML(data)
	if err != nil {
		return nil, explainSyntaxError(err, data)
	}
	s := &sections{}
	for _, root := range roots {
		if root.Kind == yaml.ScalarNode && root.Value == "" {
			continue
		}
		if err := s.addNodes(root, "", 1); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// forEachEntry visits a map's entries, each under its name: prefix plus key.
func forEachEntry(m *yaml.Node, prefix string, depth int, visit func(name string, key, v *yaml.Node) error) error {
	if depth > MaxDepth {
		return fmt.Errorf("line %d: maps may be nested at most %d deep", m.Line, MaxDepth)
	}
	for pair := range slices.Chunk(m.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode || key.Value == "" {
			return fmt.Errorf("line %d: a key must be a name", key.Line)
		}
		if len(prefix)+len(key.Value) > MaxNameLength {
			return fmt.Errorf("line %d: a name may be at most %d bytes long", key.Line, MaxNameLength)
		}
		if err := visit(prefix+key.Value, key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// addNodes reads the part of a file above ros__parameters.
func (s *sections) addNodes(m *yaml.Node, path string, depth int) error {
	if m.Kind == yaml.AliasNode {
		return fmt.Errorf("line %d: %s %w", m.Line, path, errAlias)
	}
	if m.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected a node name or /**, under it %s (two underscores), and the parameters under that", m.Line, parametersKey)
	}
	return forEachEntry(m, path, depth, func(_ string, key, v *yaml.Node) error {
		if key.Value != parametersKey {
			return s.addNodes(v, path+"/"+strings.TrimPrefix(key.Value, "/"), depth+1)
		}
		if !nodeKey.MatchString(path) {
			return fmt.Errorf("line %d: %s must be under a node name or a pattern such as /**, not under %q", key.Line, parametersKey, path)
		}
		if v.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: %s must hold a map of parameters, without aliases", key.Line, parametersKey)
		}
		return addParameters(s.getOrAdd(path), v, "", depth+1)
	})
}

func addParameters(values map[string]any, m *yaml.Node, prefix string, depth int) error {
	return forEachEntry(m, prefix, depth, func(name string, key, v *yaml.Node) (err error) {
		if v.Kind == yaml.MappingNode {
			return addParameters(values, v, name+".", depth+1)
		}
		if values[name], err = parseNode(v); err != nil {
			return fmt.Errorf("line %d: %s %w", key.Line, name, err)
		}
		return nil
	})
}
