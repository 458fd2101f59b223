// Package ros2test drives the installed programs with the real ros2 command. Its
// tests run when a ROS 2 release has been sourced, and skip otherwise. They run under
// each of rmw_fastrtps_cpp, rmw_cyclonedds_cpp and, with the zenoh tag, rmw_zenoh_cpp
// that is installed, on the package as colcon builds it and as go build does.
package ros2test
