package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/prodr/prodr/internal/linalg"
)

// ambiguousComma matches what could be either a number with a decimal comma or a whole number of thousands.
var ambiguousComma = regexp.MustCompile(`^[-+]?[1-9][0-9]{0,2},[0-9]{3}$`)

// Float returns the number in a column of the current row. NaN and Inf are numbers here; see Finite.
//
// The first number with a decimal mark sets the mark for the table. The other mark is an error from then
// on, since one of the two must be grouping thousands.
func (r *Reader) Float(column int) (float64, error) {
	switch {
	case r.rowError != "":
		return 0, r.Errorf("%s", r.rowError)
	case column >= len(r.cells):
		return 0, r.Errorf("the row ends before column %s", quote(r.header[column]))
	case len(r.cells[column]) == 0:
		return 0, r.Errorf("column %s is empty", quote(r.header[column]))
	}
	text := r.cells[column]
	if rest, found := bytes.CutPrefix(text, []byte("−")); found { // the typographic minus
		r.scratch = append(append(r.scratch[:0], '-'), rest...)
		text = r.scratch
	}
	var mark byte
	if bytes.IndexByte(text, '.') >= 0 {
		mark = '.'
	} else if i := bytes.IndexByte(text, ','); i >= 0 {
		if r.separator == ',' && r.decimalMark == 0 && ambiguousComma.Match(text) {
			return 0, r.newCellError(column, "could have a decimal comma or a thousands separator; write it with a decimal point")
		}
		mark = ','
		r.scratch = append(r.scratch[:0], text...)
		r.scratch[i] = '.'
		text = r.scratch
	}
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, r.newCellError(column, "is too large")
	case err != nil:
		return 0, r.newCellError(column, "is not a number")
	case mark == 0 || mark == r.decimalMark:
	case r.decimalMark == 0:
		r.decimalMark, r.decimalMarkLine = mark, r.lines.number
	default:
		return 0, r.newCellError(column, fmt.Sprintf(
			"has a %q, but line %d has %q as its decimal mark; use one mark, and no thousands separators",
			mark, r.decimalMarkLine, r.decimalMark))
	}
	return value, nil
}

// Finite is Float, with NaN and Inf as errors.
func (r *Reader) Finite(column int) (float64, error) {
	value, err := r.Float(column)
	if err == nil && !linalg.IsFinite(value) {
		return 0, r.newCellError(column, "is not a finite number")
	}
	return value, err
}

// Vector fills dst with the finite numbers in some columns, and stops at the first error.
func (r *Reader) Vector(dst []float64, columns []int) (err error) {
	for i, column := range columns {
		if dst[i], err = r.Finite(column); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) newCellError(column int, cause string) error {
	return r.Errorf("%s in column %s %s", quote(string(r.cells[column])), quote(r.header[column]), cause)
}
