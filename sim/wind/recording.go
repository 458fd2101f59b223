package wind

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/table"
)

// Limits on wind.
const (
	MaxSamples = 5_000_000 // rows of a file: 69 hours at 20 Hz
	MaxSpeed   = 100.0     // m/s; more is a logger's code for a missing value, such as -9999
)

// A Recording is measured wind, interpolated between its samples. At its end it plays backwards, and so
// on, which keeps a longer flight's wind free of jumps.
type Recording struct {
	Path  string
	Scale float64 // multiplies the velocities
	Skip  float64 // seconds of the file that are played before the flight's start

	times      []float64 // from 0, increasing
	velocities []r3.Vec
}

// ReadFile reads a table with the columns t (s, increasing, from any origin) and wx, wy and wz (m/s).
func ReadFile(path string) (_ *Recording, err error) {
	names := []string{"t", "wx", "wy", "wz"}
	rows, err := table.Open(path, names...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	columns, err := rows.Columns(names...)
	if err != nil {
		return nil, err
	}
	r := &Recording{Path: path, Scale: 1}
	var row [4]float64
	for rows.Next() {
		if err := rows.Vector(row[:], columns); err != nil {
			return nil, err
		}
		if err := r.add(row[0], r3.Vec{X: row[1], Y: row[2], Z: row[3]}); err != nil {
			return nil, rows.Errorf("%w", err)
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if len(r.times) == 0 {
		return nil, fmt.Errorf("%s has a header but no rows", path)
	}
	origin := r.times[0]
	for i := range r.times {
		r.times[i] -= origin
	}
	return r, nil
}

func (r *Recording) add(t float64, v r3.Vec) error {
	switch n := len(r.times); {
	case n == MaxSamples:
		return fmt.Errorf("more than the limit of %d rows", MaxSamples)
	case n > 0 && t <= r.times[n-1]:
		return fmt.Errorf("t must increase, but %v follows %v", t, r.times[n-1])
	case math.Abs(t) > 1e11:
		return fmt.Errorf("t is %v, which cannot be seconds", t)
	case r3.Norm2(v) > MaxSpeed*MaxSpeed:
		return fmt.Errorf("a wind of %.4g m/s exceeds the limit of %v m/s", r3.Norm(v), MaxSpeed)
	}
	r.times, r.velocities = append(r.times, t), append(r.velocities, v)
	return nil
}

// Duration is the time from the first sample to the last, in seconds.
func (r *Recording) Duration() float64 { return r.times[len(r.times)-1] }

// Start implements Model. The seed has no effect.
func (r *Recording) Start(uint64) Wind { return r.at }

func (r *Recording) at(t float64) r3.Vec {
	length := r.Duration()
	if t = max(t, 0) + r.Skip; t > length && length > 0 {
		t = math.Abs(math.Remainder(t, 2*length))
	}
	i, exact := slices.BinarySearch(r.times, min(t, length))
	v := r.velocities[i]
	if !exact {
		v = lerp(r.velocities[i-1], v, (t-r.times[i-1])/(r.times[i]-r.times[i-1]))
	}
	return r3.Scale(r.Scale, v)
}
