//go:build cgo

package node

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/peer"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

func TestArrayAdapterMatchesLibrary(t *testing.T) {
	t.Parallel()
	c := startCart(t, "")
	cfg, err := controller.Load("testdata/double_integrator.yaml")
	requireNoError(t, err)
	library, err := controller.New(cfg)
	requireNoError(t, err)
	for i := range 500 {
		wind := math.Sin(0.1 * float64(i))
		in := controller.Input{State: slices.Clone(c.x[:]), Reference: []float64{float64(i / 200), 0}, Hint: []float64{wind}}
		c.reference.Publish(newArray(in.Reference...))
		c.disturbance.Publish(newArray(in.Hint...))
		if got, expected := c.step(wind), library.Step(in)[0]; math.Abs(got-expected) > 1e-9 {
			t.Fatalf("step %d: got %v, expected %v", i, got, expected)
		}
	}
	d := c.waitForValues("mode=learning steps=500 bad_inputs=0")
	for _, key := range strings.Fields("state_rate_hz command_rate_hz state_age_s reference_age_s disturbance_age_s saturation safe_set_use step_time_max_us") {
		if d.getNumber(key) < 0 {
			t.Errorf("%s is %q", key, d.values[key])
		}
	}
}

// startRotorFlight flies the embedded quadrotor for some ticks, towards 1 m up.
func startRotorFlight(t *testing.T, ticks int) (r *fixture, commands messageQueue[msgs.Actuators], hover []float64) {
	r = newFixture(t, presetArgs+"-p arm_on_start:=true")
	state := ros.NewPublisher[msgs.Odometry](r.user, "state", ros.Reliable)
	reference := ros.NewPublisher[msgs.PoseStamped](r.user, "reference", ros.Reliable)
	commands = newMessageQueue[msgs.Actuators](t, r.user, "command")
	r.start()
	reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point{Z: 1}, Orientation: msgs.Quaternion{Z: 0.6, W: 0.8}}})
	vehicle := sim.NewQuadrotor(sim.Airframe{})
	for i := range ticks {
		m := toOdometryMessage(vehicle.State().Odometry(float64(i) * sim.Tick))
		for range 1 + i%100/99 { // even a repeat gets a reply
			state.Publish(m)
			reply := commands.receiveNext(t)
			if hover = reply.Velocity; reply.Header != m.Header {
				t.Fatalf("the state with %+v got the reply %+v", m.Header, reply)
			}
		}
		requireNoError(t, vehicle.Step(hover, r3.Vec{X: 3}))
	}
	s := vehicle.State()
	if trackingError, yaw := r3.Norm(r3.Sub(s.Position, r3.Vec{Z: 1})), controller.Yaw(s.Orientation); trackingError > 0.01 || math.Abs(yaw-2*math.Atan2(0.6, 0.8)) > 0.02 {
		t.Fatalf("%.3f m from the reference, at yaw %.3f", trackingError, yaw)
	}
	return r, commands, hover
}

func expectDescent(t *testing.T, speeds, hover []float64) {
	t.Helper()
	if slices.Min(speeds) != slices.Max(speeds) || speeds[0] >= slices.Min(hover) || speeds[0] < 0.85*slices.Min(hover) {
		t.Errorf("the rotors were left at %v, having hovered at %v", speeds, hover)
	}
}

func TestRotorFailsafeAfterStateTimeout(t *testing.T) {
	t.Parallel()
	r, commands, hover := startRotorFlight(t, 2000)
	r.setClock(time.Second + 100*time.Millisecond)
	for range 3 { // it is repeated
		expectDescent(t, commands.receiveNext(t).Velocity, hover)
	}
}

func TestShutdownSignalPublishesFailsafe(t *testing.T) {
	t.Parallel()
	for _, signals := range [][]syscall.Signal{{syscall.SIGINT, syscall.SIGINT}, {syscall.SIGTERM}} {
		r, commands, hover := startRotorFlight(t, 2000)
		for _, signal := range signals {
			r.node.Signal(signal)
			time.Sleep(time.Millisecond) // so that the two are not merged
		}
		expectDescent(t, commands.receiveNext(t).Velocity, hover)
		if code := r.node.ExitCode(); code != 0 || !strings.HasSuffix(r.node.Output(), "stopped\n") {
			t.Errorf("%v: exit code %d", signals, code)
		}
	}
}

func TestShutdownByOutput(t *testing.T) {
	t.Parallel()
	c := startCart(t, "-p failsafe.command:=-0.5")
	c.step(0)
	c.node.Signal(syscall.SIGTERM)
	if u := c.commands.receiveNext(t).Data; u[0] != -0.5 {
		t.Errorf("an array was left at %v", u)
	}

	p := newPointMass(t, "")
	p.fly(10, getCalmWind)
	p.node.Signal(syscall.SIGTERM)
	if code := p.node.ExitCode(); code != 0 || len(p.commands) > 0 {
		t.Errorf("exit code %d, and %d commands where an autopilot needs silence", code, len(p.commands))
	}
	nettest.WaitUntil(t, "the node to leave the graph", func() bool { return p.state.Subscribers() == 0 })

	correcting := newPointMass(t, "")
	correcting.fly(10, func(int) r3.Vec { return r3.Vec{X: 3} })
	correcting.node.Signal(syscall.SIGTERM)
	if a := correcting.commands.receiveNext(t).Vector; a.X != 0 || a.Y != 0 {
		t.Errorf("a hard correction was left at %v, expected a level command", a)
	}
}

