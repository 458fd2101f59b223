//go:build cgo

// Failures that people have reported of other controllers, each run through the node.

package node

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/nettest"
	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
	"github.com/prodr/prodr/node/ros"
)

func TestMissingOdometryWarningNamesTopic(t *testing.T) {
	t.Parallel()
	r := newFixture(t, presetArgs+"-r state:=/mocap/odom")
	ros.NewPublisher[msgs.PoseStamped](r.user, "/mocap/odom", ros.Reliable) // the wrong type
	r.start()
	const expected = "waiting for state on /mocap/odom (nav_msgs/msg/Odometry): nothing publishes it with that type"
	r.node.WaitForOutput(expected)
	if d := r.waitForValues("mode=waiting state_age_s=never"); d.level != msgs.DiagnosticWarn || !strings.Contains(d.message, expected) {
		t.Errorf("got %+v", d)
	}
}

func TestTwistFrame(t *testing.T) {
	testutil.SkipIfShort(t, "exchanges thousands of messages")
	t.Parallel()
	moving := func(rosArgs string) r3.Vec {
		p := newPointMass(t, rosArgs)
		p.Orientation = newYawRotation(math.Pi / 2)
		m := toOdometryMessage(p.Odometry)
		m.Twist.Twist.Linear = msgs.Vector3{X: 1}
		return p.exchange(m)
	}
	if a := moving(""); a.Y > -0.1 || math.Abs(a.X) > 1e-9 {
		t.Errorf("body twist (1, 0, 0) at yaw 90° is braked by %v, expected along -y", a)
	}
	if a := moving("-p twist_frame:=world"); a.X > -0.1 || math.Abs(a.Y) > 1e-9 {
		t.Errorf("world twist (1, 0, 0) is braked by %v, expected along -x", a)
	}
	var errors []float64
	for _, yaw := range []float64{0, math.Pi / 2, math.Pi} {
		p := newPointMass(t, "")
		p.Orientation = newYawRotation(yaw)
		errors = append(errors, p.fly(500, getGustWind))
	}
	if minError, maxError := slices.Min(errors), slices.Max(errors); maxError > 1.01*minError || maxError > 0.02 {
		t.Errorf("hover errors by yaw: %v", errors)
	}
}

func TestLearnerIgnoresGroundContact(t *testing.T) {
	testutil.SkipIfShort(t, "exchanges thousands of messages")
	t.Parallel()
	// takeOff returns the final error and the largest overshoot, after being pinned for some steps.
	takeOff := func(pinned int) (trackingError, overshoot float64) {
		p := newPointMass(t, "")
		p.Position = r3.Vec{}
		goal := r3.Vec{X: 0.5, Z: 1}
		p.goTo(goal)
		for range pinned {
			p.exchange(toOdometryMessage(p.Odometry))
			p.Stamp += tick
		}
		if pinned > 0 {
			p.waitForValues("mode=lqr_only")
		}
		for range 200 {
			p.step(tick, r3.Vec{})
			overshoot = max(overshoot, p.Position.X-goal.X, p.Position.Z-goal.Z)
		}
		return r3.Norm(r3.Sub(p.Position, goal)), overshoot
	}
	_, nominalOvershoot := takeOff(0)
	if trackingError, overshoot := takeOff(1500); trackingError > 0.005 || overshoot > nominalOvershoot+0.03 {
		t.Errorf("after 30 s on the ground: error %.3f m, overshoot %.3f m against %.3f m", trackingError, overshoot, nominalOvershoot)
	}
}

