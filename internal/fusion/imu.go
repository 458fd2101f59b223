package fusion

import (
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/frames"
)

// IMU is one sample of an inertial measurement unit, in the body frame: x forward, y left, z up.
type IMU struct {
	Stamp           time.Duration // on the odometry's clock
	SpecificForce   r3.Vec        // m/s²; z is +9.81 at rest
	AngularVelocity r3.Vec        // rad/s
}

const (
	// imuQueueLength holds the samples of an IMU at 1 kHz that is 0.25 s ahead of the odometry.
	imuQueueLength = 256
	// maxIMUAge is the age beyond which a sample is discarded.
	maxIMUAge = 50 * time.Millisecond
	// maxIMULead is how far a stamp may be ahead of the odometry before it is taken to be on another clock.
	maxIMULead = time.Second
)

// An IMUQueue holds samples until the odometry reaches their stamps. When it is full, the oldest is dropped.
type IMUQueue struct {
	samples       [imuQueueLength]IMU // ring buffer
	oldest, count int
}

// Push appends a sample.
func (q *IMUQueue) Push(sample IMU) {
	q.samples[(q.oldest+q.count)%imuQueueLength] = sample
	if q.count++; q.count > imuQueueLength {
		q.dropOldest()
	}
}

func (q *IMUQueue) dropOldest() { q.oldest, q.count = (q.oldest+1)%imuQueueLength, q.count-1 }

// PopMean removes the samples up to a stamp, and returns the mean of the recent ones, if there are any.
func (q *IMUQueue) PopMean(stamp time.Duration) (mean IMU, ok bool) {
	const tolerance = 500 * time.Microsecond
	count := 0.0
	for ; q.count > 0; q.dropOldest() {
		sample := &q.samples[q.oldest]
		if lead := sample.Stamp - stamp; lead > tolerance && lead <= maxIMULead {
			break
		} else if lead <= tolerance && lead >= -maxIMUAge {
			count++
			mean.SpecificForce = r3.Add(mean.SpecificForce, sample.SpecificForce)
			mean.AngularVelocity = r3.Add(mean.AngularVelocity, sample.AngularVelocity)
		}
	}
	if count == 0 {
		return IMU{}, false
	}
	return IMU{stamp, r3.Scale(1/count, mean.SpecificForce), r3.Scale(1/count, mean.AngularVelocity)}, true
}

// EstimateBodyRate returns the body rate, in rad/s, for odometry that has none. It moves the previous
// estimate towards the rotation between two orientations that are dt seconds apart.
func EstimateBodyRate(previous r3.Vec, from, to quat.Number, dt float64) r3.Vec {
	const timeConstant = 0.012 // s
	rate := r3.Scale(1/dt, frames.RotationVector(quat.Mul(quat.Conj(from), to)))
	return r3.Add(previous, r3.Scale(dt/(dt+timeConstant), r3.Sub(rate, previous)))
}
