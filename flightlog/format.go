// Package flightlog writes and reads flight logs.
//
// A log is plain CSV with one header line and no comments, so that PlotJuggler
// and pandas open it as it is. Its columns are
//
//	time, x0…, r0…, u0…, q0…, w0…, status, grounded, kind, the columns of [Details], prodr_log
//
// The last holds the format's version. Coming last, it also marks a row as
// complete, so a row that a crash truncated is never taken for data.
//
// [Read] also reads other programs' CSV, PX4 ULog, ArduPilot DataFlash and rosbag2. The packages
// under internal decode a format to named topics, and this package finds the flight in them.
package flightlog

import "strconv"

// Version is the format that this package writes, and the newest that it reads. Columns are found
// by name, so adding one does not change it.
const Version = 1

// Names of the columns that hold one value.
const (
	timeColumn     = "time"
	statusColumn   = "status"
	groundedColumn = "grounded"
	kindColumn     = "kind"
	versionColumn  = "prodr_log"
)

// Values of the kind column.
const (
	kindLinear    = "linear"
	kindQuadrotor = "quadrotor"
)

// Layout is the shape of a log's rows.
type Layout struct {
	States int // length of the state, the reference and the residual
	Inputs int // length of the command and the feed-forward
	// Quadrotor says that the state is position then velocity (m and m/s, ENU)
	// and the command is acceleration (m/s², without gravity).
	Quadrotor bool
	// UnmeasuredStates is how much longer the model's state is than its output, which is then what
	// States counts. It lengthens the residual and the estimate that a [Writer] records.
	UnmeasuredStates int
}

// Quadrotor is the layout of a quadrotor's log.
var Quadrotor = Layout{States: 6, Inputs: 3, Quadrotor: true}

// Row is one control step. A slice that is nil or short is padded with zeros.
type Row struct {
	Time        float64   // s: the state's stamp
	State       []float64 // x
	Reference   []float64 // r
	Command     []float64 // u, as applied from Time on: after the limits
	Feedforward []float64 // q
	Residual    []float64 // w of the step that ended at Time
	Status      string    // the controller's mode
	Grounded    bool      // the vehicle stands on the ground, so the model does not hold
	Details     *Details  // nil if there are none
}

// vector is a group of columns: prefix0, prefix1 and so on.
type vector struct {
	prefix string
	length int
}

// listVectors lists the groups in the order of the file and of [Row.listVectors].
func (l Layout) listVectors() [5]vector {
	return [...]vector{{"x", l.States}, {"r", l.States}, {"u", l.Inputs}, {"q", l.Inputs}, {"w", l.States + l.UnmeasuredStates}}
}

func (r *Row) listVectors() [5][]float64 {
	return [...][]float64{r.State, r.Reference, r.Command, r.Feedforward, r.Residual}
}

func (v vector) listNames() []string {
	names := make([]string, v.length)
	for i := range names {
		names[i] = v.prefix + strconv.Itoa(i)
	}
	return names
}

// listNumericColumns returns the names of time and the vectors.
func (l Layout) listNumericColumns() []string {
	names := []string{timeColumn}
	for _, v := range l.listVectors() {
		names = append(names, v.listNames()...)
	}
	return names
}

func (l Layout) getKind() string {
	if l.Quadrotor {
		return kindQuadrotor
	}
	return kindLinear
}
