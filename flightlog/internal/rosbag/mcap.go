package rosbag

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Opcodes of the MCAP records that are read. The index and the summary are not needed, and a
// truncated file has neither.
const (
	opcodeFooter  = 0x02
	opcodeSchema  = 0x03
	opcodeChannel = 0x04
	opcodeMessage = 0x05
	opcodeChunk   = 0x06
	opcodeDataEnd = 0x0f
)

const (
	recordHeaderSize  = 9        // opcode and length
	messageHeaderSize = 22       // channel, sequence, log time and publish time
	chunkHeaderSize   = 32       // start time, end time, uncompressed size, CRC and length of the compression's name
	maxVerifiedChunk  = 16 << 20 // a larger chunk's CRC is not checked, since that needs the chunk in memory
)

// errCorrupt marks data that is not a valid record, as opposed to a limit or an unsupported feature.
var errCorrupt = errors.New("corrupt record")

type mcapSchema struct{ name, definition string }

// mcapReader reads the records of one file.
type mcapReader struct {
	*decoder
	schemas           map[uint16]mcapSchema
	schemaBytes       int
	channelsByID      map[uint16]*channel
	record            []byte
	chunk             *bufio.Reader
	chunkZstd         *zstd.Decoder
	chunkLZ4          *lz4.Reader
	decompressedBytes uint64
}

func (d *decoder) decodeMCAP(input *bufio.Reader) (err error) {
	m := mcapReader{decoder: d, schemas: map[uint16]mcapSchema{}, channelsByID: map[uint16]*channel{}, chunkLZ4: lz4.NewReader(nil)}
	if m.chunkZstd, err = newZstdReader(nil); err != nil {
		return err
	}
	defer m.chunkZstd.Close()
	if _, err := input.Discard(len(MCAPSignature)); err != nil {
		return err
	}
	if err = m.readRecords(input, false); errors.Is(err, io.EOF) || errors.Is(err, errCorrupt) {
		d.set.Truncated = true
		return nil
	}
	return err
}

// readRecords returns nil at the end of the data section, and io.EOF if the input ends after a record.
func (m *mcapReader) readRecords(input *bufio.Reader, inChunk bool) error {
	for {
		if _, err := input.Peek(1); errors.Is(err, io.EOF) {
			return io.EOF
		}
		header, err := m.readBytes(input, recordHeaderSize)
		if err != nil {
			return err
		}
		opcode, size := header[0], binary.LittleEndian.Uint64(header[1:])
		switch {
		case opcode == 0 || size > math.MaxInt32 || opcode == opcodeChunk && inChunk:
			return errCorrupt
		case opcode == opcodeDataEnd || opcode == opcodeFooter:
			return nil
		case opcode == opcodeSchema || opcode == opcodeChannel:
			err = m.readDefinition(input, opcode, int(size))
		case opcode == opcodeMessage:
			err = m.readMessage(input, int(size))
		case opcode == opcodeChunk:
			err = m.readChunk(&io.LimitedReader{R: input, N: int64(size)})
		default:
			err = skipBytes(input, int(size))
		}
		if err != nil {
			return err
		}
	}
}

// readBytes returns the next count bytes, which are valid until its next call.
func (m *mcapReader) readBytes(input io.Reader, count int) ([]byte, error) {
	if count > cap(m.record) {
		m.record = make([]byte, count)
	}
	if _, err := io.ReadFull(input, m.record[:count]); err != nil {
		return nil, errCorrupt
	}
	return m.record[:count], nil
}

func skipBytes(input *bufio.Reader, count int) error {
	if _, err := input.Discard(count); err != nil {
		return errCorrupt
	}
	return nil
}

// cutStrings splits off count strings that each start with a uint32 length.
func cutStrings(data []byte, count int) ([]string, error) {
	texts := make([]string, count)
	for i := range texts {
		if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
			return nil, errCorrupt
		}
		end := 4 + int(binary.LittleEndian.Uint32(data))
		texts[i], data = string(data[4:end]), data[end:]
	}
	return texts, nil
}

