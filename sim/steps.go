package sim

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/spatial/r3"
)

// Each axis makes one move in each slot, at a random time within it. Both are in seconds.
const (
	stepSlot = 1.1
	stepTime = 0.8
)

// step adds to a setpoint the irregular moves that excite a vehicle for identification, t seconds after
// they begin. They are the same in every flight.
func (p Path) step(s Setpoint, t float64) Setpoint {
	slot := math.Floor(t / stepSlot)
	var position, velocity, acceleration [3]float64
	for axis := range uint64(3) {
		from, _ := p.drawStepGoal(axis, slot-1)
		to, start := p.drawStepGoal(axis, slot)
		_, progress, rate, curvature := evaluateMinimumJerk(t-slot*stepSlot-start, stepTime)
		position[axis], velocity[axis], acceleration[axis] = from+(to-from)*progress, (to-from)*rate, (to-from)*curvature
	}
	add := func(v r3.Vec, a [3]float64) r3.Vec { return r3.Add(v, r3.Vec{X: a[0], Y: a[1], Z: a[2]}) }
	return Setpoint{Position: add(s.Position, position), Velocity: add(s.Velocity, velocity), Acceleration: add(s.Acceleration, acceleration)}
}

// drawStepGoal is where an axis goes in a slot, and when it sets off.
func (p Path) drawStepGoal(axis uint64, slot float64) (goal, start float64) {
	if slot < 0 {
		return 0, 0
	}
	random := rand.New(rand.NewChaCha8([32]byte{byte(axis), byte(uint64(slot)), byte(uint64(slot) >> 8)}))
	return p.StepSize * (2*random.Float64() - 1), (stepSlot - stepTime) * random.Float64()
}
