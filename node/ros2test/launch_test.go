//go:build cgo

package ros2test

import (
	"math"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/node/internal/fakeautopilot"
	"github.com/prodr/prodr/node/ros"
)

// startLaunch starts a launch file, and at the test's end checks that Ctrl-C stops it cleanly.
func startLaunch(t *testing.T, args ...string) job {
	t.Helper()
	j := startJob(t, append([]string{"launch", "prodr"}, args...)...)
	t.Cleanup(func() {
		if !j.Running() {
			t.Error("the launch ended by itself")
		}
		if status := j.interrupt(); status != 0 || strings.Contains(j.Output(), "process has died") {
			t.Errorf("the launch did not stop cleanly; its status is %d", status)
		}
	})
	return j
}

func newRobot(t *testing.T) *ros.Node {
	t.Helper()
	n, err := ros.New("robot", "--ros-args", "-r", "__ns:=/uav1")
	requireNoError(t, err)
	t.Cleanup(n.Close)
	return n
}

func countHoverSamples(heights string) (count int) {
	for word := range strings.FieldsSeq(heights) {
		if z, err := strconv.ParseFloat(word, 64); err == nil && z > 1.9 && z < 2.2 {
			count++
		}
	}
	return count
}

// testQuadrotorLaunches flies a second demo beside the first, each on a clock of its own.
func testQuadrotorLaunches(t *testing.T) {
	first := startHover(t, "embedded", "uav1")
	t.Run("beside gazebo", func(t *testing.T) {
		if _, err := exec.LookPath("gz"); err != nil || !nettest.Isolated() {
			t.Skip("needs gz on the PATH, and a network namespace")
		}
		startHover(t, "gazebo", "uav2")
		assertContains(t, mustRunROS2(t, "topic", "info", "/clock"), "Publisher count: 1")
	})
	if strings.Contains(first.Output(), "failsafe") {
		t.Error("the first vehicle has entered its failsafe")
	}
	retryROS2(t, "/uav1/prodr\n", "node", "list")
	assertContains(t, mustRunROS2(t, "param", "set", "/uav1/prodr", "learner", "none"), "successful")
	first.WaitForOutput("the learner is none")
}

// startHover launches the demo, and returns once its vehicle has hovered for a while.
func startHover(t *testing.T, simulator, namespace string) job {
	t.Helper()
	flight := startLaunch(t, "quadrotor.launch.py", "sim:="+simulator, "namespace:="+namespace)
	flight.WaitForOutput("learning")
	heights := startJob(t, "topic", "echo", "--field", "pose.pose.position.z", "/"+namespace+"/state", "nav_msgs/msg/Odometry")
	// The timeout applies to each step of progress, since a busy machine slows the simulation.
	for required := 1; required <= 501; required += 50 {
		nettest.WaitUntil(t, "a hover at 2 m", func() bool { return countHoverSamples(heights.Output()) >= required })
	}
	heights.signalGroup(syscall.SIGINT)
	return flight
}

// An autopilotLaunch is a launch command, its fake, and messages in the real
// definitions: those that hand the vehicle over, and the setpoint that follows them.
type autopilotLaunch struct {
	args     string
	newFake  func(*ros.Node) (*fakeautopilot.Autopilot, error)
	status   [2][]string
	setpoint []string
	expected string
}

func newMAVROSLaunch(autopilot string, firmware fakeautopilot.Firmware, mode string) autopilotLaunch {
	return autopilotLaunch{
		args: "mavros.launch.py mavros:=uas1 autopilot:=" + autopilot,
		newFake: func(n *ros.Node) (*fakeautopilot.Autopilot, error) {
			return fakeautopilot.NewMAVROS(n, "uas1", firmware)
		},
		status: [2][]string{
			{"/uav1/uas1/state", "mavros_msgs/msg/State", "{connected: true, armed: true, mode: " + mode + "}"},
			{"/uav1/uas1/extended_state", "mavros_msgs/msg/ExtendedState", "{landed_state: 2}"},
		},
		setpoint: []string{"/uav1/uas1/setpoint_raw/local", "mavros_msgs/msg/PositionTarget"},
		expected: "coordinate_frame: 1\ntype_mask: " + map[string]string{"px4": "2079", "ardupilot": "2111"}[autopilot] + "\n",
	}
}

