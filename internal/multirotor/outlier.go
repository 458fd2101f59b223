package multirotor

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

const (
	// A sample is an outlier if it differs from the prediction by more than a tolerance, plus a rate
	// times the interval, plus noiseFactor times the mean difference.
	positionTolerance     = 0.05 // m
	positionToleranceRate = 2    // m/s
	velocityTolerance     = 0.3  // m/s
	velocityToleranceRate = 3 * Gravity
	noiseFactor           = 4
	noiseSampleCount      = 50

	// A run of outliers that agree with each other is a jump of the estimator once it reaches either limit.
	maxRunCount    = 6
	maxRunDuration = 0.1 // s
	// No prediction is trusted for longer, whatever the outliers are.
	maxExtrapolationTime = 1 // s

	differencingTimeConstant = 0.05 // s
)

// OutlierGate tests odometry for kinematic consistency. It uses no model of the vehicle, since none
// holds during contact. A short run of inconsistent samples is replaced by extrapolation, and a
// longer one is a jump of the estimator.
type OutlierGate struct {
	Jump r3.Vec // of the position, at the last sample that had Jumped set
	// StartRefuted says that this jump came so early that the samples before it were the outliers.
	StartRefuted bool

	sampleCount        int
	goodCount          int     // of samples since the start, or since it was refuted
	position, velocity r3.Vec  // of the last good sample
	drift              r3.Vec  // the velocity that predicts the position: measured, or else differenced
	elapsed            float64 // s since the last good sample
	outliers           outlierRun

	positionNoise, velocityNoise float64
}

// outlierRun describes the outliers since the last good sample. Times count from that sample.
type outlierRun struct {
	firstTime float64 // s; 0 without outliers
	startTime float64 // s, of the latest outliers that agree with each other
	count     int     // of those
	last      outlier
}

type outlier struct {
	time                           float64
	position, velocity, innovation r3.Vec
}

// add takes an outlier, the velocity that should explain its position, and the tolerances for agreement. It reports
// whether the run is now a jump, which it is at the latest when it outnumbers the goodCount samples before it.
func (r *outlierRun) add(o outlier, drift r3.Vec, maxPositionError, maxVelocityError float64, goodCount int) bool {
	if r.count == 0 {
		r.firstTime = o.time
	}
	positionError := r3.Sub(r3.Sub(o.position, r.last.position), r3.Scale(o.time-r.last.time, drift))
	if r.count == 0 || r3.Norm(positionError) > maxPositionError || r3.Norm(r3.Sub(o.velocity, r.last.velocity)) > maxVelocityError {
		r.startTime, r.count = o.time, 0
	}
	r.count++
	r.last = o
	return r.count > min(maxRunCount, goodCount) || o.time-r.startTime >= maxRunDuration || o.time-r.firstTime >= maxExtrapolationTime
}

// IsExtrapolating reports whether the last sample was an outlier.
func (g *OutlierGate) IsExtrapolating() bool { return g.outliers.count > 0 }

// Filter takes normalised odometry, dt seconds after the previous sample. It replaces an outlier's
// position and velocity, or sets o.Jumped if the outliers persist. It returns true for the first good
// sample after outliers.
func (g *OutlierGate) Filter(dt float64, o *Odometry) (spikeEnded bool) {
	g.elapsed += dt
	measuresVelocity, meanVelocity := o.Velocity != r3.Vec{}, g.drift
	velocityError := math.Sqrt(r3.Norm2(r3.Sub(o.Velocity, g.velocity)))
	maxVelocityError := velocityTolerance + velocityToleranceRate*g.elapsed + noiseFactor*g.velocityNoise
	if measuresVelocity && velocityError < maxVelocityError {
		meanVelocity = r3.Scale(0.5, r3.Add(g.drift, o.Velocity))
	}
	displacement := r3.Sub(o.Position, g.position)
	innovation := r3.Sub(displacement, r3.Scale(g.elapsed, meanVelocity))
	positionError := math.Sqrt(r3.Norm2(innovation))
	maxPositionError := positionTolerance + positionToleranceRate*g.elapsed + noiseFactor*g.positionNoise
	if g.sampleCount++; g.sampleCount > 1 {
		gain := 1 / float64(min(g.sampleCount-1, noiseSampleCount))
		g.positionNoise += gain*(min(positionError, maxPositionError/2)-g.positionNoise) + linalg.SubnormalGuard
		g.velocityNoise += gain*(min(velocityError, maxVelocityError/2)-g.velocityNoise) + linalg.SubnormalGuard
	}
	// A tolerance that kept growing would let an offset that was rejected in, unnoticed.
	if g.outliers.count > 0 && positionError > positionTolerance && r3.Norm(r3.Sub(innovation, g.outliers.last.innovation)) < positionError/4 {
		maxPositionError = min(maxPositionError, positionError/2)
	}
	consistent := positionError < maxPositionError && velocityError < maxVelocityError
	// A position that its own velocity explains is right. The last good velocity may be a spike that a gap hid.
	positionValid := positionError < maxPositionError || r3.Norm(r3.Sub(displacement, r3.Scale(g.elapsed, o.Velocity))) < maxPositionError
	switch {
	case g.sampleCount == 1:
	case o.Jumped:
		g.Jump, g.StartRefuted = innovation, false
	case consistent && !measuresVelocity:
		g.drift = r3.Add(g.drift, r3.Scale(1/(g.elapsed+differencingTimeConstant), innovation))
	case consistent:
	case g.outliers.add(outlier{g.elapsed, o.Position, o.Velocity, innovation}, cmp.Or(o.Velocity, g.drift), maxPositionError, maxVelocityError, g.goodCount):
		if g.StartRefuted = g.outliers.count > g.goodCount; g.StartRefuted {
			g.goodCount = g.outliers.count - 1
		}
		if o.Jumped, g.Jump = true, innovation; positionValid {
			g.Jump = r3.Vec{}
		}
	default:
		if !positionValid {
			o.Position = r3.Add(g.position, r3.Scale(g.elapsed, meanVelocity))
		}
		if velocityError >= maxVelocityError {
			o.Velocity = g.velocity
		}
		return false
	}
	if measuresVelocity {
		g.drift = o.Velocity
	}
	g.goodCount++
	spikeEnded = g.outliers.count > 0 && !o.Jumped
	g.position, g.velocity, g.elapsed, g.outliers = o.Position, o.Velocity, 0, outlierRun{}
	return spikeEnded
}
