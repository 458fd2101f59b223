package autotune

import (
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
)

const (
	dragMemory   = 30  // s
	dragMeanTime = 3   // of the running means that remove a steady wind, s
	dragRidge    = 0.5 // the evidence that halves the estimate, (m/s)² s
	maxDrag      = 2   // 1/s
)

// A DragEstimator fits the horizontal disturbance as −drag × velocity. The regressor is the reference's
// velocity, because wind moves the vehicle but not the reference, and so cannot bias the fit. The zero value
// is ready to use.
type DragEstimator struct {
	meanVelocity, meanDisturbance r3.Vec
	cross, auto                   float64
	duration                      float64 // s
}

// Update takes the reference's velocity and the acceleration that thrust and gravity do not explain, both in
// the world frame, dt seconds after the previous ones.
func (e *DragEstimator) Update(referenceVelocity, disturbance r3.Vec, dt float64) {
	e.duration += dt
	gain := min(dt/min(e.duration, dragMeanTime), 1)
	velocity, force := r3.Sub(referenceVelocity, e.meanVelocity), r3.Sub(disturbance, e.meanDisturbance)
	e.meanVelocity, e.meanDisturbance = r3.Add(e.meanVelocity, r3.Scale(gain, velocity)), r3.Add(e.meanDisturbance, r3.Scale(gain, force))
	// Evidence is forgotten only as new evidence arrives, so a hover keeps the estimate.
	power := velocity.X*velocity.X + velocity.Y*velocity.Y
	if power < 1e-4 {
		return
	}
	decay := 1 - dt/dragMemory*min(power, 1)
	e.cross = decay*e.cross - dt*(velocity.X*force.X+velocity.Y*force.Y)
	e.auto = decay*e.auto + dt*power
}

// Interrupt reports that samples are left out. The wind may change meanwhile, so the running means restart.
func (e *DragEstimator) Interrupt() { e.duration = 0 }

// Drag returns the estimate, in 1/s.
func (e *DragEstimator) Drag() float64 { return linalg.Clamp(e.cross/(e.auto+dragRidge), 0, maxDrag) }
