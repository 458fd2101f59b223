package stress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/internal/metrics"
	"github.com/prodr/prodr/sim"
)

const (
	airborneHeight    = 0.1         // m
	cruiseHeight      = 0.5         // m; once above it, the vehicle must not touch the ground before the landing
	maxTouchDownSpeed = 2           // m/s
	maxGroundTilt     = math.Pi / 3 // rad; beyond it the vehicle has tipped over
	flyAwayDistance   = 10          // m from the origin
	disarmedTime      = 0.5         // s for which the end of a mission is observed
	minThrustToWeight = 1.25
	maxBlindTime      = 0.6 // s without odometry, with rotor speeds
	minFreeTime       = 0.4 // s that it takes to measure a new weight
)

// A monitor judges a mission from the true state.
type monitor struct {
	cfg      controller.Config
	scenario *scenario

	takeOffRequested, landingRequested bool // set by the operator

	failure       string // the first one
	unsurvivable  string // the first fault that no controller could handle
	weightUnknown bool   // the payload was dropped, and the weight could not be measured since
	climbExcused  bool   // the failsafe's thrust exceeded such a weight
	crashed       bool
	hasCruised    bool
	lastVelocity  r3.Vec
	time          float64
	lastStepTime  float64
	freeTime      float64 // s of continuous, unconstrained and observed flight since the payload was dropped
	disarmedTicks int
	scorer        metrics.Scorer
	commands      commandCheck
}

func (m *monitor) isFinished() bool {
	return m.crashed || m.time >= MaxMissionTime || float64(m.disarmedTicks)*sim.Tick >= disarmedTime
}

func (m *monitor) fail(condition bool, format string, value float64) {
	if condition && m.failure == "" {
		m.failure = fmt.Sprintf(format+" at %.2f s", value, m.time)
	}
}

func (m *monitor) crash(condition bool, format string, value float64) {
	if condition {
		m.fail(true, "crashed: "+format, value)
		m.crashed = true
	}
}

func (m *monitor) checkCommand(command *controller.Command) { m.commands.add(&m.cfg, command) }

// scoreStep scores the tracking between the take-off and the landing.
func (m *monitor) scoreStep(s *sim.Sample) {
	a := s.Command.Acceleration
	if command := []float64{a.X, a.Y, a.Z}; s.Time >= taskTime && s.Time < landTime {
		m.scorer.Add(s.TrackingError(), command, s.Time-m.lastStepTime)
	} else {
		m.scorer.Skip(command)
	}
	m.lastStepTime = s.Time
}

func (m *monitor) checkTick(s *sim.Sample, q *controller.Quadrotor, command *controller.Command) {
	height, onGround := s.Truth.Position.Z, m.scenario.surroundings.OnGround
	m.time, m.hasCruised = s.Time, m.hasCruised || height > cruiseHeight
	if m.landingRequested && q.Phase() == controller.PhaseDisarmed {
		m.disarmedTicks++
	}
	m.classifyOutage(height)
	if onGround {
		m.crash(s.Truth.Tilt() > maxGroundTilt, "tipped over by %.1f rad", s.Truth.Tilt())
		m.crash(-m.lastVelocity.Z > maxTouchDownSpeed || m.hasCruised && !m.landingRequested, "hit the ground with %.1f m/s", -m.lastVelocity.Z)
	}
	m.lastVelocity = s.Truth.Velocity
	distance := math.Sqrt(r3.Norm2(s.Truth.Position))
	m.crash(!(distance < flyAwayDistance), "flew away by %.0f m", distance)
	m.crash(s.Time >= landTime && !m.hasCruised, "had climbed to only %.1f m", height)
	m.fail(s.Time >= MaxMissionTime, "had not disarmed, %.1f m up", height)
	m.fail(height > airborneHeight && !m.takeOffRequested, "took off without a request, to %.1f m", height)
	phase := q.Phase()
	stopped := phase == controller.PhaseDisarmed || phase == controller.PhaseLanded
	if m.scenario.output == controller.OutputRotorSpeeds && len(command.Rotors) > 0 {
		stopped = slices.Max(command.Rotors) == 0
		m.fail(!stopped && !m.takeOffRequested, "started its rotors without a request, with %.0f rad/s", slices.Max(command.Rotors))
		if q.Mode() == controller.FailsafeMode {
			ratio := m.computeThrustToWeight(command.Rotors)
			m.climbExcused = m.climbExcused || ratio >= 1 && m.weightUnknown
			m.fail(ratio >= 1 && !m.weightUnknown, "climbed in failsafe, with %.2f times its weight", ratio)
		}
	}
	m.fail(stopped && height > airborneHeight && !onGround, "stopped its rotors %.1f m up", height)
}

// classifyThrust notes a vehicle that its faults have left too weak to fly.
func (m *monitor) classifyThrust() {
	airframe := &m.scenario.airframe
	if m.cfg.Limits.Thrust*(1+airframe.ThrustError) < minThrustToWeight*airframe.Model.Mass*(1+airframe.MassError)*controller.Gravity {
		m.unsurvivable = "a loss of thrust to under 1.25 times the weight"
	}
}

// classifyOutage notes the faults that no controller could handle. It reads the faults only, and not
// the controller's response.
func (m *monitor) classifyOutage(height float64) {
	blindTime, fault := m.time-m.lastStepTime, m.scenario.airframe.Fault
	dropped := fault.Payload != 0 && m.time >= fault.Time
	if m.freeTime < minFreeTime {
		if m.freeTime += sim.Tick; !dropped || blindTime > 0.05 || m.scenario.surroundings.Constrained {
			m.freeTime = 0
		}
	}
	m.weightUnknown = dropped && m.freeTime < minFreeTime
	if m.scenario.output == controller.OutputRotorSpeeds && height >= airborneHeight && blindTime > maxBlindTime {
		m.unsurvivable = cmp.Or(m.unsurvivable, "an outage of the attitude of over 0.6 s")
	}
}

func (m *monitor) computeThrustToWeight(speeds []float64) float64 {
	airframe := &m.scenario.airframe
	massScale := 1 + airframe.MassError
	if m.time >= airframe.Fault.Time {
		massScale += airframe.Fault.Payload
	}
	thrust := airframe.Model.MotorConstant * (1 + airframe.ThrustError) * floats.Dot(speeds, speeds)
	return thrust / (airframe.Model.Mass * massScale * controller.Gravity)
}
