//go:build cgo

package node

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/testutil"
	"github.com/prodr/prodr/msgs"
)

func TestDisturbanceEstimates(t *testing.T) {
	if testing.Short() {
		t.Skip("flies eight times for 3,000 steps")
	}
	t.Parallel()
	const steps, mass = 3000, 2
	// Gusts that last a few steps, which only an outside sensor can foresee.
	random, wind, noise := rand.New(rand.NewPCG(1, 2)), make([]r3.Vec, steps), make([]r3.Vec, steps)
	for i := 1; i < steps; i++ {
		wind[i].X = 0.7*wind[i-1].X + 0.3*random.NormFloat64()
		noise[i].X = random.NormFloat64()
	}
	// fly sends, before each state, the estimate for the step that lies late steps back.
	fly := func(use string, estimates []r3.Vec, late int, frame string) float64 {
		p := newPointMass(t, "-p disturbance.use:="+use)
		p.Orientation = newYawRotation(math.Pi / 2)
		sum := 0.0
		for i := range steps {
			if estimates != nil && i >= max(late, 1) {
				force := r3.Scale(mass, estimates[i-late])
				if frame == "base_link" {
					force = r3.Vec{Y: -force.X}
				}
				header := msgs.Header{Stamp: msgs.TimeAt(p.Stamp - time.Duration(late)*tick), FrameID: frame}
				p.disturbance.Publish(&msgs.WrenchStamped{Header: header, Wrench: msgs.Wrench{Force: msgs.Vector3(force)}})
			}
			p.step(tick, wind[i])
			if i >= steps/3 {
				sum += p.Position.X * p.Position.X
			}
		}
		return math.Sqrt(sum)
	}
	without := fly("hint", nil, 0, "")
	for _, c := range []struct {
		name, use string
		estimates []r3.Vec
		late      int
		frame     string
		maxRatio  float64
	}{
		{"good", "hint", wind, 0, "odom", 0.9},
		{"good, in the body frame", "hint", wind, 0, "base_link", 0.9},
		{"wrong", "hint", noise, 0, "odom", 1.05},
		{"late", "hint", wind, 15, "odom", 1.05},
		{"good", "truth", wind, 0, "odom", 0.9},
		{"wrong", "truth", noise, 0, "odom", 1.05},
		{"late", "truth", wind, 15, "odom", 1.05},
	} {
		ratio := fly(c.use, c.estimates, c.late, c.frame) / without
		t.Logf("%s as %s: %.2f of the error without an estimate", c.name, c.use, ratio)
		if !(ratio <= c.maxRatio) {
			t.Errorf("%s as %s: expected at most %v", c.name, c.use, c.maxRatio)
		}
	}
}

func TestInvalidReferencesAreIgnored(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	goal := r3.Vec{X: 1, Z: 2}
	p.goTo(goal)
	p.fly(200, getCalmWind)

	p.goTo(r3.Vec{X: math.NaN()})
	p.fly(10, getCalmWind)
	p.trajectory.Publish(&msgs.MultiDOFJointTrajectory{Points: make([]msgs.MultiDOFJointTrajectoryPoint, 1)})
	p.waitForStatus("the trajectory", func(d *diagnosticStatus) bool { return d.getNumber("trajectory_age_s") >= 0 })
	p.fly(200, getCalmWind)
	p.waitForValues("bad_inputs=2")
	if trackingError := r3.Norm(r3.Sub(p.Position, goal)); trackingError > 1e-3 {
		t.Errorf("%.3f m from the last good reference", trackingError)
	}
}

func TestOdometryWithoutStampsIsTimedByArrival(t *testing.T) {
	t.Parallel()
	p := newPointMass(t, "")
	p.Stamp = 0
	p.exchange(toOdometryMessage(p.Odometry))
	p.expectDropped(toOdometryMessage(p.Odometry), "stale_states=1")
	for i := range time.Duration(20) {
		p.setClock(time.Second + i*tick)
		p.exchange(toOdometryMessage(p.Odometry))
	}
	p.waitForValues("steps=21")
}

func TestArraysAtAnotherRate(t *testing.T) {
	testutil.SkipIfShort(t, "exchanges thousands of messages")
	t.Parallel()
	flood := func(c *cart, n int) {
		for i := range time.Duration(n) {
			c.setClock(time.Second + i*tick/5)
			c.state.Publish(newArray(0, 0))
			c.commands.receiveNext(t)
		}
	}
	timed := startCart(t, "-p timing:=arrival")
	flood(timed, 1000)
	if steps := timed.waitForStatus("all the states", func(d *diagnosticStatus) bool { return d.stamp > 4990*time.Millisecond }).getNumber("steps"); math.Abs(steps-200) > 2 {
		t.Errorf("4 s of states at 250 Hz made %v steps at 50 Hz", steps)
	}

	counted := startCart(t, "")
	flood(counted, 1)
	counted.waitForValues("steps=1")
	flood(counted, 1000)
	counted.node.WaitForOutput("times the model's rate")
}
