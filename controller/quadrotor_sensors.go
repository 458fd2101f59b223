package controller

import (
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/fusion"
	"github.com/prodr/prodr/internal/linalg"
)

// IMU is one sample of an inertial measurement unit: a Stamp on the odometry's clock, and SpecificForce
// (m/s², +9.81 on z at rest) and AngularVelocity (rad/s) in the body frame, x forward, y left, z up.
type IMU = fusion.IMU

// UpdateIMU takes an IMU sample, best before the odometry of the same stamp. An IMU is optional, and its
// samples are used only while they improve the prediction of the odometry. It returns false, and changes
// nothing, if the sample is not finite or exceeds 30 g.
func (q *Quadrotor) UpdateIMU(sample IMU) bool {
	const maxSpecificForce = 30 * Gravity
	if !(r3.Norm2(sample.SpecificForce) <= maxSpecificForce*maxSpecificForce) || !linalg.IsValidVec(sample.AngularVelocity) {
		return false
	}
	q.sensors.imu.Push(sample)
	q.sensors.latestIMU = sample
	return true
}

// GetLatestIMU returns the last sample that [Quadrotor.UpdateIMU] accepted, or the zero value.
func (q *Quadrotor) GetLatestIMU() IMU { return q.sensors.latestIMU }

// sensorStage is the state of the stage between the time gate and the position loop.
type sensorStage struct {
	imu       fusion.IMUQueue
	latestIMU IMU
	filter    fusion.Filter
	estimate  fusion.Estimate // from the last sample

	// lift is the vertical acceleration that an autopilot is expected to deliver by now, m/s².
	lift float64
}

// sampleTiming is the spacing of the odometry, in seconds.
type sampleTiming struct {
	interval, meanInterval float64
	// afterGap says that no filter may integrate over the interval.
	afterGap bool
	// afterClockStep says that the gap is a step of the source's clock, across which the samples kept arriving.
	afterClockStep bool
}

func (q *Quadrotor) getSampleTiming(o *Odometry, clockReset bool) sampleTiming {
	const maxIntervalRatio, minGap = 4, 0.05
	t := sampleTiming{interval: (o.Stamp - q.previous.Stamp).Seconds(), meanInterval: q.loop.timeGate.SampleInterval().Seconds()}
	t.afterClockStep = clockReset
	if !q.hasOdometry {
		t.interval = q.loop.timeGate.Period.Seconds()
	}
	if t.meanInterval == 0 {
		t.meanInterval = t.interval
	}
	if t.afterGap = !q.hasOdometry || clockReset || t.interval > max(maxIntervalRatio*t.meanInterval, minGap); t.afterGap {
		t.interval = t.meanInterval
	}
	return t
}

// IsVelocityRejected reports whether the odometry's velocity contradicts its position, as one does that is
// left at zero or is in the wrong frame. The velocity is then estimated from the position.
func (q *Quadrotor) IsVelocityRejected() bool { return q.sensors.filter.IsVelocityRejected() }

// fuseSensors runs the attitude loop's observers and the position filter. It fills in the velocities that
// the odometry lacks, and leaves the rest of it unchanged. stamp is the odometry's, on its source's clock.
func (q *Quadrotor) fuseSensors(o *Odometry, stamp time.Duration, timing sampleTiming) {
	s := &q.sensors
	imu, hasIMU := s.imu.PopMean(stamp)
	if o.NoVelocity || o.AngularVelocity == (r3.Vec{}) {
		if o.AngularVelocity = imu.AngularVelocity; !hasIMU && !timing.afterGap && !o.Jumped {
			o.AngularVelocity = fusion.EstimateBodyRate(q.previous.AngularVelocity, q.previous.Orientation, o.Orientation, timing.interval)
		}
	}
	sample := fusion.Sample{
		Interval: timing.interval, Position: o.Position, Velocity: o.Velocity, HasVelocity: !o.NoVelocity,
		Orientation: o.Orientation, SpecificForce: imu.SpecificForce, HasSpecificForce: hasIMU,
	}
	if tracker := q.output.tracker; tracker != nil {
		if timing.afterGap {
			tracker.Reset()
		}
		tracker.Observe(*o, timing.interval, timing.meanInterval, !q.actuation.Grounded)
		sample.Orientation, sample.SpecificThrust = tracker.Orientation(), tracker.SpecificThrust()
	} else {
		sample.SpecificThrust = q.modelAutopilotThrust(o, timing.interval)
	}
	if timing.afterGap || o.Jumped {
		s.filter.Reset()
	}
	if s.estimate = s.filter.Update(sample); o.NoVelocity || q.IsVelocityRejected() {
		o.Velocity = s.estimate.Velocity
	}
}

// modelAutopilotThrust returns the thrust per unit mass of an autopilot that follows the vertical command.
func (q *Quadrotor) modelAutopilotThrust(o *Odometry, dt float64) float64 {
	command, actuator := q.last.Acceleration.Z, q.Design().Problem.Actuators[2]
	if q.controller.standby || q.phases.Passive || q.actuation.Grounded {
		command = 0
	}
	q.sensors.lift += dt/(dt+actuator.Lag+actuator.Delay)*(command-q.sensors.lift) + linalg.SubnormalGuard
	return (Gravity + q.sensors.lift) / max(getThrustAxis(o).Z, 0.5)
}

func getThrustAxis(o *Odometry) r3.Vec { return r3.Rotation(o.Orientation).Rotate(r3.Vec{Z: 1}) }