func TestLearnerResetByServices(t *testing.T) {
	t.Parallel()
	c := startCart(t, "")
	for name, forget := range map[string]func(){
		"disable and enable": func() {
			c.setEnabled(false)
			for range 50 {
				c.step(0)
			}
			c.setEnabled(true)
		},
		"reset": func() { callService(t, c.reset, msgs.TriggerRequest{}) },
	} {
		for range 500 {
			c.step(3)
		}
		if plain, u := c.computeLQRCommand(), c.step(3); math.Abs(u-plain+3) > 0.1 {
			t.Fatalf("the wind was not learned: %v against LQR's %v", u, plain)
		}
		forget()
		if plain, u := c.computeLQRCommand(), c.step(0); math.Abs(u-plain) > 1e-9 {
			t.Errorf("%s: the first command is %v, and LQR's is %v", name, u, plain)
		}
	}
}

func TestLearnerIgnoresEstimatorReset(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	p.fly(200, getCalmWind)
	p.Position.X += 2
	p.fly(300, getCalmWind)
	for range 500 {
		if w := p.residuals.receiveNext(t).Data; slices.Max(w) > 1e-6 || slices.Min(w) < -1e-6 {
			t.Fatalf("the residual is %v", w)
		}
	}
	if math.Abs(p.Position.X) > 0.01 {
		t.Errorf("it ended %.3f m from its reference", p.Position.X)
	}
	p.waitForValues("jumps=1")
}

// expectDropped sends a state that must get no reply, and waits until it has been counted.
func (p *pointMass) expectDropped(m *msgs.Odometry, counted string) {
	p.t.Helper()
	p.state.Publish(m)
	p.waitForValues(counted)
}

func TestInvalidOdometryIsDroppedAndCounted(t *testing.T) {
	t.Parallel()
	p, clean := newPointMass(t, ""), newPointMass(t, "")
	for i, corrupt := range []func(*msgs.Odometry){
		func(m *msgs.Odometry) { m.Pose.Pose.Position.X = math.NaN() },
		func(m *msgs.Odometry) { m.Twist.Twist.Linear.Y = math.Inf(1) },
		func(m *msgs.Odometry) { m.Pose.Pose.Orientation = msgs.Quaternion{} },
	} {
		p.fly(50, getGustWind)
		clean.fly(50, getGustWind)
		m := toOdometryMessage(p.Odometry)
		corrupt(m)
		p.expectDropped(m, []string{"invalid_states=1", "invalid_states=2", "invalid_states=3"}[i])
	}
	if got, expected := p.fly(50, getGustWind), clean.fly(50, getGustWind); got != expected {
		t.Errorf("the error is %v, and %v in a clean flight", got, expected)
	}
}

func TestOdometryTimeout(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	p.fly(100, getGustWind)
	p.setClock(time.Second + 230*time.Millisecond)
	p.waitForStatus("a short silence to pass", func(d *diagnosticStatus) bool { return d.stamp > time.Second && d.values["mode"] == "learning" })
	p.setClock(time.Second + 250*time.Millisecond)
	if d := p.waitForValues("mode=failsafe"); d.level != msgs.DiagnosticError || len(p.commands) > 0 {
		t.Errorf("got %+v, and %d commands where an autopilot needs silence", d, len(p.commands))
	}
	p.integrate(2*time.Second, r3.Vec{X: 0.1})
	p.step(tick, r3.Vec{})
	for range 100 {
		p.residuals.receiveNext(t)
	}
	if w := p.residuals.receiveNext(t).Data; slices.Max(w) != 0 || slices.Min(w) != 0 {
		t.Errorf("the residual across the gap is %v", w)
	}
	p.waitForValues("mode=learning gaps=1")
	if n := strings.Count(p.node.Output(), "failsafe: states have stopped"); n != 1 {
		t.Errorf("the failsafe was logged %d times", n)
	}
}

