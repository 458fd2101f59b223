// Package ulog decodes PX4's ULog format as a stream.
//
// The first instance of a uORB topic has the topic's name, and instance n is name_n. A truncated
// file gives its complete messages, and corrupt data is skipped up to the next valid message.
package ulog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// Signature is how a ULog file starts.
const Signature = "ULog\x01\x12\x35"

const (
	fileHeaderSize    = 16
	messageHeaderSize = 3        // uint16 size, uint8 type
	maxFormatBytes    = 16 << 20 // of all type definitions
	maxLayoutBytes    = 4 << 20  // the sizes of all subscribed types, which bounds the work of flattening them
	maxUnknownSize    = 10000    // a larger message of an unknown type is taken for corruption
)

type subscription struct {
	topic     *topic.Topic
	layout    layout
	timestamp topic.Field
}

type decoder struct {
	input           *bufio.Reader
	offset          int64
	appendedOffsets []int64 // where data that was appended after a crash starts
	recovering      bool    // corrupt data came last

	set                      *topic.Set
	formats                  map[string]string
	formatBytes, layoutBytes int
	subscriptions            map[uint16]*subscription
}

// Decode reads a file that starts with [Signature] into set.
func Decode(input io.Reader, set *topic.Set) error {
	d := decoder{
		input: bufio.NewReaderSize(input, 1<<18), set: set,
		formats: map[string]string{}, subscriptions: map[uint16]*subscription{},
	}
	err := d.discard(fileHeaderSize)
	for err == nil {
		err = d.readMessage()
	}
	if errors.Is(err, io.EOF) {
		set.Truncated = d.input.Buffered() > 0 || d.offset < fileHeaderSize
		return nil
	}
	return fmt.Errorf("byte %d: %w", d.offset, err)
}

func (d *decoder) discard(count int) error {
	discarded, err := d.input.Discard(count)
	d.offset += int64(discarded)
	return err
}

func (d *decoder) readMessage() error {
	header, err := d.input.Peek(messageHeaderSize)
	if err != nil {
		return err
	}
	size, kind := messageHeaderSize+int(binary.LittleEndian.Uint16(header)), header[2]
	if len(d.appendedOffsets) > 0 && d.offset+int64(size) > d.appendedOffsets[0] {
		remainder := max(0, d.appendedOffsets[0]-d.offset) // of the message that the crash interrupted
		d.appendedOffsets = d.appendedOffsets[1:]
		return d.discard(int(remainder))
	}
	// While recovering, only a data message with a known identifier and size is evidence of a boundary.
	if kind >= 'A' && kind <= 'Z' && size > messageHeaderSize && (!d.recovering || kind == 'D') {
		message, err := d.input.Peek(size)
		isCorruptSize := errors.Is(err, io.EOF) && (d.recovering || size > maxUnknownSize)
		if err != nil && !isCorruptSize {
			return err
		}
		if err == nil {
			valid, err := d.handleMessage(kind, message[messageHeaderSize:])
			if err != nil {
				return err
			}
			if valid {
				d.recovering = false
				return d.discard(size)
			}
		}
	}
	d.recovering = true
	d.set.SkippedBytes++
	return d.discard(1)
}

func (d *decoder) handleMessage(kind byte, payload []byte) (valid bool, err error) {
	switch kind {
	case 'D':
		return d.handleData(payload), nil
	case 'F':
		name, definition, found := strings.Cut(string(payload), ":")
		if d.formatBytes += len(payload); d.formatBytes > maxFormatBytes || len(d.formats) > topic.MaxFields {
			return false, fmt.Errorf("the type definitions exceed the limit of %d MiB or %d types", maxFormatBytes>>20, topic.MaxFields)
		}
		d.formats[name] = definition
		return found, nil
	case 'A':
		return len(payload) > 3, d.addSubscription(payload)
	case 'B':
		return true, d.handleFlags(payload)
	case 'P':
		d.handleParameter(payload)
	case 'I', 'M':
		return true, nil
	}
	return len(payload) <= maxUnknownSize, nil
}

func (d *decoder) handleData(payload []byte) (valid bool) {
	if len(payload) < 2 {
		return false
	}
	s, message := d.subscriptions[binary.LittleEndian.Uint16(payload)], payload[2:]
	if s == nil || len(message) < s.layout.minimumSize || len(message) > s.layout.size {
		return false
	}
	if s.topic.CountMessage() {
		s.topic.AppendMessage(s.timestamp.Decode(message), message, s.layout.fields)
	}
	return true
}

// addSubscription handles uint8 instance, uint16 identifier and the type's name.
func (d *decoder) addSubscription(payload []byte) (err error) {
	if len(payload) <= 3 || d.formats[string(payload[3:])] == "" {
		return nil // Its data will count as corrupt.
	}
	typeName := string(payload[3:])
	s := &subscription{}
	if err := s.layout.addType(d.formats, typeName, "", 0); err != nil {
		return err
	}
	if d.layoutBytes += s.layout.size; d.layoutBytes > maxLayoutBytes {
		return fmt.Errorf("the logged types exceed the limit of %d MiB", maxLayoutBytes>>20)
	}
	names := topic.ListNames(s.layout.fields)
	index := slices.Index(names, "timestamp")
	if index < 0 {
		return fmt.Errorf("type %.60q has no timestamp field", typeName)
	}
	s.timestamp = s.layout.fields[index]
	s.timestamp.Scale = 1e-6
	name := typeName
	if payload[0] > 0 {
		name = fmt.Sprintf("%s_%d", typeName, payload[0])
	}
	s.topic, err = d.set.AddTopic(name, typeName, names)
	d.subscriptions[binary.LittleEndian.Uint16(payload[1:])] = s
	return err
}

// handleFlags handles 8 bytes of compatible flags, 8 of incompatible flags and 3 offsets of appended data.
func (d *decoder) handleFlags(payload []byte) error {
	if d.offset != fileHeaderSize || len(payload) < 40 {
		return nil
	}
	const dataAppended = 1
	flags := binary.LittleEndian.Uint64(payload[8:])
	if flags&^dataAppended != 0 {
		return fmt.Errorf("the log uses a newer ULog feature (incompatible flags %#x)", flags)
	}
	for field := range slices.Chunk(payload[16:40], 8) {
		if offset := int64(binary.LittleEndian.Uint64(field)); flags == dataAppended && offset > 0 {
			d.appendedOffsets = append(d.appendedOffsets, offset)
		}
	}
	return nil
}

// handleParameter handles uint8 key length, the key "type name" and the value.
func (d *decoder) handleParameter(payload []byte) {
	keyEnd := min(1+int(payload[0]), len(payload))
	typeName, name, _ := bytes.Cut(payload[1:keyEnd], []byte(" "))
	if scalar, known := scalarTypes[string(typeName)]; known && len(payload)-keyEnd >= scalar.Size() {
		d.set.SetParameter(string(name), scalar.Decode(payload[keyEnd:]))
	}
}
