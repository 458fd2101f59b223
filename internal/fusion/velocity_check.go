package fusion

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	// checkTimeConstant is that of the running means of velocity, s.
	checkTimeConstant = 0.4
	// maxDisagreement is the difference from the position's rate at which a velocity is rejected, m/s. It
	// exceeds what latency, or an estimator's position corrections, cause.
	maxDisagreement = 0.6
	// minMovingSpeed is the speed above which a velocity of zero is wrong, and agreement is evidence, m/s.
	minMovingSpeed = 0.15
	// acceptanceTime is for how long a rejected velocity must agree, in motion, to be used again, s.
	acceptanceTime = 5
)

// velocityCheck detects a velocity that contradicts the position: one that is left at zero, or is in the
// wrong frame.
type velocityCheck struct {
	positionRate, disagreement r3.Vec  // running means, m/s
	rejectedFor                float64 // s of agreement that are still required
}

// update takes consecutive samples, and the standard deviation of the position's noise.
func (c *velocityCheck) update(previous, s *Sample, positionNoise float64) {
	const maxSpeed = 5 // m/s by which the two may differ before the step counts as a jump or an outlier
	rate := r3.Scale(1/s.Interval, r3.Sub(s.Position, previous.Position))
	difference := r3.Sub(rate, s.Velocity)
	if bound := maxSpeed + gateSigmas*positionNoise/s.Interval; r3.Norm2(difference) > bound*bound {
		return
	}
	gain := min(s.Interval/checkTimeConstant, 0.2)
	c.positionRate = r3.Add(c.positionRate, r3.Scale(gain, r3.Sub(rate, c.positionRate)))
	c.disagreement = r3.Add(c.disagreement, r3.Scale(gain, r3.Sub(difference, c.disagreement)))
	noise := gateSigmas * positionNoise / checkTimeConstant
	speed, disagreement := math.Sqrt(r3.Norm2(c.positionRate)), math.Sqrt(r3.Norm2(c.disagreement))
	threshold := maxDisagreement
	if s.Velocity == (r3.Vec{}) && previous.Velocity == (r3.Vec{}) {
		threshold = minMovingSpeed
	}
	switch {
	case disagreement > threshold+noise && disagreement > speed/2:
		c.rejectedFor = acceptanceTime
	case speed > minMovingSpeed+noise && disagreement < speed/4:
		c.rejectedFor = max(c.rejectedFor-s.Interval, 0)
	}
}

func (c *velocityCheck) isRejected() bool { return c.rejectedFor > 0 }
