package controller

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/prodr/prodr/internal/linalg"
)

func heading(yaw float64) quat.Number { return quat.Number(r3.NewRotation(yaw, r3.Vec{Z: 1})) }

// wrench is what rotor speeds do to the preset's vehicle.
func wrench(speeds []float64) (thrust float64, torque r3.Vec) {
	for i, place := range []r3.Vec{{X: 0.18, Y: -0.18}, {X: -0.18, Y: 0.18}, {X: 0.18, Y: 0.18}, {X: -0.18, Y: -0.18}} {
		force := 1e-5 * speeds[i] * speeds[i]
		thrust += force
		torque = r3.Add(torque, r3.Cross(place, r3.Vec{Z: force}))
		torque.Z += 0.016 * force * []float64{-1, -1, 1, 1}[i]
	}
	return thrust, torque
}

func TestAllocatePriorities(t *testing.T) {
	l := must(NewInnerLoop(preset()))
	for _, c := range []struct {
		name             string
		thrust           float64
		torque, expected r3.Vec
	}{
		{"all fits", 20, r3.Vec{X: 0.5, Y: -0.3, Z: 0.1}, r3.Vec{X: 0.5, Y: -0.3, Z: 0.1}},
		{"yaw is cut", 20, r3.Vec{X: 1.8, Z: 5}, r3.Vec{X: 1.8, Z: 0.16}},
		{"then roll", 20, r3.Vec{X: 9, Z: 5}, r3.Vec{X: 3.6}},
	} {
		thrust, torque := wrench(l.Mix(c.thrust, c.torque))
		assertNear(t, c.name+": the thrust", thrust, c.thrust, 1e-9)
		assertAtMost(t, c.name+": the torque's error", r3.Norm(r3.Sub(torque, c.expected)), 1e-9)
	}
}

func TestQuadrotorCommandsRespectTiltAndThrust(t *testing.T) {
	l := must(NewInnerLoop(preset()))
	vector := rapid.Custom(func(t *rapid.T) r3.Vec {
		return linalg.ToVec(rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(-30, 30), rapid.Float64Range(-1e15, 1e15)), 3, 3).Draw(t, "v"))
	})
	rapid.Check(t, func(t *rapid.T) {
		requested := vector.Draw(t, "acceleration")
		a := l.Limit(requested)
		force := r3.Scale(2, r3.Add(a, r3.Vec{Z: Gravity}))
		// Only the last 5% of the lift yield to the horizontal command.
		lowest, highest := linalg.Clamp(requested.Z, l.limiter.Low[2], 0.95*24-Gravity), linalg.Clamp(requested.Z, l.limiter.Low[2], 24-Gravity)
		if math.Acos(force.Z/r3.Norm(force)) > 0.6+1e-9 || r3.Norm(force) > 48+1e-9 || a.Z < lowest || a.Z > highest {
			t.Fatalf("%v became %v", requested, a)
		}
		axis := r3.Add(vector.Draw(t, "axis"), r3.Vec{X: 1e-3})
		o := Odometry{Orientation: quat.Number(r3.NewRotation(rapid.Float64Range(-4, 4).Draw(t, "angle"), axis)), AngularVelocity: vector.Draw(t, "rate")}
		for _, speed := range l.Rotors(a, 1, o) {
			if !(speed >= 0 && speed <= math.Sqrt(12/1e-5)) {
				t.Fatalf("a rotor turns at %g", speed)
			}
		}
	})
}

func TestOdometryBodyVelocityRotated(t *testing.T) {
	o, ok := Odometry{Orientation: heading(math.Pi / 2), Velocity: r3.Vec{X: 1}, BodyVelocity: true}.Normalised()
	if !ok || r3.Norm(r3.Sub(o.Velocity, r3.Vec{Y: 1})) > 1e-12 {
		t.Errorf("the velocity is %v", o.Velocity)
	}
}

func TestInvalidOdometryDropped(t *testing.T) {
	q := must(NewQuadrotor(preset()))
	expected, _ := q.Update(Odometry{Orientation: heading(0)})
	expected.Rotors = slices.Clone(expected.Rotors)
	for _, o := range []Odometry{
		{Orientation: heading(0), Position: r3.Vec{X: math.NaN()}}, {Orientation: heading(0), AngularVelocity: r3.Vec{Y: math.Inf(1)}}, {},
	} {
		o.Stamp = 20 * ms
		if got, outcome := q.Update(o); got.Acceleration != expected.Acceleration || !slices.Equal(got.Rotors, expected.Rotors) || outcome != Dropped {
			t.Errorf("%+v gave %+v", o, got)
		}
	}
	if got := q.Status().Invalid; got != 3 {
		t.Errorf("counted %d", got)
	}
}

// mass is a quadrotor as a point, whose acceleration lags its command.
type mass struct {
	p, v, a r3.Vec
	now     time.Duration
	pinned  bool
}

func (m *mass) fly(q *Quadrotor, duration time.Duration, wind r3.Vec, watch func()) {
	for end := m.now + duration; m.now < end; m.now += 4 * ms {
		command, _ := q.Update(Odometry{Stamp: m.now, Position: m.p, Velocity: m.v, Orientation: heading(0)})
		deviation := r3.Sub(command.Acceleration, m.a)
		m.a = r3.Add(m.a, r3.Vec{X: deviation.X / 32, Y: deviation.Y / 32, Z: deviation.Z / 5})
		if !m.pinned {
			m.v = r3.Add(m.v, r3.Scale(0.004, r3.Add(m.a, wind)))
			m.p = r3.Add(m.p, r3.Scale(0.004, m.v))
		}
		if watch != nil {
			watch()
		}
	}
}

