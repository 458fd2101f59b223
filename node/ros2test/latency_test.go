//go:build cgo

package ros2test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/internal/peer"
	"github.com/prodr/prodr/node/ros"
)

var otherProgram = flag.String("other", "", "also measure this build of prodr_node")

const (
	statePeriod     = 4 * time.Millisecond
	responseTimeout = 50 * time.Millisecond
	transformCount  = 10 // per TF message
	periodsPerOrder = 20
)

// A responder is a process that replies to each Odometry on state with an Actuators on command.
type responder struct {
	name      string
	process   *nettest.Process
	states    *ros.Publisher[msgs.Odometry]
	arrivals  chan arrival
	latencies []time.Duration
	lostCount int
}

type arrival struct {
	stamp msgs.Time
	time  time.Time
}

// startResponder runs cmd, which must use name as its namespace.
func startResponder(b *testing.B, n *ros.Node, name string, cmd *exec.Cmd) *responder {
	r := &responder{name: name, process: nettest.Start(b, cmd), arrivals: make(chan arrival, 1024)}
	r.states = ros.NewPublisher[msgs.Odometry](n, name+"/state", ros.BestEffort)
	ros.Subscribe(n, name+"/command", ros.Reliable, func(m *msgs.Actuators) {
		select {
		case r.arrivals <- arrival{m.Header.Stamp, time.Now()}:
		default:
		}
	})
	return r
}

// exchange records the time from before state is published until its command has been decoded.
func (r *responder) exchange(state *msgs.Odometry) {
	timeout := time.After(responseTimeout)
	start := time.Now()
	r.states.Publish(state)
	for {
		select {
		case a := <-r.arrivals:
			if a.stamp == state.Header.Stamp {
				r.latencies = append(r.latencies, a.time.Sub(start))
				return
			}
		case <-timeout:
			r.latencies = append(r.latencies, responseTimeout)
			r.lostCount++
			return
		}
	}
}

func (r *responder) getPercentile(percent int) float64 {
	return 1e6 * slices.Sorted(slices.Values(r.latencies))[len(r.latencies)*percent/100].Seconds()
}

// readUsage returns the process's CPU time, and its peak resident memory in MB.
func (r *responder) readUsage(b *testing.B) (cpu time.Duration, megabytes float64) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", r.process.Pid()))
	requireNoError(b, err)
	for _, path := range threads {
		var nanoseconds time.Duration
		text, err := os.ReadFile(path)
		requireNoError(b, err)
		_, err = fmt.Sscan(string(text), &nanoseconds)
		requireNoError(b, err)
		cpu += nanoseconds
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.Pid()))
	requireNoError(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &megabytes)
	requireNoError(b, err)
	return cpu, megabytes * 1024 / 1e6
}

// A hoveringVehicle publishes an IMU sample and a TF message per state. It sways slightly, so that
// the learner has work.
type hoveringVehicle struct {
	imu        *ros.Publisher[msgs.Imu]
	tf         *ros.Publisher[msgs.TFMessage]
	state      msgs.Odometry
	transforms msgs.TFMessage
}

func newHoveringVehicle(n *ros.Node) *hoveringVehicle {
	v := &hoveringVehicle{
		imu: ros.NewPublisher[msgs.Imu](n, "/imu", ros.BestEffort), tf: ros.NewPublisher[msgs.TFMessage](n, "/tf", ros.QoS{Reliable: true, Depth: 100}),
		state: msgs.Odometry{Header: msgs.Header{Stamp: msgs.Time{Sec: 1}, FrameID: "odom"}, ChildFrameID: "base_link"},
	}
	v.state.Pose.Pose = msgs.Pose{Position: msgs.Point{Z: 2}, Orientation: msgs.Quaternion{W: 1}}
	for i := range transformCount {
		v.transforms.Transforms = append(v.transforms.Transforms, msgs.TransformStamped{
			Header: msgs.Header{FrameID: "base_link"}, ChildFrameID: fmt.Sprint("link_", i), Transform: msgs.Transform{Rotation: msgs.Quaternion{W: 1}},
		})
	}
	return v
}

