package fakeautopilot

import (
	"math"
	"slices"
	"time"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

// The cart-pole of config/cartpole.yaml, whose pole is a point mass on a light rod.
const (
	cartMass, poleMass = 1.0, 0.2 // kg
	poleLength         = 1.0      // m
	gravity            = 9.81     // m/s²

	updatePeriod = 10 * time.Millisecond // of the controller manager
)

// A CartPole is ros2_control, with a joint_state_broadcaster and a
// forward_command_controller named effort_controller, on a nonlinear cart-pole.
type CartPole struct {
	Position, Angle float64                       // m; rad from upright, towards positive Position
	Push            func(seconds float64) float64 // N on the cart; nil is none
	Clamped         bool                          // nothing moves
	DropStates      bool
	ModelMismatch

	Effort   float64 // N; as in the real controller, the last command stays in force indefinitely
	Commands int
	Refused  int // commands that were not one finite number

	clock
	*commandQueue
	velocity, rate float64
	efforts        []float64 // of the latest updates, oldest first
	states         *ros.Publisher[msgs.JointState]
	commands       *ros.Subscription
}

// NewCartPole starts n as the robot.
func NewCartPole(n *ros.Node) (*CartPole, error) {
	c := &CartPole{clock: newClock(n), commandQueue: newCommandQueue(), states: ros.NewPublisher[msgs.JointState](n, "joint_states", ros.Latched)}
	c.commands = ros.Subscribe(n, "effort_controller/commands", ros.Reliable, func(m *msgs.Float64MultiArray) {
		data := slices.Clone(m.Data)
		c.post(func() {
			if c.Commands++; len(data) != 1 || !linalg.IsFinite(data[0]) {
				c.Refused++
				return
			}
			c.Effort = data[0]
		})
	})
	return c, n.Start()
}

// Run simulates this many seconds, and returns the RMS of Position − about (m).
// A command acts from the update after the state that it replies to.
func (c *CartPole) Run(seconds, about float64) float64 {
	updates, squares := math.Ceil(seconds/updatePeriod.Seconds()), 0.0
	for range int(updates) {
		c.efforts = append(c.efforts, c.Effort)
		c.efforts = c.efforts[max(0, len(c.efforts)-1-int(c.ExtraDelay/updatePeriod)):]
		force := (1 + c.GainError) * c.efforts[0]
		c.publishTime()
		if c.DropStates {
			c.awaitReply(optionalReplyTimeout)
		} else {
			c.publishStates()
			c.awaitReply(commandReplyTimeout)
		}
		if c.Push != nil {
			force += c.Push(c.now.Seconds())
		}
		if !c.Clamped {
			c.integrate(force)
		}
		c.now += updatePeriod
		squares += (c.Position - about) * (c.Position - about)
	}
	return math.Sqrt(squares / updates)
}

// publishStates lists an unused joint too, and changes the order, which
// the broadcaster does not guarantee.
func (c *CartPole) publishStates() {
	nan := math.NaN()
	m := msgs.JointState{
		Header: c.newHeader("base_link"), Name: []string{"pole", "gripper", "cart"},
		Position: []float64{c.Angle, 7, c.Position}, Velocity: []float64{c.rate, nan, c.velocity}, Effort: []float64{nan, nan, c.Effort},
	}
	if c.now/time.Second%2 == 0 {
		slices.Reverse(m.Name)
		slices.Reverse(m.Position)
		slices.Reverse(m.Velocity)
		slices.Reverse(m.Effort)
	}
	c.states.Publish(&m)
}

func (c *CartPole) integrate(force float64) {
	const substepCount = 20
	dt := updatePeriod.Seconds() / substepCount
	for range substepCount {
		sin, cos := math.Sincos(c.Angle)
		acceleration := (force + poleMass*sin*(poleLength*c.rate*c.rate-gravity*cos)) / (cartMass + poleMass*sin*sin)
		c.velocity += dt * acceleration
		c.rate += dt * (gravity*sin - acceleration*cos) / poleLength
		c.Position += dt * c.velocity
		c.Angle += dt * c.rate
	}
}
