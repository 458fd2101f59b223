// Package topic holds what the log decoders produce: named topics of timestamped numeric fields.
//
// A decoder declares each topic with all its fields, and stores only the fields that the caller
// selected. Memory is bounded whatever the size of the file: a topic that outgrows a limit is
// decimated by two, as often as needed.
package topic

import (
	"fmt"
	"slices"
)

// Limits of a [Set].
const (
	MaxTopics     = 4096
	MaxFields     = 250_000    // in all topics together
	MaxNameLength = 256        // bytes in the name of a topic, a type or a flattened field
	MaxNesting    = 16         // depth of message types within message types
	MaxSamples    = 320_000    // stored per topic
	MaxNumbers    = 10_000_000 // stored in all topics together
)

// Set is the decoded content of one log.
type Set struct {
	// Select reports whether to store a field. If it is nil, messages are only counted.
	Select func(t *Topic, field string) bool

	Topics       []*Topic
	Parameters   map[string]float64 // the autopilot's, at the start of the log
	Truncated    bool               // the file ends within a record
	SkippedBytes int64              // corrupt data that was left out

	fieldCount, numberCount int
}

// Topic is a stream of messages of one type.
type Topic struct {
	Name, Type   string
	Fields       []string // flattened, such as "pose.position.x" or "q[0]"
	Selected     []int    // indices in Fields of the stored fields, ascending
	MessageCount int      // in the file
	Decimation   int      // one message in this many is stored
	Time         []float64

	columns [][]float64 // by index in Selected
	set     *Set
}

// AddTopic declares a topic, and selects its fields.
func (s *Set) AddTopic(name, typeName string, fields []string) (*Topic, error) {
	s.fieldCount += len(fields)
	switch {
	case len(s.Topics) == MaxTopics:
		return nil, fmt.Errorf("more than the limit of %d topics", MaxTopics)
	case s.fieldCount > MaxFields:
		return nil, fmt.Errorf("more than the limit of %d fields", MaxFields)
	case max(len(name), len(typeName)) > MaxNameLength:
		return nil, fmt.Errorf("topic %.40q: its name or type is longer than the limit of %d bytes", name, MaxNameLength)
	}
	t := &Topic{Name: name, Type: typeName, Fields: fields, Decimation: 1, set: s}
	for i, field := range fields {
		if s.Select != nil && s.Select(t, field) {
			t.Selected = append(t.Selected, i)
		}
	}
	t.columns = make([][]float64, len(t.Selected))
	s.Topics = append(s.Topics, t)
	return t, nil
}

// SetParameter stores the first value of a parameter, and ignores later ones.
func (s *Set) SetParameter(name string, value float64) {
	if s.Parameters == nil {
		s.Parameters = map[string]float64{}
	}
	if _, exists := s.Parameters[name]; !exists && len(s.Parameters) < MaxFields && len(name) <= MaxNameLength {
		s.Parameters[name] = value
	}
}

// FindTopic returns the first of the named topics that has messages, or nil.
func (s *Set) FindTopic(names ...string) *Topic {
	for _, name := range names {
		if i := slices.IndexFunc(s.Topics, func(t *Topic) bool { return t.Name == name && t.MessageCount > 0 }); i >= 0 {
			return s.Topics[i]
		}
	}
	return nil
}

// ReleaseSamples drops the set's references to its samples. The names and the counts stay.
func (s *Set) ReleaseSamples() {
	for _, t := range s.Topics {
		t.Time = nil
		clear(t.columns)
	}
}

// CountMessage counts a message, and reports whether the decoder is to [Topic.Append] it.
func (t *Topic) CountMessage() bool {
	t.MessageCount++
	return len(t.Selected) > 0 && (t.MessageCount-1)%t.Decimation == 0
}

// Append stores a message: its time in seconds, and the values of the selected fields.
func (t *Topic) Append(time float64, values []float64) {
	t.Time = append(t.Time, time)
	for i := range t.columns {
		t.columns[i] = append(t.columns[i], values[i])
	}
	t.set.numberCount += 1 + len(t.columns)
	if len(t.Time) > MaxSamples {
		t.decimate()
	}
	if t.set.numberCount > MaxNumbers {
		slices.MaxFunc(t.set.Topics, func(a, b *Topic) int { return a.countNumbers() - b.countNumbers() }).decimate()
	}
}

// GetColumn returns the values of a stored field, or nil. t may be nil.
func (t *Topic) GetColumn(field string) []float64 {
	if t == nil {
		return nil
	}
	if i := slices.IndexFunc(t.Selected, func(index int) bool { return t.Fields[index] == field }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func (t *Topic) countNumbers() int { return len(t.Time) * (1 + len(t.columns)) }

func (t *Topic) decimate() {
	t.set.numberCount -= t.countNumbers()
	t.Time = copyEvenElements(t.Time)
	for i, column := range t.columns {
		t.columns[i] = copyEvenElements(column)
	}
	t.Decimation *= 2
	t.set.numberCount += t.countNumbers()
}

func copyEvenElements(values []float64) []float64 {
	even := make([]float64, (len(values)+1)/2)
	for i := range even {
		even[i] = values[2*i]
	}
	return even
}