func (v *hoveringVehicle) advance() {
	stamp := v.state.Header.Stamp.Duration() + statePeriod
	sine, cosine := math.Sincos(3 * stamp.Seconds())
	v.state.Header.Stamp = msgs.TimeAt(stamp)
	v.state.Pose.Pose.Position.X, v.state.Twist.Twist.Linear.X = 1e-4*sine, 3e-4*cosine
	v.imu.Publish(&msgs.Imu{
		Header: msgs.Header{Stamp: v.state.Header.Stamp, FrameID: "base_link"}, LinearAcceleration: msgs.Vector3{X: -9e-4 * sine, Z: controller.Gravity},
	})
	for i := range v.transforms.Transforms {
		v.transforms.Transforms[i].Header.Stamp = v.state.Header.Stamp
	}
	v.tf.Publish(&v.transforms)
}

// startResponders returns the node first, and the C++ echo second.
func startResponders(b *testing.B, n *ros.Node) []*responder {
	program := filepath.Join(b.TempDir(), "prodr_node")
	runBuild(b, "../..", "go", "build", "-buildvcs=false", "-o", program, "./cmd/prodr_node")
	startNode := func(name, program string) *responder {
		arguments := "--ros-args --params-file ../../config/quadrotor.yaml -p arm_on_start:=true -r imu:=/imu -r __ns:=/" + name
		return startResponder(b, n, name, exec.Command(program, strings.Fields(arguments)...))
	}
	echo := peer.BuildFastDDS(b, "-O2")
	responders := []*responder{startNode("node", program), startResponder(b, n, "cpp", exec.Command(string(echo), "echo", "/cpp"))}
	if *otherProgram != "" {
		responders = append(responders, startNode("other", *otherProgram))
	}
	if exec.Command("python3", "-c", "import rclpy, actuator_msgs, nav_msgs").Run() != nil {
		b.Log("no rclpy echo: source a ROS 2 release that has actuator_msgs")
		return responders
	}
	return append(responders, startResponder(b, n, "rclpy", exec.Command("python3", "testdata/echo.py", "--ros-args", "-r", "__ns:=/rclpy")))
}

// BenchmarkLatency measures the quadrotor preset at 250 Hz beside a bare Fast DDS echo in C++ and an
// rclpy echo, each in a process of its own. They take turns within each period, so that all see the
// same machine, and in shuffled order, because whichever follows rclpy is slower. Only the node
// subscribes to the IMU and to TF. One iteration is one period.
func BenchmarkLatency(b *testing.B) {
	n, err := ros.New("benchmark")
	requireNoError(b, err)
	defer n.Close()
	vehicle, responders := newHoveringVehicle(n), startResponders(b, n)
	requireNoError(b, n.Start())

	ticker := time.NewTicker(statePeriod / time.Duration(len(responders)+1))
	defer ticker.Stop()
	periodCount, order, random := 0, slices.Clone(responders), rand.New(rand.NewPCG(1, 1))
	runPeriod := func() {
		if periodCount%periodsPerOrder == 0 {
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		<-ticker.C
		vehicle.advance()
		for _, r := range order {
			<-ticker.C
			r.exchange(&vehicle.state)
		}
		periodCount++
	}
	nettest.WaitUntil(b, "a reply from every responder", func() bool {
		runPeriod()
		return !slices.ContainsFunc(responders, func(r *responder) bool { return r.lostCount == len(r.latencies) })
	})
	for range 500 {
		runPeriod()
	}

	cpuBefore := make([]time.Duration, len(responders))
	for i, r := range responders {
		r.latencies, r.lostCount = nil, 0
		cpuBefore[i], _ = r.readUsage(b)
	}
	for b.Loop() {
		runPeriod()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "Hz")
	for i, r := range responders {
		cpu, megabytes := r.readUsage(b)
		b.Logf("%-6s median %4.0f µs, p99 %5.0f µs, %4.1f%% of a core, %3.0f MB, %d lost", r.name, r.getPercentile(50), r.getPercentile(99),
			100*(cpu-cpuBefore[i]).Seconds()/(float64(b.N)*statePeriod.Seconds()), megabytes, r.lostCount)
		if i > 0 {
			b.ReportMetric(responders[0].getPercentile(50)/r.getPercentile(50), "node/"+r.name)
		}
	}
}
