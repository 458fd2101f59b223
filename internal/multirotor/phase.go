package multirotor

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// FlightPhase is a [PhaseMachine]'s state. docs/safety.md draws the transitions.
type FlightPhase int

// The phases.
const (
	Disarmed FlightPhase = iota // the rotors are stopped, and references are ignored
	Landed                      // the rotors are stopped until a take-off is requested
	SpoolUp                     // the lift ramps up, open loop
	TakeOff                     // the climb to the first reference
	Flight
	Landing // a requested descent, which ends in Disarmed
)

func (p FlightPhase) String() string {
	return [...]string{"disarmed", "landed", "spool_up", "takeoff", "flight", "landing"}[p]
}

const (
	// MinTakeOffHeight is how far above a landed vehicle a reference must be to start a take-off, in m.
	MinTakeOffHeight = 0.08

	spoolUpTime    = 0.5         // s, from no lift to the nominal weight
	liftOffDelay   = 1           // s, after which the lift is raised regardless of the feedback
	liftOffRate    = Gravity / 2 // m/s³
	maxLiftOffLift = 2 * Gravity

	landingSpeed = 0.5 // m/s
	maxGustWait  = 10  // s in all, for which a landing waits while the vehicle is tilted
	backOffSpeed = 0.1 // m/s
	backOffTime  = 1   // s
	invertedTime = 0.5 // s at rest upside down

	// Priors for a vehicle that is armed before its first odometry.
	maxInitialGroundHeight = 0.3           // m from the origin
	maxInitialRestSpeed    = 0.3           // m/s
	initialProbeLift       = 0.7 * Gravity // does not lift a light vehicle
	assumedGroundTime      = 1             // s for which a fall refutes the assumption

	failsafeLiftRatio = 0.9 // to the hover estimate
)

// The errors for a request that the phase excludes.
var (
	ErrDisarmed = errors.New("the vehicle is disarmed; arm it first")
	ErrLanding  = errors.New("the vehicle is landing")
)

// PhaseMachine tracks the phase of a flight, and says how the vehicle may be actuated in it.
type PhaseMachine struct {
	Phase    FlightPhase
	Detector LandDetector
	Hover    HoverThrust

	DrivesRotors bool // the controller commands rotor speeds
	External     bool // an autopilot arms, takes off and disarms
	Passive      bool // another controller flies, so a probe has no effect

	initialized   bool
	inferred      bool    // the phase was inferred from the first observation, and has not changed since
	duration      float64 // s in this phase
	assumedGround float64 // s left
	gustWait      float64 // s so far, in this phase
	gustTime      float64 // s of the present wait; 0 without one
	invertedFor   float64 // s
	touchingDown  bool    // a landing has been stopped short, probably by the ground
	resumeLift    float64 // m/s², after a probe that finds no ground
	parkedGoal    float64 // m: the latest goal height that was no take-off request
}

// Actuation is what a phase allows. The zero value is closed-loop control.
type Actuation struct {
	Stopped  bool    // the rotors are off
	Grounded bool    // nothing may be learned, and the thrust is vertical
	OpenLoop bool    // Lift replaces the feedback
	Lift     float64 // m/s²; unless OpenLoop, a lower bound
}

// NewPhaseMachine returns an armed machine, which infers its phase from the first observation.
func NewPhaseMachine(actuatorLag float64) PhaseMachine {
	return PhaseMachine{Phase: Landed, Hover: HoverThrust{ActuatorLag: actuatorLag}, parkedGoal: math.Inf(-1)}
}

func (p *PhaseMachine) enterPhase(phase FlightPhase) {
	p.Phase, p.duration, p.gustWait, p.inferred = phase, 0, 0, false
}

// DiscardInference makes the next observation the first again, if the phase rests on the first alone.
func (p *PhaseMachine) DiscardInference() { p.initialized = p.initialized && !p.inferred }

// IsOnGround reports whether the vehicle is known or assumed to be on the ground.
func (p *PhaseMachine) IsOnGround() bool {
	return p.Detector.Contact == OnGround || p.Detector.Contact == Probing && p.assumedGround > 0
}

// MayTouchGround reports whether the ground may be taking the rotors' torque, though contact is not confirmed.
func (p *PhaseMachine) MayTouchGround() bool {
	return p.touchingDown || p.Phase == Landing && p.Detector.Contact == Probing
}

// GetTiltScale returns the factor on the horizontal command. It falls with the lift at a touch-down, since the
// ground then takes the weight, and a tilt would tip the vehicle over its feet.
func (p *PhaseMachine) GetTiltScale(lift float64) float64 {
	if !p.touchingDown {
		return 1
	}
	ratio := min(1, lift/p.Hover.GetMean())
	return ratio * ratio
}

