package stress

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/sim"
)

// A faultyLink corrupts odometry on its way from the vehicle to the controller.
type faultyLink struct {
	faults *faultSource

	lossProbability float64       // of a single message
	samplePeriod    time.Duration // 0 passes every tick's sample
	driftVelocity   r3.Vec        // m/s; applies while the vehicle is parked

	outageTicks, spikeTicks int       // remaining
	spike                   [2]r3.Vec // in position and velocity
	jump, drift             r3.Vec    // errors of the estimated position
	clockOffset             time.Duration

	delayed      controller.Odometry
	delayedTicks int // remaining
	arrived      []controller.Odometry
}

func newFaultyLink(faults *faultSource) *faultyLink {
	return &faultyLink{faults: faults, lossProbability: faults.drawSize(dropouts, 0, 0.2)}
}

// getPositionError returns the estimate's offset from the true position, without noise and spikes.
func (l *faultyLink) getPositionError() r3.Vec { return r3.Add(l.jump, l.drift) }

// transmit takes one tick's odometry and returns what arrives in that tick.
func (l *faultyLink) transmit(o controller.Odometry) []controller.Odometry {
	f := l.faults
	o = l.corruptEstimate(o)
	l.arrived = l.arrived[:0]
	if l.delayedTicks == 0 && f.drawEvent(reordering, 5*sim.Tick) {
		l.delayed, l.delayedTicks = o, 2+f.random[reordering].IntN(10)
	} else {
		l.arrived = append(l.arrived, o)
	}
	if l.delayedTicks > 0 {
		if l.delayedTicks--; l.delayedTicks == 0 {
			l.arrived = append(l.arrived, l.delayed)
		}
	}
	if f.drawEvent(duplicates, 5*sim.Tick) {
		l.arrived = append(l.arrived, l.arrived...)
	}
	if f.drawEvent(dropouts, 0.1*sim.Tick) {
		l.outageTicks = max(l.outageTicks, int(f.drawSize(dropouts, 0.02, 0.5)/sim.Tick))
	}
	lost := l.outageTicks > 0 || f.random[dropouts].Float64() < l.lossProbability
	l.outageTicks = max(l.outageTicks-1, 0)
	l.arrived = slices.DeleteFunc(l.arrived, func(o controller.Odometry) bool { return lost || l.samplePeriod > 0 && o.Stamp%l.samplePeriod != 0 })
	l.corruptStamps()
	return l.arrived
}

// corruptEstimate applies the estimator's faults.
func (l *faultyLink) corruptEstimate(o controller.Odometry) controller.Odometry {
	f := l.faults
	if f.drawEvent(jumps, 0.05*sim.Tick) {
		// The vehicle follows its estimate, so a larger error in height would be a crash for any controller.
		l.jump = r3.Vec{X: f.drawSize(jumps, -1, 1), Y: f.drawSize(jumps, -1, 1), Z: f.drawSize(jumps, -0.5, 0.5)}
	}
	l.drift = r3.Add(l.drift, r3.Scale(sim.Tick, l.driftVelocity))
	o.Position = r3.Add(o.Position, l.getPositionError())
	if f.drawEvent(spikes, 0.2*sim.Tick) {
		direction := r3.Unit(r3.Vec{X: f.drawSize(spikes, -1, 1), Y: f.drawSize(spikes, -1, 1), Z: f.drawSize(spikes, -1, 1)})
		l.spikeTicks, l.spike = 1+f.random[spikes].IntN(5), [2]r3.Vec{}
		l.spike[f.random[spikes].IntN(2)] = r3.Scale(math.Pow(10, f.drawSize(spikes, -1, 6)), direction)
	}
	if l.spikeTicks > 0 {
		l.spikeTicks--
		o.Position, o.Velocity = r3.Add(o.Position, l.spike[0]), r3.Add(o.Velocity, l.spike[1])
	}
	if f.drawEvent(nonFinite, sim.Tick) {
		switch f.random[nonFinite].IntN(4) {
		case 0:
			o.Position.Z = math.NaN()
		case 1:
			o.Velocity.X = math.Inf(1)
		case 2:
			o.AngularVelocity.Y = math.NaN()
		case 3:
			o.Orientation = quat.Number{}
		}
	}
	return o
}

// corruptStamps steps the clock by 0.2 s to a day, and gives single messages a stamp of zero or one as far off.
func (l *faultyLink) corruptStamps() {
	f := l.faults
	drawStep := func() time.Duration {
		return sim.Stamp(math.Copysign(math.Pow(10, f.drawSize(clockSteps, -0.7, 5)), f.drawSize(clockSteps, -1, 1)))
	}
	if f.drawEvent(clockSteps, 0.05*sim.Tick) {
		l.clockOffset += drawStep()
	}
	for i := range l.arrived {
		o := &l.arrived[i]
		if o.Stamp += l.clockOffset; !f.drawEvent(clockSteps, 0.001) {
			continue
		}
		if o.Stamp += drawStep(); f.random[clockSteps].IntN(2) == 0 {
			o.Stamp = 0
		}
	}
}
