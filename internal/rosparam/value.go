package rosparam

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// cInteger is what C's strtol reads whole in base 0.
var cInteger = regexp.MustCompile(`^[-+]?(0[xX][0-9a-fA-F]+|[0-9]+)$`)

// parseScalar types a YAML scalar as rcl does, which is not as YAML 1.2 does.
func parseScalar(n *yaml.Node) (any, error) {
	quoted := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if quoted || n.Style&yaml.TaggedStyle != 0 && n.Tag == "!!str" {
		return n.Value, nil
	}
	switch n.Value {
	case "":
		return nil, errors.New("has no value")
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, nil
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, nil
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), nil
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), nil
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), nil
	}
	if cInteger.MatchString(n.Value) {
		if i, err := strconv.ParseInt(n.Value, 0, 64); err == nil {
			return i, nil
		}
	}
	if f, err := strconv.ParseFloat(n.Value, 64); err == nil && !strings.Contains(n.Value, "_") {
		return f, nil
	}
	return n.Value, nil
}

var errAlias = errors.New("is a YAML alias, which ROS does not support; write the value out")

// parseNode types a scalar or a list. An empty list is nil.
func parseNode(n *yaml.Node) (any, error) {
	switch n.Kind {
	case yaml.ScalarNode:
		return parseScalar(n)
	case yaml.SequenceNode:
		return parseList(n.Content)
	case yaml.AliasNode:
		return nil, errAlias
	}
	return nil, errors.New("is a map; expected a value or a list")
}

func parseList(nodes []*yaml.Node) (any, error) {
	var (
		bools   []bool
		ints    []int64
		numbers []float64
		texts   []string
	)
	for i, n := range nodes {
		if n.Kind == yaml.SequenceNode || n.Kind == yaml.MappingNode {
			return nil, errors.New("nests a list or map in a list; ROS lists are flat, so write a matrix row after row")
		}
		v, err := parseNode(n)
		if err != nil {
			return nil, err
		}
		sameTypeCount := 0
		switch v := v.(type) {
		case bool:
			bools = append(bools, v)
			sameTypeCount = len(bools)
		case int64:
			ints, numbers = append(ints, v), append(numbers, float64(v))
			sameTypeCount = len(numbers)
		case float64:
			numbers = append(numbers, v)
			sameTypeCount = len(numbers)
		case string:
			texts = append(texts, v)
			sameTypeCount = len(texts)
		}
		if sameTypeCount != i+1 {
			return nil, fmt.Errorf("mixes types: %.40q is not of the type of %.40q (unquoted, y, n, on and off are booleans)", n.Value, nodes[0].Value)
		}
	}
	switch len(nodes) {
	case 0:
		return nil, nil
	case len(bools):
		return bools, nil
	case len(ints):
		return ints, nil
	case len(numbers):
		return numbers, nil
	}
	return texts, nil
}

// ParseValue types the text after := in "-p name:=value". An empty list is nil.
func ParseValue(text string) (any, error) {
	roots, err := parseYAML([]byte(text))
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, errors.New("has no value")
	}
	return parseNode(roots[0])
}
