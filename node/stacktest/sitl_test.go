//go:build cgo

package stacktest

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/bluenviron/gomavlib/v3"
	"github.com/bluenviron/gomavlib/v3/pkg/dialects/common"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// A sitlFlight is a flight whose vehicle is real firmware in its own simulator, with prodr_node as
// a process. The simulators run in real time, and all waits and timeouts are on the firmware's clock.
type sitlFlight struct {
	*flight
	*groundStation
	nodeProgram   string
	nodeArguments []string
	node          *nettest.Process
	clock         *ros.Publisher[msgs.Clock]

	wind         func(float64) r3.Vec
	lastWindTime float64
}

// findFirmware returns the path in an environment variable, or skips the test.
func findFirmware(t *testing.T, variable string) string {
	path := os.Getenv(variable)
	if path == "" || !nettest.Isolated() {
		t.Skipf("needs %s, and a network namespace", variable)
	}
	return path
}

// newSITLFlight boots the firmware with extra parameters. The node is not yet started.
func newSITLFlight(t *testing.T, s stack, parameters map[string]float64) *sitlFlight {
	root := findFirmware(t, map[bool]string{false: "PX4_SITL", true: "ARDUPILOT_SITL"}[s.isArduPilot])
	nettest.UseDefaultDomain(t)
	f := &sitlFlight{flight: newFlight(t, s), nodeProgram: os.Getenv("PRODR_NODE")}
	f.vehicle = f
	f.nodeArguments = slices.Concat(s.args, strings.Fields(os.Getenv("PRODR_SITL_ARGS")), []string{"-p", "use_sim_time:=true", "-p", fmt.Sprintf("takeoff.height:=%d.0", takeoffHeight)})
	f.clock = ros.NewPublisher[msgs.Clock](f.robot, "/clock", ros.Reliable)
	requireNoError(t, f.robot.Start())
	if f.nodeProgram == "" {
		f.nodeProgram = filepath.Join(t.TempDir(), "prodr_node")
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", f.nodeProgram, "../../cmd/prodr_node").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if s.isArduPilot {
		f.bootArduPilot(root, parameters)
	} else {
		f.bootPX4(root, parameters)
	}
	return f
}

// bootArduPilot takes the root of a source tree in which the simulator has been built.
func (f *sitlFlight) bootArduPilot(root string, parameters map[string]float64) {
	directory := f.t.TempDir()
	text := "SIM_WIND_TC 0.1\nSIM_WIND_T 1\nLOG_BACKEND_TYPE 0\n"
	if f.isAttitude() {
		for name, value := range attitudeParameters {
			text += fmt.Sprintln(name, value)
		}
	}
	for name, value := range parameters {
		text += fmt.Sprintln(name, value)
	}
	requireNoError(f.t, os.WriteFile(filepath.Join(directory, "test.parm"), []byte(text), 0o600))
	command := exec.Command(filepath.Join(root, "build/sitl/bin/arducopter"), "--model", "quad", "--speedup", "10", "-I", fmt.Sprint(f.index),
		"--defaults", filepath.Join(root, "Tools/autotest/default_params/copter.parm")+",test.parm")
	command.Dir = directory
	nettest.Start(f.t, command)

	port := 5760 + 10*f.index
	f.nodeArguments = append(f.nodeArguments, "-p", fmt.Sprint("mavlink.url:=tcpout://127.0.0.1:", port+2))
	f.groundStation = newGroundStation(f.t, gomavlib.EndpointTCPClient{Address: fmt.Sprint("127.0.0.1:", port)}, true)
	f.setParameter("SIM_SPEEDUP", 1)
}

// reservePX4Instance returns an instance number that no other test on this machine is using. PX4 has
// a lock file for each, whatever the network namespace, and distinct ports for the first ten.
func reservePX4Instance(t *testing.T) int {
	for instance := 9; instance > 0; instance-- {
		file, err := os.Create(filepath.Join(os.TempDir(), fmt.Sprint("prodr-px4-instance-", instance)))
		requireNoError(t, err)
		t.Cleanup(func() { requireNoError(t, file.Close()) })
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			return instance
		}
	}
	t.Fatal("every PX4 instance is in use; lower -parallel")
	return 0
}

