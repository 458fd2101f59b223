// Package ros makes a Go program an ordinary ROS 2 node, beside nodes on
// rmw_fastrtps, rmw_cyclonedds or rmw_zenoh, without rcl.
//
// A program creates its publishers, subscriptions and services, declares its
// parameters, and calls [Node.Start], which reports whatever went wrong so far.
// No handler runs before that. Afterwards each subscription and service calls its
// handler on a goroutine of its own, so handlers that share state need a lock.
// Publishing and logging never wait for a peer or for the console.
package ros