// readDefinition reads a schema (identifier, name, encoding, text) or a channel (identifier, schema, topic, encoding).
func (m *mcapReader) readDefinition(input io.Reader, opcode byte, size int) error {
	if size < 4 || size > maxDefinitionBytes {
		return errCorrupt
	}
	record, err := m.readBytes(input, size)
	if err != nil {
		return err
	}
	id := binary.LittleEndian.Uint16(record)
	if opcode == opcodeChannel {
		texts, err := cutStrings(record[4:], 2)
		if err == nil {
			schema := m.schemas[binary.LittleEndian.Uint16(record[2:])]
			m.channelsByID[id], err = m.openChannel(texts[0], schema.name, texts[1], schema.definition)
		}
		return err
	}
	texts, err := cutStrings(record[2:], 3)
	if _, repeated := m.schemas[id]; err != nil || repeated {
		return err
	}
	if m.schemaBytes += size; m.schemaBytes > maxDefinitionBytes {
		return fmt.Errorf("the schemas exceed the limit of %d MiB", maxDefinitionBytes>>20)
	}
	if texts[1] != "ros2msg" {
		texts[2] = ""
	}
	m.schemas[id] = mcapSchema{name: texts[0], definition: texts[2]}
	return nil
}

func (m *mcapReader) readMessage(input *bufio.Reader, size int) error {
	header, err := m.readBytes(input, messageHeaderSize)
	if size -= messageHeaderSize; err != nil || size < 0 {
		return errCorrupt
	}
	c, logTime := m.channelsByID[binary.LittleEndian.Uint16(header)], int64(binary.LittleEndian.Uint64(header[6:]))
	var payload []byte
	if c != nil && c.needsPayload() && size <= maxMessageSize {
		payload, err = m.readBytes(input, size)
	} else {
		err = skipBytes(input, size)
	}
	if err != nil || c == nil {
		return err
	}
	return m.handleMessage(c, logTime, payload)
}

// readChunk reads the records of a chunk. It skips a corrupt chunk, and keeps the start of a truncated one.
func (m *mcapReader) readChunk(record *io.LimitedReader) error {
	size := record.N
	header, err := m.readBytes(record, chunkHeaderSize)
	if err != nil {
		return err
	}
	uncompressedSize, checksum := binary.LittleEndian.Uint64(header[16:]), binary.LittleEndian.Uint32(header[24:])
	nameLength := int(min(binary.LittleEndian.Uint32(header[28:]), 64))
	rest, err := m.readBytes(record, nameLength+8) // the name, and the length of the records
	if err != nil {
		return err
	}
	content, err := m.openChunk(string(rest[:nameLength]), record)
	if err != nil {
		return err
	}
	uncompressedSize = min(uncompressedSize, math.MaxInt32)
	if m.decompressedBytes += uncompressedSize; m.decompressedBytes > maxDecompressedBytes {
		return fmt.Errorf("the chunks exceed the limit of %d GiB", maxDecompressedBytes>>30)
	}
	if bufferSize := int(min(uncompressedSize, maxVerifiedChunk)); m.chunk == nil || m.chunk.Size() < bufferSize {
		m.chunk = bufio.NewReaderSize(nil, bufferSize+bufferSize/4)
	}
	m.chunk.Reset(io.LimitReader(content, int64(uncompressedSize)))
	if records, peekErr := m.chunk.Peek(int(uncompressedSize)); peekErr == nil && checksum != 0 && crc32.ChecksumIEEE(records) != checksum {
		err = errCorrupt
	} else if err = m.readRecords(m.chunk, true); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, errCorrupt) {
		return err
	}
	if _, copyErr := io.Copy(io.Discard, record); copyErr != nil || record.N > 0 {
		return errCorrupt
	}
	if errors.Is(err, errCorrupt) {
		m.set.SkippedBytes += size
	}
	return nil
}

func (m *mcapReader) openChunk(compression string, records io.Reader) (io.Reader, error) {
	switch compression {
	case "":
		return records, nil
	case "zstd":
		return m.chunkZstd, m.chunkZstd.Reset(records)
	case "lz4":
		m.chunkLZ4.Reset(records)
		return m.chunkLZ4, nil
	}
	return nil, fmt.Errorf("a chunk has the compression %q, expected zstd, lz4 or none", compression)
}
