//go:build cgo

package simnode_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim"
)

func TestNodeMatchesDirectFlight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wind, output, trajectory, load, duration string
	}{
		"recorded wind":      {recordedWind, "rotor_speeds", "hover", "false", "30"},
		"by acceleration":    {"gust", "acceleration", "hover", "false", "120"},
		"an eight with load": {"turbulence", "rotor_speeds", "eight", "true", "30"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.wind == recordedWind {
				requireRecordedWind(t)
			}
			// The node takes off first, so its self-tuning would differ from the direct flight's.
			const stiffness = 40000.0
			startController(t, "output:="+c.output, fmt.Sprintf("cost.stiffness:=%.1f", stiffness))
			got := startSimulator(t, "prodr_sim", "sensor.enabled:=false", "wind:="+c.wind, "command:="+c.output,
				"trajectory:="+c.trajectory, "load:="+c.load, "duration:="+c.duration).waitForResult()

			path, err := sim.ParsePath(c.trajectory)
			requireNoError(t, err)
			duration, err := time.ParseDuration(c.duration + "s")
			requireNoError(t, err)
			expected := flyDirectly(t, sim.NewQuadrotor(sim.Airframe{Load: c.load == "true"}), sim.ProDR, c.wind, path, duration.Seconds(),
				map[string]any{"output": c.output, "cost.stiffness": stiffness})
			t.Logf("%.2f mm over DDS, %.2f mm directly", 1000*got, 1000*expected)
			if math.Abs(got/expected-1) > 0.2 {
				t.Error("they differ by more than 20%")
			}
		})
	}
}

// The wind is turbulent, so that the estimate carries information that the
// residual history does not. The 5% allows for the learner's transient.
func TestDisturbanceEstimateQuality(t *testing.T) {
	t.Parallel()
	rmsErrors := map[string]*float64{}
	t.Run("flights", func(t *testing.T) {
		for name, sensor := range map[string]string{
			"none": "sensor.enabled:=false", "good": "sensor.enabled:=true",
			"wrong sign": "sensor.gain:=-3", "only noise": "sensor.noise:=50", "late": "sensor.delay:=0.5",
		} {
			rmsError := new(float64)
			rmsErrors[name] = rmsError
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				startController(t, "cost.stiffness:=40000.0") // Self-tuned, the error is mostly sensor noise.
				*rmsError = startSimulator(t, "prodr_sim", sensor, "wind:=turbulence", "duration:=45").waitForResult()
			})
		}
	})
	for name, maxRatio := range map[string]float64{"good": 0.95, "wrong sign": 1.05, "only noise": 1.05, "late": 1.05} {
		ratio := *rmsErrors[name] / *rmsErrors["none"]
		t.Logf("%s: %.3f", name, ratio)
		testutil.AssertAtMost(t, name+": the error relative to that without an estimate", ratio, maxRatio)
	}
}

func TestReportsFollowLearnerChanges(t *testing.T) {
	t.Parallel()
	startController(t)
	s, user := startSimulator(t, "prodr_sim"), newUser(t)
	enable := newCaller[msgs.SetBoolRequest, msgs.SetBoolResponse](t, user, "prodr/enable")
	set, setSimulator := newSetter(t, user, "prodr"), newSetter(t, user, "prodr_sim")
	learning := s.measureSteadyError("")
	for _, step := range []struct {
		name   string
		change func()
		worse  bool
	}{
		{"disabled", func() { enable(msgs.SetBoolRequest{Data: false}) }, true},
		{"enabled", func() { enable(msgs.SetBoolRequest{Data: true}) }, false},
		{"no learner", func() { set("learner", "none") }, true},
		{"no learner and no wind", func() { setSimulator("wind", "calm") }, false},
	} {
		step.change()
		if rmsError := s.measureSteadyError(""); (rmsError > 2*learning) != step.worse {
			t.Errorf("%s: %.1f mm, against %.1f mm at first", step.name, 1000*rmsError, 1000*learning)
		}
	}
	if reason := setSimulator("wind", "hurricane"); !strings.Contains(reason, "hurricane") {
		t.Errorf("an unknown wind got the reply %q", reason)
	}
}

func TestUserReferenceReplacesTrajectory(t *testing.T) {
	t.Parallel()
	startController(t)
	s, user := startSimulator(t, "prodr_sim", "trajectory:=eight", "wind:=steady"), newUser(t)
	goal, heading := r3.Vec{X: 3, Y: -1, Z: 4}, math.Pi/2
	var arrived, described atomic.Bool
	ros.Subscribe(user, "robot_description", ros.Latched, func(m *msgs.String) { described.Store(strings.Contains(m.Data, "<robot")) })
	ros.Subscribe(user, "tf", ros.BestEffort, func(m *msgs.TFMessage) {
		body := m.Transforms[0].Transform
		q := body.Rotation
		yaw := controller.Yaw(quat.Number{Real: q.W, Imag: q.X, Jmag: q.Y, Kmag: q.Z})
		arrived.Store(r3.Norm(r3.Sub(r3.Vec(body.Translation), goal)) < 0.05 && math.Abs(yaw-heading) < 0.05)
	})
	reference := ros.NewPublisher[msgs.PoseStamped](user, "reference", ros.Reliable)
	requireNoError(t, user.Start())
	s.runUntil("the end of the take-off", 10*time.Minute, func() bool { return s.getTime() > 10*time.Second && reference.Subscribers() >= 2 })
	sin, cos := math.Sincos(heading / 2)
	reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point(goal), Orientation: msgs.Quaternion{Z: sin, W: cos}}})
	s.runUntil("the vehicle at the goal", time.Minute, arrived.Load)
	// Facing sideways, this also needs the twist in the body frame.
	if rmsError := s.measureSteadyError(""); rmsError > 0.02 || !arrived.Load() || !described.Load() {
		t.Errorf("%.0f mm from the goal; there: %v; robot_description: %v", 1000*rmsError, arrived.Load(), described.Load())
	}
}

