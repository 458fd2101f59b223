package msgs

// The types of a [ParameterValue].
const (
	ParameterNotSet uint8 = iota
	ParameterBool
	ParameterInteger
	ParameterDouble
	ParameterString
	ParameterByteArray
	ParameterBoolArray
	ParameterIntegerArray
	ParameterDoubleArray
	ParameterStringArray
)

// ParameterValue holds the one value that Type names.
type ParameterValue struct {
	Type              uint8
	BoolValue         bool
	IntegerValue      int64
	DoubleValue       float64
	StringValue       string
	ByteArrayValue    []Byte
	BoolArrayValue    []bool
	IntegerArrayValue []int64
	DoubleArrayValue  []float64
	StringArrayValue  []string
}

// TypeName implements [Message].
func (ParameterValue) TypeName() string { return "rcl_interfaces/msg/ParameterValue" }

// Parameter is a named value.
type Parameter struct {
	Name  string
	Value ParameterValue
}

// TypeName implements [Message].
func (Parameter) TypeName() string { return "rcl_interfaces/msg/Parameter" }

// ParameterEvent is what /parameter_events carries.
type ParameterEvent struct {
	Stamp                                               Time
	Node                                                string
	NewParameters, ChangedParameters, DeletedParameters []Parameter
}

// TypeName implements [Message].
func (ParameterEvent) TypeName() string { return "rcl_interfaces/msg/ParameterEvent" }

// FloatingPointRange is an inclusive range. A step of 0 allows any value.
type FloatingPointRange struct {
	FromValue, ToValue, Step float64
}

// TypeName implements [Message].
func (FloatingPointRange) TypeName() string { return "rcl_interfaces/msg/FloatingPointRange" }

// IntegerRange is an inclusive range.
type IntegerRange struct {
	FromValue, ToValue int64
	Step               uint64
}

// TypeName implements [Message].
func (IntegerRange) TypeName() string { return "rcl_interfaces/msg/IntegerRange" }

// ParameterDescriptor documents a parameter.
type ParameterDescriptor struct {
	Name                               string
	Type                               uint8
	Description, AdditionalConstraints string
	ReadOnly, DynamicTyping            bool
	FloatingPointRange                 []FloatingPointRange `bound:"1"`
	IntegerRange                       []IntegerRange       `bound:"1"`
}

// TypeName implements [Message].
func (ParameterDescriptor) TypeName() string { return "rcl_interfaces/msg/ParameterDescriptor" }

// SetParametersResult says whether a change was made, or why not.
type SetParametersResult struct {
	Successful bool
	Reason     string
}

// TypeName implements [Message].
func (SetParametersResult) TypeName() string { return "rcl_interfaces/msg/SetParametersResult" }

// ListParametersResult lists parameters and the groups that hold them.
type ListParametersResult struct {
	Names, Prefixes []string
}

// TypeName implements [Message].
func (ListParametersResult) TypeName() string { return "rcl_interfaces/msg/ListParametersResult" }

// ParameterValueOf wraps a bool, int64, float64, string, a slice of one of these
// or a []Byte. Anything else is not set. Slices are shared, not copied.
func ParameterValueOf(v any) ParameterValue {
	switch v := v.(type) {
	case bool:
		return ParameterValue{Type: ParameterBool, BoolValue: v}
	case int64:
		return ParameterValue{Type: ParameterInteger, IntegerValue: v}
	case float64:
		return ParameterValue{Type: ParameterDouble, DoubleValue: v}
	case string:
		return ParameterValue{Type: ParameterString, StringValue: v}
	case []Byte:
		return ParameterValue{Type: ParameterByteArray, ByteArrayValue: v}
	case []bool:
		return ParameterValue{Type: ParameterBoolArray, BoolArrayValue: v}
	case []int64:
		return ParameterValue{Type: ParameterIntegerArray, IntegerArrayValue: v}
	case []float64:
		return ParameterValue{Type: ParameterDoubleArray, DoubleArrayValue: v}
	case []string:
		return ParameterValue{Type: ParameterStringArray, StringArrayValue: v}
	}
	return ParameterValue{}
}

// Any is the inverse of [ParameterValueOf]. It returns nil if p is not set.
func (p ParameterValue) Any() any {
	byType := []any{
		nil, p.BoolValue, p.IntegerValue, p.DoubleValue, p.StringValue,
		p.ByteArrayValue, p.BoolArrayValue, p.IntegerArrayValue, p.DoubleArrayValue, p.StringArrayValue,
	}
	if int(p.Type) >= len(byType) {
		return nil
	}
	return byType[p.Type]
}