func TestFailsafeOnWallClock(t *testing.T) {
	t.Parallel()
	r := newFixture(t, linearArgs+"-p use_sim_time:=false -p failsafe.command:=-0.5")
	state, commands := ros.NewPublisher[msgs.Float64MultiArray](r.user, "state", ros.Reliable), newMessageQueue[msgs.Float64MultiArray](t, r.user, "command")
	r.start()
	state.Publish(newArray(0, 0))
	if first, second := commands.receiveNext(t).Data, commands.receiveNext(t).Data; first[0] != 0 || second[0] != -0.5 {
		t.Errorf("got %v and then %v", first, second)
	}
}

func TestParametersInFlight(t *testing.T) {
	t.Parallel()
	c := startCart(t, "-p learner:=none")
	c.x = [2]float64{0.5, 0}
	for _, bad := range []struct {
		name   string
		value  any
		reason string
	}{
		{"cost.input", []float64{-1}, "cost.input"},
		{"cost.state", []float64{1, 2, 3}, "cost.state"},
		{"limits.max", -7.0, "limits.m"},
		{"safe_set.decay", math.NaN(), "finite"},
		{"learner", "quick", "one of fast, paper, none"},
		{"learner", int64(1), "a string"},
		{"rate", 100.0, "read-only"},
		{"record", "flight.csv", "read-only"},
		{"limits.mxa", 1.0, "the nearest is limits.max"},
	} {
		if result := c.setParameter(bad.name, bad.value); result.Successful || !strings.Contains(result.Reason, bad.reason) {
			t.Errorf("%s = %v: got %+v", bad.name, bad.value, result)
		}
		if plain, u := c.computeLQRCommand(), c.step(0); math.Abs(u-plain) > 1e-9 {
			t.Fatalf("after %s = %v the command is %v, expected %v", bad.name, bad.value, u, plain)
		}
	}
	accept := func(name string, value any) {
		t.Helper()
		if result := c.setParameter(name, value); !result.Successful {
			t.Fatal(result.Reason)
		}
	}
	accept("cost.state", []int64{64, 2})
	c.x = [2]float64{0.5, 0}
	if plain, u := c.computeLQRCommand(), c.step(0); u > 1.5*plain {
		t.Errorf("with four times the cost the command is %v, against %v", u, plain)
	}
	accept("limits.min", int64(-1))
	if u := c.step(0); u != -1 {
		t.Errorf("the command is %v, expected the new limit", u)
	}
	accept("learner", "paper")
	accept("safe_set.radius", 0.5)
	c.step(0)
	c.waitForValues("learner=paper mode=learning")
}

// Both middlewares are received, whether they publish reliably or not.
func TestIndependentVehicles(t *testing.T) {
	t.Parallel()
	cyclone, fastDDS := peer.Build(t)
	for _, p := range []peer.Peer{cyclone, fastDDS} {
		for _, reliability := range []string{"best_effort", "reliable"} {
			node := nettest.Start(t, newNodeCommand(pointMassArgs+"-r __ns:=/independent"))
			vehicle := p.Hover(t, "/independent", reliability)
			vehicle.WaitForOutput("\n")
			var x, y, z float64
			_, err := fmt.Sscanf(vehicle.Output(), "world %g %g %g\n", &x, &y, &z)
			if err != nil || x >= 0 || math.Abs(x+2*y) > 1e-6 || math.Abs(z) > 1e-6 {
				t.Errorf("%s, %s: the velocity (0.5, -0.25, 0) is braked by (%v, %v, %v): %v", p.Name(), reliability, x, y, z, err)
			}
			if out, err := p.Call("/independent/prodr/enable", "false"); err != nil || !strings.HasPrefix(out, "1 learning is disabled") {
				t.Errorf("%s: the call gave %q, %v", p.Name(), out, err)
			}
			node.WaitForOutput("lqr_only: learning is disabled")
			node.Signal(syscall.SIGINT)
			if node.ExitCode() != 0 || !vehicle.Running() {
				t.Errorf("%s: the node's exit code is %d; the peer runs: %v", p.Name(), node.ExitCode(), vehicle.Running())
			}
			vehicle.Kill()
		}
	}
}

func TestSharedParameterFile(t *testing.T) {
	t.Parallel()
	writeFile := func(key string) string {
		path := filepath.Join(t.TempDir(), "shared.yaml")
		requireNoError(t, os.WriteFile(path, []byte("/**:\n  ros__parameters:\n    "+key+": uav1\n"), 0o600))
		return "--params-file " + path
	}
	newPointMass(t, writeFile("robot_name")).step(tick, r3.Vec{})
	misspelled := nettest.Start(t, newNodeCommand(presetArgs+writeFile("lerner")))
	if misspelled.ExitCode() != 1 || !strings.Contains(misspelled.Output(), "learner") {
		t.Errorf("a misspelled parameter gave %s", misspelled.Output())
	}
}
