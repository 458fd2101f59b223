//go:build cgo

package ros2test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/node/ros"
)

func TestMain(m *testing.M) { nettest.Main(m) }

func TestROS2(t *testing.T) {
	if _, err := exec.LookPath("ros2"); err != nil {
		t.Skip("ros2 is not on the PATH")
	}
	t.Log("ROS_DISTRO is", os.Getenv("ROS_DISTRO"))
	repo, err := filepath.Abs("../..")
	requireNoError(t, err)
	t.Setenv("ROS_HOME", t.TempDir())
	t.Setenv("PYTHONUNBUFFERED", "1")
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	t.Setenv("DISPLAY", "")
	if os.Getenv("ROS_DISTRO") == "humble" && os.Getenv("ROS_LOCALHOST_ONLY") == "1" {
		// Humble then selects the loopback interface itself, and Cyclone refuses to select it twice.
		t.Setenv("CYCLONEDDS_URI", regexp.MustCompile("<Interfaces>.*</Interfaces>").ReplaceAllString(os.Getenv("CYCLONEDDS_URI"), ""))
	}
	for name, install := range map[string]func(*testing.T, string) string{"colcon": buildWithColcon, "go": buildWithGo} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("AMENT_PREFIX_PATH", install(t, repo)+":"+os.Getenv("AMENT_PREFIX_PATH"))
			for _, rmw := range []string{"rmw_fastrtps_cpp", "rmw_cyclonedds_cpp", "rmw_zenoh_cpp"} {
				t.Run(rmw, func(t *testing.T) { testMiddleware(t, rmw) })
			}
		})
	}
}

func testMiddleware(t *testing.T, rmw string) {
	requirePackage(t, rmw)
	t.Setenv("RMW_IMPLEMENTATION", rmw)
	if nettest.Isolated() {
		// The domain names the daemon's port, which may stay bound after the previous daemon has stopped.
		// It also names the shared memory of ros2's Fast DDS, which a network namespace does not separate.
		t.Setenv("ROS_DOMAIN_ID", strconv.Itoa(50+(os.Getpid()+nettest.GetDomain(t))%50))
	}
	if ros.UsesZenoh() {
		startZenohRouter(t)
	}
	retryROS2(t, "has been started", "daemon", "start")
	t.Cleanup(func() { assertContains(t, mustRunROS2(t, "daemon", "stop"), "has been stopped") })
	t.Run("commands", testCommands)
	t.Run("references", testReferenceDelivery)
	t.Run("conventions", testStackConventions)
	t.Run("motion capture", testMotionCapture)
	t.Run("quadrotor", testQuadrotorLaunches)
	t.Run("autopilots", testAutopilotLaunches)
	t.Run("ros2_control", testROS2ControlLaunch)
}

// startZenohRouter runs ROS's router with its default configuration, which listens on every interface.
func startZenohRouter(t *testing.T) {
	if !nettest.Isolated() {
		t.Skip("needs a network namespace")
	}
	if strings.Contains(mustRunROS2(t, "run", "prodr", "prodr_node", "--version")+ros.DescribeMiddleware(), "no Zenoh") {
		t.Skip("the node or this test was built without the zenoh tag")
	}
	// By default a publisher drops a fragmented message after 50 ms of congestion.
	t.Setenv("ZENOH_CONFIG_OVERRIDE", "transport/link/tx/queue/congestion_control/drop/max_wait_before_drop_fragments=30000000")
	startJob(t, "run", "rmw_zenoh_cpp", "rmw_zenohd").WaitForOutput("Started Zenoh router")
}

var requireNoError = testutil.RequireNoError

func runBuild(t testing.TB, directory string, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = directory
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, output)
	}
}

// buildWithColcon returns the prefix of the package, built in a new workspace.
func buildWithColcon(t *testing.T, repo string) string {
	if _, err := exec.LookPath("colcon"); err != nil {
		t.Skip("colcon is not on the PATH")
	}
	workspace := t.TempDir()
	runBuild(t, workspace, "colcon", "build", "--paths", repo)
	return filepath.Join(workspace, "install", "prodr")
}

// buildWithGo returns a prefix whose programs are linked to the system's Fast DDS.
func buildWithGo(t *testing.T, repo string) string {
	if library, err := exec.Command("g++", "-print-file-name=libfastrtps.so").Output(); err != nil || library[0] != '/' {
		t.Skip("the system has no Fast DDS of its own (libfastrtps-dev)")
	}
	prefix := t.TempDir()
	tags := ""
	if exec.Command("pkg-config", "--exists", "zenohc").Run() == nil {
		tags = "zenoh"
	}
	runBuild(t, repo, "go", "build", "-tags", tags, "-o", prefix+"/lib/prodr/", "./cmd/...")
	index, share := prefix+"/share/ament_index/resource_index/packages", prefix+"/share/prodr"
	requireNoError(t, errors.Join(
		os.MkdirAll(index, 0o755), os.WriteFile(index+"/prodr", nil, 0o644),
		os.CopyFS(share+"/launch", os.DirFS(repo+"/launch")), os.CopyFS(share+"/config", os.DirFS(repo+"/config")),
	))
	return prefix
}

// runROS2 runs a command to its end, and returns all that it printed.
func runROS2(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), nettest.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "ros2", args...)
	cmd.WaitDelay = time.Second // The daemon may inherit the output.
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return string(output), err
}

func mustRunROS2(t *testing.T, args ...string) string {
	t.Helper()
	output, err := runROS2(args...)
	if err != nil {
		t.Fatalf("ros2 %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

func requirePackage(t *testing.T, name string) {
	t.Helper()
	if _, err := runROS2("pkg", "prefix", name); err != nil {
		t.Skip(name, "is not installed")
	}
}

func assertContains(t *testing.T, output string, expected ...string) {
	t.Helper()
	for _, text := range expected {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
	if strings.Contains(output, "type hash") && strings.Contains(output, "[WARN]") {
		t.Errorf("the middleware warned:\n%s", output)
	}
}

// retryROS2 repeats a command until it prints text, as discovery takes a while.
func retryROS2(t *testing.T, text string, args ...string) (output string) {
	t.Helper()
	nettest.WaitUntil(t, "ros2 "+strings.Join(args, " ")+" to print "+text, func() bool {
		output, _ = runROS2(args...) // It fails until the node is found.
		return strings.Contains(output, text)
	})
	return output
}

// A job is a ros2 command that keeps running, with whatever it starts.
type job struct {
	*nettest.Process
	t *testing.T
}

func startJob(t *testing.T, args ...string) job {
	t.Helper()
	cmd := exec.Command("ros2", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	j := job{nettest.Start(t, cmd), t}
	t.Cleanup(func() {
		// How ros2 itself exits is not under test, but an interrupt removes it from the graph sooner.
		j.signalGroup(syscall.SIGINT)
		for deadline := time.Now().Add(5 * time.Second); j.Running() && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		j.signalGroup(syscall.SIGKILL)
	})
	return j
}

func (j job) signalGroup(signal syscall.Signal) {
	if j.Running() {
		if err := syscall.Kill(-j.Pid(), signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			j.t.Error(err)
		}
	}
}

// interrupt is Ctrl-C. It returns the exit status.
func (j job) interrupt() int {
	j.signalGroup(syscall.SIGINT)
	return j.ExitCode()
}
