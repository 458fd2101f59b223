package msgs

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// A layout lists a type's fields in wire order, with nested structs and arrays flattened. It is
// computed once per type, because reflection on each message costs as much as a control step.
type layout []field

type fieldKind uint8

const (
	numbersField fieldKind = iota // adjacent integers or floats of one size
	boolField
	stringField
	sequenceField
	emptyField // a struct without fields, which takes one byte on the wire
)

type field struct {
	kind   fieldKind
	offset int // bytes from the start of the value

	wordSize, byteCount int // of a numbersField: each number's size, and their total

	sliceType   reflect.Type // of a sequenceField
	element     layout
	elementSize int
}

// getElements returns the first element's address and the length of the slice at address, whatever its type.
func getElements(address unsafe.Pointer) (first unsafe.Pointer, count int) {
	header := *(*[]struct{})(address)
	return unsafe.Pointer(unsafe.SliceData(header)), len(header)
}

var layouts sync.Map // by reflect.Type

func getLayout(t reflect.Type) layout {
	found, isCached := layouts.Load(t)
	if !isCached {
		found, _ = layouts.LoadOrStore(t, layout{}.appendType(t, 0))
	}
	return found.(layout)
}

func (l layout) appendType(t reflect.Type, offset int) layout {
	switch t.Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64,
		reflect.Float32, reflect.Float64:
		return l.appendNumber(int(t.Size()), offset)
	case reflect.Bool:
		return append(l, field{kind: boolField, offset: offset})
	case reflect.String:
		return append(l, field{kind: stringField, offset: offset})
	case reflect.Slice:
		return append(l, field{kind: sequenceField, offset: offset, sliceType: t, element: getLayout(t.Elem()), elementSize: int(t.Elem().Size())})
	case reflect.Array:
		for i := range t.Len() {
			l = l.appendType(t.Elem(), offset+i*int(t.Elem().Size()))
		}
		return l
	case reflect.Struct:
		if t.NumField() == 0 {
			return append(l, field{kind: emptyField})
		}
		for member := range t.Fields() {
			l = l.appendType(member.Type, offset+int(member.Offset))
		}
		return l
	}
	panic(describeUnsupported(t))
}

// appendNumber extends the last field if it can. CDR puts no padding between numbers of one size.
func (l layout) appendNumber(size, offset int) layout {
	if len(l) > 0 {
		if last := &l[len(l)-1]; last.wordSize == size && last.offset+last.byteCount == offset {
			last.byteCount += size
			return l
		}
	}
	return append(l, field{kind: numbersField, offset: offset, wordSize: size, byteCount: size})
}

// describeUnsupported reports an error in a message's declaration.
func describeUnsupported(t reflect.Type) string { return "msgs: no ROS type for " + t.String() }

var isHostBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// convertByteOrder converts words, in place, between a payload's byte order and the host's.
func convertByteOrder(words []byte, wordSize int, isPayloadBigEndian bool) {
	if isPayloadBigEndian != isHostBigEndian {
		for i := 0; i < len(words); i += wordSize {
			slices.Reverse(words[i : i+wordSize])
		}
	}
}

// computePaddingSize returns how many bytes come before a word of this size at this offset.
func computePaddingSize(offset, size int) int { return (HeaderSize - offset) & (size - 1) }
