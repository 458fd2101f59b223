package table

import (
	"bufio"
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineScanner splits text at LF, CRLF and CR. It returns a line at its first terminator byte, so that it never
// waits for an LF that may not come.
type lineScanner struct {
	*bufio.Scanner
	number  int  // of the current line, from 1
	size    int  // bytes consumed so far
	ended   bool // the current line had a line end
	afterCR bool // an LF that comes next belongs to the current line
	scanned int  // bytes of an unfinished line that are known to hold no line end
}

func newLineScanner(r io.Reader) *lineScanner {
	l := &lineScanner{Scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	l.Buffer(make([]byte, 1<<16), MaxLine+2) // room for the LF before and the end byte after
	l.Split(l.split)
	return l
}

func (l *lineScanner) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	end := max(start, l.scanned)
	for end < len(data) && data[end] != '\n' && data[end] != '\r' {
		end++
	}
	if end-start > MaxLine {
		return 0, nil, bufio.ErrTooLong
	}
	ended := end < len(data)
	if !ended && (!atEOF || end == start) {
		l.scanned = end
		return 0, nil, nil
	}
	advance = min(end+1, len(data))
	l.number++
	l.size += advance
	l.ended, l.afterCR, l.scanned = ended, ended && data[end] == '\r', 0
	return advance, data[start:end], nil
}

// splitCells appends a line's cells to cells, without the spaces and quotes around them. A quoted cell
// ends on its own line, so one stray quote cannot consume the rows after it. problem is empty on success.
func splitCells(cells [][]byte, line []byte, separator byte) (_ [][]byte, problem string) {
	for more := true; more; {
		if len(cells) == MaxColumns {
			return cells, tooManyColumns
		}
		for len(line) > 0 && line[0] == ' ' {
			line = line[1:]
		}
		quoted := 0 // length of the quoted part, if there is one
		if len(line) > 0 && line[0] == '"' {
			if quoted = measureQuoted(line); quoted == 0 {
				return cells, "a quote is not closed"
			}
		}
		cell := line
		i := bytes.IndexByte(line[quoted:], separator)
		if more = i >= 0; more {
			cell, line = line[:quoted+i], line[quoted+i+1:]
		}
		cell = bytes.TrimSpace(cell)
		if quoted > 0 && quoted == len(cell) {
			cell = bytes.TrimSpace(cell[1 : quoted-1])
		}
		cells = append(cells, cell)
	}
	return cells, ""
}

// measureQuoted returns the length of the quoted text that s starts with, quotes included, or 0 if it is not closed.
func measureQuoted(s []byte) int {
	for i := 1; i < len(s); i++ {
		if s[i] != '"' {
			continue
		}
		if i++; i == len(s) || s[i] != '"' {
			return i
		}
	}
	return 0
}

// countFilledCells returns the number of cells up to the last one that is not empty.
func countFilledCells(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
