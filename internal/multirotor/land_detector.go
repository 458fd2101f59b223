package multirotor

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Contact is a [LandDetector]'s state.
type Contact int

// The states of contact.
const (
	OnGround Contact = iota
	Airborne
	Probing // contact is suspected, and the lift is being lowered to test that
)

// MinLift is the lowest lift in flight, in m/s²: rotors that stop cannot control the attitude.
const MinLift = 0.2 * Gravity

const (
	// A vehicle with more than minLiftOffLift has lifted off once it has risen by liftOffHeight, or sooner
	// if its velocity shows that.
	minLiftOffLift     = 0.4 * Gravity
	liftOffHeight      = 0.04  // m
	earlyLiftOffHeight = 0.005 // m
	liftOffClimbRate   = 0.04  // m/s

	// Contact is suspected if the vehicle is at rest for suspicionTime, where it should descend.
	restClimbRate    = 0.25 // m/s
	restSpeed        = 1.5  // m/s, horizontal
	minHeightError   = 0.02 // m above the reference
	groundTolerance  = 0.03 // m about the height of a known ground
	suspicionTime    = 0.2  // s
	probeRetryPeriod = 1    // s
	riseMemory       = 2    // s

	probeRampRate     = 2 * Gravity // m/s³
	probeHoldTime     = 0.3         // s at MinLift
	doubtfulHoldRatio = 5           // by which a tilt, or a stop without a descent, lengthens that time

	// A change of climb rate or height beyond these shows that the vehicle is free.
	minSinkRate, maxSinkRate = 0.15, 0.6 // m/s, depending on the noise
	maxHeightChange          = 0.1       // m
	// This far above its reference, a vehicle that is free loses nothing by sinking at maxSinkRate.
	settlingHeightError = 0.05 // m
)

// LandDetector decides whether a multirotor is on the ground. Rest at low thrust only raises a
// suspicion, since a wall, an updraught or a dropped payload look the same. The detector then lowers
// the lift to its minimum. A free vehicle sinks, which ends the probe within centimetres, and one that
// stays at rest has landed.
type LandDetector struct {
	Contact   Contact
	ProbeLift float64 // m/s²; the command while Probing

	height, climbRate float64 // at the start of this state
	jumpCount         int
	duration          float64 // s for which the condition to leave this state has held
	maySettle         bool    // the probe tolerates the motion of a vehicle that rocks onto its feet
	hasLeaned         bool    // the vehicle has been tilted during the probe
	holdClimbRate     float64 // at the start of a probe's time at MinLift
	rise              float64 // m that the vehicle has lately climbed, and not descended again
	retryDelay        float64 // s
	groundHeight      float64 // where the vehicle last stood; NaN if unknown

	direction verticalDirection
}

// Observation is what a [LandDetector] and a [PhaseMachine] read in each step.
type Observation struct {
	Dt             float64 // s since the previous step
	AfterGap       bool    // samples are missing from that interval
	Motion         *Motion
	Lift           float64 // m/s², commanded since the previous step
	DeliveredLift  float64 // m/s², by a model of the rotors and the measured tilt; 0 without one
	Reference      r3.Vec  // position, m
	GoalHeight     float64 // m: the highest that the user's reference is about to be; NaN without one
	AtGoalHeight   bool    // the reference has reached the user's
	TiltCosine     float64 // the vertical component of the thrust's axis
	RateSufficient bool    // of the odometry
}

// isTilted reports whether the vehicle would tip over at a touch-down: by more than 23°.
func (o *Observation) isTilted() bool { return o.TiltCosine < 0.92 }

// isInverted reports whether the thrust points at the ground.
func (o *Observation) isInverted() bool { return o.TiltCosine < -0.5 }

// GetObservedTime returns Dt, or 0 if the vehicle was not observed meanwhile.
func (o *Observation) GetObservedTime() float64 {
	if o.AfterGap {
		return 0
	}
	return o.Dt
}

// SetContact changes the state, on outside knowledge.
func (d *LandDetector) SetContact(contact Contact, m *Motion) {
	if contact == Airborne && d.Contact == OnGround {
		d.groundHeight = d.height
	}
	d.Contact, d.height, d.climbRate, d.jumpCount, d.duration = contact, m.Height, m.ClimbRate, m.JumpCount, 0
}

// StartProbe tests for contact, starting from this lift.
func (d *LandDetector) StartProbe(lift float64, m *Motion) {
	d.SetContact(Probing, m)
	d.ProbeLift, d.maySettle, d.hasLeaned = lift, false, false
}

// IsContactLikely reports whether the vehicle has stayed at rest for a while at MinLift.
func (d *LandDetector) IsContactLikely() bool {
	return d.Contact == Probing && d.duration > probeHoldTime/3
}

