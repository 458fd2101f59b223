package msgs

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"unsafe"
)

// Decode reads a CDR payload of either byte order into the message that m points
// to, reusing its slices. It ignores padding and whatever follows the last field,
// and keeps no reference to data. After an error m's contents are unspecified.
//
// Memory grows with the bytes present, never with a count that they claim.
func Decode(data []byte, m Message) error {
	if len(data) > MaxSizeOf(m) {
		return newSizeError(m)
	}
	if len(data) < HeaderSize || data[0] != 0 || data[1] > 1 {
		return fmt.Errorf("%s: the payload is not plain CDR", m.TypeName())
	}
	d := decoder{data: data, offset: HeaderSize, bigEndian: data[1] == 0}
	v := reflect.ValueOf(m)
	d.decode(v.UnsafePointer(), getLayout(v.Type().Elem()))
	if d.truncated {
		return fmt.Errorf("%s: the payload ends early, after %d bytes", m.TypeName(), len(data))
	}
	return nil
}

type decoder struct {
	data      []byte
	offset    int
	bigEndian bool
	truncated bool // a read has passed the end
}

// hasBytes reports whether n more bytes are present.
func (d *decoder) hasBytes(n uint64) bool {
	d.truncated = d.truncated || n > uint64(len(d.data)-d.offset)
	return !d.truncated
}

func (d *decoder) readBytes(n uint64) []byte {
	if !d.hasBytes(n) {
		return nil
	}
	d.offset += int(n)
	return d.data[d.offset-int(n) : d.offset]
}

// readWords fills destination with aligned words, in the host's byte order.
func (d *decoder) readWords(destination []byte, wordSize int) {
	d.readBytes(uint64(computePaddingSize(d.offset, wordSize)))
	copy(destination, d.readBytes(uint64(len(destination))))
	convertByteOrder(destination, wordSize, d.bigEndian)
}

func (d *decoder) readCount() uint64 {
	var word [4]byte
	d.readWords(word[:], len(word))
	return uint64(binary.NativeEndian.Uint32(word[:]))
}

// decode fills the value at base, which has the layout l.
func (d *decoder) decode(base unsafe.Pointer, l layout) {
	for i := range l {
		f := &l[i]
		switch address := unsafe.Add(base, f.offset); f.kind {
		case numbersField:
			d.readWords(unsafe.Slice((*byte)(address), f.byteCount), f.wordSize)
		case boolField:
			data := d.readBytes(1)
			*(*bool)(address) = len(data) > 0 && data[0] != 0
		case stringField:
			if text, _, _ := bytes.Cut(d.readBytes(d.readCount()), []byte{0}); *(*string)(address) != string(text) {
				*(*string)(address) = string(text)
			}
		case sequenceField:
			d.decodeSequence(address, f)
		case emptyField:
			d.readBytes(1)
		}
	}
}

func (d *decoder) decodeSequence(address unsafe.Pointer, f *field) {
	count := d.readCount()
	if !d.hasBytes(count) { // every element takes at least a byte
		return
	}
	first, length := getElements(address)
	if length > int(count) { // release the memory of a longer message
		reflect.NewAt(f.sliceType, address).Elem().SetZero()
		length = 0
	}
	for i := 0; i < int(count) && !d.truncated; i++ {
		if i == length {
			v := reflect.NewAt(f.sliceType, address).Elem()
			v.Grow(1)
			v.SetLen(i + 1)
			first, length = getElements(address)
		}
		d.decode(unsafe.Add(first, i*f.elementSize), f.element)
	}
}
