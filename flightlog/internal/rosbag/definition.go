package rosbag

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

//go:embed standard.msg
var standardDefinitions string

var scalarTypes = map[string]topic.Scalar{
	"bool": topic.Uint8, "byte": topic.Uint8, "char": topic.Uint8, "int8": topic.Int8, "uint8": topic.Uint8,
	"int16": topic.Int16, "uint16": topic.Uint16, "int32": topic.Int32, "uint32": topic.Uint32,
	"int64": topic.Int64, "uint64": topic.Uint64, "float32": topic.Float32, "float64": topic.Float64,
}

// dataType is a number, a string, an array or a message.
type dataType struct {
	scalar   topic.Scalar // of a number
	isString bool
	element  *dataType // of an array
	length   int       // of an array; 0 if each message gives it
	members  []member  // of a message
	depth    int       // levels of messages in the type
}

type member struct {
	name     string
	dataType *dataType
}

// definitionParser resolves the types of a ros2msg text: the main type's fields, then those of
// each dependency after a line "MSG: package/Type".
type definitionParser struct {
	declarations map[string][][]string // by type: the type and the name of each field
	resolved     map[string]*dataType
}

// parseDefinition returns a message type. With an empty text it looks the type up among the standard ones.
func parseDefinition(typeName, text string) (*dataType, error) {
	p := definitionParser{declarations: map[string][][]string{}, resolved: map[string]*dataType{}}
	typeName = shortenTypeName(typeName)
	current := typeName
	if strings.TrimSpace(text) == "" {
		text = standardDefinitions
	} else {
		p.declarations[current] = nil
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "MSG:":
			current = shortenTypeName(words[1])
			p.declarations[current] = nil
		case strings.Contains(words[1], "=") || len(words) > 2 && words[2][0] == '=': // a constant
		default:
			p.declarations[current] = append(p.declarations[current], words[:2])
		}
	}
	return p.resolveMessage(typeName, 0)
}

// shortenTypeName converts package/msg/Type to package/Type.
func shortenTypeName(name string) string { return strings.Replace(name, "/msg/", "/", 1) }

func (p *definitionParser) resolveMessage(name string, depth int) (*dataType, error) {
	declarations, defined := p.declarations[name]
	message := p.resolved[name]
	switch {
	case !defined:
		return nil, fmt.Errorf("type %.60q is not defined", name)
	case depth > topic.MaxNesting || message != nil && depth+message.depth > topic.MaxNesting:
		return nil, fmt.Errorf("type %.60q is nested deeper than the limit of %d", name, topic.MaxNesting)
	case message != nil:
		return message, nil
	case len(declarations) == 0: // as rosidl encodes an empty message
		declarations = [][]string{{"uint8", "structure_needs_at_least_one_member"}}
	}
	message = &dataType{}
	for _, declaration := range declarations {
		fieldType, err := p.resolveField(declaration[0], path.Dir(name), depth)
		if err != nil {
			return nil, err
		}
		message.members = append(message.members, member{declaration[1], fieldType})
		message.depth = max(message.depth, fieldType.depth+1)
	}
	p.resolved[name] = message
	return message, nil
}

// resolveField resolves a type such as float64, string<=8, Point[3] or geometry_msgs/Pose[<=5].
func (p *definitionParser) resolveField(declaration, packageName string, depth int) (t *dataType, err error) {
	name, bound, isArray := strings.Cut(declaration, "[")
	name, _, _ = strings.Cut(name, "<=")
	switch scalar, isScalar := scalarTypes[name]; {
	case isScalar:
		t = &dataType{scalar: scalar}
	case name == "string":
		t = &dataType{isString: true}
	case name == "Header":
		t, err = p.resolveMessage("std_msgs/Header", depth+1)
	case strings.Contains(name, "/"):
		t, err = p.resolveMessage(shortenTypeName(name), depth+1)
	default:
		t, err = p.resolveMessage(packageName+"/"+name, depth+1)
	}
	if err != nil || !isArray {
		return t, err
	}
	array := &dataType{element: t, depth: t.depth}
	if bound = strings.TrimSuffix(bound, "]"); bound != "" && !strings.HasPrefix(bound, "<=") {
		if array.length, err = strconv.Atoi(bound); err != nil || array.length < 1 {
			return nil, fmt.Errorf("array %.60q has an invalid length", declaration)
		}
	}
	return array, nil
}