func TestDefaultPaceIsNoFasterThanRealTime(t *testing.T) {
	t.Parallel()
	startController(t)
	start := time.Now()
	startSimulator(t, "prodr_sim", "pace:=1.0", "duration:=1.5").waitForResult()
	if elapsed := time.Since(start); elapsed < 1400*time.Millisecond {
		t.Errorf("1.5 s were flown in %v", elapsed)
	}
}

func TestLogExplainsMissingCommand(t *testing.T) {
	t.Parallel()
	s := startSimulator(t, "prodr_sim")
	s.WaitForOutput("waiting for a controller to subscribe to /TestLogExplainsMissingCommand/state")
	s.Signal(syscall.SIGTERM)
	if code := s.ExitCode(); code != 0 {
		t.Errorf("exit status %d after SIGTERM", code)
	}
	startController(t, "output:=acceleration")
	startSimulator(t, "prodr_sim").WaitForOutput("its parameter output must equal")
}

func TestInvalidParameters(t *testing.T) {
	t.Parallel()
	for expected, settings := range map[string][]string{
		"missing.csv":       {"wind:=missing.csv"},
		`"circle"`:          {"trajectory:=circle"},
		"command: got":      {"command:=thrust"},
		"sensor.delay: got": {"sensor.delay:=-1"},
		"pace: got NaN":     {"pace:=.nan"},
		"vehicles: got":     {"vehicles:=a,a"},
		"baselines: got":    {"baselines:=mpc"},
		"no error to":       {"trajectory:=none", "duration:=5"},
	} {
		if s := startSimulator(t, "prodr_sim", settings...); s.ExitCode() != 1 || !strings.Contains(s.Output(), expected) {
			t.Errorf("%v: expected status 1 and %q, got %s", settings, expected, s.Output())
		}
	}
}

func TestCrashExitStatus(t *testing.T) {
	t.Parallel()
	startController(t, "model.mass:=0.5", "limits.thrust:=8") // too weak to lift 2 kg
	s := startSimulator(t, "prodr_sim", "duration:=15")
	s.runUntil("an exit", time.Minute, func() bool { return false })
	if s.WaitForOutput(`"crashed":true`); s.ExitCode() != 1 {
		t.Errorf("exit status %d", s.ExitCode())
	}
}

// A simulator that restarts within the controller's timeout sends stamps that look stale.
func TestSimulatorRestartAfterShortRun(t *testing.T) {
	t.Parallel()
	startController(t, "output:=acceleration")
	startSimulator(t, "prodr_sim", "command:=acceleration", "duration:=0.05").waitForResult()
	if rmsError := startSimulator(t, "prodr_sim", "command:=acceleration", "duration:=20").waitForResult(); rmsError > 0.05 {
		t.Errorf("%.0f mm after the restart", 1000*rmsError)
	}
}

func TestSeveralVehiclesAndBaselines(t *testing.T) {
	t.Parallel()
	for _, vehicle := range []string{"uav1", "uav2"} {
		startControllerIn(t, getNamespace(t)+"/"+vehicle)
	}
	rms := startSimulator(t, "prodr_sim", "vehicles:=uav1,uav2", "baselines:=lqr,pid", "sensor.enabled:=false", "duration:=20").waitForResults()
	t.Log(rms)
	if prodr := max(rms["uav1"], rms["uav2"]); len(rms) != 4 || !(prodr < rms["pid"] && rms["pid"] < 0.15 && prodr < rms["lqr"]) {
		t.Errorf("RMS errors %v; expected four, with ProDR's the smallest", rms)
	}
}

// Two simulators in different namespaces must not both publish /clock.
func TestOnlyOneSimulatorPublishesGlobalClock(t *testing.T) {
	user, err := ros.NewInDomain(nettest.GetDomain(t), "clock_monitor")
	requireNoError(t, err)
	defer user.Close()
	globalClock := ros.SubscribePolled(user, "/clock", ros.BestEffort, func(*msgs.Clock) {})
	requireNoError(t, user.Start())
	start := func(name string) simulator {
		namespace := getNamespace(t) + "/" + name
		startControllerIn(t, namespace, "-r", "/clock:=clock")
		s := newSimulator(t, startProgram(t, filepath.Join(binDirectory, "prodr_sim"), "--ros-args", "-r", "__ns:="+namespace), name+"/clock")
		t.Cleanup(func() { s.Signal(syscall.SIGTERM); s.ExitCode() }) // a killed publisher would stay in the graph
		return s
	}
	first := start("uav1")
	first.runUntil("a publisher of /clock", time.Minute, func() bool { return globalClock.Publishers() == 1 })
	second := start("uav2")
	second.runUntil("4 s of flight", time.Minute, func() bool { return second.getTime() > 4*time.Second })
	if count := globalClock.Publishers(); count != 1 || !first.Running() || !second.Running() {
		t.Errorf("/clock has %d publishers", count)
	}
}
