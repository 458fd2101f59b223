package fakeautopilot

import (
	"maps"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/node/ros"
)

// Firmware is the autopilot's software.
type Firmware int

// The firmwares.
const (
	PX4 Firmware = iota
	ArduPilot
)

const (
	tick    = 2 * time.Millisecond
	dt      = float64(tick) / float64(time.Second)
	latency = 10 * time.Millisecond // of a setpoint on the link

	positionNoise, velocityNoise = 0.001, 0.005 // m and m/s, standard deviations

	deadReckoningBias    = 0.1 // m/s², of the estimate without GPS
	deadReckoningTimeout = 5 * time.Second
)

// angleLoopGains (1/s) give the measured lags from a tilt command to the acceleration.
var angleLoopGains = [...]float64{PX4: 4, ArduPilot: 4.5}

var defaultParameters = [...]map[string]float64{
	PX4: {"COM_OF_LOSS_T": 1, "COM_OBL_RC_ACT": 0, "MAV_FWDEXTSP": 1, "MPC_TILTMAX_AIR": 45},
	ArduPilot: {
		"GUID_OPTIONS": 0, "GUID_TIMEOUT": 3, "ATC_ANGLE_MAX": 30, "PSC_JERK_NE": 5, "PSC_JERK_D": 5,
		"FS_GCS_ENABLE": 0, "FS_GCS_TIMEOUT": 5, "MAV_GCS_SYSID": 255, "MAV_GCS_SYSID_HI": 0,
	},
}

// ModelMismatch makes a plant differ from its parameter file.
type ModelMismatch struct {
	ExtraDelay time.Duration // of each command
	GainError  float64       // 0.3 gives 30% more than is commanded
}

// link is how an autopilot reaches the node.
type link interface {
	// publishDue publishes what is due, and reports whether that included odometry.
	publishDue() bool
	// awaitReply takes the node's messages, as [commandQueue.awaitReply] does.
	awaitReply(timeout time.Duration)
	isConnected() bool
}

// An Autopilot flies a simulated multirotor. It starts disarmed, on the ground.
type Autopilot struct {
	Armed      bool
	Wind       func(seconds float64) r3.Vec // m/s; nil is calm
	Parameters map[string]float64

	ModelMismatch
	OdometryRate int // Hz

	// Faults: the link loses odometry, the status, or all that the node sends.
	DropOdometry, DropStatus, DropInput bool

	Heartbeats    int  // messages that keep PX4's offboard mode available
	Setpoints     int  // messages that carry a setpoint
	Collisions    int  // setpoints that overwrote the autopilot's own
	Refused       int  // malformed setpoints
	FalseContacts int  // ground contacts that the land detector has reported in the air
	Failsafe      bool // a failsafe is active or, on ArduPilot, the setpoints have timed out

	clock
	link     link
	commands *commandQueue
	firmware Firmware
	body     body
	random   *rand.Rand

	flightModes
	flightControl

	estimateError State
	gpsLossTime   time.Duration // 0 while there is a fix
	resetCount    uint8
}

func newAutopilot(n *ros.Node, firmware Firmware, odometryRate int) *Autopilot {
	a := &Autopilot{
		Parameters: maps.Clone(defaultParameters[firmware]), OdometryRate: odometryRate,
		clock: newClock(n), commands: newCommandQueue(), firmware: firmware, body: body{mass: 1}, random: rand.New(rand.NewPCG(1, 1)),
	}
	a.hoverEstimate, a.landed = trueHoverThrust, true
	return a
}

// IsConnected reports whether a node has matched all of the autopilot's topics.
func (a *Autopilot) IsConnected() bool { return a.link.isConnected() }

// Time returns the time since boot.
func (a *Autopilot) Time() time.Duration { return a.now }

// Truth returns the vehicle's true state.
func (a *Autopilot) Truth() State { return a.body.State }

// Hover arms the vehicle and puts it in the air, as after a take-off by the pilot.
func (a *Autopilot) Hover(position r3.Vec, yaw float64) {
	a.body.State, a.body.thrust = State{Position: position, Yaw: yaw}, trueHoverThrust*a.body.mass
	a.Armed, a.landed, a.contactTime, a.yaw = true, false, 0, yaw
	a.loops = cascade{position: a.getEstimate().Position}
}

// SetMass changes the vehicle's mass to a multiple of the nominal mass.
func (a *Autopilot) SetMass(factor float64) { a.body.mass = factor }

// SetGPS removes or restores the GPS fix. Without it the estimate drifts, and is later declared invalid.
func (a *Autopilot) SetGPS(available bool) {
	if a.gpsLossTime = a.now; available {
		a.gpsLossTime, a.estimateError, a.resetCount = 0, State{}, a.resetCount+1
	}
}

// ResetEstimator makes the estimated position jump, while the vehicle stays.
func (a *Autopilot) ResetEstimator(jump r3.Vec) {
	a.estimateError.Position, a.resetCount = r3.Add(a.estimateError.Position, jump), a.resetCount+1
}

func (a *Autopilot) isPositionValid() bool {
	return a.gpsLossTime == 0 || a.now-a.gpsLossTime < deadReckoningTimeout
}

func (a *Autopilot) getEstimate() State {
	return State{r3.Add(a.body.Position, a.estimateError.Position), r3.Add(a.body.Velocity, a.estimateError.Velocity), a.body.Yaw}
}

// measureState returns the estimate with noise.
func (a *Autopilot) measureState() State {
	addNoise := func(v r3.Vec, deviation float64) r3.Vec {
		return r3.Add(v, r3.Scale(deviation, r3.Vec{X: a.random.NormFloat64(), Y: a.random.NormFloat64(), Z: a.random.NormFloat64()}))
	}
	s := a.getEstimate()
	return State{addNoise(s.Position, positionNoise), addNoise(s.Velocity, velocityNoise), s.Yaw}
}

// isDue reports whether this tick is one of those that come at a rate (Hz). None is at rate 0.
func (a *Autopilot) isDue(rate int) bool {
	return a.now*time.Duration(rate)/time.Second != (a.now-tick)*time.Duration(rate)/time.Second
}

func (a *Autopilot) isOdometryDue() bool { return a.isDue(a.OdometryRate) && !a.DropOdometry }

func (a *Autopilot) getReplyTimeout() time.Duration {
	if a.Armed && a.IsOffboard() && !a.DropInput {
		return commandReplyTimeout
	}
	return standbyReplyTimeout
}

// Fly simulates this many seconds.
func (a *Autopilot) Fly(seconds float64) {
	for range int(math.Round(seconds / dt)) {
		if a.isDue(50) {
			a.publishTime()
		}
		if a.link.publishDue() {
			a.link.awaitReply(a.getReplyTimeout())
		} else if (a.DropOdometry || a.OdometryRate < 10) && a.isDue(50) {
			a.link.awaitReply(optionalReplyTimeout)
		}
		a.commands.drain()
		var wind r3.Vec
		if a.Wind != nil {
			wind = a.Wind(a.now.Seconds())
		}
		a.updateMode()
		a.body.step(a.computeCommand(), angleLoopGains[a.firmware], wind)
		if a.gpsLossTime != 0 {
			a.estimateError.Velocity.X += deadReckoningBias * dt
			a.estimateError.Position.X += a.estimateError.Velocity.X * dt
		}
		a.now += tick
	}
}