// ForgetGround discards the known height of the ground.
func (d *LandDetector) ForgetGround() { d.groundHeight = math.NaN() }

// Update advances the detector. thrusting says that the rotors are trying to lift the vehicle,
// supported is [HoverThrust.IsSupported], and landingBlocked that a landing has stopped well above its reference.
func (d *LandDetector) Update(o *Observation, thrusting, supported, landingBlocked bool) {
	m, dt := o.Motion, o.GetObservedTime()
	d.rise = max(0, (1-getFilterGain(dt, riseMemory))*d.rise+dt*m.ClimbRate)
	d.direction.update(m, o.Reference.Z)
	switch d.Contact {
	case OnGround:
		if !thrusting || m.JumpCount != d.jumpCount || m.Height < d.height {
			d.height, d.jumpCount = m.Height, m.JumpCount
		} else if o.Lift > minLiftOffLift && d.hasLiftedOff(m) {
			d.SetContact(Airborne, m)
		}
	case Airborne:
		d.retryDelay = max(0, d.retryDelay-o.Dt)
		if d.hasPersisted(d.retryDelay == 0 && d.isContactSuspected(o, supported, landingBlocked), dt, suspicionTime) {
			d.StartProbe(o.Lift, m)
			d.maySettle = m.Height > o.Reference.Z+settlingHeightError
		}
	case Probing:
		d.ProbeLift = max(MinLift, d.ProbeLift-probeRampRate*dt)
		if d.duration == 0 {
			d.holdClimbRate = m.ClimbRate
		}
		// At MinLift a free vehicle accelerates, whatever its climb rate was.
		held := isMinLift(o.Lift) && !o.AfterGap && math.Abs(m.ClimbRate-d.holdClimbRate) < getClimbRateTolerance(m)
		// Friction on a wall can hold a vehicle that leans or is blown on it.
		if d.hasLeaned = d.hasLeaned || o.isTilted(); d.hasLeaned || !d.direction.hasDescended() {
			dt /= doubtfulHoldRatio
		}
		if d.isMoving(m) {
			d.SetContact(Airborne, m)
			d.ForgetGround()
			d.retryDelay = probeRetryPeriod
		} else if d.hasPersisted(held, dt, probeHoldTime) {
			d.SetContact(OnGround, m)
		}
	}
}

func (d *LandDetector) hasLiftedOff(m *Motion) bool {
	rise := m.Position.Z - d.height
	return rise > liftOffHeight && m.Height > d.height+liftOffHeight/4 || rise > earlyLiftOffHeight && m.ClimbRate > liftOffClimbRate+4*m.ClimbRateNoise
}

func isMinLift(lift float64) bool { return lift < 1.05*MinLift }

func (d *LandDetector) hasPersisted(condition bool, dt, seconds float64) bool {
	if d.duration += dt; !condition {
		d.duration = 0
	}
	return d.duration >= seconds
}

func (d *LandDetector) isContactSuspected(o *Observation, supported, landingBlocked bool) bool {
	m := o.Motion
	if math.Abs(m.ClimbRate) > restClimbRate || math.Hypot(m.Velocity.X, m.Velocity.Y) > restSpeed && !landingBlocked {
		return false
	}
	atKnownGround := math.Abs(m.Height-d.groundHeight) < groundTolerance && o.GoalHeight < d.groundHeight+groundTolerance
	// A vehicle that has risen to where it is, or still sinks, has lost weight and has not met the ground.
	blocked := m.Height > o.Reference.Z+minHeightError && d.rise < minHeightError && m.ClimbRate > -getClimbRateTolerance(m)/2
	// The ground is met in a descent, but wind can hold a light vehicle on a wall at any time.
	mayHaveLanded := landingBlocked || d.direction.hasDescended()
	return atKnownGround || (isMinLift(o.Lift) || (supported || landingBlocked) && blocked) && mayHaveLanded
}

// getClimbRateTolerance returns the change of climb rate that noise does not explain, in m/s.
func getClimbRateTolerance(m *Motion) float64 {
	return min(minSinkRate+2*m.ClimbRateNoise, maxSinkRate)
}

// isMoving reports whether the vehicle has moved vertically since the start of this state. The height
// is checked as well as the climb rate, which some odometry leaves at zero.
func (d *LandDetector) isMoving(m *Motion) bool {
	threshold := getClimbRateTolerance(m)
	if d.maySettle {
		threshold = maxSinkRate
	}
	return m.ClimbRate < min(d.climbRate, 0)-threshold || m.ClimbRate > max(d.climbRate, 0)+threshold ||
		math.Abs(m.Height-d.height) > maxHeightChange
}
