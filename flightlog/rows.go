package flightlog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prodr/prodr/flightlog/internal/csv"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/table"
)

// Limits on a CSV log. A quadrotor's may last 11 hours at 50 Hz.
const (
	MaxRows    = 2_000_000
	MaxNumbers = 50_000_000 // rows times the columns read
	MaxEntries = 1024       // in a state or a command
)

var errNewerVersion = errors.New("the log is in a newer format")

// timedTable is a table with its columns of time located.
type timedTable struct {
	*table.Reader
	timeColumns []column
}

// openTimedTable opens a table whose header has the mapping's time and the required columns.
func openTimedTable(path string, mapping Mapping, required ...string) (t timedTable, err error) {
	if t.timeColumns, err = parseTime(cmp.Or(mapping.Time, timeColumn)); err != nil {
		return t, err
	}
	if t.Reader, err = table.Open(path, append(listNames(t.timeColumns), required...)...); err != nil {
		return t, err
	}
	if err := t.locateColumns(t.timeColumns); err != nil {
		return t, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t timedTable) locateColumns(columns []column) (err error) {
	for i := 0; i < len(columns) && err == nil; i++ {
		columns[i].index, err = t.Column(columns[i].name)
	}
	return err
}

// readCell returns a column's converted value in the current row: NaN if the cell is empty.
func (t timedTable) readCell(c column) (float64, error) {
	value, err := csv.ReadCell(t.Reader, c.index)
	return c.convert(value), err
}

func (t timedTable) readTime() (seconds float64, err error) {
	for _, c := range t.timeColumns {
		part, err := t.readCell(c)
		if err != nil {
			return 0, err
		}
		seconds += part
	}
	return seconds, nil
}

// rowParser converts the rows of one table, in their order, to the rows of a Log.
type rowParser struct {
	table timedTable
	log   *Log

	vectors       [5][]column    // as in Row.listVectors
	nativeColumns map[string]int // the further columns of this package's format; nil in other files
	width         int            // entries in all vectors
	previous      Row
	hasValue      [5][]bool // by vector and entry: some row had a number
}

// readTable reads a flight from one CSV file.
func readTable(path string, mapping Mapping) (log *Log, err error) {
	vectors, err := mapping.parse()
	if err != nil {
		return nil, err
	}
	p := rowParser{log: &Log{Path: path}}
	firstState, firstCommand := append(listNames(vectors[0]), "x0")[0], append(listNames(vectors[2]), "u0")[0]
	if p.table, err = openTimedTable(path, mapping, firstState, firstCommand); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.table.Close()) }()
	if err := p.locateColumns(vectors); err != nil {
		return nil, err
	}
	if err := p.readRows(); err != nil {
		return nil, err
	}
	if p.log.completeStates(); !p.log.hasState() {
		return nil, fmt.Errorf("%s has no row with a time, a state and a command%s", path, p.describeEmptyColumns())
	}
	if p.log.Quadrotor || mapping.isQuadrotor() {
		if err := mapping.convertQuadrotor(p.log, p.nativeColumns != nil); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return p.log, nil
}

func (p *rowParser) locateColumns(mapped [3][]column) (err error) {
	copy(p.vectors[:], mapped[:])
	vectorCount := len(mapped)
	if p.table.Has(versionColumn) {
		vectorCount, p.nativeColumns = len(p.vectors), map[string]int{}
		for _, name := range []string{versionColumn, kindColumn, statusColumn, groundedColumn} {
			if p.table.Has(name) { // A newer version may lack some, and must still be reported as newer.
				if p.nativeColumns[name], err = p.table.Column(name); err != nil {
					return err
				}
			}
		}
	}
	for i := range vectorCount {
		// r0… belong to x0…, not to states that were mapped.
		if len(p.vectors[i]) == 0 && (i != 1 || len(mapped[0]) == 0) {
			p.vectors[i] = listDefaultColumns(Layout{}.listVectors()[i].prefix, p.table.Has)
		}
		if err := p.table.locateColumns(p.vectors[i]); err != nil {
			return err
		}
		p.width += len(p.vectors[i])
		p.hasValue[i] = make([]bool, len(p.vectors[i]))
	}
	p.log.States, p.log.References, p.log.Inputs = len(p.vectors[0]), len(p.vectors[1]), len(p.vectors[2])
	p.log.StateNames, p.log.CommandNames = listNames(p.vectors[0]), listNames(p.vectors[2])
	if p.log.References > p.log.States {
		return p.table.Errorf("%d reference columns for %d states", p.log.References, p.log.States)
	}
	p.width += p.log.States - p.log.References
	return nil
}

