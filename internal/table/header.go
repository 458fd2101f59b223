package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A headerCandidate is one line read as a header, with one of the separators.
type headerCandidate struct {
	line      int
	separator byte
	names     []string
	missing   []string // required columns that it lacks
}

// findHeader reads up to and including the header.
func (r *Reader) findHeader(required []string) error {
	var closest *headerCandidate
	for len(r.preamble) <= MaxPreamble && r.scan() {
		line := r.lines.Bytes()
		if len(bytes.Trim(line, ",;\t \"")) == 0 {
			continue
		}
		c, problem := parseHeaderCandidate(line, required)
		if problem != "" {
			return r.Errorf("%s", problem)
		}
		c.line = r.lines.number
		if len(c.missing) == 0 && (len(required) > 0 || line[0] != '#') {
			r.header, r.headerLine, r.separator = c.names, c.line, c.separator
			_, err := r.Columns(required...)
			return err
		}
		if c.isData() && (r.file == nil || len(c.names) >= len(required)) {
			if closest == nil {
				return r.Errorf("numbers come before any header; add one that names %s", formatNames(required))
			}
			break
		}
		if closest == nil || c.compare(*closest) <= 0 {
			closest = &c
		}
		if r.file == nil && len(c.missing) < len(required) {
			break
		}
		r.preamble = append(r.preamble, string(line[:min(len(line), 1024)]))
	}
	switch {
	case r.err != nil:
		return r.err
	case closest == nil:
		return fmt.Errorf("%s is empty", r.name)
	case len(r.preamble) > MaxPreamble && len(closest.missing) == len(required):
		return r.Errorf("no header that names %s in the first %d lines", formatNames(required), MaxPreamble)
	}
	return r.errorAt(closest.line, "%w", newMissingColumnError(closest.missing, closest.names))
}

// parseHeaderCandidate splits a line with the separator that makes it most like the header. A line of one
// getCell gets the semicolon, so that a table of one column can have decimal commas.
func parseHeaderCandidate(line []byte, required []string) (best headerCandidate, problem string) {
	line = bytes.TrimPrefix(line, []byte("# ")) // as NumPy writes a header
	for i, separator := range []byte{';', ',', '\t'} {
		cells, problem := splitCells(nil, line, separator)
		if problem == tooManyColumns {
			return best, problem
		}
		c := headerCandidate{separator: separator}
		present := map[string]bool{}
		for _, cell := range cells[:countFilledCells(cells)] {
			c.names = append(c.names, strings.ReplaceAll(string(cell), `""`, `"`))
			present[strings.ToLower(c.names[len(c.names)-1])] = true
		}
		for _, name := range required {
			if !present[strings.ToLower(name)] {
				c.missing = append(c.missing, name)
			}
		}
		if i == 0 || c.compare(best) < 0 {
			best = c
		}
	}
	return best, ""
}

// compare is negative when c is more like the header than other is.
func (c headerCandidate) compare(other headerCandidate) int {
	return cmp.Or(len(c.missing)-len(other.missing), len(other.names)-len(c.names))
}

// isData reports whether the line is all numbers, however it is separated.
func (c headerCandidate) isData() bool {
	text := strings.Join(c.names, "")
	return strings.ContainsAny(text, "0123456789") && strings.Trim(text, "0123456789+-.,;eE\t ") == "" &&
		!slices.ContainsFunc(c.names, looksLikeDate)
}

// looksLikeDate distinguishes a title such as 2012-06-07 or 7.6.2012 from a number.
func looksLikeDate(s string) bool {
	return !strings.ContainsAny(s, ",;\teE") && (strings.Count(s, "-") > 1 || strings.Count(s, ".") > 1)
}

// Header returns the names of the columns, as written.
func (r *Reader) Header() []string { return r.header }

// Preamble returns the lines above the header that are not blank, each truncated to 1 KiB.
func (r *Reader) Preamble() []string { return r.preamble }

// Has reports whether the header names a column, in any case.
func (r *Reader) Has(name string) bool {
	return slices.ContainsFunc(r.header, func(h string) bool { return strings.EqualFold(h, name) })
}

// Column returns the index of a column. Case matters only between names that differ in nothing else,
// such as t and T. A name that is absent, or duplicated, is an error.
func (r *Reader) Column(name string) (int, error) {
	var exact, folded []int
	for i, h := range r.header {
		if h == name {
			exact = append(exact, i)
		}
		if strings.EqualFold(h, name) {
			folded = append(folded, i)
		}
	}
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case len(folded) == 1:
		return folded[0], nil
	case len(folded) == 0:
		return 0, r.errorAt(r.headerLine, "%w", newMissingColumnError([]string{name}, r.header))
	}
	return 0, r.errorAt(r.headerLine, "columns %d and %d are both named %s", folded[0]+1, folded[1]+1, name)
}

// Columns is Column for several names.
func (r *Reader) Columns(names ...string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		var err error
		if columns[i], err = r.Column(name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func newMissingColumnError(missing, header []string) error {
	return fmt.Errorf("no column named %s; the header has %s", formatNames(missing), formatNames(header))
}

// formatNames quotes the first 16 names, for a message.
func formatNames(names []string) string {
	const maxNames = 16
	var quoted []string
	for _, name := range names[:min(len(names), maxNames)] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > maxNames {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-maxNames))
	}
	return strings.Join(quoted, ", ")
}

// quote truncates and escapes user text for an error message.
func quote(s string) string {
	const maxLength = 60
	if len(s) > maxLength {
		return fmt.Sprintf("%q...", s[:maxLength])
	}
	return fmt.Sprintf("%q", s)
}
