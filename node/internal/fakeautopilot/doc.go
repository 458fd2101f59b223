// Package fakeautopilot holds what the tests fly against in place of PX4, ArduPilot, MAVROS and
// ros2_control. Each fake has the real one's messages, QoS, rates and timeouts around a simulated
// plant, and shares no frame conversion with the node. The autopilots reproduce what PX4 1.17 and
// ArduCopter 4.7 do in their own simulators, including their hazards.
//
// Time is simulated, and published on /clock. While the node is replying, a fake waits for each
// reply, so a slow machine adds no delay to the loop.
package fakeautopilot