func (p *rowParser) readRows() error {
	var rowErr error // fatal, unless the row is a truncated last one
	for p.table.Next() && rowErr == nil {
		if len(p.log.Rows) >= min(MaxRows, MaxNumbers/p.width) {
			return p.table.Errorf("more than the limit of %d rows: cut out the part of interest", len(p.log.Rows))
		}
		rowErr = p.readRow()
		if rowErr != nil && !p.table.Ended() && !errors.Is(rowErr, errNewerVersion) {
			p.log.Torn, rowErr = true, nil
		}
		if rowErr != nil && len(p.log.Rows)+p.log.Skipped == 0 && !strings.ContainsAny(p.table.Text(p.table.timeColumns[0].index), "0123456789") {
			rowErr = fmt.Errorf("%w; if this is a row of units, delete it, and convert a column with name*factor", rowErr)
		}
	}
	return cmp.Or(rowErr, p.table.Err())
}

func (p *rowParser) readRow() error {
	row, err := p.readNativeColumns()
	if err != nil {
		return err
	}
	if row.Time, err = p.table.readTime(); err != nil {
		return err
	}
	var values [5][]float64
	numbers := make([]float64, p.width)
	for i, columns := range p.vectors {
		length := len(columns)
		if i == 1 {
			length = p.log.States
		}
		values[i], numbers = numbers[:length:length], numbers[length:]
		for j, c := range columns {
			if values[i][j], err = p.table.readCell(c); err != nil {
				return err
			}
			p.hasValue[i][j] = p.hasValue[i][j] || !math.IsNaN(values[i][j])
		}
	}
	row.State, row.Feedforward, row.Residual = values[0], values[3], values[4]
	row.Reference, row.Command = holdInvalid(values[1], p.previous.Reference), holdInvalid(values[2], p.previous.Command)
	p.previous = row
	if slices.ContainsFunc(row.Reference, isInvalid) {
		row.Reference = nil
	}
	if !linalg.IsFinite(row.Time) || slices.ContainsFunc(row.Command, isInvalid) {
		p.log.Skipped++
	} else {
		p.log.Rows = append(p.log.Rows, row)
	}
	return nil
}

// describeEmptyColumns names the state and command columns in which no row had a number.
func (p *rowParser) describeEmptyColumns() string {
	var names []string
	for _, i := range []int{0, 2} {
		for j, c := range p.vectors[i] {
			if !p.hasValue[i][j] {
				names = append(names, c.name)
			}
		}
	}
	if names == nil {
		return ""
	}
	return ": there is no number in " + formatList(names)
}

// readNativeColumns reads the columns that only this package's format has. In another format only
// the line end shows that a row is complete, since a truncated number still parses.
func (p *rowParser) readNativeColumns() (row Row, err error) {
	if p.nativeColumns == nil {
		if !p.table.Ended() {
			return row, p.table.Errorf("the row has no line end")
		}
		return row, nil
	}
	version, err := p.table.Finite(p.nativeColumns[versionColumn])
	if err != nil {
		return row, err
	}
	if version > Version {
		return row, p.table.Errorf("%w: version %g, and this prodr reads up to %d", errNewerVersion, version, Version)
	}
	if i, ok := p.nativeColumns[kindColumn]; ok && len(p.log.Rows) == 0 {
		p.log.Quadrotor = p.table.Text(i) == kindQuadrotor
	}
	if i, ok := p.nativeColumns[statusColumn]; ok {
		if row.Status = p.table.Text(i); row.Status == p.previous.Status {
			row.Status = p.previous.Status // one allocation for consecutive rows
		}
	}
	if i, ok := p.nativeColumns[groundedColumn]; ok {
		grounded, err := p.table.Finite(i)
		row.Grounded = grounded != 0
		return row, err
	}
	return row, nil
}

// holdInvalid replaces the invalid entries of values by the previous ones.
func holdInvalid(values, previous []float64) []float64 {
	for i := range previous {
		if isInvalid(values[i]) {
			values[i] = previous[i]
		}
	}
	return values
}

// completeStates leaves each row with a valid state or none. If the state is spread over the rows
// of several topics, its other entries are interpolated at the rows that have its first entry.
func (l *Log) completeStates() {
	var startedCount, completeCount int
	for _, row := range l.Rows {
		if !isInvalid(row.State[0]) {
			if startedCount++; !slices.ContainsFunc(row.State, isInvalid) {
				completeCount++
			}
		}
	}
	if 2*completeCount < startedCount {
		for entry := 1; entry < l.States; entry++ {
			l.interpolateStateEntry(entry)
		}
		l.addNote("The state is spread over several rows, and is interpolated at the times of %s.", l.StateNames[0])
	}
	for i, row := range l.Rows {
		if slices.ContainsFunc(row.State, isInvalid) {
			l.Rows[i].State = nil
		}
	}
}

func (l *Log) interpolateStateEntry(entry int) {
	var time, values []float64
	for _, row := range l.Rows {
		if !math.IsNaN(row.State[entry]) {
			time, values = append(time, row.Time), append(values, row.State[entry])
		}
	}
	source := newSignal(time, values)
	maxGap := source.computeMaxGap()
	for _, row := range l.Rows {
		if !isInvalid(row.State[0]) && math.IsNaN(row.State[entry]) {
			source.interpolate(row.State[entry:entry+1], row.Time, maxGap)
		}
	}
}
