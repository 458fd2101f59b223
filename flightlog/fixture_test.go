package flightlog

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
)

// Every format's fixture holds the same flight, in ENU, from 10 s on the log's clock.
const flightStart = 10.0

func computeState(time float64) []float64 {
	t := time - flightStart
	return []float64{math.Sin(t), 2 * math.Cos(t), 3 + 0.5*t, math.Cos(t), -2 * math.Sin(t), 0.5}
}

func computeCommand(time float64) []float64 {
	t := time - flightStart
	return []float64{-math.Sin(t), -2 * math.Cos(t), 0}
}

func toNED(v []float64) []float64 { return []float64{v[1], v[0], -v[2]} }

// computeEulerNED returns the roll, pitch and yaw of an FRD body whose thrust gives the flight's
// command, and that thrust per unit mass.
func computeEulerNED(time float64) (roll, pitch, yaw, thrust float64) {
	a := toNED(computeCommand(time))
	yaw, thrust = 0.7, math.Hypot(math.Hypot(a[0], a[1]), 9.81)
	forward, right := math.Cos(yaw)*a[0]+math.Sin(yaw)*a[1], math.Cos(yaw)*a[1]-math.Sin(yaw)*a[0]
	return math.Asin(right / thrust), math.Atan2(-forward, 9.81), yaw, thrust
}

// computeQuaternionNED returns the same attitude as w, x, y, z.
func computeQuaternionNED(time float64) []float64 {
	roll, pitch, yaw, _ := computeEulerNED(time)
	sr, cr := math.Sincos(roll / 2)
	sp, cp := math.Sincos(pitch / 2)
	sy, cy := math.Sincos(yaw / 2)
	return []float64{cr*cp*cy + sr*sp*sy, sr*cp*cy - cr*sp*sy, cr*sp*cy + sr*cp*sy, cr*cp*sy - sr*sp*cy}
}

func assertVectorNear(t *testing.T, name string, time float64, actual, expected []float64) {
	t.Helper()
	if len(actual) != len(expected) || !(floats.Distance(actual, expected, math.Inf(1)) <= 0.02) {
		t.Fatalf("%s at %.3f s is %.3f, expected %.3f", name, time, actual, expected)
	}
}

// assertFlight checks every row of a log against the flight, and that it has enough states.
func assertFlight(t *testing.T, log *Log, minStateCount int, hasReference bool) {
	t.Helper()
	if log.Layout != Quadrotor || (log.References == 6) != hasReference {
		t.Fatalf("the layout is %+v with %d references", log.Layout, log.References)
	}
	withState := slices.DeleteFunc(slices.Clone(log.Rows), func(row Row) bool { return row.State == nil })
	if len(withState) < minStateCount {
		t.Fatalf("%d rows have a state, expected at least %d", len(withState), minStateCount)
	}
	for k, row := range withState {
		assertVectorNear(t, "the state", row.Time, row.State, computeState(row.Time))
		assertVectorNear(t, "the command", row.Time, row.Command, computeCommand(row.Time))
		// The differentiation needs neighbours, and flattens the extremes of the velocity by under 0.02 m/s.
		if hasReference && k > 2 && k < len(withState)-3 {
			assertVectorNear(t, "the reference", row.Time, row.Reference, computeState(row.Time))
		}
	}
}

// assertFastSignals checks the thrust axes and the acceleration of a vehicle that follows its command exactly.
func assertFastSignals(t *testing.T, log *Log) {
	t.Helper()
	for name, series := range map[string]Series{"ThrustAxis": log.ThrustAxis, "ThrustAxisSetpoint": log.ThrustAxisSetpoint, "Acceleration": log.Acceleration} {
		if len(series.Time) < 40 {
			t.Fatalf("%s has %d samples, expected at least 40", name, len(series.Time))
		}
		for k, time := range series.Time {
			expected := computeCommand(time)
			if name != "Acceleration" {
				expected[2] += 9.81
				floats.Scale(1/floats.Norm(expected, 2), expected)
			}
			assertVectorNear(t, name, time, series.Values[k][:], expected)
		}
	}
}

func assertNote(t *testing.T, log *Log, expected string) {
	t.Helper()
	if notes := strings.Join(log.Notes, "\n"); !strings.Contains(notes, expected) {
		t.Errorf("the notes are %q, expected %q", notes, expected)
	}
}

func assertErrorContains(t *testing.T, err error, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, expected %q", err, part)
		}
	}
}

// writeFile writes a file in directory, and returns its path.
func writeFile(t testing.TB, directory, name string, content []byte) string {
	path := filepath.Join(directory, name)
	requireNoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func readBytes(t testing.TB, content []byte, mapping Mapping) (*Log, error) {
	return Read(writeFile(t, t.TempDir(), "log", content), mapping)
}

// assertValidRows checks what every caller of Read relies on.
func assertValidRows(t rapid.TB, log *Log) {
	t.Helper()
	for _, row := range log.Rows {
		if !linalg.IsFinite(row.Time) || len(row.Command) != log.Inputs || row.State != nil && len(row.State) != log.States ||
			slices.ContainsFunc(slices.Concat(row.State, row.Reference, row.Command), isInvalid) {
			t.Fatalf("invalid row %+v", row)
		}
	}
	if !log.hasState() {
		t.Fatal("no row has a state")
	}
}

// fuzzBinaryFormat checks that mutations of the seeds give an error or a valid log.
func fuzzBinaryFormat(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	directory := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		if log, err := Read(writeFile(t, directory, "log", content), Mapping{}); err == nil {
			assertValidRows(t, log)
		}
	})
}