// GetMaxDescentSpeed returns the phase's bound, in m/s. While a gust tilts the vehicle a landing waits. It first
// backs off, which is a negative speed, since a foot that has touched would hold the vehicle while it tips over.
func (p *PhaseMachine) GetMaxDescentSpeed() float64 {
	switch {
	case p.Phase != Landing:
		return math.Inf(1)
	case p.gustTime == 0:
		return landingSpeed
	case p.gustTime < backOffTime:
		return -backOffSpeed
	}
	return 0
}

// Arm leaves Disarmed. The vehicle is assumed to be on the ground.
func (p *PhaseMachine) Arm() {
	if p.Phase == Disarmed {
		p.parkedGoal, p.assumedGround = math.Inf(-1), assumedGroundTime
		p.enterPhase(Landed)
	}
}

// Disarm stops the rotors, unless the vehicle is in the air.
func (p *PhaseMachine) Disarm() error {
	if p.Detector.Contact != OnGround {
		return errors.New("the vehicle is in the air; land first")
	}
	p.initialized = true
	p.enterPhase(Disarmed)
	return nil
}

// RequestTakeOff starts a take-off from the ground, or aborts a landing.
func (p *PhaseMachine) RequestTakeOff(m *Motion) error {
	switch p.Phase {
	case Disarmed:
		return ErrDisarmed
	case Landed:
		p.enterPhase(SpoolUp)
	case Landing:
		p.Detector.SetContact(Airborne, m)
		p.enterPhase(TakeOff)
	default:
		return fmt.Errorf("the phase is already %v", p.Phase)
	}
	return nil
}

// RequestLanding starts a landing. A vehicle that has not left the ground is disarmed at once.
func (p *PhaseMachine) RequestLanding() {
	if p.Detector.Contact == OnGround && p.Phase != TakeOff {
		p.initialized = true
		p.finishLanding()
		return
	}
	if p.Detector.Contact == OnGround { // It may be about to lift off.
		p.Detector.Contact = Airborne
	}
	p.enterPhase(Landing)
}

func (p *PhaseMachine) finishLanding() {
	if p.enterPhase(Disarmed); p.External {
		p.enterPhase(Landed)
	}
}

// TakeOver enters Flight, for a vehicle that is known to be in the air.
func (p *PhaseMachine) TakeOver(m *Motion) {
	p.initialized, p.assumedGround, p.resumeLift = true, 0, Gravity
	p.Detector.SetContact(Airborne, m)
	p.Detector.ForgetGround()
	p.Hover.Reset(Gravity, m)
	p.enterPhase(Flight)
}

// initialize infers the phase of a vehicle that was armed before its first odometry. Where ground and
// hover cannot be told apart, the detector's probe decides.
func (p *PhaseMachine) initialize(o *Observation) {
	m := o.Motion
	p.TakeOver(m)
	nearOrigin, idle := math.Abs(m.Height) < maxInitialGroundHeight, p.DrivesRotors && math.IsNaN(o.GoalHeight)
	if r3.Norm(m.Velocity) > maxInitialRestSpeed || !nearOrigin && !idle {
		return
	}
	p.assumedGround = assumedGroundTime
	switch {
	case nearOrigin && o.GoalHeight > m.Height+MinTakeOffHeight:
		p.Detector.SetContact(OnGround, m)
		p.enterPhase(TakeOff)
	case nearOrigin && idle:
		p.Detector.SetContact(OnGround, m)
		p.enterPhase(Landed)
	default:
		p.Detector.StartProbe(initialProbeLift, m)
	}
}

// Update advances the machine by one step.
func (p *PhaseMachine) Update(o *Observation) Actuation {
	if !p.initialized {
		p.initialize(o)
		p.inferred = true
		return p.getActuation()
	}
	m, detector := o.Motion, &p.Detector
	wasOnGround, wasLiftCut := detector.Contact == OnGround, detector.Contact == Probing || p.Phase == Landed
	p.duration += o.Dt
	p.Hover.Update(o, detector.Contact)
	thrusting := p.Phase == SpoolUp || p.Phase == TakeOff || p.Passive && !isMinLift(o.Lift)
	blocked := p.Phase == Landing && m.Height > o.Reference.Z+maxHeightChange
	p.touchingDown = p.Phase == Landing && m.Height > o.Reference.Z+maxHeightChange/2 && m.ClimbRate > -restClimbRate
	if p.Phase == Landing && o.isTilted() && p.gustWait < maxGustWait {
		p.gustWait, p.gustTime = p.gustWait+o.Dt, p.gustTime+o.Dt
	} else {
		p.gustTime = 0
	}
	detector.Update(o, thrusting, p.Hover.IsSupported(), blocked)
	if p.Passive && detector.Contact == Probing && !isMinLift(o.Lift) {
		detector.SetContact(Airborne, m)
	}
	p.checkAssumedGround(o)
	if p.invertedFor += o.GetObservedTime(); !o.isInverted() || r3.Norm(m.Velocity) > restClimbRate {
		p.invertedFor = 0
	} else if p.invertedFor > invertedTime {
		detector.SetContact(OnGround, m)
		p.finishLanding()
	}
	if p.advancePhase(o); wasLiftCut && detector.Contact == Airborne { // The feedback would take too long to restore it.
		return Actuation{OpenLoop: true, Lift: p.resumeLift}
	}
	// By the time that a lift-off is detected, the spool-up has passed the weight. The feedback starts from that weight.
	if hover := p.Hover.meter.recent; wasOnGround && detector.Contact == Airborne && hover < o.Lift {
		return Actuation{OpenLoop: true, Lift: hover}
	}
	if !wasLiftCut && detector.Contact == Probing {
		p.resumeLift = o.Lift
	}
	return p.getActuation()
}

