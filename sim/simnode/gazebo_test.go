//go:build cgo

package simnode_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/sim"
	"github.com/prodr/prodr/sim/gazebo"
)

// gazeboStartTimeout is long, because Gazebo shows no progress while it loads.
const gazeboStartTimeout = 5 * time.Minute

// newGazeboStarter puts the test's executables on a private network, and returns a
// function that starts Gazebo there. Tests that use it are serial, because Gazebo's threads slow down a hundredfold
// when they have to share the processors.
func newGazeboStarter(t *testing.T, world gazebo.World) func() *gazebo.Process {
	t.Helper()
	if !gazebo.IsInstalled() {
		t.Skip(gazebo.ErrNotInstalled)
	}
	network := gazebo.NewPrivateNetwork()
	network.Partition = getPartition(t)
	return func() *gazebo.Process {
		server, err := gazebo.StartServer(world, network, nil)
		requireNoError(t, err)
		t.Cleanup(func() { requireNoError(t, server.Stop()) })
		return server
	}
}

// PID flies beside ProDR in one world. ProDR gets no wind sensor, since PID has none.
func TestNodeBeatsPIDInGazebo(t *testing.T) {
	for name, c := range map[string]struct {
		wind     string
		load     bool
		maxRatio float64 // relative to PID's error
	}{
		"gust":          {"gust", false, 1.0 / 3},
		"slung load":    {"gust", true, 1.0 / 3},
		"recorded wind": {recordedWind + ":scale=2", false, 0.4},
	} {
		t.Run(name, func(t *testing.T) {
			if strings.HasPrefix(c.wind, recordedWind) {
				requireRecordedWind(t)
			}
			newGazeboStarter(t, gazebo.World{Vehicles: []string{gazebo.DefaultVehicleName, sim.PID}, Load: c.load})()
			startController(t)
			bridge := startSimulator(t, "prodr_gazebo", "wind:="+c.wind, "baselines:="+sim.PID, "sensor.enabled:=false", "duration:=20")
			nettest.WaitUntilWithin(t, gazeboStartTimeout, "Gazebo", func() bool { return strings.Contains(bridge.Output(), "connected to Gazebo") })
			rmsErrors := bridge.waitForResults()
			prodr, pid := rmsErrors[""], rmsErrors[sim.PID]
			t.Logf("ProDR %.1f mm, PID %.1f mm: %.3f", 1000*prodr, 1000*pid, prodr/pid)
			if prodr == 0 || prodr > c.maxRatio*pid {
				t.Errorf("expected at most %.3f", c.maxRatio)
			}
		})
	}
}

func TestFlightSurvivesEveryRestart(t *testing.T) {
	startGazebo := newGazeboStarter(t, gazebo.World{})
	startBridge := func() simulator { return startSimulator(t, "prodr_gazebo", "report_period:=2.0") }
	bridge := startBridge()
	assertHovering := func(after string) {
		t.Helper()
		if rmsError := bridge.measureSteadyError(""); rmsError > 0.1 {
			t.Fatalf("after %s the error is %.0f mm", after, 1000*rmsError)
		}
	}
	waitForLog := func(text string, times int) {
		t.Helper()
		nettest.WaitUntilWithin(t, gazeboStartTimeout, text, func() bool { return strings.Count(bridge.Output(), text) >= times })
	}

	waitForLog("waiting for Gazebo with GZ_PARTITION=prodr-", 1)
	server := startGazebo()
	waitForLog("waiting for a controller", 1)
	node := startController(t)
	assertHovering("take-off")

	node.Kill()
	waitForLog("paused at", 2)
	node = startController(t)
	assertHovering("the controller was killed")

	node.Signal(syscall.SIGINT)
	node.ExitCode()
	startController(t)
	assertHovering("the controller was stopped")

	bridge.Kill()
	bridge = startBridge()
	assertHovering("the bridge was killed")

	requireNoError(t, server.Stop())
	waitForLog("lost the connection to Gazebo", 1)
	startGazebo()
	waitForLog("connected to Gazebo at t = 0.008 s", 1)
	assertHovering("Gazebo was restarted")
}
