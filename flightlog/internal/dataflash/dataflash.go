// Package dataflash decodes ArduPilot's binary DataFlash logs as a stream.
//
// A topic is a message type, such as ATT. Of a type with an instance field, instance 0 has the
// type's name, and instance n is name_n. Fields are scaled as their format character says. A
// truncated file gives its complete messages, and corrupt data is skipped up to the next header.
package dataflash

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// Signature is how a DataFlash log starts: the header of a FMT message.
const Signature = messagePrefix + "\x80"

const (
	messagePrefix = "\xa3\x95"
	headerSize    = 3 // the prefix and the type's identifier
	formatID      = 0x80
	formatSize    = 89
)

// numberTypes and textSizes map a format character to its encoding.
var (
	numberTypes = map[byte]topic.Field{
		'b': {Type: topic.Int8, Scale: 1}, 'B': {Type: topic.Uint8, Scale: 1}, 'M': {Type: topic.Uint8, Scale: 1},
		'h': {Type: topic.Int16, Scale: 1}, 'H': {Type: topic.Uint16, Scale: 1},
		'i': {Type: topic.Int32, Scale: 1}, 'I': {Type: topic.Uint32, Scale: 1},
		'q': {Type: topic.Int64, Scale: 1}, 'Q': {Type: topic.Uint64, Scale: 1},
		'f': {Type: topic.Float32, Scale: 1}, 'd': {Type: topic.Float64, Scale: 1},
		'c': {Type: topic.Int16, Scale: 0.01}, 'C': {Type: topic.Uint16, Scale: 0.01},
		'e': {Type: topic.Int32, Scale: 0.01}, 'E': {Type: topic.Uint32, Scale: 0.01},
		'L': {Type: topic.Int32, Scale: 1e-7},
	}
	textSizes = map[byte]int{'n': 4, 'N': 16, 'Z': 64, 'a': 64, 'g': 2} // also int16[32] and float16, which are not read
)

// messageType is what a FMT message defines.
type messageType struct {
	name     string
	size     int // bytes, with the header
	fields   []topic.Field
	offsets  map[string]int // of every column, text included
	time     topic.Field    // without a Type if there is none
	instance topic.Field    // likewise
	topics   map[uint8]*topic.Topic
}

type decoder struct {
	set   *topic.Set
	types [256]*messageType
}

// Decode reads a log into set.
func Decode(input io.Reader, set *topic.Set) error {
	d := decoder{set: set}
	d.types[formatID] = &messageType{name: "FMT", size: formatSize}
	reader := bufio.NewReaderSize(input, 1<<16)
	for {
		window, err := reader.Peek(reader.Size())
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return err
		}
		consumed, err := d.decodeWindow(window, atEnd)
		if err != nil || atEnd {
			return err
		}
		if _, err := reader.Discard(consumed); err != nil {
			return err
		}
	}
}

// decodeWindow decodes the messages of a part of the file. Unless it is the last, it leaves enough
// bytes for one message and the next header.
func (d *decoder) decodeWindow(window []byte, atEnd bool) (consumed int, err error) {
	for recovering := false; consumed < len(window); {
		rest := window[consumed:]
		if !atEnd && len(rest) < math.MaxUint8+headerSize {
			break
		}
		var t *messageType
		if len(rest) >= headerSize && string(rest[:2]) == messagePrefix {
			t = d.types[rest[2]]
		}
		if t != nil && len(rest) < t.size || len(rest) < headerSize && rest[0] == messagePrefix[0] {
			d.set.Truncated = true
			break
		}
		// The format has no checksum. After corruption, the header that follows must confirm a match.
		if t == nil || recovering && len(rest) > t.size && rest[t.size] != messagePrefix[0] {
			recovering = true
			d.set.SkippedBytes++
			consumed++
			continue
		}
		if err := d.handleMessage(t, rest[:t.size]); err != nil {
			return consumed, err
		}
		recovering = false
		consumed += t.size
	}
	return consumed, nil
}

func (d *decoder) handleMessage(t *messageType, message []byte) (err error) {
	switch {
	case message[2] == formatID:
		d.defineType(message[headerSize:])
	case t.name == "PARM":
		if name, value := t.offsets["Name"], t.offsets["Value"]; name > 0 && value > name && value+4 <= len(message) {
			d.set.SetParameter(decodeText(message[name:value]), topic.Float32.Decode(message[value:]))
		}
	}
	var instance uint8
	if t.instance.Type != 0 {
		instance = message[t.instance.Offset]
	}
	destination := t.topics[instance]
	if destination == nil {
		name := t.name
		if instance > 0 {
			name = fmt.Sprintf("%s_%d", name, instance)
		}
		if destination, err = d.set.AddTopic(name, t.name, topic.ListNames(t.fields)); err != nil {
			return err
		}
		if t.topics == nil {
			t.topics = map[uint8]*topic.Topic{}
		}
		t.topics[instance] = destination
	}
	if destination.CountMessage() && t.time.Type != 0 {
		destination.AppendMessage(t.time.Decode(message), message, t.fields)
	}
	return nil
}

// instanceColumns are the names that ArduPilot gives to the number of a sensor or an estimator core.
var instanceColumns = []string{"I", "C", "IMU", "Inst", "Instance"}

// defineType handles a FMT message: identifier, size, name[4], format[16] and columns[64]. The first
// definition of an identifier stays. Columns from the first unknown format character on are not read.
func (d *decoder) defineType(payload []byte) {
	id, size := payload[0], int(payload[1])
	if d.types[id] != nil || size < headerSize {
		return
	}
	t := &messageType{name: decodeText(payload[2:6]), size: size, offsets: map[string]int{}}
	format, columns := decodeText(payload[6:22]), strings.Split(decodeText(payload[22:]), ",")
	offset := headerSize
	for i := range min(len(format), len(columns)) {
		field, isNumber := numberTypes[format[i]]
		field.Name, field.Offset = columns[i], offset
		if offset += field.Type.Size() + textSizes[format[i]]; offset == field.Offset || offset > size {
			break
		}
		t.offsets[field.Name] = field.Offset
		if !isNumber {
			continue
		}
		t.fields = append(t.fields, field)
		switch {
		case field.Name == "TimeUS":
			t.time, t.time.Scale = field, 1e-6
		case field.Name == "TimeMS" && i == 0:
			t.time, t.time.Scale = field, 1e-3
		case i == 1 && field.Type == topic.Uint8 && slices.Contains(instanceColumns, field.Name):
			t.instance = field
		}
	}
	d.types[id] = t
}

func decodeText(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}
