package topic

import (
	"encoding/binary"
	"math"
)

// Scalar is a numeric type of a binary log. The zero value is no type.
type Scalar uint8

// The numeric types.
const (
	Int8 Scalar = iota + 1
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
)

// Size returns the encoded size in bytes.
func (s Scalar) Size() int { return [...]int{0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[s] }

// Decode converts the little-endian value at the start of data, which has at least Size bytes.
func (s Scalar) Decode(data []byte) float64 {
	order := binary.LittleEndian
	switch s {
	case Int8:
		return float64(int8(data[0]))
	case Uint8:
		return float64(data[0])
	case Int16:
		return float64(int16(order.Uint16(data)))
	case Uint16:
		return float64(order.Uint16(data))
	case Int32:
		return float64(int32(order.Uint32(data)))
	case Uint32:
		return float64(order.Uint32(data))
	case Int64:
		return float64(int64(order.Uint64(data)))
	case Uint64:
		return float64(order.Uint64(data))
	case Float32:
		return float64(math.Float32frombits(order.Uint32(data)))
	default:
		return math.Float64frombits(order.Uint64(data))
	}
}

// Field is a number at a fixed offset in a message.
type Field struct {
	Name   string
	Offset int
	Type   Scalar
	Scale  float64 // multiplies the encoded value
}

// Decode returns the field's value in a message that is long enough to hold it.
func (f Field) Decode(message []byte) float64 { return f.Type.Decode(message[f.Offset:]) * f.Scale }

// ListNames returns the names of fields.
func ListNames(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// AppendMessage decodes and stores the selected fields of a message. fields corresponds to t.Fields.
func (t *Topic) AppendMessage(time float64, message []byte, fields []Field) {
	values := make([]float64, 0, 32)
	for _, index := range t.Selected {
		values = append(values, fields[index].Decode(message))
	}
	t.Append(time, values)
}
