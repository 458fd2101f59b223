package flightlog

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/multirotor"
)

func toVector(entries []float64) r3.Vec { return r3.Vec{X: entries[0], Y: entries[1], Z: entries[2]} }

func storeVector(dst []float64, v r3.Vec) { dst[0], dst[1], dst[2] = v.X, v.Y, v.Z }

// toRotation converts a quaternion (w, x, y, z) or Euler angles (roll, pitch, yaw in rad, applied
// about z, then y, then x). A zero quaternion gives NaN.
func toRotation(attitude []float64) r3.Rotation {
	if len(attitude) == 4 {
		return r3.Rotation(frames.Normalize(quat.Number{Real: attitude[0], Imag: attitude[1], Jmag: attitude[2], Kmag: attitude[3]}))
	}
	roll, pitch := r3.NewRotation(attitude[0], r3.Vec{X: 1}), r3.NewRotation(attitude[1], r3.Vec{Y: 1})
	return r3.Rotation(quat.Mul(frames.YawRotation(attitude[2]), quat.Mul(quat.Number(pitch), quat.Number(roll))))
}

// convention is the pair of world and body frames that a source uses.
type convention bool

const (
	enu convention = false // with an FLU body
	ned convention = true  // with an FRD body
)

// listAccelerationNames names a command that is derived from other fields, after its conversion to ENU.
func (c convention) listAccelerationNames() []string {
	if c == ned {
		return []string{"acceleration east", "acceleration north", "acceleration up"}
	}
	return listXYZ("acceleration ")
}

// listStateNames names a state whose fields are x, y, z, vx, vy and vz, after its conversion to ENU.
func (c convention) listStateNames() []string {
	if c == ned {
		return []string{"y (east)", "x (north)", "-z (up)", "vy (east)", "vx (north)", "-vz (up)"}
	}
	return append(listXYZ(""), listXYZ("v")...)
}

// convertVectors converts to ENU, in place, each consecutive three entries.
func (c convention) convertVectors(entries []float64) {
	for ; c == ned && len(entries) >= 3; entries = entries[3:] {
		storeVector(entries, frames.NEDToENU(toVector(entries)))
	}
}

// convertSignal converts to ENU a signal of one or more world vectors.
func (c convention) convertSignal(s signal) signal {
	if c == enu {
		return s
	}
	return s.mapSamples(len(s.columns), func(dst []float64, _ float64, sample []float64) {
		copy(dst, sample)
		c.convertVectors(dst)
	})
}

// storeThrustAxis stores in dst the direction of thrust, in ENU, at an attitude as for toRotation.
func (c convention) storeThrustAxis(dst, attitude []float64) {
	up := r3.Vec{Z: 1}
	if c == ned {
		up = frames.FLUToFRD(up)
	}
	storeVector(dst, toRotation(attitude).Rotate(up))
	c.convertVectors(dst[:3])
}

// computeThrustAxis converts a signal of attitudes to the directions of thrust in ENU.
func (c convention) computeThrustAxis(attitude signal) signal {
	return attitude.mapSamples(3, func(dst []float64, _ float64, sample []float64) { c.storeThrustAxis(dst, sample) }).dropInvalid()
}

// computeAcceleration converts an accelerometer's signal to acceleration in ENU without gravity,
// averaged down to at most about 100 Hz. attitude is a signal of quaternions.
func (c convention) computeAcceleration(specificForce, attitude signal) signal {
	if specificForce.isEmpty() || attitude.isEmpty() {
		return signal{}
	}
	var previous [4]float64
	continuous := attitude.mapSamples(4, func(dst []float64, _ float64, q []float64) {
		sign := math.Copysign(1, q[0]*previous[0]+q[1]*previous[1]+q[2]*previous[2]+q[3]*previous[3]) // q and -q are one attitude
		for i := range dst {
			dst[i] = sign * q[i]
		}
		copy(previous[:], dst)
	})
	world := stackSignals(specificForce, continuous).mapSamples(3, func(dst []float64, _ float64, sample []float64) {
		storeVector(dst, toRotation(sample[3:]).Rotate(toVector(sample)))
		c.convertVectors(dst)
		dst[2] -= multirotor.Gravity
	})
	return averageBlocks(world.dropInvalid(), 0.01)
}

// averageBlocks replaces each block of samples that spans about period seconds by its mean.
func averageBlocks(s signal, period float64) signal {
	interval, maxGap := s.computeInterval(), s.computeMaxGap()
	if interval == 0 || interval >= 0.99*period {
		return s
	}
	size := int(min(math.Ceil(0.99*period/interval), float64(len(s.time))))
	sources := append(slices.Clone(s.columns), s.time)
	means := make([][]float64, len(sources))
	for start := 0; start+size <= len(s.time); start += size {
		if s.time[start+size-1]-s.time[start] > maxGap {
			continue
		}
		for i, source := range sources {
			var sum float64
			for _, value := range source[start : start+size] {
				sum += value - source[start] // relative, because times since 1970 would lose precision
			}
			means[i] = append(means[i], source[start]+sum/float64(size))
		}
	}
	return signal{means[len(s.columns)], means[:len(s.columns)]}
}

// computeThrustVector multiplies a signal of one thrust value by a signal of directions, at the
// times of the faster of the two.
func computeThrustVector(thrust, axis signal) signal {
	stacked, thrustIndex, axisIndex := stackSignals(thrust, axis), 0, 1
	if len(axis.time) > len(thrust.time) {
		stacked, thrustIndex, axisIndex = stackSignals(axis, thrust), 3, 0
	}
	return stacked.mapSamples(3, func(dst []float64, _ float64, sample []float64) {
		storeVector(dst, r3.Scale(sample[thrustIndex], r3.Unit(toVector(sample[axisIndex:]))))
	}).dropInvalid()
}

// convertThrustToAcceleration replaces commands that are thrust vectors, in any unit and of either
// sign, by accelerations without gravity. The hover thrust is the median vertical thrust in the air.
func (l *Log) convertThrustToAcceleration() error {
	const clearance = 0.3 // m above the lowest height
	lowest := math.Inf(1)
	for _, row := range l.Rows {
		if row.State != nil {
			lowest = min(lowest, row.State[2])
		}
	}
	var high, all []float64
	for _, row := range l.Rows {
		if row.State != nil && !row.Grounded && math.Abs(row.Command[2]) > 0 {
			if all = append(all, row.Command[2]); row.State[2] > lowest+clearance {
				high = append(high, row.Command[2])
			}
		}
	}
	if len(high) > len(all)/20 {
		all = high
	}
	hoverThrust := linalg.SortAndGetMedian(all)
	if math.Abs(hoverThrust) < 1/linalg.MaxMagnitude {
		return errNoThrust
	}
	for _, row := range l.Rows {
		storeVector(row.Command, r3.Sub(r3.Scale(multirotor.Gravity/hoverThrust, toVector(row.Command)), r3.Vec{Z: multirotor.Gravity}))
	}
	l.Rows = slices.DeleteFunc(l.Rows, func(row Row) bool { return slices.ContainsFunc(row.Command, isInvalid) })
	l.addNote("The command is the acceleration that attitude and thrust ask for, with a hover thrust of %.3g (the median in the air).", math.Abs(hoverThrust))
	return nil
}

// toSeries converts a signal of three entries.
func toSeries(s signal) Series {
	if s.isEmpty() {
		return Series{}
	}
	series := Series{Time: s.time, Values: make([][3]float64, len(s.time))}
	for k := range series.Values {
		s.copySample(series.Values[k][:], k)
	}
	return series
}
