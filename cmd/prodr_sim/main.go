// Command prodr_sim is the embedded quadrotor as a ROS 2 node. See docs/gazebo.md.
package main

import (
	"github.com/prodr/prodr/node/ros"
	"github.com/prodr/prodr/sim/simnode"
)

func main() { ros.Main("prodr_sim", simnode.RunEmbedded) }
