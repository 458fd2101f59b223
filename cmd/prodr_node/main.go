// Command prodr_node runs ProDR-control as a ROS 2 node.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/prodr/prodr/node"
	"github.com/prodr/prodr/node/ros"
)

// version is set by release builds, with -ldflags "-X main.version=v1.2.3".
var version = "(devel)"

const usage = `prodr_node runs ProDR-control as a ROS 2 node.

Usage:
  prodr_node --ros-args --params-file FILE [-p NAME:=VALUE]... [-r FROM:=TO]...

Examples:
  prodr_node --ros-args --params-file config/quadrotor.yaml -r state:=/odom
  prodr_node --ros-args --params-file plant.yaml -r __ns:=/cart -p record:=flight.csv

It reads state, reference, trajectory and disturbance, and publishes command.
"prodr design --params FILE" checks a file first. See docs/node.md.
`

func main() {
	switch args := os.Args[1:]; {
	case slices.Contains(args, "--help") || slices.Contains(args, "-h"):
		fmt.Print(usage)
	case slices.Contains(args, "--version"):
		fmt.Printf("prodr_node version %s, %s\n", version, ros.DescribeMiddleware())
	default:
		ros.Main(node.Name, node.Run)
	}
}
