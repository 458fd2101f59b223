package gazebo

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/sim"
)

func TestMain(m *testing.M) { nettest.Main(m) }

func requireGazebo(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Gazebo")
	}
	if !IsInstalled() {
		t.Skip(ErrNotInstalled)
	}
}

var requireNoError = testutil.RequireNoError

// flyOpenLoop lifts a vehicle off with unequal rotors in a turning wind, which excites
// every axis, and returns how it has moved after 1.2 s.
func flyOpenLoop(t *testing.T, v sim.Vehicle) sim.State {
	t.Helper()
	start := v.State().Position
	for i := range 300 {
		speeds, wind := []float64{850, 850, 850, 850}, r3.Vec{}
		if i >= 100 {
			sin, cos := math.Sincos(2 * float64(i) * sim.Tick)
			speeds, wind = []float64{772, 770, 750, 749}, r3.Vec{X: 4 * cos, Y: 3 * sin, Z: 1}
		}
		requireNoError(t, v.Step(speeds, wind))
	}
	state := v.State()
	state.Position = r3.Sub(state.Position, start)
	return state
}

func flyOpenLoopInGazebo(t *testing.T, world World) sim.State {
	t.Helper()
	v, err := StartVehicle(t.Context(), world)
	requireNoError(t, err)
	defer func() { requireNoError(t, v.Close()) }()
	return flyOpenLoop(t, v)
}

// The two simulators share no physics, so this checks the rotors' order and
// spin, every frame and sign, and the strength of the wind in both.
func TestOpenLoopFlightMatchesTheEmbeddedVehicle(t *testing.T) {
	requireGazebo(t)
	got, expected := flyOpenLoopInGazebo(t, World{}), flyOpenLoop(t, sim.NewQuadrotor(sim.Airframe{}))
	for name, pair := range map[string][2]r3.Vec{
		"position":         {got.Position, expected.Position},
		"velocity":         {got.Velocity, expected.Velocity},
		"specific force":   {got.SpecificForce, expected.SpecificForce},
		"angular velocity": {got.AngularVelocity, expected.AngularVelocity},
	} {
		if r3.Norm(r3.Sub(pair[0], pair[1])) > 0.05*r3.Norm(pair[1]) {
			t.Errorf("%s is %.3f in Gazebo and %.3f in the embedded vehicle", name, pair[0], pair[1])
		}
	}
}

func TestFlightIsDeterministic(t *testing.T) {
	requireGazebo(t)
	first := flyOpenLoopInGazebo(t, World{Load: true})
	if again := flyOpenLoopInGazebo(t, World{Load: true, RealTime: true}); again != first {
		t.Errorf("one flight ended at\n%v, the same again at\n%v", first, again)
	}
	if unloaded := flyOpenLoop(t, sim.NewQuadrotor(sim.Airframe{})); first.Position.Z < 0.3 || first.Position.Z > 0.7*unloaded.Position.Z {
		t.Errorf("climbed %.2f m with the load, against %.2f m without", first.Position.Z, unloaded.Position.Z)
	}
}

func TestSimulationReconnectAndServerExit(t *testing.T) {
	requireGazebo(t)
	world, network := World{Vehicles: []string{"uav1", "uav2"}}, NewPrivateNetwork()
	server, err := StartServer(world, network, nil)
	requireNoError(t, err)
	defer func() { requireNoError(t, server.Stop()) }()
	connect := func() *Simulation {
		ctx, cancel := context.WithTimeout(t.Context(), 2*stepTimeout)
		defer cancel()
		simulation, err := Connect(ctx, world, network)
		requireNoError(t, err)
		t.Cleanup(simulation.Close)
		return simulation
	}
	simulation, speeds := connect(), [][]float64{{math.NaN(), math.Inf(-1), -700, 0}, {850, 850, 850, 850}}
	for range 100 {
		requireNoError(t, simulation.Step(t.Context(), speeds, r3.Vec{}))
	}
	parked, climbing, lastTime := simulation.State(0), simulation.State(1), simulation.Time()
	if parked.Position.Z > 0.1 || climbing.Position.Z < 0.2 || math.Abs(climbing.Position.Y) > 0.01 {
		t.Errorf("uav1, with its motors off, is at %.2f; uav2, at high thrust, at %.2f", parked.Position, climbing.Position)
	}
	simulation.Close()

	simulation = connect()
	if change := r3.Norm(r3.Sub(simulation.State(1).Velocity, climbing.Velocity)); simulation.Time() != lastTime+2*tick || change > 0.1 {
		t.Errorf("disconnected at %v and reconnected at %v, with the velocity changed by %.2f m/s", lastTime, simulation.Time(), change)
	}

	requireNoError(t, server.Stop())
	if err := simulation.Step(t.Context(), speeds, r3.Vec{}); err == nil || errors.Is(err, errStepTimeout) {
		t.Errorf("Step without Gazebo returned %v, expected a lost connection", err)
	}
}

func TestConnectTimeoutNamesTopic(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Connect(ctx, World{}, NewPrivateNetwork()); err == nil || !strings.Contains(err.Error(), "/quad/odom") {
		t.Errorf("got %v, expected an error that names %s", err, "/quad/odom")
	}
}

func TestStartVehicleMissingOrFailingGazebo(t *testing.T) {
	bin, tempDirectory := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("TMPDIR", tempDirectory)
	if _, err := StartVehicle(t.Context(), World{}); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("without gz: %v", err)
	}
	requireNoError(t, os.WriteFile(filepath.Join(bin, "gz"), []byte("#!/bin/sh\necho no such command: $1\nexit 3\n"), 0o700))
	if _, err := StartVehicle(t.Context(), World{}); err == nil || !strings.Contains(err.Error(), "no such command: sim") {
		t.Errorf("with a failing gz: %v, expected its output", err)
	}
	if remaining, err := os.ReadDir(tempDirectory); err != nil || len(remaining) > 0 {
		t.Errorf("temporary files remain: %v (%v)", remaining, err)
	}
}

func TestDifferentiateBodyRates(t *testing.T) {
	vector := rapid.Custom(func(t *rapid.T) r3.Vec {
		v := rapid.SliceOfN(rapid.Float64Range(-5, 5), 3, 3).Draw(t, "xyz")
		return r3.Vec{X: v[0], Y: v[1], Z: v[2]}
	})
	toQuaternion := func(v r3.Vec) quat.Number { return quat.Exp(quat.Number{Imag: v.X / 2, Jmag: v.Y / 2, Kmag: v.Z / 2}) }
	rapid.Check(t, func(t *rapid.T) {
		from, rate := toQuaternion(vector.Draw(t, "attitude")), vector.Draw(t, "rate")
		sign := rapid.SampledFrom([]float64{1, -1}).Draw(t, "sign")
		to := quat.Scale(sign, quat.Mul(from, toQuaternion(r3.Scale(sim.Tick, rate))))
		got := poseHistory{previous: pose{attitude: from}, last: pose{time: tick, attitude: to}}.differentiate().AngularVelocity
		if !(r3.Norm(r3.Sub(got, rate)) < 1e-9) {
			t.Fatalf("got %v, expected %v", got, rate)
		}
	})
}
