package baseline

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Gains tune a PID, equally on all three axes.
type Gains struct {
	Position float64 // 1/s²
	Velocity float64 // 1/s
	Integral float64 // 1/s³; 0 disables the integrator
	Observer float64 // time constant of the disturbance observer, s; 0 disables it
}

// Typical manual tunings.
var (
	PIDGains      = Gains{Position: 6, Velocity: 4, Integral: 4}
	ObserverGains = Gains{Position: 6, Velocity: 4, Observer: 0.15}
)

// A Setpoint is a reference at one time, in the world frame.
type Setpoint struct {
	Position, Velocity, Acceleration r3.Vec
}

// PID is a position controller: PD with acceleration feed-forward, plus an integrator with conditional
// integration, a first-order disturbance observer, or both.
type PID struct {
	Gains  Gains
	Period float64             // between calls to Update, s
	Limit  func(r3.Vec) r3.Vec // saturates an acceleration command

	started                   bool
	lastVelocity, lastCommand r3.Vec
	integral, disturbance     r3.Vec
}

// Update returns the acceleration command, in m/s² without gravity.
func (p *PID) Update(position, velocity r3.Vec, reference Setpoint) r3.Vec {
	if p.Gains.Observer > 0 && p.started {
		residual := r3.Sub(r3.Scale(1/p.Period, r3.Sub(velocity, p.lastVelocity)), p.lastCommand)
		filterGain := 1 - math.Exp(-p.Period/p.Gains.Observer)
		p.disturbance = r3.Add(p.disturbance, r3.Scale(filterGain, r3.Sub(residual, p.disturbance)))
	}
	p.started, p.lastVelocity = true, velocity

	positionError := r3.Sub(reference.Position, position)
	desired := r3.Sub(reference.Acceleration, p.disturbance)
	desired = r3.Add(desired, r3.Scale(p.Gains.Position, positionError))
	desired = r3.Add(desired, r3.Scale(p.Gains.Velocity, r3.Sub(reference.Velocity, velocity)))
	desired = r3.Add(desired, r3.Scale(p.Gains.Integral, p.integral))
	if p.lastCommand = p.Limit(desired); p.lastCommand == desired {
		p.integral = r3.Add(p.integral, r3.Scale(p.Period, positionError))
	}
	return p.lastCommand
}

// PIDSpace is the search space of PID, which includes LQR with integral action.
func PIDSpace() Space[Gains] {
	return newPDSpace(func(gains *Gains, speed float64) { gains.Integral = gains.Position * speed })
}

// ObserverSpace is the search space of PD with a disturbance observer.
func ObserverSpace() Space[Gains] {
	return newPDSpace(func(gains *Gains, speed float64) { gains.Observer = 1 / speed })
}

// newPDSpace spans bandwidth, damping, and the speed (rad/s) of the term that setSpeed adds. The origin is
// PD (6, 4) at 1 rad/s.
func newPDSpace(setSpeed func(gains *Gains, speed float64)) Space[Gains] {
	space := Space[Gains]{
		Steps: []int{1, 1, 2},
		Gains: func(p Point) Gains {
			bandwidth, damping := p.Factor(0), p.Factor(1)
			gains := Gains{Position: 6 * bandwidth * bandwidth, Velocity: 4 * bandwidth * damping}
			setSpeed(&gains, p.Factor(2))
			return gains
		},
	}
	for bandwidth := -2; bandwidth <= 3; bandwidth++ { // position gains from 1.5 to 48
		for damping := -2; damping <= 1; damping++ {
			for speed := -1; speed <= 4; speed++ { // from 0.5 to 16 rad/s
				space.Grid = append(space.Grid, Point{bandwidth * Octave / 2, damping * Octave / 2, speed * Octave})
			}
		}
	}
	return space
}