func TestTakeOffAfterStall(t *testing.T) {
	takeOff := func(pinned time.Duration) (farthest r3.Vec) {
		q, m := must(NewQuadrotor(preset())), &mass{pinned: true}
		q.SetPose(r3.Vec{X: 0.5, Z: 1}, 0)
		m.fly(q, pinned, r3.Vec{}, func() { assertNear(t, "the feed-forward", r3.Norm(linalg.ToVec(q.Status().Feedforward)), 0, 0) })
		m.pinned = false
		m.fly(q, 5*time.Second, r3.Vec{}, func() { farthest = r3.Vec{X: max(farthest.X, m.p.X), Z: max(farthest.Z, m.p.Z)} })
		assertAtMost(t, "the final error", r3.Norm(r3.Sub(m.p, r3.Vec{X: 0.5, Z: 1})), 0.002)
		return farthest
	}
	assertAtMost(t, "the difference in overshoot", r3.Norm(r3.Sub(takeOff(30*time.Second), takeOff(0))), 0.03)
}

func TestLandedQuadrotorStopsLearning(t *testing.T) {
	q, m := must(NewQuadrotor(preset())), &mass{}
	m.fly(q, 5*time.Second, r3.Vec{X: 1}, nil)
	q.SetPose(r3.Vec{Z: -0.1}, 0)
	m.pinned = true
	m.fly(q, 5*time.Second, r3.Vec{}, nil)
	if s := q.Status(); s.Reason != ReasonGrounded || r3.Norm(linalg.ToVec(s.Feedforward)) != 0 {
		t.Errorf("the status is %+v", s)
	}
}

func TestDistantPoseSpeedLimit(t *testing.T) {
	q, m := must(NewQuadrotor(preset())), &mass{}
	goal := r3.Vec{X: 30, Y: 30, Z: 10}
	q.SetPose(goal, 0)
	m.fly(q, 30*time.Second, r3.Vec{X: 1}, func() {
		assertAtMost(t, "the horizontal speed", math.Hypot(m.v.X, m.v.Y), 2.4)
		assertAtMost(t, "the climb", m.v.Z, 2.4)
	})
	assertAtMost(t, "the final error", r3.Norm(r3.Sub(m.p, goal)), 0.002)
}

func TestTrajectoryTracking(t *testing.T) {
	at := func(stamp time.Duration) r3.Vec {
		return r3.Vec{X: 1 - math.Cos(stamp.Seconds()), Z: 0.5 - 0.5*math.Cos(stamp.Seconds()/2)}
	}
	var points []Waypoint
	for stamp := time.Duration(0); stamp < 20*time.Second; stamp += 100 * ms {
		points = append(points, Waypoint{Stamp: stamp, Position: at(stamp), NoVelocity: true})
	}
	// With the true actuators there is no redesign, which allocates in the background.
	exact := with(preset(), func(c *Config) { c.Model.Lag, c.Model.Delay = []float64{0.124, 0.124, 0.016}, []float64{0} })
	q, m := must(NewQuadrotor(exact)), &mass{}
	if q.SetTrajectory([]Waypoint{points[1], points[0]}) || q.SetTrajectory(nil) || !q.SetTrajectory(points) {
		t.Fatal("only waypoints in order of time may be taken")
	}
	m.fly(q, 3*time.Second, r3.Vec{Y: 1}, nil)
	allocations := testing.AllocsPerRun(3, func() { // The mean is rounded down, which hides a stray allocation by the runtime.
		m.fly(q, 3500*ms, r3.Vec{Y: 1}, func() {
			if deviation := r3.Norm(r3.Sub(m.p, at(m.now+4*ms))); deviation > 0.01 {
				t.Fatalf("at %v the error is %g", m.now, deviation)
			}
		})
	})
	assertNear(t, "the allocations", allocations, 0, 0)
}

func TestFailsafeThrust(t *testing.T) {
	q, m := must(NewQuadrotor(preset())), &mass{}
	if got := q.Failsafe().Rotors; slices.Max(got) != 0 {
		t.Errorf("before any odometry the rotors turn at %v", got)
	}
	const heavier = 3.0 // m/s²
	m.fly(q, 20*time.Second, r3.Vec{X: 2, Z: -heavier}, nil)
	thrust, torque := wrench(q.Failsafe().Rotors)
	assertNear(t, "the thrust over the weight", thrust/(2*(Gravity+heavier)), 0.9, 0.01)
	assertAtMost(t, "the torque", r3.Norm(torque), 1e-12)
}

func TestHandOverDuringUnannouncedJump(t *testing.T) {
	q := must(NewQuadrotor(preset()))
	q.Standby(true)
	o := Odometry{Position: r3.Vec{Z: 5}, Orientation: quat.Number{Real: 1}}
	for step := range 200 {
		switch o.Stamp += 20 * time.Millisecond; step {
		case 50:
			o.Position.X = 10
		case 52:
			q.Standby(false)
		}
		q.Update(o)
	}
	assertNear(t, "the held x", q.Status().Reference[0], 10, 1e-6)
}
