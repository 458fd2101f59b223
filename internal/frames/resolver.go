package frames

import (
	"cmp"
	"time"
)

// The frame names of REP 105, which stand in for those that odometry leaves empty.
const (
	DefaultWorldFrame = "odom"
	DefaultBodyFrame  = "base_link"
)

// Resolver expresses frames in a vehicle's odometry frame, from TF and from the odometry itself.
type Resolver struct {
	Buffer TransformBuffer

	world, body string // as the odometry names them; either may be empty
	stamp       time.Duration
	pose        Transform // of the body in the world
	hasOdometry bool
}

// SetFrameNames sets the odometry's frame and its child frame.
func (r *Resolver) SetFrameNames(world, body string) {
	r.world, r.body = CanonicalName(world), CanonicalName(body)
}

// SetPose sets the body's pose in the odometry frame, at stamp.
func (r *Resolver) SetPose(stamp time.Duration, pose Transform) {
	r.stamp, r.pose, r.hasOdometry = stamp, pose, true
}

// Pose returns the body's newest pose, and whether there is one.
func (r *Resolver) Pose() (Transform, bool) { return r.pose, r.hasOdometry }

// WorldFrame returns the name of the odometry frame.
func (r *Resolver) WorldFrame() string { return cmp.Or(r.world, DefaultWorldFrame) }

func (r *Resolver) getBodyFrame() string { return cmp.Or(r.body, DefaultBodyFrame) }

// IsWorldFrame reports whether frame is the odometry frame. So is an empty name and, if the odometry
// names no frame, map or world unless TF relates it to odom.
func (r *Resolver) IsWorldFrame(frame string) bool {
	frame = CanonicalName(frame)
	if r.world == "" && (frame == "map" || frame == "world") {
		_, connected := r.Buffer.findCommonAncestor(frame, DefaultWorldFrame)
		return !connected
	}
	return frame == "" || frame == r.WorldFrame()
}

// IsBodyFrame reports whether frame is the odometry's child frame.
func (r *Resolver) IsBodyFrame(frame string) bool {
	return CanonicalName(frame) == r.getBodyFrame() && !r.IsWorldFrame(frame)
}

// IsWorldFixed reports whether frame is the odometry frame, one of its ancestors such as map, or rigidly
// attached to one. A change of such a frame's transform is a correction of the localisation, and not motion.
func (r *Resolver) IsWorldFixed(frame string) bool {
	root := r.Buffer.FindStaticRoot(frame)
	return r.IsWorldFrame(frame) || r.Buffer.IsAncestor(root, r.WorldFrame()) && root != r.Buffer.FindStaticRoot(r.getBodyFrame())
}

// ResolveInBody returns the newest pose of a sensor's frame in the body frame. An empty name is the body frame.
func (r *Resolver) ResolveInBody(frame string) (Transform, error) {
	return r.Buffer.Lookup(r.getBodyFrame(), cmp.Or(frame, r.getBodyFrame()), Latest)
}

// Resolve returns the pose of frame in the odometry frame. A world-fixed frame uses the newest transforms.
// A moving frame uses those at stamp, or at the newest odometry if stamp is zero or later than that.
func (r *Resolver) Resolve(frame string, stamp time.Duration) (Transform, error) {
	if r.IsWorldFrame(frame) {
		return Identity(), nil
	}
	if r.IsWorldFixed(frame) {
		return r.Buffer.Lookup(r.WorldFrame(), frame, Latest)
	}
	if stamp == 0 || stamp > r.stamp {
		stamp = r.stamp
	}
	transform, err := r.Buffer.Lookup(r.WorldFrame(), frame, stamp)
	if err == nil && stamp < r.stamp {
		return transform, nil
	}
	// The odometry is newer than TF's copy of it, and TF may have none.
	if r.Buffer.FindStaticRoot(frame) == r.Buffer.FindStaticRoot(r.getBodyFrame()) || err != nil {
		if inBody, bodyErr := r.Buffer.Lookup(r.getBodyFrame(), frame, stamp); bodyErr == nil && r.hasOdometry {
			return r.pose.Compose(inBody), nil
		}
	}
	return transform, err
}
