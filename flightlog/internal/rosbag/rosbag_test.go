package rosbag

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

var order = binary.LittleEndian

func encodeRecord(opcode byte, parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return append(order.AppendUint64([]byte{opcode}, uint64(len(content))), content...)
}

func encodeString(text string) []byte {
	return append(order.AppendUint32(nil, uint32(len(text))), text...)
}

// encodeChunk returns a chunk with a CRC, and with one std_msgs/Float64 on the topic /x.
func encodeChunk(t *testing.T, compression string, value float64) []byte {
	records := slices.Concat(
		encodeRecord(opcodeSchema, []byte{1, 0}, encodeString("std_msgs/msg/Float64"), encodeString("ros2idl"), encodeString("module std_msgs {};")),
		encodeRecord(opcodeChannel, []byte{1, 0, 1, 0}, encodeString("/x"), encodeString("cdr"), encodeString("")),
		encodeRecord(opcodeMessage, []byte{1, 0}, make([]byte, 20), order.AppendUint64([]byte{0, 1, 0, 0}, math.Float64bits(value))),
	)
	content := bytes.NewBuffer(slices.Clone(records))
	if compression == "lz4" {
		content.Reset()
		writer := lz4.NewWriter(content)
		if _, err := writer.Write(records); errors.Join(err, writer.Close()) != nil {
			t.Fatal("cannot compress the chunk")
		}
	}
	return encodeRecord(opcodeChunk, make([]byte, 16), order.AppendUint64(nil, uint64(len(records))), order.AppendUint32(nil, crc32.ChecksumIEEE(records)),
		encodeString(compression), order.AppendUint64(nil, uint64(content.Len())), content.Bytes())
}

func TestDecodeSplitBagWithCorruptChunk(t *testing.T) {
	corrupt := encodeChunk(t, "", 2)
	corrupt[len(corrupt)-1]++
	directory := t.TempDir()
	for name, chunks := range map[string][]byte{
		"bag_9.mcap":  slices.Concat(encodeChunk(t, "lz4", 1), corrupt, encodeChunk(t, "lz4", 3)),
		"bag_10.mcap": encodeChunk(t, "", 4),
	} {
		content := slices.Concat([]byte(MCAPSignature), chunks, encodeRecord(opcodeDataEnd, make([]byte, 4)))
		if err := os.WriteFile(filepath.Join(directory, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := ListFiles(directory)
	set := &topic.Set{Select: func(*topic.Topic, string) bool { return true }}
	if err := errors.Join(err, Decode(paths, set, func(r io.Reader) io.Reader { return r })); err != nil {
		t.Fatal(err)
	}
	if values := set.FindTopic("/x").GetColumn("data"); !slices.Equal(values, []float64{1, 3, 4}) || set.SkippedBytes == 0 || set.Truncated {
		t.Errorf("read %v, skipped %d bytes, and Truncated is %v", values, set.SkippedBytes, set.Truncated)
	}
}

// FuzzCDR checks that any definition and message are traversed without a panic, and that both traversals agree.
func FuzzCDR(f *testing.F) {
	f.Add("Inner[<=2] items # comment\nint32 A=1\nstring<=3 text\nfloat64[2] x\n===\nMSG: p/Inner\nuint8 y 7\n",
		append([]byte("\x00\x01\x00\x00\x01\x00\x00\x00\x05\x00\x00\x00\x01\x00\x00\x00"), make([]byte, 20)...))
	f.Add("T[] recursive", []byte("\x00\x01\x00\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, definition string, message []byte) {
		dataType, err := parseDefinition("p/msg/T", definition)
		if err != nil {
			return
		}
		listing, reading := newCDRReader(message), newCDRReader(message)
		reading.readValue(dataType, new(fieldList).addFields(&listing, dataType, ""))
		if listing.failed != reading.failed || !listing.failed && listing.offset != reading.offset {
			t.Errorf("listing ends at %d (failed %v), and reading at %d (failed %v)", listing.offset, listing.failed, reading.offset, reading.failed)
		}
	})
}
