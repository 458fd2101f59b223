//go:build cgo

package stacktest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node"
	"github.com/prodr/prodr/node/ros"
)

func TestMain(m *testing.M) { nettest.Main(m) }

var requireNoError = testutil.RequireNoError

var fixtureCount atomic.Int32

// A fixture is a namespace with a ROS node for the fake and the test, which observes the control node.
type fixture struct {
	t         *testing.T
	index     int
	namespace string
	robot     *ros.Node

	feedforwardCount atomic.Int64 // steps with a feed-forward

	mutex       sync.Mutex
	diagnostics map[string]string // the newest; "message" is their summary
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, index: int(fixtureCount.Add(1))}
	f.namespace = fmt.Sprint("fixture", f.index)
	f.robot = f.newNode("robot")
	ros.Subscribe(f.robot, "prodr/feedforward", ros.BestEffort, func(m *msgs.Float64MultiArray) {
		if slices.ContainsFunc(m.Data, func(q float64) bool { return q != 0 }) {
			f.feedforwardCount.Add(1)
		}
	})
	ros.Subscribe(f.robot, "diagnostics", ros.BestEffort, func(m *msgs.DiagnosticArray) {
		values := map[string]string{"message": m.Status[0].Message}
		for _, pair := range m.Status[0].Values {
			values[pair.Key] = pair.Value
		}
		f.setDiagnostics(values)
	})
	return f
}

func (f *fixture) listROSArguments(args ...string) []string {
	return slices.Concat([]string{"--ros-args"}, args, []string{"-r", "__ns:=/" + f.namespace, "-r", "/clock:=clock", "-r", "/diagnostics:=diagnostics"})
}

func listPresetArguments(preset string, args ...string) []string {
	return append([]string{"--params-file", "../../config/" + preset + ".yaml"}, args...)
}

func (f *fixture) newNode(name string, args ...string) *ros.Node {
	n, err := ros.NewInDomain(nettest.GetDomain(f.t), name, f.listROSArguments(append(args, "--log-level", "fatal")...)...)
	requireNoError(f.t, err)
	f.t.Cleanup(n.Close)
	return n
}

// runNode starts a control node in this process, on the fake's clock, and returns what shuts it down.
func (f *fixture) runNode(name, preset string, args ...string) (stop func()) {
	n := f.newNode(name, listPresetArguments(preset, append(args, "-p", "use_sim_time:=true")...)...)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- node.Run(ctx, n) }()
	t := f.t
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
		n.Close()
	})
	t.Cleanup(stop)
	return stop
}

func (f *fixture) setDiagnostics(values map[string]string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.diagnostics = values
}

func (f *fixture) getDiagnostic(key string) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.diagnostics[key]
}

func (f *fixture) getDiagnosticNumber(key string) float64 {
	f.t.Helper()
	value, err := strconv.ParseFloat(f.getDiagnostic(key), 64)
	requireNoError(f.t, err)
	return value
}

// waitForDiagnostic waits until a value in the diagnostics contains expected.
func (f *fixture) waitForDiagnostic(key, expected string) {
	f.t.Helper()
	nettest.WaitUntil(f.t, fmt.Sprintf("diagnostics with %s %q", key, expected), func() bool {
		return strings.Contains(f.getDiagnostic(key), expected)
	})
}

// assertAtMost fails unless actual ≤ limit, and logs both either way.
func (f *fixture) assertAtMost(description string, actual, limit float64) {
	f.t.Helper()
	if actual <= limit {
		f.t.Logf("%s: %.3g (limit %.3g)", description, actual, limit)
	} else {
		f.t.Errorf("%s: got %.3g, expected at most %.3g", description, actual, limit)
	}
}
