package flightlog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/csv"
	"github.com/prodr/prodr/flightlog/internal/topic"
)

var defaultColumnPattern = regexp.MustCompile(`(?i)^[xru]\d+$`)

// isPartialTable reports whether a file is a table that lacks some of the mapped columns.
func isPartialTable(path string, mapping Mapping) bool {
	info, statErr := os.Stat(path)
	format, formatErr := detectFormat(path)
	vectors, mappingErr := mapping.parse()
	if errors.Join(statErr, formatErr, mappingErr) != nil || !info.Mode().IsRegular() || format != nil {
		return false
	}
	required := listNames(slices.Concat(vectors[:]...))
	if len(vectors[0]) == 0 {
		required = append(required, "x0")
	}
	if len(vectors[2]) == 0 {
		required = append(required, "u0")
	}
	table, err := openTimedTable(path, mapping, required...)
	return err != nil || table.Close() != nil
}

// joinTables reads one flight, which messages call name, from tables that share a clock.
func joinTables(name string, paths []string, mapping Mapping) (*Log, error) {
	vectors, err := mapping.parse()
	if err != nil {
		return nil, err
	}
	if len(slices.Concat(vectors[:]...)) == 0 && slices.ContainsFunc(paths, func(path string) bool { return findPX4Topic(path) == "vehicle_local_position" }) {
		return ulogExportFormat.read(name, paths, mapping)
	}
	isMapped := newFieldSelector(vectors)
	defaultColumns := map[string]bool{}
	set := &topic.Set{Select: func(t *topic.Topic, field string) bool {
		if defaultColumnPattern.MatchString(field) {
			defaultColumns[strings.ToLower(field)] = true
			return true
		}
		return isMapped(t, field)
	}}
	for _, path := range paths {
		if err := decodeTable(path, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), mapping, set); err != nil {
			return nil, err
		}
	}
	for i := range vectors {
		if len(vectors[i]) == 0 && (i != 1 || len(mapping.State) == 0) {
			vectors[i] = listDefaultColumns(Layout{}.listVectors()[i].prefix, func(name string) bool { return defaultColumns[name] })
		}
	}
	log := &Log{Path: name}
	if err := readMappedFields(set, mapping, vectors, getTopicTimes, log); err != nil {
		return nil, fmt.Errorf("%s: %w.\n%s", name, err, describeContents(set))
	}
	log.addNote("The %d files are one flight, joined at the times of %s.", len(paths), log.StateNames[0])
	log.addLossNotes(set)
	return log, nil
}

func decodeTable(path, topicName string, mapping Mapping, set *topic.Set) error {
	table, err := openTimedTable(path, mapping)
	if err != nil {
		return err
	}
	return errors.Join(csv.Decode(table.Reader, topicName, table.readTime, set), table.Close())
}

// ulogExportFormat is the files that pyulog's ulog2csv writes, one per topic.
var ulogExportFormat = &topicFormat{name: "PX4 ULog as CSV", decode: decodeULogExport, selectField: selectPX4Field, interpret: interpretPX4}

func decodeULogExport(paths []string, set *topic.Set, _ func(io.Reader) io.Reader) error {
	for _, path := range paths {
		if name := findPX4Topic(path); name != "" {
			if set.FindTopic(name) != nil {
				return fmt.Errorf("two files hold %s, expected the export of one log", name)
			}
			if err := decodeTable(path, name, Mapping{Time: "timestamp*1e-6"}, set); err != nil {
				return err
			}
		}
	}
	return nil
}

// findPX4Topic returns the topic of a file named as by ulog2csv, if interpretPX4 reads it.
func findPX4Topic(path string) string {
	for name := range px4Fields {
		if strings.HasSuffix(path, "_"+name+"_0.csv") {
			return name
		}
	}
	return ""
}