func testAutopilotLaunches(t *testing.T) {
	for name, l := range map[string]autopilotLaunch{
		"mavros_px4":       newMAVROSLaunch("px4", fakeautopilot.PX4, "OFFBOARD"),
		"mavros_ardupilot": newMAVROSLaunch("ardupilot", fakeautopilot.ArduPilot, "GUIDED"),
		"px4": {
			args: "px4.launch.py",
			newFake: func(n *ros.Node) (*fakeautopilot.Autopilot, error) {
				return fakeautopilot.NewPX4(n, fakeautopilot.PX4Options{Minor: 16})
			},
			status: [2][]string{
				{"/uav1/fmu/out/vehicle_control_mode", "px4_msgs/msg/VehicleControlMode", "{flag_armed: true, flag_control_offboard_enabled: true}"},
				{"/uav1/fmu/out/vehicle_land_detected", "px4_msgs/msg/VehicleLandDetected", "{landed: false}"},
			},
			setpoint: []string{"/uav1/fmu/in/trajectory_setpoint", "px4_msgs/msg/TrajectorySetpoint"},
			expected: "timestamp: 0\nposition:\n- .nan\n- .nan\n- .nan\nvelocity:\n- .nan\n- .nan\n- .nan\n",
		},
	} {
		t.Run(name, l.test)
	}
}

func (l autopilotLaunch) test(t *testing.T) {
	node := startLaunch(t, append(strings.Fields(l.args), "namespace:=uav1", "use_sim_time:=true")...)
	a, err := l.newFake(newRobot(t))
	requireNoError(t, err)
	nettest.WaitUntil(t, "the node", a.IsConnected)
	setpoint := r3.Vec{X: 3, Y: -2, Z: 10}
	fly := func(seconds float64) float64 {
		a.Fly(seconds)
		return r3.Norm(r3.Sub(a.Truth().Position, setpoint))
	}
	flyUntil := func(what string, done func() bool) {
		nettest.WaitUntil(t, what, func() bool { fly(0.02); return done() })
	}
	handOvers := func() int { return strings.Count(node.Output(), "has handed over") }

	a.Hover(setpoint, 1)
	flyUntil("the standby", func() bool { return strings.Contains(node.Output(), "ready for") })
	flyUntil("the mode change", func() bool { return a.SetOffboard(true) })
	flyUntil("the hand-over", func() bool { return handOvers() > 0 })
	a.Wind = func(float64) r3.Vec { return r3.Vec{X: 4} }
	fly(15)
	if positionError := fly(3); positionError > 0.1 || a.Failsafe {
		t.Errorf("%.3f m off in a steady wind; the autopilot's failsafe is %v", positionError, a.Failsafe)
	}

	t.Run("real definitions", func(t *testing.T) {
		messages, _, _ := strings.Cut(l.setpoint[1], "/")
		requirePackage(t, messages)
		a.DropStatus = true
		fly(5)
		before := handOvers()
		for _, status := range l.status {
			startJob(t, append([]string{"topic", "pub", "-r", "20"}, status...)...)
		}
		startJob(t, "service", "call", "-r", "1", "/uav1/prodr/handover", "std_srvs/srv/Trigger")
		echo := startJob(t, append([]string{"topic", "echo"}, l.setpoint...)...)
		nettest.WaitUntil(t, "a setpoint in response to the real status messages", func() bool {
			fly(0.02)
			return handOvers() > before && strings.Contains(echo.Output(), l.expected)
		})
	})
}

func testROS2ControlLaunch(t *testing.T) {
	startLaunch(t, "ros2_control.launch.py", "namespace:=uav1", "use_sim_time:=true")
	robot, err := fakeautopilot.NewCartPole(newRobot(t))
	requireNoError(t, err)
	robot.Clamped = true
	nettest.WaitUntil(t, "the first command", func() bool { robot.Run(0.01, 0); return robot.Commands > 0 })
	robot.Clamped, robot.Angle = false, 0.1
	robot.Run(8, 0)
	if !(math.Abs(robot.Angle) < 0.01 && math.Abs(robot.Position) < 0.01) {
		t.Errorf("the pole is at %.3f rad and the cart at %.3f m", robot.Angle, robot.Position)
	}
}
