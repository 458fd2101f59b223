// Package csv decodes a table as one topic, so that several tables can be joined by time.
package csv

import (
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/topic"
	"github.com/prodr/prodr/internal/table"
)

// Decode adds the remaining rows of a table to set, as a topic whose fields are the table's
// columns. readTime returns the current row's time. An empty cell is NaN.
func Decode(rows *table.Reader, name string, readTime func() (float64, error), set *topic.Set) error {
	t, err := set.AddTopic(name, "", rows.Header())
	if err != nil {
		return err
	}
	values := make([]float64, len(t.Selected))
	for rows.Next() {
		if !rows.Ended() {
			set.Truncated = true // A truncated number would still parse.
			break
		}
		if !t.CountMessage() {
			continue
		}
		time, err := readTime()
		for i := 0; i < len(values) && err == nil; i++ {
			values[i], err = ReadCell(rows, t.Selected[i])
		}
		if err != nil {
			return err
		}
		t.Append(time, values)
	}
	return rows.Err()
}

// missingValueMarks are how R, spreadsheets, SQL, Python and C write a missing value.
var missingValueMarks = []string{"na", "n/a", "#n/a", "null", "none", "-nan", ".nan"}

// ReadCell returns a number of the current row, or NaN if its cell is empty or marks a missing value.
func ReadCell(rows *table.Reader, column int) (float64, error) {
	if rows.Empty(column) {
		return math.NaN(), nil
	}
	value, err := rows.Float(column)
	if err != nil && slices.Contains(missingValueMarks, strings.ToLower(rows.Text(column))) {
		return math.NaN(), nil
	}
	return value, err
}
