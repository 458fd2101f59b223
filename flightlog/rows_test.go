package flightlog

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

const fixture = "testdata/version1.csv"

func readFixture(t testing.TB) string {
	text, err := os.ReadFile(fixture)
	requireNoError(t, err)
	return string(text)
}

func readText(t testing.TB, text string, mapping Mapping) (*Log, error) {
	return readBytes(t, []byte(text), mapping)
}

// The fixture is a log of the first release. It must stay readable, and its columns must keep their positions.
func TestReadVersion1(t *testing.T) {
	log, err := Read(fixture, Mapping{})
	requireNoError(t, err)
	row := log.Rows[1]
	if log.Layout != Quadrotor || len(log.Rows) != 4 || !log.Rows[0].Grounded || row.Grounded || row.Time != 10 || row.Status != "learning" ||
		row.State[2] != 2.000219392504182 || row.Reference[2] != 2 || row.Command[0] != 1.4346914050763593 ||
		row.Feedforward[0] != -26.181003441721934 || row.Residual[5] != 0.007145188181862584 {
		t.Errorf("read %+v", log)
	}
	w, err := Create(filepath.Join(t.TempDir(), "log.csv"), log.Layout)
	requireNoError(t, err)
	for _, row := range log.Rows {
		w.Record(row)
	}
	requireNoError(t, w.Close())
	text, err := os.ReadFile(w.Path())
	requireNoError(t, err)
	written := strings.Split(string(text), "\n")
	for i, line := range strings.Split(strings.TrimSpace(readFixture(t)), "\n") {
		if start, version, _ := strings.CutLast(line, ","); !strings.HasPrefix(written[i], start+",") || !strings.HasSuffix(written[i], ","+version) {
			t.Errorf("line %d is\n%s\nexpected the cells of\n%s", i+1, written[i], line)
		}
	}
}

func TestReadTruncatedLog(t *testing.T) {
	text := readFixture(t)
	whole, err := Read(fixture, Mapping{})
	requireNoError(t, err)
	start := strings.LastIndex(text[:len(text)-1], "\n") + 1
	for end := start; end < len(text); end++ {
		log, err := readText(t, text[:end], Mapping{})
		requireNoError(t, err)
		rows := 3
		if end == len(text)-1 {
			rows = 4 // Only the line end is missing.
		}
		if !reflect.DeepEqual(log.Rows, whole.Rows[:rows]) || log.Torn != (end > start && rows == 3) {
			t.Fatalf("cut at %d: %d rows, torn %v", end, len(log.Rows), log.Torn)
		}
	}
}

func TestReadSpreadsheetExport(t *testing.T) {
	expected, err := Read(fixture, Mapping{})
	requireNoError(t, err)
	header, rows, _ := strings.Cut(readFixture(t), "\n")
	european := strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n\r\n")
	got, err := readText(t, "\ufeffFlight 3\r\n"+european.Replace(strings.ToUpper(header)+"\n"+rows), Mapping{})
	requireNoError(t, err)
	if !reflect.DeepEqual(got.Rows, expected.Rows) {
		t.Errorf("got %+v", got)
	}
}

func TestMappingConvertsAndHolds(t *testing.T) {
	log, err := readText(t, "stamp,/odom/z,vz,goal,thrust\n"+
		"0,1,2,,\n"+ // before any command
		"1000000,,,,10\n"+
		"2000000,3,4,7,\n"+
		"3000000,nan,4,,11\n"+
		"4000000,5,6,,1", // perhaps cut
		Mapping{Time: "stamp*1e-6", State: []string{"/odom/z*-1", "vz"}, Reference: []string{"goal"}, Command: []string{"thrust*2-19"}})
	requireNoError(t, err)
	expected := []Row{
		{Time: 1, Command: []float64{1}},
		{Time: 2, State: []float64{-3, 4}, Reference: []float64{7, 0}, Command: []float64{1}},
		{Time: 3, Reference: []float64{7, 0}, Command: []float64{3}},
	}
	if !slices.EqualFunc(log.Rows, expected, func(a, b Row) bool {
		return a.Time == b.Time && slices.Equal(a.State, b.State) && slices.Equal(a.Reference, b.Reference) && slices.Equal(a.Command, b.Command)
	}) || log.Skipped != 1 || !log.Torn || log.References != 1 {
		t.Errorf("got %+v", log)
	}
}

