//go:build cgo

package simnode_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/sim/gazebo"
)

// launch is a running `ros2 launch`.
type launch struct {
	simulator
	marker string // in the environment of all its processes
}

// startDemo launches quadrotor.launch.py in the test's namespace.
func startDemo(t *testing.T, arguments ...string) launch {
	t.Helper()
	return startLaunch(t, append([]string{"prodr", "quadrotor.launch.py", "namespace:=" + getNamespace(t)}, arguments...)...)
}

// startLaunch installs the package as colcon would, and runs `ros2 launch` with no display.
func startLaunch(t *testing.T, arguments ...string) launch {
	t.Helper()
	if _, err := exec.LookPath("ros2"); err != nil {
		t.Skip("needs ROS 2:", err)
	}
	prefix := t.TempDir()
	source, err := filepath.Abs(root)
	requireNoError(t, err)
	for link, target := range map[string]string{
		"lib/prodr":   binDirectory,
		"share/prodr": source,
		"share/ament_index/resource_index/packages/prodr": filepath.Join(source, "package.xml"),
	} {
		requireNoError(t, os.MkdirAll(filepath.Dir(filepath.Join(prefix, link)), 0o700))
		requireNoError(t, os.Symlink(target, filepath.Join(prefix, link)))
	}
	marker := "PRODR_TEST_LAUNCH=" + rand.Text()
	cmd := exec.Command("ros2", append([]string{"launch"}, arguments...)...)
	cmd.Env = append(nettest.GetEnvironment(t), marker, "DISPLAY=", "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1",
		"ROS_LOG_DIR="+t.TempDir(), "TMPDIR="+t.TempDir(),
		"AMENT_PREFIX_PATH="+prefix+":"+os.Getenv("AMENT_PREFIX_PATH"))
	l := launch{newSimulator(t, nettest.Start(t, cmd), "clock"), marker}
	t.Cleanup(func() {
		for pid := range l.listProcesses() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have gone meanwhile
		}
	})
	return l
}

// listProcesses returns the command lines of the launch's processes, by id.
func (l launch) listProcesses() map[int]string {
	found := map[int]string{}
	entries, err := os.ReadDir("/proc")
	requireNoError(l.t, err)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Other users' processes are unreadable, and any may have just ended.
		environment, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		command, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		if bytes.Contains(environment, []byte(l.marker)) {
			found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

func (l launch) waitForExit() {
	l.t.Helper()
	l.ExitCode()
	nettest.WaitUntil(l.t, "every process to end", func() bool { return len(l.listProcesses()) == 0 })
}

func TestLaunchFliesUntilCtrlC(t *testing.T) {
	for _, simulator := range []string{"gazebo", "embedded"} {
		t.Run(simulator, func(t *testing.T) {
			if simulator == "gazebo" && !gazebo.IsInstalled() {
				t.Skip(gazebo.ErrNotInstalled)
			}
			l := startDemo(t, "sim:="+simulator, "load:=true", "wind:=gust:frequency=0.3")
			if rmsError := l.measureSteadyError(""); rmsError > 0.05 {
				t.Errorf("the error is %.0f mm", 1000*rmsError)
			}
			l.WaitForOutput(getNamespace(t) + "/command")
			l.Signal(syscall.SIGINT)
			if l.waitForExit(); l.ExitCode() != 0 || strings.Contains(l.Output(), "ERROR") {
				t.Errorf("exit status %d, or an error in the log", l.ExitCode())
			}
		})
	}
}

func TestLaunchStopsWhenOneProcessDies(t *testing.T) {
	if !gazebo.IsInstalled() {
		t.Skip(gazebo.ErrNotInstalled)
	}
	for _, target := range []string{"/prodr_node ", "/prodr_gazebo ", "gazebo serve", "gz sim"} {
		t.Run(strings.Trim(target, "/ "), func(t *testing.T) {
			l := startDemo(t)
			l.WaitForOutput("connected to Gazebo")
			for pid, command := range l.listProcesses() {
				if strings.Contains(command, target) {
					requireNoError(t, syscall.Kill(pid, syscall.SIGKILL))
				}
			}
			l.waitForExit()
		})
	}
}

func TestLaunchInvalidArguments(t *testing.T) {
	t.Parallel()
	for argument, expected := range map[string]string{
		"params:=missing.yaml": "missing.yaml",
		"learner:=quick":       "learner",
		"wind:=1.csv":          "wind: ",
		"load:=heavy":          "Valid options",
	} {
		l := startDemo(t, "sim:=embedded", argument)
		l.WaitForOutput(expected)
		l.waitForExit()
	}
}

// The parent's arguments have the names of ours, with values that would stop the node.
func TestLaunchArgumentsDoNotLeak(t *testing.T) {
	t.Parallel()
	parent := filepath.Join(t.TempDir(), "parent.launch.py")
	requireNoError(t, os.WriteFile(parent, []byte(`
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, LogInfo
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import FindPackageShare

def include(file: str, **arguments: str) -> IncludeLaunchDescription:
    return IncludeLaunchDescription([FindPackageShare("prodr"), f"/launch/{file}.launch.py"], launch_arguments=arguments.items())

def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        DeclareLaunchArgument("output", default_value="screen"),
        DeclareLaunchArgument("params", default_value="other.yaml"),
        DeclareLaunchArgument("name", default_value="robot"),
        include("prodr", namespace="first", state_topic="odom"),
        include("px4", name="second"),
        DeclareLaunchArgument("learner", default_value="parent_default"),
        LogInfo(msg=["learner=", LaunchConfiguration("learner"), " params=", LaunchConfiguration("params")]),
    ])
`), 0o600))
	l := startLaunch(t, parent)
	for _, expected := range []string{"[first.prodr]: waiting for state on /first/odom", "[second]: waiting for state on /fmu/", "learner=parent_default params=other.yaml"} {
		l.WaitForOutput(expected)
	}
}

func TestLaunchWithRclpyClient(t *testing.T) {
	t.Parallel()
	if err := exec.Command("python3", "-c", "import rclpy, control_msgs, tf2_msgs").Run(); err != nil {
		t.Skip("needs rclpy, control_msgs and tf2_msgs:", err)
	}
	l := startDemo(t, "sim:=embedded", "wind:=calm")
	client := startProgram(t, "python3", "-u", "testdata/client.py", "--ros-args", "-r", "__ns:="+getNamespace(t))
	l.runUntil("the client's exit", 10*time.Minute, func() bool { return !client.Running() })
	if t.Log(client.Output()); client.ExitCode() != 0 || strings.Contains(l.Output(), "upside down") {
		t.Errorf("exit status %d, or a crash in the log", client.ExitCode())
	}
}
