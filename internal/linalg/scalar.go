package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// SubnormalGuard is added to a running mean that can decay for a long time. It keeps
// the mean out of the subnormal range, where floating-point arithmetic is slow.
const SubnormalGuard = 1e-140

// MaxMagnitude is the largest absolute value that [IsValid] accepts.
const MaxMagnitude = 1e15

// IsValid reports whether v has n entries, all finite and within ±[MaxMagnitude].
func IsValid(v []float64, n int) bool {
	for _, x := range v {
		if !(math.Abs(x) <= MaxMagnitude) {
			return false
		}
	}
	return len(v) == n
}

// IsValidVec is [IsValid] for a three-dimensional vector.
func IsValidVec(v r3.Vec) bool { return IsValid([]float64{v.X, v.Y, v.Z}, 3) }

// ToVec returns the first three entries of v.
func ToVec(v []float64) r3.Vec { return r3.Vec{X: v[0], Y: v[1], Z: v[2]} }

// Clamp limits x to [low, high]. A NaN passes through.
func Clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// SortAndGetMedian sorts values and returns their upper median, or 0 if there are none.
func SortAndGetMedian[T int | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
