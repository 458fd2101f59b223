package frames

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestResolver(t *testing.T) {
	var r Resolver
	r.SetFrameNames("/odom", "base_link")
	r.SetPose(100*time.Second, Transform{r3.Vec{X: 3, Z: 2}, YawRotation(math.Pi / 2)})
	mustAdd(t, &r.Buffer, "map", "odom", time.Hour, translateX(5), false) // on another clock
	mustAdd(t, &r.Buffer, "map", "pad", 0, translateX(1), true)
	mustAdd(t, &r.Buffer, "base_link", "camera", 0, translateX(0.5), true)
	mustAdd(t, &r.Buffer, "odom", "truck", 99*time.Second, translateX(10), false)
	mustAdd(t, &r.Buffer, "odom", "truck", 100*time.Second, translateX(20), false)
	for _, c := range []struct {
		frame      string
		stamp      time.Duration
		expected   r3.Vec // of the point 1 m along the frame's x
		worldFixed bool
	}{
		{"", 0, r3.Vec{X: 1}, true},
		{"map", time.Second, r3.Vec{X: -4}, true},
		{"pad", 0, r3.Vec{X: -3}, true},
		{"base_link", 0, r3.Vec{X: 3, Y: 1, Z: 2}, false},
		{"camera", 0, r3.Vec{X: 3, Y: 1.5, Z: 2}, false},
		{"truck", 0, r3.Vec{X: 21}, false},
		{"truck", 99500 * time.Millisecond, r3.Vec{X: 16}, false},
	} {
		transform, err := r.Resolve(c.frame, c.stamp)
		if err != nil || r.IsWorldFixed(c.frame) != c.worldFixed {
			t.Fatalf("%q: error %v, world-fixed %v", c.frame, err, r.IsWorldFixed(c.frame))
		}
		assertNear(t, transform.TransformPoint(r3.Vec{X: 1}), c.expected)
	}
	if _, err := r.Resolve("world", 0); err == nil {
		t.Error("resolved a frame that TF does not have")
	}
	if r.SetFrameNames("", ""); !r.IsWorldFrame("world") || r.IsWorldFrame("map") {
		t.Error("without frame names, expected world to be the odometry frame, and map to be transformed")
	}
}

// Some visual odometry publishes the body as the root of the tree. A goal that followed it would run away.
func TestBodyAsAncestorIsNotWorldFixed(t *testing.T) {
	var r Resolver
	mustAdd(t, &r.Buffer, "base_link", "odom", 0, translateX(1), false)
	if r.IsWorldFixed("base_link") {
		t.Error("base_link is world-fixed")
	}
}
