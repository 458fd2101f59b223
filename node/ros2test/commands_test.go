//go:build cgo

package ros2test

import (
	"strings"
	"testing"

	"github.com/prodr/prodr/internal/nettest"
)

const arrayType = "std_msgs/msg/Float64MultiArray"

func startRemappedNode(t *testing.T, params string) job {
	t.Helper()
	node := startNode(t, "--params-file "+params+" -r __ns:=/uav1 -r __node:=ctl -r command:=force")
	retryROS2(t, "/uav1/ctl\n", "node", "list")
	return node
}

func testCommands(t *testing.T) {
	assertContains(t, mustRunROS2(t, "pkg", "executables", "prodr"), "prodr prodr\n", "prodr prodr_node", "prodr prodr_sim", "prodr prodr_gazebo")
	node := startRemappedNode(t, "testdata/linear.yaml")

	t.Run("graph", func(t *testing.T) {
		assertContains(t, retryROS2(t, "/uav1/ctl/reset", "node", "info", "/uav1/ctl"),
			"/uav1/state: "+arrayType, "/uav1/force: "+arrayType, "/uav1/ctl/enable: std_srvs/srv/SetBool", "/rosout", "/parameter_events")
		assertContains(t, mustRunROS2(t, "topic", "list", "-t"), "/uav1/force ["+arrayType+"]", "/uav1/reference", "/diagnostics")
		info := mustRunROS2(t, "topic", "info", "-v", "/uav1/force")
		assertContains(t, info, "Publisher count: 1", "Node name: ctl", "Node namespace: /uav1", "RELIABLE")
		if strings.Contains(info, "INVALID") {
			t.Error(info)
		}
	})

	t.Run("topics", func(t *testing.T) {
		// So far off that the command is at its limit.
		startJob(t, "topic", "pub", "-r", "50", "-p", "1000", "/uav1/state", arrayType, "{data: [100.0, 0.0]}")
		startJob(t, "topic", "echo", "/uav1/force").WaitForOutput("data:\n- -6.0\n")
		startJob(t, "topic", "hz", "/uav1/force").WaitForOutput("average rate")
		startJob(t, "topic", "echo", "/diagnostics").WaitForOutput("key: state_rate_hz")
		startJob(t, "topic", "echo", "--qos-durability", "transient_local", "--qos-reliability", "reliable", "--qos-depth", "100", "/rosout").WaitForOutput("name: uav1.ctl")
	})

	t.Run("parameters", func(t *testing.T) {
		events := startJob(t, "topic", "echo", "/parameter_events", "rcl_interfaces/msg/ParameterEvent")
		assertContains(t, mustRunROS2(t, "param", "list", "/uav1/ctl"), "cost.state", "learner", "use_sim_time")
		assertContains(t, mustRunROS2(t, "param", "get", "/uav1/ctl", "rate"), "Double value is: 50.0")
		assertContains(t, mustRunROS2(t, "param", "describe", "/uav1/ctl", "rate"), "Type: double", "Read only: true")
		assertContains(t, mustRunROS2(t, "param", "set", "/uav1/ctl", "cost.state", "[9, 1]"), "successful")
		for name, value := range map[string]string{"cost.state": "[-1.0, 1.0]", "rate": "20.0"} {
			output, _ := runROS2("param", "set", "/uav1/ctl", name, value) // The exit status differs by release.
			assertContains(t, output, "failed", name)
		}
		assertContains(t, mustRunROS2(t, "param", "get", "/uav1/ctl", "cost.state"), "[9.0, 1.0]")
		learners := []string{"none", "fast"}
		nettest.WaitUntil(t, "a parameter event", func() bool {
			learners[0], learners[1] = learners[1], learners[0]
			mustRunROS2(t, "param", "set", "/uav1/ctl", "learner", learners[1])
			return strings.Contains(events.Output(), "node: /uav1/ctl")
		})
	})

	t.Run("services", func(t *testing.T) {
		assertContains(t, mustRunROS2(t, "service", "call", "/uav1/ctl/enable", "std_srvs/srv/SetBool", "{data: false}"), "success=True", "disabled")
		assertContains(t, mustRunROS2(t, "service", "call", "/uav1/ctl/reset", "std_srvs/srv/Trigger"), "success=True")
	})

	dump := dumpParameters(t, "/uav1/ctl")
	node.interrupt()
	assertContains(t, node.Output(), "stopped")
	nettest.WaitUntil(t, "the node to leave the graph", func() bool { return !strings.Contains(mustRunROS2(t, "node", "list"), "/uav1/ctl") })

	t.Run("a dump starts the node", func(t *testing.T) {
		startRemappedNode(t, dump)
		assertContains(t, mustRunROS2(t, "param", "get", "/uav1/ctl", "cost.state"), "[9.0, 1.0]")
	})
}
