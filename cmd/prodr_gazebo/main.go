// Command prodr_gazebo is the bridge between Gazebo and ROS 2. See docs/gazebo.md.
package main

import (
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim/simnode"
)

func main() { ros.Main("prodr_gazebo", simnode.RunGazebo) }
