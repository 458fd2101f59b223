// Package stacktest flies the node, with the shipped parameter files, in closed loop against
// autopilots and ros2_control. The same mission runs against the fakes and, in the tests named
// SITL, against real firmware in its own simulator. docs/testing.md lists the environment variables
// that locate the firmware; without them those tests are skipped.
package stacktest