func TestClockResetRepeatAndPause(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	p.Stamp = 118 * time.Second
	p.setClock(120 * time.Second)
	p.waitForStatus("the clock", func(d *diagnosticStatus) bool { return d.stamp == 120*time.Second })
	p.fly(100, getGustWind)
	p.Stamp = 0
	p.setClock(0)
	p.waitForStatus("the reset of the clock", func(d *diagnosticStatus) bool { return d.stamp == 0 })
	p.fly(10, getGustWind) // each gets a reply
	repeat := toOdometryMessage(p.Odometry)
	p.step(tick, r3.Vec{})
	p.setClock(p.Stamp)
	p.expectDropped(repeat, "clock_resets=1 stale_states=1")
	d := p.waitForStatus("a pause of several time-outs", func(d *diagnosticStatus) bool { return d.getNumber("state_age_s") > 1.5 })
	if d.values["mode"] != "learning" || d.values["gaps"] != "0" {
		t.Errorf("in a pause: %+v", d)
	}
	p.fly(10, getGustWind)
}

func TestResidualWithUnevenRates(t *testing.T) {
	testutil.SkipIfShort(t, "exchanges thousands of messages")
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for name, spacing := range map[string]func() time.Duration{
		"30 Hz with jitter": func() time.Duration { return time.Second/30 + time.Duration(1e7*(2*random.Float64()-1)) },
		"250 Hz":            func() time.Duration { return 4 * time.Millisecond },
	} {
		p := newPointMass(t, "")
		p.Velocity = r3.Vec{X: 2}
		p.trajectory.Publish(newStraightTrajectory(p.Position, p.Velocity))
		p.waitForStatus("the trajectory", func(d *diagnosticStatus) bool { return d.getNumber("trajectory_age_s") >= 0 })
		for p.Stamp < 7*time.Second {
			p.step(spacing(), r3.Vec{})
		}
		for range 150 {
			// 1e-3 m/s a step is 0.05 m/s².
			if w := p.residuals.receiveNext(t).Data; slices.Max(w) > 1e-3 || slices.Min(w) < -1e-3 {
				t.Fatalf("%s: the residual is %v", name, w)
			}
		}
		if lag := 2*(p.Stamp-time.Second).Seconds() - p.Position.X; math.Abs(lag) > 0.01 {
			t.Errorf("%s: %.3f m behind the trajectory", name, lag)
		}
	}
}

// newStraightTrajectory is a straight trajectory of 100 s that starts now.
func newStraightTrajectory(from, velocity r3.Vec) *msgs.MultiDOFJointTrajectory {
	m := &msgs.MultiDOFJointTrajectory{}
	for _, seconds := range []int32{0, 100} {
		m.Points = append(m.Points, msgs.MultiDOFJointTrajectoryPoint{
			Transforms:    []msgs.Transform{{Translation: msgs.Vector3(r3.Add(from, r3.Scale(float64(seconds), velocity)))}},
			Velocities:    []msgs.Twist{{Linear: msgs.Vector3(velocity)}},
			TimeFromStart: msgs.Duration{Sec: seconds},
		})
	}
	return m
}

func TestParameterFileValidation(t *testing.T) {
	t.Parallel()
	const good = `/**: {ros__parameters: {rate: 50, model: {a: [0, 1, 0, 0], b: [0, 1]}, cost: {state: [1, 1], input: [1]}, limits: {min: [-6], max: [6.5]}}}`
	for _, c := range []struct{ old, new, expected string }{
		{"", "", "waiting for state on /uav1/state"}, // integers for doubles, and a singular A
		{"rate: 50", "rate: fast", `rate: got "fast"`},
		{"/**", "other", "no section applies to node /uav1/ctl; the nearest key is /other"},
		{"input:", "inptu:", "cost.inptu: unknown parameter; the nearest is cost.input"},
		{good, "", "add --ros-args --params-file FILE"},
	} {
		path := filepath.Join(t.TempDir(), "a.yaml")
		requireNoError(t, os.WriteFile(path, []byte(strings.Replace(good, c.old, c.new, 1)), 0o600))
		node := nettest.Start(t, newNodeCommand("-r __ns:=/uav1 -r __node:=ctl --params-file "+path))
		node.WaitForOutput(c.expected)
		if c.old != "" && node.ExitCode() != 1 {
			t.Errorf("%s: exit code %d", c.new, node.ExitCode())
		}
		node.Kill()
	}
}
