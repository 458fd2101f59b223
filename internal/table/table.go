// Package table reads delimited text with a header: wind files, flight logs, other programs' CSV and
// the input of prodr pipe.
//
// It takes tables as spreadsheets and people save them: with a byte-order mark (UTF-8 or UTF-16), any line
// ends, commas, semicolons or tabs, decimal points or commas, quotes, column names in any case and order,
// blank rows, and lines above the header. Anything else is an error that gives the line and the cause.
//
// A Reader streams. It never waits for input beyond the row that it returns, its time is linear in the
// input, its memory is bounded by MaxLine, and a valid row allocates nothing.
package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Limits on input.
const (
	MaxLine     = 1 << 20 // bytes in a line
	MaxFile     = 1 << 30 // bytes in a file; a stream may be of any length
	MaxColumns  = 10000   // cells in a row
	MaxPreamble = 200     // lines above the header, not counting blank ones
)

var tooManyColumns = fmt.Sprintf("more than the limit of %d columns", MaxColumns)

// A Reader steps through the rows of a table, in the manner of bufio.Scanner. An invalid row does not stop
// it: Float returns the error, and the caller chooses whether to go on.
type Reader struct {
	// KeepSeparators makes Next stop at rows of bare separators too, which is how a spreadsheet saves a
	// blank row, but also how a program writes a row of missing values. Blank identifies them.
	KeepSeparators bool

	name  string
	file  *os.File // nil for a stream
	lines *lineScanner
	err   error

	preamble   []string
	header     []string
	headerLine int
	separator  byte

	cells    [][]byte
	rowError string // why the current row cannot be split into the header's columns

	decimalMark     byte // the decimal mark, once a number has shown it
	decimalMarkLine int
	scratch         []byte
}

// Open opens a file and reads up to its header, which is the first line that names all the required
// columns. With none required, it is the first line that is not blank and does not start with '#'.
func Open(path string, required ...string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{name: path, file: file, lines: newLineScanner(file)}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%s is a directory, not a file", path)
	case info.Size() > MaxFile:
		err = r.newSizeError()
	default:
		err = r.findHeader(required)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// NewReader is Open for a stream of any length, which messages call name. Since the writer may be
// waiting for a reply, a line with only some of the required columns is refused at once.
func NewReader(stream io.Reader, name string, required ...string) (*Reader, error) {
	r := &Reader{name: name, lines: newLineScanner(stream)}
	if err := r.findHeader(required); err != nil {
		return nil, err
	}
	return r, nil
}

// Close closes the file that Open opened. It does nothing to a stream.
func (r *Reader) Close() error {
	if r.file == nil {
		return nil
	}
	return r.file.Close()
}

// Next moves to the next row that is not blank. It returns false at the end, or on an error that Err returns.
func (r *Reader) Next() bool {
	for r.scan() {
		r.cells, r.rowError = splitCells(r.cells[:0], r.lines.Bytes(), r.separator)
		n := countFilledCells(r.cells)
		if n > len(r.header) && r.rowError == "" {
			r.rowError = fmt.Sprintf("the row has %d cells, but the header has %d", n, len(r.header))
			if r.separator == ',' {
				r.rowError += " (decimal commas need semicolons between the cells)"
			}
		}
		if !r.Blank() || r.KeepSeparators && len(r.cells) > 1 {
			return true
		}
	}
	return false
}

// scan reads one line, within the limits.
func (r *Reader) scan() bool {
	switch {
	case r.err != nil:
	case r.file != nil && r.lines.size > MaxFile:
		r.err = r.newSizeError()
	case r.lines.Scan():
		return true
	case errors.Is(r.lines.Err(), bufio.ErrTooLong):
		r.err = r.errorAt(r.lines.number+1, "longer than the limit of %d MiB", MaxLine>>20)
	case r.lines.Err() != nil:
		r.err = r.errorAt(r.lines.number+1, "%w", r.lines.Err())
	}
	return false
}

func (r *Reader) newSizeError() error {
	return fmt.Errorf("%s is larger than the limit of %d GiB", r.name, MaxFile>>30)
}

// Err returns the error that stopped Next, or nil at the end of the input.
func (r *Reader) Err() error { return r.err }

// Line is the number of the current row's line, from 1.
func (r *Reader) Line() int { return r.lines.number }

// Ended reports whether the current row has a line end. A last row without one may be truncated.
func (r *Reader) Ended() bool { return r.lines.ended }

// Blank reports whether all the cells of the current row are empty.
func (r *Reader) Blank() bool { return r.rowError == "" && countFilledCells(r.cells) == 0 }

// Text returns a cell of the current row, or "" if the row has none in that column.
func (r *Reader) Text(column int) string {
	return strings.ReplaceAll(string(r.getCell(column)), `""`, `"`)
}

// Empty reports whether the current row has nothing in a column.
func (r *Reader) Empty(column int) bool { return r.rowError == "" && len(r.getCell(column)) == 0 }

func (r *Reader) getCell(column int) []byte {
	if column >= len(r.cells) {
		return nil
	}
	return r.cells[column]
}

// Errorf makes an error that starts with the table's name and the current line.
func (r *Reader) Errorf(format string, args ...any) error {
	return r.errorAt(r.lines.number, format, args...)
}

func (r *Reader) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s, line %d: %w", r.name, line, fmt.Errorf(format, args...))
}
