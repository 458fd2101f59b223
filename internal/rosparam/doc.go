// Package rosparam reads what ROS 2 hands to a node at start: parameter files,
// --ros-args and remapping rules. It follows rcl and needs no ROS.
//
// Parameters are a map from dotted names to bool, int64, float64, string or a
// slice of one of these. An empty list leaves its parameter unset.
//
// It differs from rcl in four ways, each on purpose:
//   - a list may mix integers and doubles, and is then a []float64;
//   - a parameter set twice takes the later value even if the types differ;
//   - a list of maps is refused;
//   - a file whose sections are all for other nodes is refused.
package rosparam

// Limits on a parameter file. YAML aliases are refused, as they are by rcl.
const (
	MaxFileSize   = 2 << 20 // bytes
	MaxDepth      = 32      // nested maps
	MaxNameLength = 255     // bytes in a dotted parameter name or a node key
)
