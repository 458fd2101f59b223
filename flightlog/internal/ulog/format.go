package ulog

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

var scalarTypes = map[string]topic.Scalar{
	"int8_t": topic.Int8, "uint8_t": topic.Uint8, "bool": topic.Uint8, "char": topic.Uint8,
	"int16_t": topic.Int16, "uint16_t": topic.Uint16, "int32_t": topic.Int32, "uint32_t": topic.Uint32,
	"int64_t": topic.Int64, "uint64_t": topic.Uint64, "float": topic.Float32, "double": topic.Float64,
}

// layout is a message type with its nested types and arrays flattened.
type layout struct {
	fields      []topic.Field // without text and padding
	size        int           // bytes
	minimumSize int           // bytes up to the end of the last field: the logger omits trailing padding
}

// addType appends the fields of a type. formats maps a type's name to its "type name;type name" list.
// Every type has at least one byte, so the limit on size also bounds the work.
func (l *layout) addType(formats map[string]string, typeName, prefix string, depth int) error {
	definition := strings.Trim(formats[typeName], ";")
	switch {
	case definition == "":
		return fmt.Errorf("type %.60q is not defined", typeName)
	case depth > topic.MaxNesting:
		return fmt.Errorf("type %.60q is nested deeper than the limit of %d", typeName, topic.MaxNesting)
	}
	for declaration := range strings.SplitSeq(definition, ";") {
		fieldType, name, _ := strings.Cut(declaration, " ")
		elementType, lengthText, isArray := strings.Cut(fieldType, "[")
		length, err := strconv.Atoi(strings.TrimSuffix(lengthText, "]"))
		if !isArray {
			length, err = 1, nil
		}
		if err != nil || length < 1 || len(prefix)+len(name) > topic.MaxNameLength {
			return fmt.Errorf("type %.60q has the invalid field %.60q", typeName, declaration)
		}
		for index := range length {
			path := prefix + name
			if isArray {
				path += "[" + strconv.Itoa(index) + "]"
			}
			if scalar, isScalar := scalarTypes[elementType]; isScalar {
				l.addScalar(path, scalar, elementType != "char" && !strings.HasPrefix(name, "_padding"))
			} else if err := l.addType(formats, elementType, path+".", depth+1); err != nil {
				return err
			}
			if l.size > math.MaxUint16 {
				return fmt.Errorf("type %.60q is larger than a message's limit of %d bytes", typeName, math.MaxUint16)
			}
		}
	}
	return nil
}

func (l *layout) addScalar(name string, scalar topic.Scalar, isNumber bool) {
	if isNumber {
		l.fields = append(l.fields, topic.Field{Name: name, Offset: l.size, Type: scalar, Scale: 1})
		l.minimumSize = l.size + scalar.Size()
	}
	l.size += scalar.Size()
}
