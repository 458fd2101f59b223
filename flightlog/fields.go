package flightlog

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

// normalizeName makes /odom/pose/x, /odom.pose.x and odom.pose.x one name.
func normalizeName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, "/", "."), "."))
}

// listFieldNames returns the normalized names by which a mapping can refer to a field. The topics
// of tables have no type, and their columns need no prefix.
func listFieldNames(t *topic.Topic, field string) []string {
	names := []string{normalizeName(t.Name + "." + strings.TrimPrefix(field, "/"))}
	if t.Type == "" {
		names = append(names, normalizeName(field))
	}
	return names
}

// newFieldSelector returns a function that selects the mapped fields, and the stamps of their topics.
func newFieldSelector(vectors [3][]column) func(t *topic.Topic, field string) bool {
	mapped := map[string]bool{}
	for _, c := range slices.Concat(vectors[:]...) {
		mapped[normalizeName(c.name)] = true
	}
	isMapped := func(t *topic.Topic, field string) bool {
		return slices.ContainsFunc(listFieldNames(t, field), func(name string) bool { return mapped[name] })
	}
	return func(t *topic.Topic, field string) bool {
		if t.Type != "" && slices.Contains(stampFields, field) && slices.ContainsFunc(t.Fields, func(other string) bool { return isMapped(t, other) }) {
			return true
		}
		return isMapped(t, field)
	}
}

// findField returns the topic and the field that a mapping's name refers to.
func findField(set *topic.Set, name string) (found *topic.Topic, foundField string, err error) {
	normalized := normalizeName(name)
	var closest *topic.Topic // whose name is the longest prefix
	for _, t := range set.Topics {
		if strings.HasPrefix(normalized+".", normalizeName(t.Name)+".") && (closest == nil || len(t.Name) > len(closest.Name)) {
			closest = t
		}
		for _, index := range t.Selected {
			if field := t.Fields[index]; t.MessageCount > 0 && slices.Contains(listFieldNames(t, field), normalized) {
				if found != nil {
					return nil, "", fmt.Errorf("%q could be %q or %q", name, found.Name+"."+foundField, t.Name+"."+field)
				}
				found, foundField = t, field
			}
		}
	}
	switch {
	case found != nil:
		return found, foundField, nil
	case closest != nil && closest.MessageCount > 0 && len(closest.Fields) == 0:
		return nil, "", fmt.Errorf("%q cannot be read: the log has no usable definition of the type %q", name, closest.Type)
	case closest != nil && closest.MessageCount > 0:
		return nil, "", fmt.Errorf("there is no field %q; %s has %s", name, sanitizeText(closest.Name), formatList(closest.Fields))
	}
	return nil, "", fmt.Errorf("there is no field %q", name)
}

// readMappedFields fills log from the fields that a mapping names. getTimes returns the times of a topic's messages.
func readMappedFields(set *topic.Set, mapping Mapping, vectors [3][]column, getTimes func(*topic.Topic) []float64, log *Log) error {
	switch {
	case len(vectors[0]) == 0 || len(vectors[2]) == 0:
		return errors.New("both the state and the command must be mapped")
	case len(vectors[1]) > len(vectors[0]):
		return fmt.Errorf("%d reference fields for %d states", len(vectors[1]), len(vectors[0]))
	}
	var signals [3][]signal
	for i, columns := range vectors {
		for _, c := range columns {
			t, field, err := findField(set, c.name)
			if err != nil {
				return err
			}
			converted := readSignalAt(getTimes(t), t, field).mapSamples(1, func(dst []float64, _ float64, sample []float64) { dst[0] = c.convert(sample[0]) })
			if converted = converted.dropInvalid(); converted.isEmpty() {
				return fmt.Errorf("field %q has no valid value", c.name)
			}
			signals[i] = append(signals[i], converted)
		}
	}
	f := flight{
		state: stackSignals(signals[0][0], signals[0][1:]...), reference: holdSignals(signals[1]), command: holdSignals(signals[2]),
		commandSampled: log.CommandSampled, commandTimeout: math.Inf(1), referenceTimeout: math.Inf(1),
	}
	if (len(f.state.time)+len(f.command.time))*(2*len(vectors[0])+len(vectors[2])) > MaxNumbers {
		return fmt.Errorf("the mapped fields exceed the limit of %d numbers", MaxNumbers)
	}
	log.StateNames, log.CommandNames = listNames(vectors[0]), listNames(vectors[2])
	if err := f.buildRows(log); err != nil || !mapping.isQuadrotor() {
		return err
	}
	return mapping.convertQuadrotor(log, false)
}

// holdSignals joins signals of one entry each. An entry keeps its value until its next sample.
func holdSignals(signals []signal) signal {
	return signal{time: mergeTimes(signals...)}.mapSamples(len(signals), func(dst []float64, time float64, _ []float64) {
		for i, s := range signals {
			s.hold(dst[i:i+1], time, math.Inf(1))
		}
	})
}
