package msgs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// TypeHash returns a message's hash by REP 2011, as RIHS01_ and 64 hex digits.
func TypeHash(m Message) string {
	return hashType(reflect.Indirect(reflect.ValueOf(m)).Type())
}

// ServiceHash returns the hash of a whole service type, which rmw_zenoh puts in its keys.
func ServiceHash[Request, Response Message]() string {
	return hashType(reflect.TypeFor[service[Request, Response]]())
}

// service is how rosidl describes a service: as a message of three messages.
type service[Request, Response Message] struct {
	RequestMessage  Request
	ResponseMessage Response
	EventMessage    serviceEvent[Request, Response]
}

func (s service[Request, Response]) TypeName() string {
	return strings.TrimSuffix(s.RequestMessage.TypeName(), "_Request")
}

type serviceEvent[Request, Response Message] struct {
	Info     serviceEventInfo
	Request  []Request  `bound:"1"`
	Response []Response `bound:"1"`
}

func (serviceEvent[Request, Response]) TypeName() string {
	return service[Request, Response]{}.TypeName() + "_Event"
}

type serviceEventInfo struct {
	EventType      uint8
	Stamp          Time
	ClientGID      [16]uint8
	SequenceNumber int64
}

func (serviceEventInfo) TypeName() string { return "service_msgs/msg/ServiceEventInfo" }

func hashType(t reflect.Type) string {
	descriptions := map[string]string{}
	name := describeType(t, descriptions)
	var referenced []string
	for _, other := range slices.Sorted(maps.Keys(descriptions)) {
		if other != name {
			referenced = append(referenced, descriptions[other])
		}
	}
	text := fmt.Appendf(nil, `{"type_description": %s, "referenced_type_descriptions": [%s]}`, descriptions[name], strings.Join(referenced, ", "))
	return fmt.Sprintf("RIHS01_%x", sha256.Sum256(text))
}

// The numbers of type_description_interfaces/msg/FieldType.
const (
	byteID           = 16
	boundedStringID  = 21
	arrayOffset      = 48
	boundedOffset    = 96
	unboundedOffset  = 144
	placeholderField = "structure_needs_at_least_one_member"
)

var typeIDs = map[reflect.Kind]int{
	reflect.Struct: 1, reflect.Int8: 2, reflect.Uint8: 3, reflect.Int16: 4, reflect.Uint16: 5,
	reflect.Int32: 6, reflect.Uint32: 7, reflect.Int64: 8, reflect.Uint64: 9,
	reflect.Float32: 10, reflect.Float64: 11, reflect.Bool: 15, reflect.String: 17,
}

// describeType adds the JSON of a message type, and of those within it, under their
// names, and returns its name. The hash depends on the exact spacing.
func describeType(t reflect.Type, descriptions map[string]string) string {
	m, ok := reflect.New(t).Interface().(Message)
	if !ok {
		panic(describeUnsupported(t))
	}
	var fields []string
	for _, field := range reflect.VisibleFields(t) {
		fields = append(fields, describeField(field, descriptions))
	}
	if fields == nil {
		fields = []string{describeField(reflect.StructField{Name: placeholderField, Type: reflect.TypeFor[uint8]()}, nil)}
	}
	descriptions[m.TypeName()] = fmt.Sprintf(`{"type_name": %q, "fields": [%s]}`, m.TypeName(), strings.Join(fields, ", "))
	return m.TypeName()
}

func describeField(field reflect.StructField, descriptions map[string]string) string {
	t, id, capacity, nested := field.Type, 0, "0", ""
	switch bound := field.Tag.Get("bound"); {
	case t.Kind() == reflect.Array:
		t, id, capacity = t.Elem(), arrayOffset, fmt.Sprint(t.Len())
	case bound != "":
		t, id, capacity = t.Elem(), boundedOffset, bound
	case t.Kind() == reflect.Slice:
		t, id = t.Elem(), unboundedOffset
	}
	maxLength := cmp.Or(field.Tag.Get("maxlen"), "0")
	switch {
	case t == reflect.TypeFor[Byte]():
		id += byteID
	case maxLength != "0":
		id += boundedStringID
	default:
		id += typeIDs[t.Kind()]
	}
	if t.Kind() == reflect.Struct {
		nested = describeType(t, descriptions)
	}
	return fmt.Sprintf(`{"name": %q, "type": {"type_id": %d, "capacity": %s, "string_capacity": %s, "nested_type_name": %q}}`, formatFieldName(field), id, capacity, maxLength, nested)
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

func formatFieldName(field reflect.StructField) string {
	return cmp.Or(field.Tag.Get("ros"), strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2")))
}
