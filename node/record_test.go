//go:build cgo

package node

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// expectLog checks a flight log against rows of position and command.
func expectLog(t *testing.T, path string, expected [][2]float64) {
	t.Helper()
	log, err := flightlog.Read(path, flightlog.Mapping{})
	requireNoError(t, err)
	if len(log.Rows) != len(expected) {
		t.Fatalf("%d rows, expected %d", len(log.Rows), len(expected))
	}
	for i := range expected {
		if row := log.Rows[i]; row.State[0] != expected[i][0] || row.Command[0] != expected[i][1] || math.Abs(row.Time-0.02*float64(i)) > 1e-9 {
			t.Fatalf("row %d is %+v, expected %v", i, row, expected[i])
		}
	}
}

func TestRecordingSurvivesKillAndKeepsExistingLog(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "flight.csv")
	requireNoError(t, os.WriteFile(path, []byte("earlier"), 0o600))
	c := startCart(t, "-p record:="+path)
	var flown [][2]float64
	for range 200 {
		x := c.x[0]
		flown = append(flown, [2]float64{x, c.step(1)})
	}
	written := c.waitForValues("steps=200 record_rows_lost=0").values["record"]
	nettest.WaitUntil(t, "the rows to reach the file", func() bool {
		text, err := os.ReadFile(written)
		return err == nil && strings.Count(string(text), "\n") == 201
	})
	c.node.Kill()
	expectLog(t, written, flown)
	if text, err := os.ReadFile(path); err != nil || string(text) != "earlier" {
		t.Errorf("the earlier log holds %.20q, %v", text, err)
	}
}

func TestRecordingWithFullDisk(t *testing.T) {
	t.Parallel()
	c := newCart(t, "-p record:="+filepath.Join(t.TempDir(), "flight.csv"))
	limited := exec.Command("sh", append([]string{"-c", `ulimit -f 4 && exec "$@"`, "sh"}, c.command.Args...)...)
	limited.Env, c.command = c.command.Env, limited
	c.start()
	c.waitForStatus("the failure", func(d *diagnosticStatus) bool {
		c.step(1)
		return strings.Contains(d.message, "flight log") && d.getNumber("record_rows_lost") > 0
	})
	c.step(1)
	c.node.Signal(syscall.SIGINT)
	if code := c.node.ExitCode(); code != 1 {
		t.Errorf("exit code %d", code)
	}
}

func TestShadow(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "flight.csv")
	c := newCart(t, "-p shadow:=true -p record:="+path)
	own := ros.NewPublisher[msgs.Float64MultiArray](c.user, "command", ros.Reliable)
	stepped := newMessageQueue[msgs.Float64MultiArray](t, c.user, "prodr/residual")
	c.start()

	const steps = 2000
	var flown [][2]float64
	for i := range steps {
		c.state.Publish(newArray(c.x[:]...))
		stepped.receiveNext(t)
		u := -4*c.x[0] - 3*c.x[1]
		own.Publish(newArray(u))
		if echo := c.commands.receiveNext(t).Data[0]; echo != u {
			t.Fatalf("a command of %v was published beside ours", echo)
		}
		flown = append(flown, [2]float64{c.x[0], u})
		c.applyAcceleration(u + 1 + math.Sin(0.05*float64(i)))
	}
	d := c.waitForValues("steps=2000")
	if was, would := d.getNumber("shadow_flown_rms_error"), d.getNumber("shadow_prodr_rms_error"); was < 0.2 || was > 0.4 || would <= 0 || would > was/3 {
		t.Errorf("reported %v as flown and %v with ProDR", was, would)
	}
	c.node.Signal(syscall.SIGINT)
	if code := c.node.ExitCode(); code != 0 || len(c.commands) > 0 || !strings.Contains(c.node.Output(), "This is a prediction") {
		t.Errorf("exit code %d, and %d commands at shutdown", code, len(c.commands))
	}
	expectLog(t, path, flown[:steps-1]) // the last step never ended
}
