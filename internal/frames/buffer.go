package frames

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// Limits of a [TransformBuffer], which hold its memory under 20 MB.
const (
	MaxFrames     = 512 // past it, the least recently updated frame is evicted, dynamic frames first
	MaxNameLength = 255 // bytes
	MaxDepth      = 64  // transforms from a frame to the root of its tree

	// MaxAge is the length of a dynamic frame's history, and the time for which its newest sample stays valid.
	MaxAge = 10 * time.Second

	minSampleInterval = 20 * time.Millisecond // the history of a faster frame is decimated
	maxSamples        = int(MaxAge/minSampleInterval) + 2
	maxReordering     = time.Second // a sample older than the newest by more than this means that the clock was reset
)

// Latest is the stamp that selects the newest sample of every transform, whatever its age.
const Latest = time.Duration(math.MaxInt64)

// TransformBuffer stores a TF tree with a bounded history. As in tf2, a frame has one parent, and
// a leading slash in its name is ignored. The zero value is empty. It is not safe for concurrent use.
type TransformBuffer struct {
	edges       map[string]*edge // by child frame
	updateCount uint64
}

// edge is the history of one frame's pose in its parent.
type edge struct {
	parent     string
	static     bool
	samples    []sample // oldest first; never empty
	lastUpdate uint64   // the buffer's updateCount
}

type sample struct {
	stamp     time.Duration
	transform Transform
}

// CanonicalName removes the leading slash of a ROS 1 frame name.
func CanonicalName(frame string) string { return strings.TrimPrefix(frame, "/") }

// Add stores the pose of child in parent at stamp. A static transform is valid at all times.
func (b *TransformBuffer) Add(parent, child string, stamp time.Duration, transform Transform, static bool) error {
	parent, child = CanonicalName(parent), CanonicalName(child)
	if parent == "" || child == "" || parent == child || max(len(parent), len(child)) > MaxNameLength {
		return fmt.Errorf("transform from %.60q to %.60q: expected two different frame names of 1 to %d bytes", parent, child, MaxNameLength)
	}
	const normTolerance = 0.01
	if valid := r3.Norm(transform.Translation) < math.Inf(1) && math.Abs(quat.Abs(transform.Rotation)-1) < normTolerance; !valid {
		return fmt.Errorf("transform from %.60q to %.60q: expected a finite translation and a unit quaternion", parent, child)
	}
	transform.Rotation = Normalize(transform.Rotation)

	e := b.edges[child]
	if e == nil {
		e = b.insertEdge(child)
	}
	if static || e.static || e.parent != parent {
		e.samples = e.samples[:0]
	}
	b.updateCount++
	e.parent, e.static, e.lastUpdate = parent, static, b.updateCount
	e.addSample(sample{stamp, transform})
	return nil
}

func (b *TransformBuffer) insertEdge(child string) *edge {
	if b.edges == nil {
		b.edges = map[string]*edge{}
	}
	if len(b.edges) == MaxFrames {
		evicted, lowest := "", uint64(math.MaxUint64)
		for name, e := range b.edges {
			priority := e.lastUpdate
			if e.static { // it is not published again
				priority += b.updateCount
			}
			if priority < lowest {
				evicted, lowest = name, priority
			}
		}
		delete(b.edges, evicted)
	}
	b.edges[child] = new(edge)
	return b.edges[child]
}

func (e *edge) addSample(s sample) {
	switch count := len(e.samples); {
	case count == 0:
	case s.stamp < e.samples[count-1].stamp-maxReordering:
		e.samples = e.samples[:0]
	case s.stamp < e.samples[count-1].stamp:
		return
	case s.stamp == e.samples[count-1].stamp, count > 1 && e.samples[count-1].stamp-e.samples[count-2].stamp < minSampleInterval:
		e.samples = e.samples[:count-1]
	case count == maxSamples:
		e.samples = slices.Delete(e.samples, 0, 1)
	}
	e.samples = append(e.samples, s)
}

// transformAt interpolates the history. Beyond either end it holds the nearest sample, for at most MaxAge.
func (e *edge) transformAt(stamp time.Duration) (transform Transform, valid bool) {
	if stamp == Latest {
		return e.samples[len(e.samples)-1].transform, true
	}
	index, _ := slices.BinarySearchFunc(e.samples, stamp, func(s sample, t time.Duration) int { return cmp.Compare(s.stamp, t) })
	before, after := e.samples[max(index-1, 0)], e.samples[min(index, len(e.samples)-1)]
	if before.stamp == after.stamp {
		return after.transform, e.static || (stamp-after.stamp).Abs() <= MaxAge
	}
	return interpolate(before.transform, after.transform, float64(stamp-before.stamp)/float64(after.stamp-before.stamp)), true
}

// Lookup returns the pose of source in target at stamp, which maps source coordinates to target
// coordinates. It fails if no chain of transforms connects them, or if one is over [MaxAge] from stamp.
func (b *TransformBuffer) Lookup(target, source string, stamp time.Duration) (Transform, error) {
	target, source = CanonicalName(target), CanonicalName(source)
	ancestor, connected := b.findCommonAncestor(target, source)
	if !connected {
		return Transform{}, fmt.Errorf("no transform from %.60q to %.60q", source, target)
	}
	sourcePose, err := b.lookupInAncestor(ancestor, source, stamp)
	if err != nil {
		return Transform{}, err
	}
	targetPose, err := b.lookupInAncestor(ancestor, target, stamp)
	return targetPose.Inverse().Compose(sourcePose), err
}

func (b *TransformBuffer) lookupInAncestor(ancestor, frame string, stamp time.Duration) (Transform, error) {
	pose := Identity()
	for frame != ancestor {
		e := b.edges[frame]
		transform, valid := e.transformAt(stamp)
		if !valid {
			return Transform{}, fmt.Errorf("no transform from %.60q to %.60q at %.3f s; its stamps are %.3f s to %.3f s",
				frame, e.parent, stamp.Seconds(), e.samples[0].stamp.Seconds(), e.samples[len(e.samples)-1].stamp.Seconds())
		}
		pose, frame = transform.Compose(pose), e.parent
	}
	return pose, nil
}

func (b *TransformBuffer) findCommonAncestor(first, second string) (ancestor string, found bool) {
	for range MaxDepth + 1 {
		if b.IsAncestor(first, second) {
			return first, true
		}
		e := b.edges[first]
		if e == nil {
			break
		}
		first = e.parent
	}
	return "", false
}

// IsAncestor reports whether ancestor is frame itself or lies on its path to the root.
func (b *TransformBuffer) IsAncestor(ancestor, frame string) bool {
	ancestor, frame = CanonicalName(ancestor), CanonicalName(frame)
	for range MaxDepth {
		e := b.edges[frame]
		if frame == ancestor || e == nil {
			break
		}
		frame = e.parent
	}
	return frame == ancestor
}

// FindStaticRoot returns the highest frame that static transforms alone connect to frame.
// Two frames with the same static root are rigidly attached to each other.
func (b *TransformBuffer) FindStaticRoot(frame string) string {
	frame = CanonicalName(frame)
	for range MaxDepth {
		e := b.edges[frame]
		if e == nil || !e.static {
			break
		}
		frame = e.parent
	}
	return frame
}