// checkAssumedGround catches a vehicle that was assumed to be on the ground, and falls.
func (p *PhaseMachine) checkAssumedGround(o *Observation) {
	if p.assumedGround == 0 || p.Detector.Contact == Probing {
		return
	}
	p.assumedGround = max(0, p.assumedGround-o.Dt)
	m := o.Motion
	switch falling := m.ClimbRate < -maxInitialRestSpeed && m.Position.Z < m.Height-0.01; {
	case p.Detector.Contact == Airborne:
		p.assumedGround = 0
	case falling && p.Phase != Disarmed:
		p.TakeOver(m)
	}
}

func (p *PhaseMachine) advancePhase(o *Observation) {
	contact, height := p.Detector.Contact, o.Motion.Height
	switch p.Phase {
	case Landed:
		// Only a reference that rises is a request. An estimate that sinks below an old one is not.
		switch {
		case contact == Airborne:
			p.enterPhase(Flight)
		case !(o.GoalHeight > height+MinTakeOffHeight) || !o.RateSufficient || o.isInverted() || p.External:
			p.parkGoal(o)
		case o.GoalHeight > p.parkedGoal+MinTakeOffHeight/8:
			p.enterPhase(SpoolUp)
		}
	case SpoolUp, TakeOff:
		switch {
		case contact == OnGround && (o.GoalHeight < height || !o.RateSufficient):
			p.parkGoal(o)
			p.enterPhase(Landed)
		case p.Phase == SpoolUp && (p.duration >= spoolUpTime || contact == Airborne):
			p.enterPhase(TakeOff)
		case p.Phase == TakeOff && contact != OnGround && (o.AtGoalHeight || contact == Probing):
			p.enterPhase(Flight)
		}
	case Flight:
		if contact == OnGround {
			p.parkGoal(o)
			p.enterPhase(Landed)
		}
	case Landing:
		if contact == OnGround {
			p.finishLanding()
		}
	case Disarmed:
	}
	if p.Phase == Landed || p.Phase == Disarmed {
		p.Hover.Reset(0, o.Motion)
	}
}

func (p *PhaseMachine) parkGoal(o *Observation) {
	if !math.IsNaN(o.GoalHeight) {
		p.parkedGoal = o.GoalHeight
	}
}

func (p *PhaseMachine) getActuation() Actuation {
	switch {
	case p.Phase == Disarmed || p.Phase == Landed:
		return Actuation{Stopped: true, Grounded: true, OpenLoop: true, Lift: MinLift}
	case p.Phase == SpoolUp:
		return Actuation{Grounded: true, OpenLoop: true, Lift: MinLift + (Gravity-MinLift)*p.duration/spoolUpTime}
	case p.Detector.Contact == Probing:
		return Actuation{Grounded: p.IsOnGround() || p.Detector.IsContactLikely(), OpenLoop: true, Lift: p.Detector.ProbeLift}
	case p.Detector.Contact == OnGround && p.duration > liftOffDelay:
		return Actuation{Grounded: true, Lift: min(Gravity+liftOffRate*(p.duration-liftOffDelay), maxLiftOffLift)}
	}
	return Actuation{Grounded: p.Detector.Contact == OnGround}
}

// EnterFailsafe returns the actuation for a vehicle whose odometry has stopped.
func (p *PhaseMachine) EnterFailsafe() Actuation {
	switch {
	case p.Phase == Disarmed || p.Phase == Landed:
		return p.getActuation()
	case p.Detector.Contact == OnGround: // The take-off starts again when the odometry returns.
		p.enterPhase(SpoolUp)
		return p.getActuation()
	case p.IsOnGround():
		return Actuation{OpenLoop: true, Lift: p.Detector.ProbeLift}
	}
	return Actuation{OpenLoop: true, Lift: max(failsafeLiftRatio*p.Hover.Estimate(), MinLift)}
}
