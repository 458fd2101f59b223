//go:build cgo

package simnode_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/simnode"
	"github.com/prodr/prodr/sim/wind"
)

// These tests run the real executables, each as its own process, over DDS.

const (
	root         = "../.."
	recordedWind = root + "/../shared/wind/sonic_1300a.csv"
)

// binDirectory holds the built executables.
var binDirectory string

func TestMain(m *testing.M) {
	nettest.Confine()
	nettest.RaiseParallelism(6)
	if flag.Parse(); testing.Short() {
		return // every test runs the built executables
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binDirectory, err = os.MkdirTemp("", "prodr-bin-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(binDirectory) }()
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binDirectory, "./cmd/...")
	build.Dir, build.Stderr = root, os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	m.Run()
	return nil
}

var requireNoError = testutil.RequireNoError

func requireRecordedWind(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(recordedWind); err != nil {
		t.Skip("no recorded wind:", err)
	}
}

func getNamespace(t *testing.T) string {
	return "/" + regexp.MustCompile(`[\W_]+`).ReplaceAllString(t.Name(), "_")
}

// getPartition returns the Gazebo partition of a test.
func getPartition(t *testing.T) string {
	return fmt.Sprint("prodr-", os.Getpid(), "-", getNamespace(t)[1:])
}

// buildROSArgs gives a test its own namespace and clock, apart from the endpoints
// that killed processes of earlier tests leave behind. Settings are name:=value.
func buildROSArgs(t *testing.T, settings ...string) []string {
	namespace := getNamespace(t)
	args := []string{"--ros-args", "-r", "__ns:=" + namespace, "-r", "/clock:=" + namespace + "/clock"}
	for _, setting := range settings {
		args = append(args, "-p", setting)
	}
	return args
}

// startProgram runs a program in the test's DDS domain and Gazebo partition.
func startProgram(t *testing.T, program string, args ...string) *nettest.Process {
	cmd := exec.Command(program, args...)
	cmd.Env = append(nettest.GetEnvironment(t), "GZ_PARTITION="+getPartition(t))
	return nettest.Start(t, cmd)
}

// startController runs prodr_node as the launch file does.
func startController(t *testing.T, settings ...string) *nettest.Process {
	return startControllerIn(t, getNamespace(t), buildROSArgs(t, settings...)...)
}

// startControllerIn is startController in another namespace. Remappings in extraArgs take precedence.
func startControllerIn(t *testing.T, namespace string, extraArgs ...string) *nettest.Process {
	args := slices.Concat([]string{"--ros-args", "--params-file", root + "/config/quadrotor.yaml", "-p", "arm_on_start:=true", "-r", "__ns:=" + namespace},
		extraArgs, buildROSArgs(t, "use_sim_time:=true"))
	return startProgram(t, filepath.Join(binDirectory, "prodr_node"), args...)
}

// simulator is a running prodr_sim or prodr_gazebo, or a launch that includes one.
type simulator struct {
	*nettest.Process
	t       *testing.T
	getTime func() time.Duration // of the simulation
}

// newSimulator follows the clock topic of a process.
func newSimulator(t *testing.T, process *nettest.Process, clockTopic string) simulator {
	var now time.Duration
	n := newUser(t)
	clock := ros.SubscribePolled(n, clockTopic, ros.BestEffort, func(m *msgs.Clock) { now = m.Clock.Duration() })
	requireNoError(t, n.Start())
	return simulator{process, t, func() time.Duration {
		clock.Poll()
		return now.Truncate(time.Millisecond) // a simulator that waits for a command counts nanoseconds
	}}
}

// startSimulator runs a simulator's node, as fast as possible unless the settings say otherwise.
func startSimulator(t *testing.T, program string, settings ...string) simulator {
	args := buildROSArgs(t, append([]string{"pace:=0"}, settings...)...)
	return newSimulator(t, startProgram(t, filepath.Join(binDirectory, program), args...), "clock")
}

// runUntil waits until done returns true or the process exits. It fails if the simulation time stalls, or if
// done is still false after maxDuration of simulation time, so it does not depend on the machine's speed.
func (s simulator) runUntil(condition string, maxDuration time.Duration, done func() bool) {
	s.t.Helper()
	for elapsed := time.Duration(0); s.Running() && !done(); {
		last := s.getTime()
		nettest.WaitUntil(s.t, "the simulation to advance, before "+condition, func() bool { return s.getTime() != last || !s.Running() })
		if last > 0 {
			elapsed += max(s.getTime()-last, 0)
		}
		if elapsed > maxDuration && !done() {
			s.t.Fatalf("simulated %v without %s", elapsed, condition)
		}
	}
}

// parseReports returns the RMS errors, in metres, in the log so far for a vehicle. The name is empty if there is only one.
func (s simulator) parseReports(vehicle string) (rmsErrors []float64) {
	reportLine := regexp.MustCompile(`\]: ` + vehicle + `:? ?t = \d+ s: position error ([\d.]+) mm RMS`)
	for _, match := range reportLine.FindAllStringSubmatch(s.Output(), -1) {
		mm, err := strconv.ParseFloat(match[1], 64)
		requireNoError(s.t, err)
		rmsErrors = append(rmsErrors, mm/1000)
	}
	return rmsErrors
}

// measureSteadyError returns a vehicle's RMS error in the third report from now, when transients have decayed.
func (s simulator) measureSteadyError(vehicle string) float64 {
	s.t.Helper()
	count := len(s.parseReports(vehicle)) + 3
	s.runUntil("three reports of the error", 10*time.Minute, func() bool { return len(s.parseReports(vehicle)) >= count })
	if !s.Running() || strings.Contains(s.Output(), "upside down") {
		s.t.Fatal("the flight has ended")
	}
	return s.parseReports(vehicle)[count-1]
}

// waitForResults waits for a flight with a duration to succeed, and returns the RMS errors by vehicle.
func (s simulator) waitForResults() map[string]float64 {
	s.t.Helper()
	s.runUntil("an exit", 10*time.Minute, func() bool { return false })
	if code := s.ExitCode(); code != 0 {
		s.t.Fatalf("exit status %d", code)
	}
	rmsErrors := map[string]float64{}
	for _, line := range regexp.MustCompile(`\{.*\}`).FindAllString(s.Output(), -1) {
		var result simnode.Result
		requireNoError(s.t, json.Unmarshal([]byte(line), &result))
		rmsErrors[result.Vehicle] = result.RMSError
	}
	return rmsErrors
}

// waitForResult is waitForResults for a single vehicle.
func (s simulator) waitForResult() float64 {
	s.t.Helper()
	rmsError, found := s.waitForResults()[""]
	if !found {
		s.t.Fatal("no result was printed")
	}
	return rmsError
}

// flyDirectly returns a controller's RMS error without ROS, as prodr fly measures it.
func flyDirectly(t *testing.T, vehicle sim.Vehicle, name, windSpec string, path sim.Path, duration float64, overrides map[string]any) float64 {
	t.Helper()
	values, err := rosparam.Parse(config.Quadrotor)
	requireNoError(t, err)
	maps.Copy(values, overrides)
	cfg, err := controller.Parse(values)
	requireNoError(t, err)
	flightController, err := sim.NewController(name, cfg)
	requireNoError(t, err)
	model, err := wind.Parse(windSpec)
	requireNoError(t, err)
	score, err := sim.Flight{Wind: model, Path: path, Noise: sim.DefaultNoise, Seed: 1, Duration: duration}.Fly(t.Context(), vehicle, flightController)
	requireNoError(t, err)
	if score.Crashed {
		t.Fatalf("%s crashed", name)
	}
	return score.RMSError
}

// newUser returns a node beside the test's executables.
func newUser(t *testing.T) *ros.Node {
	t.Helper()
	n, err := ros.NewInDomain(nettest.GetDomain(t), "user", buildROSArgs(t)...)
	requireNoError(t, err)
	t.Cleanup(n.Close)
	return n
}

// newCaller returns a function that calls a service.
func newCaller[Request, Response msgs.Message](t *testing.T, n *ros.Node, service string) func(Request) Response {
	t.Helper()
	client := ros.NewClient[Request, Response](n, service)
	requireNoError(t, n.Start())
	return func(request Request) Response {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), nettest.Timeout)
		defer cancel()
		response, err := client.Call(ctx, request)
		requireNoError(t, err)
		return response
	}
}

// newSetter returns a function that sets a node's parameter, and returns the reason for a refusal.
func newSetter(t *testing.T, n *ros.Node, node string) func(name string, value any) string {
	call := newCaller[msgs.SetParametersRequest, msgs.SetParametersResponse](t, n, node+"/set_parameters")
	return func(name string, value any) string {
		return call(msgs.SetParametersRequest{Parameters: []msgs.Parameter{{Name: name, Value: msgs.ParameterValueOf(value)}}}).Results[0].Reason
	}
}
