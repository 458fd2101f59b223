// Package trajectory turns waypoints into a reference state at any time, and bounds the
// speed at which a distant reference is approached.
package trajectory

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

// Waypoint is where a quadrotor should be at a time.
type Waypoint struct {
	Stamp        time.Duration // on the odometry's clock
	Position     r3.Vec        // m
	Velocity     r3.Vec        // m/s
	Acceleration r3.Vec        // m/s²; read only beyond the last waypoint
	Yaw          float64       // rad

	// NoVelocity says that Velocity was not given, and is to follow from the
	// neighbouring waypoints.
	NoVelocity bool
	// NoYaw says that Yaw was not given, and that the heading before it is kept.
	NoYaw bool
}

// MaxWaypoints is the length of the longest trajectory.
const MaxWaypoints = 100_000

// extrapolationSeconds is how long a trajectory with a nonzero final velocity is continued.
// That joins a stream of single setpoints, and stops the vehicle if the stream does.
const extrapolationSeconds = 0.5

// Trajectory is waypoints in order of time, joined by cubics.
type Trajectory []Waypoint

// IsValid reports whether there are 1 to [MaxWaypoints] points, finite and in order of time.
func IsValid(points []Waypoint) bool {
	for i, p := range points {
		if !linalg.IsValidVec(p.Position) || !linalg.IsValidVec(p.Velocity) || !linalg.IsValidVec(p.Acceleration) || !linalg.IsValid([]float64{p.Yaw}, 1) ||
			(i > 0 && p.Stamp <= points[i-1].Stamp) {
			return false
		}
	}
	return len(points) > 0 && len(points) <= MaxWaypoints
}

// Complete fills in what the waypoints leave out. A velocity is the slope between the
// neighbours, or zero at either end. A yaw is the previous one, starting from yaw.
func (t Trajectory) Complete(yaw float64) {
	for i := range t {
		if t[i].NoYaw {
			t[i].Yaw = yaw
		}
		yaw = t[i].Yaw
		if !t[i].NoVelocity {
			continue
		}
		t[i].Velocity = r3.Vec{}
		if i > 0 && i < len(t)-1 {
			t[i].Velocity = r3.Scale(1/(t[i+1].Stamp-t[i-1].Stamp).Seconds(), r3.Sub(t[i+1].Position, t[i-1].Position))
		}
	}
}

// maxStartDelay is how far ahead a trajectory may start. A later one is presumably on another clock.
const maxStartDelay = time.Minute

// The errors that [Trajectory.CheckTimes] wraps.
var (
	ErrExpired      = errors.New("it has expired, or is stamped on another clock")
	ErrDistantStart = errors.New("it is over a minute ahead, or is stamped on another clock")
)

// CheckTimes returns an error if the trajectory has expired at now, or is on another clock.
func (t Trajectory) CheckTimes(now time.Duration) error {
	if end := t[len(t)-1].Stamp; (now - end).Seconds() > extrapolationSeconds {
		return fmt.Errorf("%w: it ends at %.3f s, and the odometry is at %.3f s", ErrExpired, end.Seconds(), now.Seconds())
	}
	if start := t[0].Stamp; start-now > maxStartDelay {
		return fmt.Errorf("%w: it starts at %.3f s, and the odometry is at %.3f s", ErrDistantStart, start.Seconds(), now.Seconds())
	}
	return nil
}

// Delay adds d to every stamp.
func (t Trajectory) Delay(d time.Duration) {
	for i := range t {
		t[i].Stamp += d
	}
}

// indexAfter returns the index of the first waypoint later than stamp.
func (t Trajectory) indexAfter(stamp time.Duration) int {
	return sort.Search(len(t), func(i int) bool { return t[i].Stamp > stamp })
}

// HasEnded reports whether the reference is constant from stamp on.
func (t Trajectory) HasEnded(stamp time.Duration) bool {
	last := t[len(t)-1]
	if last.Velocity == (r3.Vec{}) && last.Acceleration == (r3.Vec{}) {
		return stamp >= last.Stamp || len(t) == 1
	}
	return (stamp - last.Stamp).Seconds() >= extrapolationSeconds
}

// Evaluate returns the reference's position and velocity at stamp.
func (t Trajectory) Evaluate(stamp time.Duration) (point Point) {
	next := t.indexAfter(stamp)
	if next == 0 || next == len(t) {
		p := &t[max(next-1, 0)]
		elapsed := (stamp - p.Stamp).Seconds()
		s := linalg.Clamp(elapsed, -extrapolationSeconds, extrapolationSeconds)
		velocity := r3.Add(p.Velocity, r3.Scale(s, p.Acceleration))
		position := r3.Add(p.Position, r3.Scale(s/2, r3.Add(p.Velocity, velocity)))
		if math.Abs(elapsed) >= extrapolationSeconds {
			velocity = r3.Vec{}
		}
		return Point{position, velocity}
	}
	from, to := &t[next-1], &t[next]
	nanoseconds := float64(to.Stamp - from.Stamp)
	span, s := nanoseconds/float64(time.Second), float64(stamp-from.Stamp)/nanoseconds
	slope := r3.Scale(1/span, r3.Sub(to.Position, from.Position))
	blend := func(a, b, c float64) r3.Vec {
		return r3.Add(r3.Scale(a, slope), r3.Add(r3.Scale(b, from.Velocity), r3.Scale(c, to.Velocity)))
	}
	point.Position = r3.Add(from.Position, r3.Scale(span, blend(s*s*(3-2*s), s*(1-s)*(1-s), s*s*(s-1))))
	point.Velocity = blend(6*s*(1-s), (1-s)*(1-3*s), s*(3*s-2))
	return point
}

// EvaluateYaw returns the reference's heading at stamp.
func (t Trajectory) EvaluateYaw(stamp time.Duration) float64 {
	next := t.indexAfter(stamp)
	if next == 0 || next == len(t) {
		return t[max(next-1, 0)].Yaw
	}
	from, to := &t[next-1], &t[next]
	return from.Yaw + (stamp-from.Stamp).Seconds()/(to.Stamp-from.Stamp).Seconds()*math.Remainder(to.Yaw-from.Yaw, 2*math.Pi)
}

// PutState writes a position and a velocity into the six entries of x.
func PutState(x []float64, position, velocity r3.Vec) {
	x[0], x[1], x[2], x[3], x[4], x[5] = position.X, position.Y, position.Z, velocity.X, velocity.Y, velocity.Z
}