// bootPX4 takes a build directory. The drag and the IMU's noise are lowered as docs/autopilots.md describes.
func (f *sitlFlight) bootPX4(root string, parameters map[string]float64) {
	instance := reservePX4Instance(f.t)
	agentPort := fmt.Sprint(8888 + instance)
	if f.preset == "px4" {
		nettest.Start(f.t, exec.Command(findFirmware(f.t, "XRCE_AGENT"), "udp4", "-p", agentPort))
	}
	command := exec.Command(filepath.Join(root, "bin/px4"), "-d", "-i", fmt.Sprint(instance), "-w", f.t.TempDir(), filepath.Join(root, "etc"))
	command.Env = append(os.Environ(), "PX4_SIM_MODEL=sihsim_quadx", "PX4_SIMULATOR=sihsim", "PX4_UXRCE_DDS_NS="+f.namespace, "PX4_UXRCE_DDS_PORT="+agentPort,
		"PX4_PARAM_SIH_KDV=0.35", "PX4_PARAM_SIH_IMU_NOISE=0.1", "PX4_PARAM_SIH_DISTSNSR_OVR=20000", "PX4_PARAM_SDLOG_MODE=-1",
		"PX4_PARAM_COM_OBL_RC_ACT=5") // Hold, where the default of Return would land
	for name, value := range parameters {
		command.Env = append(command.Env, fmt.Sprintf("PX4_PARAM_%s=%g", name, value))
	}
	nettest.Start(f.t, command)

	f.nodeArguments = append(f.nodeArguments, "-p", fmt.Sprint("mavlink.url:=udpin://127.0.0.1:", 14540+instance))
	f.groundStation = newGroundStation(f.t, gomavlib.EndpointUDPClient{Address: fmt.Sprint("127.0.0.1:", 18570+instance)}, false)
}

func (f *sitlFlight) fly(seconds float64) {
	for end := f.observe().time.Seconds() + seconds - 1e-3; f.observe().time.Seconds() < end; {
		f.awaitSample()
		f.clock.Publish(&msgs.Clock{Clock: msgs.TimeAt(f.observe().time)})
		if now := f.observe().time.Seconds(); f.wind != nil && now-f.lastWindTime >= 0.039 {
			f.lastWindTime = now
			f.sendWind(f.wind(now))
		}
	}
}

func (f *sitlFlight) setWind(wind func(float64) r3.Vec) {
	f.wind = wind
	f.sendWind(r3.Vec{})
}

// sendWind takes the velocity of the air. Both simulators take the direction from which it blows.
func (f *sitlFlight) sendWind(wind r3.Vec) {
	if f.stack.isArduPilot {
		f.setParameter("SIM_WIND_SPD", r3.Norm(wind))
		f.setParameter("SIM_WIND_DIR", math.Round(math.Atan2(-wind.X, -wind.Y)*180/math.Pi))
	} else {
		f.setParameter("SIH_WIND_N", -wind.Y)
		f.setParameter("SIH_WIND_E", -wind.X)
	}
}

func (f *sitlFlight) selectOffboard(on bool) {
	const arduPilotGuided, arduPilotBrake, px4Offboard, px4Auto, px4Hold = 4, 17, 6, 4, 3
	switch {
	case f.stack.isArduPilot && on:
		f.sendCommand(common.MAV_CMD_DO_SET_MODE, 1, arduPilotGuided)
	case f.stack.isArduPilot:
		f.sendCommand(common.MAV_CMD_DO_SET_MODE, 1, arduPilotBrake)
	case on:
		f.sendCommand(common.MAV_CMD_DO_SET_MODE, 1, px4Offboard)
	default:
		f.sendCommand(common.MAV_CMD_DO_SET_MODE, 1, px4Auto, px4Hold)
	}
}

func (f *sitlFlight) setGPS(available bool) {
	if f.stack.isArduPilot {
		f.setParameter("SIM_GPS1_ENABLE", map[bool]float64{true: 1}[available])
	} else {
		f.setIntegerParameter("SIM_GPS_USED", map[bool]uint32{true: 10}[available])
	}
}

// setMass has no effect on ArduPilot, whose simulator cannot change the mass in flight.
func (f *sitlFlight) setMass(factor float64) {
	if !f.stack.isArduPilot {
		f.setParameter("SIH_MASS", factor)
	}
}

func (f *sitlFlight) startNode() {
	f.node = nettest.Start(f.t, exec.Command(f.nodeProgram, f.listROSArguments(listPresetArguments(f.preset, f.nodeArguments...)...)...))
}

func (f *sitlFlight) signalNode(signal syscall.Signal) {
	f.node.Signal(signal)
	if code := f.node.ExitCode(); signal == syscall.SIGINT && code != 0 {
		f.t.Errorf("prodr_node exited with %d", code)
	}
}

func TestSITLMission(t *testing.T) {
	forEachStack(t, []stack{arduPilotMAVLink, px4DDS, arduPilotAcceleration, px4MAVLink, px4DDSAttitude, px4MAVLinkAttitude}, func(t *testing.T, s stack) {
		f := newSITLFlight(t, s, nil)
		f.startNode()
		f.flyMission()
	})
}
