package flightlog

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func requireNoError(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var scalarLayout = Layout{States: 1, Inputs: 1}

func newNumberedRow(k int) Row { return Row{Time: float64(k), State: []float64{float64(k)}} }

func TestWriterRoundTrip(t *testing.T) {
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		layout := Layout{States: rapid.IntRange(1, 3).Draw(t, "states"), Inputs: rapid.IntRange(1, 2).Draw(t, "inputs")}
		vector := func(n int) []float64 { return rapid.SliceOfN(rapid.Float64Range(-1e15, 1e15), n, n).Draw(t, "vector") }
		w, err := Create(filepath.Join(directory, "log.csv"), layout)
		requireNoError(t, err)
		var rows []Row
		for range 3 {
			rows = append(rows, Row{
				Time: vector(1)[0], State: vector(layout.States), Reference: vector(layout.States),
				Command: vector(layout.Inputs), Feedforward: vector(layout.Inputs), Residual: vector(layout.States),
				Status: rapid.SampledFrom([]string{"", "learning", `a, "b"`}).Draw(t, "status"), Grounded: rapid.Bool().Draw(t, "grounded"),
			})
			w.Record(rows[len(rows)-1])
		}
		requireNoError(t, w.Close())
		log, err := Read(w.Path(), Mapping{})
		requireNoError(t, err)
		if log.Layout != layout || !reflect.DeepEqual(log.Rows, rows) {
			t.Fatalf("read %+v, wrote %+v", log.Rows, rows)
		}
		text, err := os.ReadFile(w.Path())
		requireNoError(t, err)
		_, err = csv.NewReader(strings.NewReader(string(text))).ReadAll() // strict CSV, all rows of one width
		requireNoError(t, errors.Join(err, os.Remove(w.Path())))
	})
}

func TestWriterRecordsDetails(t *testing.T) {
	w, err := Create(filepath.Join(t.TempDir(), "log.csv"), Quadrotor)
	requireNoError(t, err)
	w.Record(Row{Details: &Details{Phase: "flight", Estimate: []float64{1, 2}, Lag: []float64{0, 0, 0.05}, IMU: []float64{0, 0, 9.8, 0, 0, 7}}})
	w.Record(Row{})
	requireNoError(t, w.Close())
	text, err := os.ReadFile(w.Path())
	requireNoError(t, err)
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	requireNoError(t, err)
	for name, expected := range map[string]string{"phase": "flight", "estimate1": "2", "estimate2": "", "gain0": "", "lag2": "0.05", "imu5": "7"} {
		if i := slices.Index(records[0], name); records[1][i] != expected || records[2][i] != "" {
			t.Errorf("%s is %q and then %q, expected %q and then nothing", name, records[1][i], records[2][i], expected)
		}
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "flight.csv")
	for k, expected := range []string{"flight.csv", "flight-1.csv", "flight-2.csv"} {
		w, err := Create(path, scalarLayout)
		requireNoError(t, err)
		w.Record(newNumberedRow(k))
		requireNoError(t, w.Close())
		if filepath.Base(w.Path()) != expected {
			t.Errorf("wrote %s, expected %s", w.Path(), expected)
		}
	}
	first, err := Read(path, Mapping{})
	requireNoError(t, err)
	if len(first.Rows) != 1 || first.Rows[0].Time != 0 {
		t.Errorf("the first log now holds %+v", first.Rows)
	}
	if _, err := Create(filepath.Dir(path), scalarLayout); err == nil || !strings.Contains(err.Error(), "not a file") {
		t.Errorf("a directory: got %v", err)
	}
}

// fakeFile accepts the header. Each later write blocks until it receives its result.
type fakeFile struct {
	writeResults chan error
	lines        int
}

func (d *fakeFile) Write(p []byte) (int, error) {
	if d.lines > 0 {
		if err := <-d.writeResults; err != nil {
			return 0, err
		}
	}
	d.lines += strings.Count(string(p), "\n")
	return len(p), nil
}
func (d *fakeFile) Sync() error  { return nil }
func (d *fakeFile) Close() error { return nil }

func TestRecordWithStalledDisk(t *testing.T) {
	d := &fakeFile{writeResults: make(chan error)}
	w, err := startWriter(d, "", scalarLayout)
	requireNoError(t, err)
	row := newNumberedRow(1)
	row.Details = &Details{Gain: []float64{1}}
	// The average is rounded down, which hides the other goroutine's allocations.
	if n := testing.AllocsPerRun(100*queueCapacity-1, func() { w.Record(row) }); n != 0 {
		t.Errorf("Record allocates %g times", n)
	}
	close(d.writeResults)
	requireNoError(t, w.Close())
	if d.lines != 1+queueCapacity || w.Dropped() != 99*queueCapacity {
		t.Errorf("%d lines written and %d rows dropped", d.lines, w.Dropped())
	}
}

func TestWriteWithFullDisk(t *testing.T) {
	d := &fakeFile{writeResults: make(chan error, 1)}
	d.writeResults <- syscall.ENOSPC
	w, err := startWriter(d, "", scalarLayout)
	requireNoError(t, err)
	rows := uint64(0)
	for ; err == nil; rows++ {
		err = w.Write(newNumberedRow(1))
	}
	if !errors.Is(err, syscall.ENOSPC) || !errors.Is(w.Close(), syscall.ENOSPC) || w.Dropped() != rows {
		t.Errorf("got %v, with %d of %d rows counted as dropped", err, w.Dropped(), rows)
	}
}

func TestWriteBlocksOnFullQueue(t *testing.T) {
	w, err := Create(filepath.Join(t.TempDir(), "log.csv"), scalarLayout)
	requireNoError(t, err)
	for k := range 10 * queueCapacity {
		requireNoError(t, w.Write(newNumberedRow(k)))
	}
	requireNoError(t, w.Close())
	log, err := Read(w.Path(), Mapping{})
	requireNoError(t, err)
	for k, row := range log.Rows {
		if row.Time != float64(k) || !slices.Equal(row.State, newNumberedRow(k).State) {
			t.Fatalf("row %d is %+v", k, row)
		}
	}
	if len(log.Rows) != 10*queueCapacity {
		t.Errorf("%d rows, expected %d", len(log.Rows), 10*queueCapacity)
	}
}

// A child process records too few rows to fill any buffer, and never closes the log.
func TestWriterFlushesBeforeKill(t *testing.T) {
	const rows = 5
	if path := os.Getenv("FLIGHTLOG_CHILD"); path != "" {
		w, err := Create(path, scalarLayout)
		requireNoError(t, err)
		for k := range rows {
			w.Record(newNumberedRow(k))
		}
		// One second of this process's own time, which a loaded machine stretches.
		for range 100 {
			time.Sleep(10 * time.Millisecond)
		}
		fmt.Println("recorded")
		time.Sleep(time.Minute)
		return
	}
	path := filepath.Join(t.TempDir(), "log.csv")
	child := exec.Command(os.Args[0], "-test.run=^TestWriterFlushesBeforeKill$")
	child.Env = append(os.Environ(), "FLIGHTLOG_CHILD="+path)
	out, err := child.StdoutPipe()
	requireNoError(t, err)
	requireNoError(t, child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	requireNoError(t, errors.Join(err, child.Process.Kill()))
	if child.Wait() == nil {
		t.Fatal("the child ended by itself")
	}
	log, err := Read(path, Mapping{})
	requireNoError(t, err)
	if len(log.Rows) != rows {
		t.Errorf("%d rows survived, expected %d", len(log.Rows), rows)
	}
}
