package flightlog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Mapping says which columns of a CSV, or which fields of another log, hold what. With the zero
// value [Read] finds them by itself.
//
// Each entry is a name, perhaps with a conversion: "stamp*1e-6" scales, "z*-1" changes the sign,
// and "az*1-9.81" scales and then shifts. A field's name is "topic.field", and a column of one of
// several files is "file.column" or just "column". In a bag, a topic's name alone selects that topic.
type Mapping struct {
	Time      string   // of a CSV, in seconds, or "seconds+nanoseconds" for two columns; "time" if empty
	State     []string // x0, x1… if empty
	Reference []string // r0, r1… if empty; may be shorter than the state
	Command   []string // u0, u1… if empty
	// Quadrotor declares the columns to be as in [Layout.Quadrotor].
	Quadrotor bool

	// Attitude and Thrust replace a quadrotor's Command. Attitude is a quaternion (w, x, y, z), or
	// roll, pitch and yaw in rad. Thrust is proportional to force, in any unit.
	Attitude []string
	Thrust   string
	// NED declares a quadrotor's columns to be north, east, down, with a forward, right, down body.
	NED bool

	// Progress, if it is not nil, receives the fraction of a binary log that has been read.
	Progress func(fraction float64)
}

func (m Mapping) isQuadrotor() bool { return m.Quadrotor || m.NED || m.hasAttitude() }

func (m Mapping) hasAttitude() bool { return len(m.Attitude) > 0 }

// listCommandEntries returns the command's entries: with an attitude, its entries and then the thrust.
func (m Mapping) listCommandEntries() []string {
	if m.hasAttitude() {
		return append(slices.Clone(m.Attitude), m.Thrust)
	}
	return m.Command
}

// parse checks the mapping, and returns the columns of the state, the reference and the command.
func (m Mapping) parse() (vectors [3][]column, err error) {
	switch {
	case m.hasAttitude() != (m.Thrust != ""):
		return vectors, errors.New("attitude and thrust must be mapped together")
	case m.hasAttitude() && len(m.Command) > 0:
		return vectors, errors.New("both a command and an attitude are mapped, expected one of them")
	case m.hasAttitude() && len(m.Attitude) != 3 && len(m.Attitude) != 4:
		return vectors, fmt.Errorf("the attitude has %d columns, expected 4 (w, x, y, z) or 3 (roll, pitch, yaw)", len(m.Attitude))
	}
	for i, entries := range [][]string{m.State, m.Reference, m.listCommandEntries()} {
		if len(entries) > MaxEntries {
			return vectors, fmt.Errorf("%d columns are mapped to one vector, expected at most %d", len(entries), MaxEntries)
		}
		for _, entry := range entries {
			c, err := parseColumn(entry)
			if err != nil {
				return vectors, err
			}
			vectors[i] = append(vectors[i], c)
		}
	}
	return vectors, nil
}

// column is a parsed entry of a [Mapping].
type column struct {
	name           string
	factor, offset float64
	index          int // in a table
}

const numberPattern = `(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`

var (
	conversionPattern = regexp.MustCompile(`^(.+)\*\s*([+-]?` + numberPattern + `)([+-]` + numberPattern + `)?$`)
	stampPattern      = regexp.MustCompile(`^([\w./]+)\s*[+,]\s*([A-Za-z_/][\w./]*)(\*.+)?$`)
)

func parseColumn(entry string) (column, error) {
	entry = strings.TrimSpace(entry)
	parts := conversionPattern.FindStringSubmatch(entry)
	if parts == nil {
		return column{name: entry, factor: 1}, nil
	}
	c := column{name: strings.TrimSpace(parts[1])}
	var errs [2]error
	c.factor, errs[0] = strconv.ParseFloat(parts[2], 64)
	if parts[3] != "" {
		c.offset, errs[1] = strconv.ParseFloat(parts[3], 64)
	}
	if errors.Join(errs[:]...) != nil || c.factor == 0 {
		return c, fmt.Errorf("column %q: expected a finite factor that is not zero, and a finite shift", entry)
	}
	return c, nil
}

// parseTime returns the columns whose sum is the time: one, or seconds and nanoseconds.
func parseTime(entry string) ([]column, error) {
	parts := stampPattern.FindStringSubmatch(strings.TrimSpace(entry))
	if parts == nil {
		c, err := parseColumn(entry)
		return []column{c}, err
	}
	if parts[3] == "" {
		parts[3] = "*1e-9"
	}
	fraction, err := parseColumn(parts[2] + parts[3])
	return []column{{name: parts[1], factor: 1}, fraction}, err
}

// listDefaultColumns returns prefix0, prefix1… for as long as exists reports them.
func listDefaultColumns(prefix string, exists func(name string) bool) []column {
	var columns []column
	for len(columns) < MaxEntries && exists(prefix+strconv.Itoa(len(columns))) {
		columns = append(columns, column{name: prefix + strconv.Itoa(len(columns)), factor: 1})
	}
	return columns
}

func (c column) convert(x float64) float64 { return x*c.factor + c.offset }

func listNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// convertQuadrotor converts rows that hold the mapped columns to the [Quadrotor] layout, and finds
// what the columns do not say: the time on the ground, and the reference's velocity.
func (m Mapping) convertQuadrotor(log *Log, hasGroundFlags bool) error {
	if log.States != Quadrotor.States || !m.hasAttitude() && log.Inputs != Quadrotor.Inputs {
		return fmt.Errorf("%d state and %d command columns, but a quadrotor has 6 (position, velocity) and 3 (acceleration)", log.States, log.Inputs)
	}
	log.Layout = Quadrotor
	frame := convention(m.NED)
	var lastReference *float64 // Consecutive rows may share one.
	for i := range log.Rows {
		row := &log.Rows[i]
		frame.convertVectors(row.State)
		if frame == ned && row.Reference != nil && &row.Reference[0] != lastReference {
			lastReference = &row.Reference[0]
			frame.convertVectors(row.Reference)
		}
		if !m.hasAttitude() {
			frame.convertVectors(row.Command)
			continue
		}
		attitude, thrust := row.Command[:len(m.Attitude)], row.Command[len(m.Attitude)]
		frame.storeThrustAxis(row.Command, attitude)
		row.Command = row.Command[:3]
		for axis := range row.Command {
			row.Command[axis] *= thrust
		}
	}
	if frame == ned {
		swapHorizontalNames(log.StateNames)
		swapHorizontalNames(log.CommandNames)
	}
	if m.hasAttitude() {
		log.CommandNames = frame.listAccelerationNames()
		if err := log.convertThrustToAcceleration(); err != nil {
			return err
		}
	}
	if !hasGroundFlags {
		log.detectGround()
	}
	if log.References == 3 {
		log.addReferenceVelocity()
	}
	return nil
}

// swapHorizontalNames renames the entries of vectors that were converted from NED.
func swapHorizontalNames(names []string) {
	for ; len(names) >= 3; names = names[3:] {
		names[0], names[1], names[2] = names[1], names[0], "-"+names[2]
	}
}
