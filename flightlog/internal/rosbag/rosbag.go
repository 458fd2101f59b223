// Package rosbag decodes rosbag2 recordings as a stream: MCAP and SQLite storage, with or without
// compression of chunks, messages or whole files.
//
// A topic's time is when the recorder received a message. Its fields are the numbers of its first
// message, named as in pose.pose.position.x and data[0]. A topic whose type is neither defined in
// the bag nor a standard one has no fields.
package rosbag

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// How the files of a bag start.
const (
	MCAPSignature   = "\x89MCAP0\r\n"
	SQLiteSignature = "SQLite format 3\x00"
	ZstdSignature   = "\x28\xb5\x2f\xfd"
)

const (
	maxMessageSize       = 256 << 10 // a larger message is only counted
	maxDefinitionBytes   = 16 << 20  // of all types together
	maxZstdWindow        = 128 << 20
	maxDecompressedBytes = 64 << 30 // of a file
)

// channel decodes the messages of one topic.
type channel struct {
	name, typeName string
	dataType       *dataType // nil if the messages cannot be decoded

	topic  *topic.Topic // nil until the first message
	root   *fieldNode
	values []float64 // of the selected fields
}

type decoder struct {
	set             *topic.Set
	channels        map[[2]string]*channel // by name and type, across the files of a bag
	definitionBytes int
	messageZstd     *zstd.Decoder
	decompressed    []byte
}

// ListFiles returns the storage files of a bag's directory, in the order of recording. It does not
// need metadata.yaml, which a recorder writes only when it stops cleanly.
func ListFiles(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	var paths []string
	for _, entry := range entries {
		name, compressed := strings.CutSuffix(entry.Name(), ".zstd")
		if extension := filepath.Ext(name); extension != ".mcap" && extension != ".db3" {
			continue
		}
		// A player leaves the decompressed file next to the compressed one.
		if _, err := os.Stat(filepath.Join(directory, name)); !compressed || err != nil {
			paths = append(paths, filepath.Join(directory, entry.Name()))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }) // bag_9 before bag_10
	return paths, err
}

// Decode reads the storage files of one bag into set. wrap may add to the reader of each file, such as to show progress.
func Decode(paths []string, set *topic.Set, wrap func(io.Reader) io.Reader) (err error) {
	d := decoder{set: set, channels: map[[2]string]*channel{}}
	if d.messageZstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
		return err
	}
	defer d.messageZstd.Close()
	for _, path := range paths {
		if err := d.decodeFile(path, wrap); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
	}
	return nil
}

func newZstdReader(input io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

func (d *decoder) decodeFile(path string, wrap func(io.Reader) io.Reader) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	input := bufio.NewReaderSize(wrap(file), 1<<16)
	compressed := hasPrefix(input, ZstdSignature)
	if compressed {
		decompressor, err := newZstdReader(input)
		if err != nil {
			return err
		}
		defer decompressor.Close()
		input = bufio.NewReaderSize(io.LimitReader(decompressor, maxDecompressedBytes), 1<<16)
	}
	switch {
	case hasPrefix(input, MCAPSignature):
		return d.decodeMCAP(input)
	case hasPrefix(input, SQLiteSignature) && compressed:
		return d.decodeSQLiteStream(input)
	case hasPrefix(input, SQLiteSignature):
		return d.decodeSQLite(path)
	case input.Buffered() < len(SQLiteSignature): // The recorder had only just opened the file.
		d.set.Truncated = true
		return nil
	}
	return errors.New("the file is neither MCAP nor SQLite")
}

func hasPrefix(input *bufio.Reader, prefix string) bool {
	start, err := input.Peek(len(prefix))
	return err == nil && string(start) == prefix
}

// openChannel returns the channel of a topic. definition is in ros2msg form, or empty.
func (d *decoder) openChannel(name, typeName, serialization, definition string) (*channel, error) {
	key := [2]string{name, typeName}
	if c := d.channels[key]; c != nil {
		return c, nil
	}
	switch d.definitionBytes += len(definition) + len(name) + len(typeName); {
	case len(d.channels) == topic.MaxTopics:
		return nil, fmt.Errorf("more than the limit of %d topics", topic.MaxTopics)
	case d.definitionBytes > maxDefinitionBytes:
		return nil, fmt.Errorf("the type definitions exceed the limit of %d MiB", maxDefinitionBytes>>20)
	}
	c := &channel{name: name, typeName: typeName}
	if dataType, err := parseDefinition(typeName, definition); err == nil && serialization == "cdr" {
		c.dataType = dataType // Otherwise the topic has no fields, which must not make the others unreadable.
	}
	d.channels[key] = c
	return c, nil
}

// needsPayload reports whether handleMessage may read the next message.
func (c *channel) needsPayload() bool {
	return c.dataType != nil && (c.topic == nil || len(c.values) > 0)
}

// handleMessage counts and stores a message. payload is nil if it is too large or was not needed.
func (d *decoder) handleMessage(c *channel, nanoseconds int64, payload []byte) error {
	if c.topic == nil {
		if err := c.declareTopic(d.set, d.decompress(payload)); err != nil {
			return err
		}
	}
	if !c.topic.CountMessage() || payload == nil {
		return nil
	}
	for i := range c.values {
		c.values[i] = math.NaN()
	}
	reader := newCDRReader(d.decompress(payload))
	if reader.readValue(c.dataType, c.root); reader.failed {
		d.set.SkippedBytes += int64(len(payload))
	} else {
		c.topic.Append(float64(nanoseconds)*1e-9, c.values)
	}
	return nil
}

// decompress undoes rosbag2's compression of single messages. It returns nil on failure.
func (d *decoder) decompress(payload []byte) []byte {
	if !bytes.HasPrefix(payload, []byte(ZstdSignature)) {
		return payload
	}
	if d.decompressed == nil {
		d.decompressed = make([]byte, 0, maxMessageSize)
	}
	message, err := d.messageZstd.DecodeAll(payload, d.decompressed)
	if err != nil {
		return nil
	}
	return message
}

func (c *channel) declareTopic(set *topic.Set, message []byte) (err error) {
	var fields fieldList
	if c.dataType != nil {
		reader := newCDRReader(message)
		c.root = fields.addFields(&reader, c.dataType, "")
	}
	if c.topic, err = set.AddTopic(c.name, c.typeName, fields.names); err != nil {
		return err
	}
	c.values = make([]float64, len(c.topic.Selected))
	for i, index := range c.topic.Selected {
		fields.nodes[index].value = &c.values[i]
	}
	c.root = c.root.prune()
	return nil
}
