// Package controller is ProDR-control: LQR plus a feed-forward that is learned
// online, kept inside a safe set and the actuators' limits, and supervised.
//
// There are three layers, each around the one before:
//
//   - [Controller] takes one state per model step and returns one command.
//   - [Loop] takes stamped states at any rate.
//   - [Quadrotor] takes odometry, and adds flight phases, self-tuning, the attitude loop
//     and the allocation to rotors.
//
// All are built from a [Config], which [Load] reads from a ROS parameter file.
//
// Throughout the package:
//
//   - every command is finite and within the limits, whatever came in;
//   - a step allocates nothing (a redesign does, on another goroutine), and memory does not grow with time;
//   - a slice that is returned is valid until the next call, and must not be changed;
//   - matrices in slices are flat and row-major;
//   - no type is safe for concurrent use.
package controller
