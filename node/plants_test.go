//go:build cgo

package node

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

const tick = 20 * time.Millisecond

func newYawRotation(yaw float64) quat.Number { return quat.Number(r3.NewRotation(yaw, r3.Vec{Z: 1})) }

// toOdometryMessage returns a state as ROS has it, with the velocity in the body frame.
func toOdometryMessage(o controller.Odometry) *msgs.Odometry {
	m := &msgs.Odometry{Header: msgs.Header{Stamp: msgs.TimeAt(o.Stamp), FrameID: "odom"}, ChildFrameID: "base_link"}
	q := o.Orientation
	m.Pose.Pose = msgs.Pose{Position: msgs.Point(o.Position), Orientation: msgs.Quaternion{X: q.Imag, Y: q.Jmag, Z: q.Kmag, W: q.Real}}
	m.Twist.Twist = msgs.Twist{Linear: msgs.Vector3(r3.Rotation(quat.Conj(q)).Rotate(o.Velocity)), Angular: msgs.Vector3(o.AngularVelocity)}
	return m
}

// pointMass is a vehicle that accelerates as commanded, in lock-step with the node.
type pointMass struct {
	*fixture
	controller.Odometry
	acceleration r3.Vec

	state       *ros.Publisher[msgs.Odometry]
	reference   *ros.Publisher[msgs.PoseStamped]
	trajectory  *ros.Publisher[msgs.MultiDOFJointTrajectory]
	disturbance *ros.Publisher[msgs.WrenchStamped]
	commands    messageQueue[msgs.Vector3Stamped]
	residuals   messageQueue[msgs.Float64MultiArray]
}

// newPointMass starts the node, after each setup function has added endpoints to the user's node.
func newPointMass(t *testing.T, rosArgs string, setups ...func(user *ros.Node)) *pointMass {
	t.Helper()
	r := newFixture(t, pointMassArgs+rosArgs)
	p := &pointMass{
		fixture: r, Odometry: controller.Odometry{Stamp: time.Second, Position: r3.Vec{Z: 2}, Orientation: newYawRotation(0)},
		state:       ros.NewPublisher[msgs.Odometry](r.user, "state", ros.BestEffort),
		reference:   ros.NewPublisher[msgs.PoseStamped](r.user, "reference", ros.Reliable),
		trajectory:  ros.NewPublisher[msgs.MultiDOFJointTrajectory](r.user, "trajectory", ros.Reliable),
		disturbance: ros.NewPublisher[msgs.WrenchStamped](r.user, "disturbance", ros.BestEffort),
		commands:    newMessageQueue[msgs.Vector3Stamped](t, r.user, "command"),
		residuals:   newMessageQueue[msgs.Float64MultiArray](t, r.user, "prodr/residual"),
	}
	for _, setup := range setups {
		setup(r.user)
	}
	r.start()
	return p
}

// exchange sends a state and returns the reply, which must be finite and within the preset's limits.
func (p *pointMass) exchange(m *msgs.Odometry) r3.Vec {
	p.t.Helper()
	p.state.Publish(m)
	reply := p.commands.receiveNext(p.t)
	a := r3.Vec(reply.Vector)
	thrust := r3.Add(a, r3.Vec{Z: controller.Gravity})
	if reply.Header != m.Header || !(r3.Norm(thrust) <= 24+1e-9 && math.Atan2(math.Hypot(a.X, a.Y), thrust.Z) <= 0.6+1e-9) {
		p.t.Fatalf("the state with %+v got the reply %+v", m.Header, reply)
	}
	return a
}

// step requests a command and flies it for dt, in a wind that is an acceleration.
func (p *pointMass) step(dt time.Duration, wind r3.Vec) {
	p.t.Helper()
	p.acceleration = p.exchange(toOdometryMessage(p.Odometry))
	p.integrate(dt, r3.Add(p.acceleration, wind))
}

func (p *pointMass) integrate(dt time.Duration, a r3.Vec) {
	s := dt.Seconds()
	p.Position = r3.Add(p.Position, r3.Scale(s, r3.Add(p.Velocity, r3.Scale(s/2, a))))
	p.Velocity = r3.Add(p.Velocity, r3.Scale(s, a))
	p.Stamp += dt
}

// fly returns the RMS distance from where the vehicle was at first, over the second half.
func (p *pointMass) fly(steps int, wind func(step int) r3.Vec) float64 {
	p.t.Helper()
	home, sum := p.Position, 0.0
	for i := range steps {
		p.step(tick, wind(i))
		if i >= steps/2 {
			sum += r3.Norm2(r3.Sub(p.Position, home))
		}
	}
	return math.Sqrt(sum / float64(steps-steps/2))
}

func getCalmWind(int) r3.Vec { return r3.Vec{} }

func getGustWind(step int) r3.Vec { return r3.Vec{X: 1 + math.Sin(0.05*float64(step))} }

func (p *pointMass) goTo(position r3.Vec) {
	p.reference.Publish(&msgs.PoseStamped{Pose: msgs.Pose{Position: msgs.Point(position), Orientation: msgs.Quaternion{W: 1}}})
}

// cart is the double integrator of testdata, in lock-step with the node.
type cart struct {
	*fixture
	x                             [2]float64
	state, reference, disturbance *ros.Publisher[msgs.Float64MultiArray]
	commands                      messageQueue[msgs.Float64MultiArray]
}

// newCart leaves the fixture to be started.
func newCart(t *testing.T, rosArgs string) *cart {
	r := newFixture(t, linearArgs+rosArgs)
	return &cart{
		fixture:     r,
		state:       ros.NewPublisher[msgs.Float64MultiArray](r.user, "state", ros.Reliable),
		reference:   ros.NewPublisher[msgs.Float64MultiArray](r.user, "reference", ros.Reliable),
		disturbance: ros.NewPublisher[msgs.Float64MultiArray](r.user, "disturbance", ros.Reliable),
		commands:    newMessageQueue[msgs.Float64MultiArray](t, r.user, "command"),
	}
}

func startCart(t *testing.T, rosArgs string) *cart {
	t.Helper()
	c := newCart(t, rosArgs)
	c.start()
	return c
}

func newArray(data ...float64) *msgs.Float64MultiArray { return &msgs.Float64MultiArray{Data: data} }

func (c *cart) applyAcceleration(a float64) {
	c.x = [2]float64{c.x[0] + 0.02*c.x[1] + 0.0002*a, c.x[1] + 0.02*a}
}

// step returns the command that it applied.
func (c *cart) step(wind float64) float64 {
	c.t.Helper()
	c.state.Publish(newArray(c.x[:]...))
	u := c.commands.receiveNext(c.t).Data[0]
	c.applyAcceleration(u + wind)
	return u
}

// computeLQRCommand returns plain LQR's command for the cart's state.
func (c *cart) computeLQRCommand() float64 {
	cfg, err := controller.Load("testdata/double_integrator.yaml")
	requireNoError(c.t, err)
	design, err := controller.NewDesign(cfg)
	requireNoError(c.t, err)
	return -design.K.At(0, 0)*c.x[0] - design.K.At(0, 1)*c.x[1]
}
