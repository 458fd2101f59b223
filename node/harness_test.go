//go:build cgo

package node

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// asNode makes the test binary the node, so that under -race the node is checked too.
const asNode = "PRODR_TEST_AS_NODE"

func TestMain(m *testing.M) {
	if os.Getenv(asNode) != "" {
		ros.Main(Name, Run)
	}
	nettest.Main(m)
}

// Arguments for a quadrotor that is a point mass, for the real preset, and for a
// double integrator.
const (
	presetArgs    = "--params-file ../config/quadrotor.yaml "
	pointMassArgs = presetArgs + "-p output:=acceleration -p model.lag:=0 -p model.delay:=0 -p cost.stiffness:=40000 "
	linearArgs    = "--params-file testdata/double_integrator.yaml "
)

var requireNoError = testutil.RequireNoError

func newNodeCommand(rosArgs string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], strings.Fields("--ros-args "+rosArgs)...)
	cmd.Env = append(os.Environ(), asNode+"=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	return cmd
}

func newUserNode(t testing.TB, rosArgs string) *ros.Node {
	t.Helper()
	n, err := ros.NewInDomain(nettest.GetDomain(t), "user", strings.Fields("--ros-args --disable-rosout-logs --disable-stdout-logs "+rosArgs)...)
	requireNoError(t, err)
	t.Cleanup(n.Close)
	return n
}

// A fixture is the node in a process of its own, and a user's node in the same namespace.
// The node runs on a simulated clock that advances only when a test sets it, so
// that no timeout depends on the machine's speed.
type fixture struct {
	t         *testing.T
	namespace string
	command   *exec.Cmd // may be changed before start
	node      *nettest.Process
	user      *ros.Node

	clock   *ros.Publisher[msgs.Clock]
	reports atomic.Pointer[diagnosticStatus]
	enable  *ros.Client[msgs.SetBoolRequest, msgs.SetBoolResponse]
	reset   *ros.Client[msgs.TriggerRequest, msgs.TriggerResponse]
	set     *ros.Client[msgs.SetParametersRequest, msgs.SetParametersResponse]
}

var fixtureCount atomic.Int64

func newFixture(t *testing.T, rosArgs string) *fixture {
	t.Helper()
	r := &fixture{t: t, namespace: fmt.Sprint("/fixture", fixtureCount.Add(1))}
	isolationArgs := " -r __ns:=" + r.namespace + " -r /clock:=clock -r /tf:=tf -r /tf_static:=tf_static -r /diagnostics:=diagnostics "
	r.command, r.user = newNodeCommand("-p use_sim_time:=true"+isolationArgs+rosArgs), newUserNode(t, isolationArgs)
	r.command.Env = append(r.command.Env, fmt.Sprint("ROS_DOMAIN_ID=", nettest.GetDomain(t)))
	return r
}

// start returns once the node has matched all of the user's endpoints: they are
// discovered in order, and the last two carry the clock there and back.
func (r *fixture) start() {
	r.t.Helper()
	r.enable = ros.NewClient[msgs.SetBoolRequest, msgs.SetBoolResponse](r.user, "prodr/enable")
	r.reset = ros.NewClient[msgs.TriggerRequest, msgs.TriggerResponse](r.user, "prodr/reset")
	r.set = ros.NewClient[msgs.SetParametersRequest, msgs.SetParametersResponse](r.user, "prodr/set_parameters")
	r.clock = ros.NewPublisher[msgs.Clock](r.user, "clock", ros.Reliable)
	ros.Subscribe(r.user, "diagnostics", ros.Reliable, func(m *msgs.DiagnosticArray) {
		d := &diagnosticStatus{stamp: m.Header.Stamp.Duration(), level: m.Status[0].Level, message: m.Status[0].Message, values: map[string]string{}}
		for _, pair := range m.Status[0].Values {
			d.values[pair.Key] = pair.Value
		}
		r.reports.Store(d)
	})
	requireNoError(r.t, r.user.Start())
	r.node = nettest.Start(r.t, r.command)
	r.waitForStatus("the clock", func(d *diagnosticStatus) bool {
		r.setClock(time.Second)
		return d.stamp > 0
	})
}

func (r *fixture) setClock(t time.Duration) { r.clock.Publish(&msgs.Clock{Clock: msgs.TimeAt(t)}) }

// diagnosticStatus is one message of /diagnostics.
type diagnosticStatus struct {
	stamp   time.Duration
	level   msgs.Byte
	message string
	values  map[string]string
}

// getNumber returns a value, or -1 if it is no number.
func (d *diagnosticStatus) getNumber(key string) float64 {
	x, err := strconv.ParseFloat(d.values[key], 64)
	if err != nil {
		return -1
	}
	return x
}

// waitForStatus returns the first diagnosticStatus that done accepts. Before the first message it is empty.
func (r *fixture) waitForStatus(what string, done func(*diagnosticStatus) bool) (d *diagnosticStatus) {
	r.t.Helper()
	failed := r.t.Failed()
	defer func() {
		if r.t.Failed() && !failed {
			r.t.Logf("the last status: %+v", d)
		}
	}()
	r.reports.CompareAndSwap(nil, &diagnosticStatus{})
	nettest.WaitUntil(r.t, what, func() bool {
		if !r.node.Running() {
			r.t.Fatal("the node has ended")
		}
		d = r.reports.Load()
		return done(d)
	})
	return d
}

// waitForValues waits for a diagnosticStatus that has every key=value.
func (r *fixture) waitForValues(pairs string) *diagnosticStatus {
	r.t.Helper()
	return r.waitForStatus(pairs, func(d *diagnosticStatus) bool {
		for _, pair := range strings.Fields(pairs) {
			if key, value, _ := strings.Cut(pair, "="); d.values[key] != value {
				return false
			}
		}
		return true
	})
}

func callService[Request, Response msgs.Message](t testing.TB, c *ros.Client[Request, Response], request Request) Response {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), nettest.Timeout)
	defer cancel()
	response, err := c.Call(ctx, request)
	requireNoError(t, err)
	return response
}

func (r *fixture) setEnabled(on bool) {
	r.t.Helper()
	if response := callService(r.t, r.enable, msgs.SetBoolRequest{Data: on}); !response.Success {
		r.t.Fatal(response.Message)
	}
}

func (r *fixture) setParameter(name string, value any) msgs.SetParametersResult {
	r.t.Helper()
	change := msgs.Parameter{Name: name, Value: msgs.ParameterValueOf(value)}
	return callService(r.t, r.set, msgs.SetParametersRequest{Parameters: []msgs.Parameter{change}}).Results[0]
}

// messageQueue holds copies of a topic's messages. When it is full, newer ones are lost.
type messageQueue[M msgs.Message] chan M

func newMessageQueue[M msgs.Message](t testing.TB, n *ros.Node, topic string) messageQueue[M] {
	queue := make(messageQueue[M], 1000)
	ros.Subscribe(n, topic, ros.QoS{Reliable: true, Depth: 100}, func(m *M) {
		var own M
		data, err := msgs.Encode(nil, *m)
		if err == nil {
			err = msgs.Decode(data, any(&own).(msgs.Message))
		}
		if err != nil {
			t.Error(err)
		}
		select {
		case queue <- own:
		default:
		}
	})
	return queue
}

func (queue messageQueue[M]) receiveNext(t testing.TB) (m M) {
	t.Helper()
	select {
	case m = <-queue:
	case <-time.After(nettest.Timeout):
		t.Fatalf("no %s came", m.TypeName())
	}
	return m
}
