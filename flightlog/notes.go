package flightlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
)

func (l *Log) addNote(format string, args ...any) {
	l.Notes = append(l.Notes, sanitizeText(fmt.Sprintf(format, args...)))
}

// addSourceNotes says which topics a quadrotor's flight was taken from.
func (l *Log) addSourceNotes(f *flight, state, command, reference, landDetector string, frame convention) {
	describe := func(source string, s signal) string {
		if interval := s.computeInterval(); interval > 0 {
			return fmt.Sprintf("%s (%.3g Hz)", source, 1/interval)
		}
		return source
	}
	if f.reference.dropInvalid().isEmpty() {
		reference = "none"
	}
	if f.grounded.isEmpty() {
		landDetector = "detected from the motion"
	}
	l.addNote("State: %s. Command: %s. Reference: %s. Ground contact: %s. Frame: %s.", describe(state, f.state), describe(command, f.command),
		reference, landDetector, map[convention]string{enu: "ENU", ned: "NED, converted to ENU"}[frame])
}

// addLossNotes says what a decoder left out.
func (l *Log) addLossNotes(set *topic.Set) {
	l.Torn = set.Truncated
	if set.SkippedBytes > 0 {
		l.addNote("%d bytes are corrupt, and are left out.", set.SkippedBytes)
	}
	var decimated []string
	for _, t := range set.Topics {
		if t.Decimation > 1 {
			decimated = append(decimated, fmt.Sprintf("%s (1 in %d)", t.Name, t.Decimation))
		}
	}
	if decimated != nil {
		l.addNote("To bound memory, only some messages are kept of %s.", formatList(decimated))
	}
}

// describeContents lists the topics that have messages, or the columns of tables, for an error message.
func describeContents(set *topic.Set) string {
	var topics []string
	for _, t := range set.Topics {
		switch {
		case t.MessageCount == 0:
		case t.Type == "":
			topics = append(topics, fmt.Sprintf("%s (%s)", t.Name, formatList(t.Fields)))
		case strings.HasPrefix(t.Name, t.Type):
			topics = append(topics, fmt.Sprintf("%s (%d)", t.Name, t.MessageCount))
		default:
			topics = append(topics, fmt.Sprintf("%s (%d of %s)", t.Name, t.MessageCount, t.Type))
		}
	}
	slices.Sort(topics)
	text := "It has no messages."
	if topics != nil {
		text = "It has: " + formatList(topics) + "."
	}
	if set.Truncated {
		text += " It is truncated."
	}
	return text
}

// formatList joins the first 200 of some names.
func formatList(names []string) string {
	const maxNames = 200
	text := strings.Join(names[:min(len(names), maxNames)], ", ")
	if len(names) > maxNames {
		text += fmt.Sprintf(" and %d more", len(names)-maxNames)
	}
	return sanitizeText(text)
}

// joinClauses joins clauses as in "a, b, and c".
func joinClauses(clauses []string) string {
	if last := len(clauses) - 1; last > 0 {
		return strings.Join(clauses[:last], ", ") + ", and " + clauses[last]
	}
	return strings.Join(clauses, "")
}

// sanitizeText replaces the control characters of a log's text, so that it cannot drive a terminal.
func sanitizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '\uFFFD'
	}, text)
}
