//go:build cgo

package ros2test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
)

func startNode(t *testing.T, rosArgs string) job {
	t.Helper()
	node := startJob(t, strings.Fields("run prodr prodr_node --ros-args "+rosArgs)...)
	node.WaitForOutput("waiting for state")
	return node
}

// waitForNewMatch waits until the job prints a match of pattern after this call began.
func (j job) waitForNewMatch(t *testing.T, pattern string) {
	t.Helper()
	offset, expression := len(j.Output()), regexp.MustCompile(pattern)
	nettest.WaitUntil(t, "output that matches "+pattern, func() bool { return expression.MatchString(j.Output()[offset:]) })
}

// testReferenceDelivery sends references that are so far off that their sign sets the command.
func testReferenceDelivery(t *testing.T) {
	const retained = "--qos-reliability reliable --qos-durability transient_local"
	formatPublishCommand := func(options, position string) []string {
		return append(strings.Fields("topic pub "+options+" /reference "+arrayType), "{data: ["+position+", 0.0]}")
	}
	startJob(t, formatPublishCommand("-r 0.001 -w 0 "+retained, "100.0")...).WaitForOutput("publishing #1")
	startNode(t, "--params-file testdata/linear.yaml -p learner:=none")
	startJob(t, "topic", "pub", "-r", "10", "-p", "1000", "/state", arrayType, "{data: [0.0, 0.0]}")
	commands := startJob(t, "topic", "echo", "/command", arrayType)
	commands.waitForNewMatch(t, `data:\n- 6\.0`)

	mustRunROS2(t, formatPublishCommand("--once --keep-alive 2 --qos-reliability reliable --qos-durability volatile", "-100.0")...)
	commands.waitForNewMatch(t, `data:\n- -6\.0`)
	startJob(t, formatPublishCommand("-r 2 --qos-reliability best_effort --qos-durability volatile", "100.0")...)
	commands.waitForNewMatch(t, `data:\n- 6\.0`)
}

// testStackConventions runs the quadrotor preset on the odometry of a motionless vehicle.
func testStackConventions(t *testing.T) {
	node := startNode(t, "--params-file ../../config/quadrotor.yaml --params-file testdata/shared.yaml "+
		"-p output:=acceleration -p lifecycle:=true")
	startJob(t, "topic", "pub", "-r", "25", "-p", "1000", "/state", "nav_msgs/msg/Odometry",
		"{header: {stamp: now, frame_id: odom}, child_frame_id: base_link, pose: {pose: {position: {z: 2.0}}}}")
	diagnostics := startJob(t, "topic", "echo", "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")

	t.Run("lifecycle", func(t *testing.T) {
		retryROS2(t, "/prodr", "lifecycle", "nodes")
		retryROS2(t, "unconfigured [1]", "lifecycle", "get", "/prodr")
		for _, transition := range []string{"configure", "activate"} {
			assertContains(t, mustRunROS2(t, "lifecycle", "set", "/prodr", transition), "Transitioning successful")
		}
		assertContains(t, mustRunROS2(t, "lifecycle", "list", "/prodr"), "deactivate [4]", "shutdown [7]")
	})
	t.Run("qos_overrides", func(t *testing.T) {
		retryROS2(t, "BEST_EFFORT", "topic", "info", "-v", "/command")
	})
	t.Run("param load", func(t *testing.T) {
		dump := dumpParameters(t, "/prodr")
		if output := mustRunROS2(t, "param", "load", "/prodr", dump); strings.Contains(output, "failed") || !strings.Contains(output, "model.motor_constant successful") {
			t.Error(output)
		}
	})
	t.Run("trajectory", func(t *testing.T) {
		nettest.Start(t, exec.Command("python3", "testdata/trajectory.py", "30000"))
		diagnostics.waitForNewMatch(t, `key: trajectory_age_s\n\s+value: '?\d`)
	})
	t.Run("no transform", func(t *testing.T) {
		mustRunROS2(t, "topic", "pub", "--once", "--keep-alive", "1", "/reference", "geometry_msgs/msg/PoseStamped", "{header: {frame_id: map}}")
		node.WaitForOutput("refusing a reference")
	})
	t.Run("tf and controller_state", func(t *testing.T) {
		startJob(t, "topic", "pub", "-r", "5", "-p", "1000", "/tf", "tf2_msgs/msg/TFMessage",
			"{transforms: [{header: {stamp: now, frame_id: map}, child_frame_id: odom, transform: {translation: {x: 5.0}}}]}")
		startJob(t, "topic", "pub", "-p", "1000", "/reference", "geometry_msgs/msg/PoseStamped", "{header: {frame_id: map}, pose: {position: {x: 4.875, z: 2.0}}}")
		startJob(t, "topic", "echo", "/prodr/controller_state", "control_msgs/msg/MultiDOFStateStamped").waitForNewMatch(t, `reference: -0\.12[45]`)
	})
	t.Run("cmd_vel", func(t *testing.T) {
		startJob(t, "topic", "pub", "-r", "5", "/cmd_vel", "geometry_msgs/msg/Twist")
		diagnostics.waitForNewMatch(t, `key: cmd_vel_age_s\n\s+value: '?\d`)
	})
	assertContains(t, mustRunROS2(t, "lifecycle", "set", "/prodr", "shutdown"), "Transitioning successful")
	node.WaitForOutput("lifecycle: finalized")
}

// testMotionCapture sends poses alone. The vehicle is armed in the air, so it holds the first one.
func testMotionCapture(t *testing.T) {
	startNode(t, "--params-file ../../config/quadrotor.yaml -p output:=acceleration -p arm_on_start:=true")
	startJob(t, "topic", "pub", "-r", "50", "-p", "1000", "/pose", "geometry_msgs/msg/PoseStamped", "{header: {frame_id: mocap}, pose: {position: {z: 1.75}}}")
	startJob(t, "topic", "echo", "/prodr/controller_state", "control_msgs/msg/MultiDOFStateStamped").waitForNewMatch(t, `reference: 1\.75\s+feedback: 1\.75`)
	startJob(t, "topic", "echo", "/command", "geometry_msgs/msg/Vector3Stamped").WaitForOutput("frame_id: mocap")
}

// dumpParameters returns the path of the node's ros2 param dump.
func dumpParameters(t *testing.T, node string) string {
	t.Helper()
	// The file starts at the node's name; the command's own warnings may precede it.
	_, values, _ := strings.Cut(mustRunROS2(t, "param", "dump", node), node+":")
	path := filepath.Join(t.TempDir(), "dump.yaml")
	requireNoError(t, os.WriteFile(path, []byte(node+":"+values), 0o644))
	return path
}
