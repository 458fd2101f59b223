package msgs

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"
)

// HeaderSize is the length of the encapsulation header that starts a payload.
// Fields are aligned counting from its end.
const HeaderSize = 4

// Encode returns m as little-endian CDR with its header, reusing buf's memory.
// Pass a pointer to avoid a copy of m.
func Encode(buf []byte, m Message) ([]byte, error) {
	v := reflect.ValueOf(m)
	if v.Kind() != reflect.Pointer {
		v = reflect.New(v.Type())
		v.Elem().Set(reflect.ValueOf(m))
	}
	buf = encode(append(buf[:0], 0, 1, 0, 0), v.UnsafePointer(), getLayout(v.Type().Elem()))
	if len(buf) > MaxSizeOf(m) {
		return nil, newSizeError(m)
	}
	return buf, nil
}

func newSizeError(m Message) error {
	return fmt.Errorf("%s: over the limit of %d MiB", m.TypeName(), MaxSizeOf(m)>>20)
}

func appendPadding(buf []byte, wordSize int) []byte {
	var zeros [8]byte
	return append(buf, zeros[:computePaddingSize(len(buf), wordSize)]...)
}

func appendCount(buf []byte, count int) []byte {
	return binary.LittleEndian.AppendUint32(appendPadding(buf, 4), uint32(count))
}

// encode appends the value at base, which has the layout l.
func encode(buf []byte, base unsafe.Pointer, l layout) []byte {
	for i := range l {
		f := &l[i]
		switch address := unsafe.Add(base, f.offset); f.kind {
		case numbersField:
			buf = append(appendPadding(buf, f.wordSize), unsafe.Slice((*byte)(address), f.byteCount)...)
			convertByteOrder(buf[len(buf)-f.byteCount:], f.wordSize, false)
		case boolField:
			buf = append(buf, *(*byte)(address))
		case stringField:
			text := *(*string)(address)
			buf = append(append(appendCount(buf, len(text)+1), text...), 0)
		case sequenceField:
			buf = encodeSequence(buf, address, f)
		case emptyField:
			buf = append(buf, 0)
		}
	}
	return buf
}

func encodeSequence(buf []byte, address unsafe.Pointer, f *field) []byte {
	first, count := getElements(address)
	buf = appendCount(buf, count)
	for i := 0; i < count && len(buf) <= MaxTrajectorySize; i++ {
		buf = encode(buf, unsafe.Add(first, i*f.elementSize), f.element)
	}
	return buf
}
