package flightlog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/dataflash"
	"github.com/prodr/prodr/flightlog/internal/rosbag"
	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/flightlog/internal/ulog"
)

// topicFormat is a log format that has topics.
type topicFormat struct {
	name       string
	signatures []string
	// decode reads the files of one log. wrap adds progress reports to a file's reader.
	decode func(paths []string, set *topic.Set, wrap func(io.Reader) io.Reader) error
	// selectField selects the fields that interpret needs to find a flight without a mapping.
	selectField func(t *topic.Topic, field string) bool
	interpret   func(set *topic.Set, mapping Mapping, log *Log) error
}

var (
	ulogFormat      = &topicFormat{"PX4 ULog", []string{ulog.Signature}, adaptDecoder(ulog.Decode), selectPX4Field, interpretPX4}
	dataflashFormat = &topicFormat{"ArduPilot DataFlash", []string{dataflash.Signature}, adaptDecoder(dataflash.Decode), selectArduPilotField, interpretArduPilot}
	rosbagFormat    = &topicFormat{"rosbag2", []string{rosbag.MCAPSignature, rosbag.SQLiteSignature, rosbag.ZstdSignature}, rosbag.Decode, selectROSField, interpretROS}
)

// unsupportedFormats maps the signatures of files that are mistaken for logs to what to do with them.
var unsupportedFormats = map[string]string{
	"#ROSBAG V":  "a ROS 1 bag: convert it with rosbags-convert",
	"ULogEnc":    "an encrypted ULog: decrypt it first",
	"FMT, 128,":  "an ArduPilot text log: give the .BIN file",
	"\x1f\x8b":   "compressed with gzip: decompress it first",
	"PK\x03\x04": "a ZIP archive or a spreadsheet: unpack it, or save it as CSV",
}

// Read reads a flight: a log of this package, another program's CSV, a PX4 ULog, an ArduPilot
// DataFlash log, or a rosbag2 file or directory. The file's content selects the format. A
// directory of CSV files is read as one flight. [Log.Notes] says what was chosen.
//
// A truncated file gives the records that are complete. In a CSV, cells may be empty or NaN, as in
// an export of several topics: the reference and the command then keep their last values.
func Read(path string, mapping Mapping) (*Log, error) {
	if filepath.Base(path) == "metadata.yaml" {
		path = filepath.Dir(path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return readDirectory(path, mapping)
	}
	format, err := detectFormat(path)
	switch {
	case err != nil:
		return nil, err
	case format == nil:
		return readTable(path, mapping)
	}
	return format.read(path, []string{path}, mapping)
}

// ReadAll reads one flight from each path. But CSV files of which none has all the mapped columns
// are parts of one flight, and are joined by time.
func ReadAll(paths []string, mapping Mapping) ([]*Log, error) {
	if len(paths) > 1 && !slices.ContainsFunc(paths, func(path string) bool { return !isPartialTable(path, mapping) }) {
		log, err := joinTables(strings.Join(paths, ", "), paths, mapping)
		if err != nil {
			return nil, err
		}
		return []*Log{log}, nil
	}
	logs := make([]*Log, len(paths))
	for i, path := range paths {
		var err error
		if logs[i], err = Read(path, mapping); err != nil {
			return nil, err
		}
	}
	return logs, nil
}

// detectFormat returns the format of a file, or nil for a table. A pipe, which can be read only once, is a table.
func detectFormat(path string) (_ *topicFormat, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	start, err := io.ReadAll(io.LimitReader(file, 16))
	if err != nil {
		return nil, err
	}
	matches := func(signature string) bool { return strings.HasPrefix(string(start), signature) }
	for _, format := range []*topicFormat{ulogFormat, dataflashFormat, rosbagFormat} {
		if slices.ContainsFunc(format.signatures, matches) {
			return format, nil
		}
	}
	for signature, advice := range unsupportedFormats {
		if matches(signature) {
			return nil, fmt.Errorf("%s is %s", path, advice)
		}
	}
	return nil, nil
}

func readDirectory(directory string, mapping Mapping) (*Log, error) {
	storage, err := rosbag.ListFiles(directory)
	if err != nil {
		return nil, err
	}
	if len(storage) > 0 {
		return rosbagFormat.read(directory, storage, mapping)
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	var names, tables []string
	for _, entry := range entries {
		if names = append(names, entry.Name()); strings.EqualFold(filepath.Ext(entry.Name()), ".csv") {
			tables = append(tables, filepath.Join(directory, entry.Name()))
		}
	}
	if len(tables) == 0 {
		return nil, fmt.Errorf("%s is a directory without .mcap, .db3 or .csv files; it has: %s", directory, formatList(names))
	}
	return joinTables(directory, tables, mapping)
}

// read reads one log, which messages call name, from its files.
func (f *topicFormat) read(name string, paths []string, mapping Mapping) (*Log, error) {
	vectors, err := mapping.parse()
	if err != nil {
		return nil, err
	}
	isMapped, hasEntries := newFieldSelector(vectors), len(slices.Concat(vectors[:]...)) > 0
	set := &topic.Set{Select: func(t *topic.Topic, field string) bool {
		return f.selectField(t, field) || hasEntries && isMapped(t, field)
	}}
	if err := f.decode(paths, set, newProgressWrapper(paths, mapping.Progress)); err != nil {
		return nil, fmt.Errorf("%s (%s): %w", name, f.name, err)
	}
	log := &Log{Path: name}
	switch {
	case !hasEntries || f == rosbagFormat && namesOnlyTopics(set, mapping):
		err = f.interpret(set, mapping, log)
	case f == rosbagFormat:
		err = readMappedFields(set, mapping, vectors, newMappedClock(set, vectors[0]).getTimes, log)
	default:
		log.CommandSampled = true // An autopilot logs more slowly than it controls.
		err = readMappedFields(set, mapping, vectors, getTopicTimes, log)
	}
	if err != nil {
		return nil, fmt.Errorf("%s (%s): %w.\n%s", name, f.name, err, describeContents(set))
	}
	log.Notes = slices.Insert(log.Notes, 0, "Format: "+f.name+".")
	log.addLossNotes(set)
	return log, nil
}

func getTopicTimes(t *topic.Topic) []float64 { return t.Time }

// adaptDecoder converts the decoder of a format that has one file per log.
func adaptDecoder(decode func(io.Reader, *topic.Set) error) func([]string, *topic.Set, func(io.Reader) io.Reader) error {
	return func(paths []string, set *topic.Set, wrap func(io.Reader) io.Reader) error {
		file, err := os.Open(paths[0])
		if err != nil {
			return err
		}
		return errors.Join(decode(wrap(file), set), file.Close())
	}
}

// readerFunc is a function as an [io.Reader].
type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// newProgressWrapper returns a function that makes a reader report the fraction of all files that has been read.
func newProgressWrapper(paths []string, report func(fraction float64)) func(io.Reader) io.Reader {
	var readBytes, totalBytes int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			totalBytes += info.Size()
		}
	}
	return func(input io.Reader) io.Reader {
		return readerFunc(func(p []byte) (int, error) {
			count, err := input.Read(p)
			if readBytes += int64(count); report != nil {
				report(float64(readBytes) / float64(max(totalBytes, readBytes, 1)))
			}
			return count, err
		})
	}
}