func TestReadErrorCause(t *testing.T) {
	own := readFixture(t)
	for expected, c := range map[string]struct {
		text    string
		mapping Mapping
	}{
		"version 2":            {strings.ReplaceAll(own, ",1\n", ",2\n"), Mapping{}},
		"line 3":               {strings.Replace(own, "\n10,", "\nten,", 1), Mapping{}},
		"line 2":               {"time,x0,u0\n0,1,oops\n1,1,1", Mapping{}},
		`no column named "x0"`: {"time,p,u0\n0,1,1\n", Mapping{}},
		`no column named "v"`:  {"time,p,u0\n0,1,1\n", Mapping{State: []string{"p", "v"}}},
		"no number in u0":      {"time,x0,u0\n0,1,\n1,2,NA\n", Mapping{}},
		"a row of units":       {"time,x0,u0\nms,m,N\n1,2,3\n", Mapping{}},
		`no column named "u0"`: {"time,x0\n" + strings.Repeat("0,1\n", 300), Mapping{}},
		"no row":               {"time,x0,u0\n", Mapping{}},
		"a quadrotor has 6":    {"time,x0,u0\n0,1,1\n", Mapping{Quadrotor: true}},
		"2 reference columns":  {"time,x0,r0,r1,u0\n0,1,1,1,1\n", Mapping{}},
		"finite factor":        {own, Mapping{Time: "time*1e999"}},
		"at most 1024":         {own, Mapping{State: slices.Repeat([]string{"x0"}, MaxEntries+1)}},
		"limit of 24402 rows":  {"time,x0,u0\n" + strings.Repeat("0,0,0\n", 25_000), Mapping{State: slices.Repeat([]string{"x0"}, MaxEntries)}},
	} {
		if testing.Short() && len(c.text) > 100_000 {
			continue // It takes 400 MB to reach the limit.
		}
		if _, err := readText(t, c.text, c.mapping); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected an error with %q", err, expected)
		}
	}
}

func TestStepTrimAndUpsample(t *testing.T) {
	log := &Log{Layout: scalarLayout}
	for k := range 1000 {
		if k%10 != 3 { // dropped rows, and jitter
			log.Rows = append(log.Rows, Row{Time: 50 + 0.1*float64(k) + 1e-3*math.Sin(float64(k*k)), State: []float64{0}, Command: []float64{float64(k)}})
		}
	}
	if step := log.Step(); math.Abs(step-0.1) > 1e-4 {
		t.Errorf("step %g, expected 0.1", step)
	}
	if log.Trim(200, 300) == nil || log.Upsample(0) == nil || log.Upsample(1e12) == nil {
		t.Error("expected errors for an empty range and for out-of-range rates")
	}
	requireNoError(t, log.Trim(0.95, 1.45))
	requireNoError(t, log.Upsample(20))
	var commands []float64
	for _, row := range log.Rows {
		commands = append(commands, row.Command[0])
	}
	if expected := []float64{10, 10.5, 11, 11.5, 12, 12.5, 13, 13.5, 14}; !slices.Equal(commands, expected) {
		t.Errorf("commands %v, expected %v", commands, expected)
	}
}

// testdata/released.csv.zstd is the output of the first release's prodr fly --pilots prodr --duration 7 --record.
func TestReadReleasedLogWhole(t *testing.T) {
	content := readDecompressed("testdata/released.csv.zstd")
	log, err := readBytes(t, content, Mapping{})
	requireNoError(t, err)
	records, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	requireNoError(t, err)
	if log.Layout != Quadrotor || len(log.Rows) != len(records)-1 {
		t.Fatalf("read %d rows of %+v, expected %d", len(log.Rows), log.Layout, len(records)-1)
	}
	for k, row := range log.Rows {
		record := records[k+1]
		numbers := slices.Concat([]float64{row.Time}, row.State, row.Reference, row.Command, row.Feedforward, row.Residual)
		for i, cell := range record[:25] {
			if numbers[i] != testutil.Must(strconv.ParseFloat(cell, 64)) {
				t.Fatalf("row %d: %s is %g, expected %s", k, records[0][i], numbers[i], cell)
			}
		}
		if row.Status != record[25] || row.Grounded != (record[26] == "1") {
			t.Fatalf("row %d: read %q and %v, expected %q", k, row.Status, row.Grounded, record[25:27])
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(readFixture(f))
	f.Add("time;x0;u0\n0;;1,5\n1;2;\n")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := readText(t, text, Mapping{})
		if err != nil {
			return
		}
		assertValidRows(t, log)
	})
}
