// Package proto reads and writes the few protobuf fields that Gazebo's
// messages need, without generated code.
//
// Reading never recurses and never copies: a nested message is a sub-slice,
// parsed only on access. Time and memory are therefore
// bounded by the length of the input, however it is nested.
package proto

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
	"google.golang.org/protobuf/encoding/protowire"
)

// Builder is an encoded message. Each method returns it with one more field.
type Builder []byte

// Uint appends an integer or enum field.
func (b Builder) Uint(field protowire.Number, v uint64) Builder {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), v)
}

// Bool appends a bool field.
func (b Builder) Bool(field protowire.Number, v bool) Builder {
	return b.Uint(field, protowire.EncodeBool(v))
}

// Vector appends a gz.msgs.Vector3d field.
func (b Builder) Vector(field protowire.Number, v r3.Vec) Builder {
	return b.Message(field, Builder{}.Double(2, v.X).Double(3, v.Y).Double(4, v.Z))
}

// Double appends a double field.
func (b Builder) Double(field protowire.Number, v float64) Builder {
	return protowire.AppendFixed64(protowire.AppendTag(b, field, protowire.Fixed64Type), math.Float64bits(v))
}

// Float appends a float field.
func (b Builder) Float(field protowire.Number, v float32) Builder {
	return protowire.AppendFixed32(protowire.AppendTag(b, field, protowire.Fixed32Type), math.Float32bits(v))
}

// Doubles appends a packed repeated double field.
func (b Builder) Doubles(field protowire.Number, vs []float64) Builder {
	b = protowire.AppendVarint(protowire.AppendTag(b, field, protowire.BytesType), uint64(len(vs)*protowire.SizeFixed64()))
	for _, v := range vs {
		b = protowire.AppendFixed64(b, math.Float64bits(v))
	}
	return b
}

// Text appends a string field.
func (b Builder) Text(field protowire.Number, v string) Builder {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), v)
}

// Message appends a nested message or a bytes field.
func (b Builder) Message(field protowire.Number, v []byte) Builder {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
}

// Reader looks fields up in an encoded message. An absent field reads as zero,
// as in proto3. So does a malformed one, which also sets the error that the
// Reader shares with those of its nested messages.
type Reader struct {
	data []byte
	err  *error
}

// Read returns a Reader of data. The first decoding error is stored in *err.
func Read(data []byte, err *error) Reader { return Reader{data, err} }

// Uint returns an integer, enum or bool field.
func (r Reader) Uint(field protowire.Number) uint64 {
	v, _ := protowire.ConsumeVarint(r.findField(field, protowire.VarintType))
	return v
}

// Double returns a double field.
func (r Reader) Double(field protowire.Number) float64 {
	v, _ := protowire.ConsumeFixed64(r.findField(field, protowire.Fixed64Type))
	return math.Float64frombits(v)
}

// Bytes returns a bytes field, which aliases the input.
func (r Reader) Bytes(field protowire.Number) []byte {
	v, _ := protowire.ConsumeBytes(r.findField(field, protowire.BytesType))
	return v
}

// Text returns a string field.
func (r Reader) Text(field protowire.Number) string { return string(r.Bytes(field)) }

// Message returns a nested message.
func (r Reader) Message(field protowire.Number) Reader { return Reader{r.Bytes(field), r.err} }

// findField returns the encoded value of a field's last occurrence, or nil.
func (r Reader) findField(field protowire.Number, expected protowire.Type) (value []byte) {
	for data := r.data; len(data) > 0 && *r.err == nil; {
		number, kind, n := protowire.ConsumeTag(data)
		if n < 0 {
			*r.err = protowire.ParseError(n)
			return nil
		}
		// Groups are the one wire type that nests, and proto3 has none.
		if kind == protowire.StartGroupType || (number == field && kind != expected) {
			*r.err = fmt.Errorf("field %d has the unexpected wire type %d", number, kind)
			return nil
		}
		size := protowire.ConsumeFieldValue(number, kind, data[n:])
		if size < 0 {
			*r.err = protowire.ParseError(size)
			return nil
		}
		if number == field {
			value = data[n : n+size]
		}
		data = data[n+size:]
	}
	return value
}
