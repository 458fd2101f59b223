package attitude

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// commandFilter is the reference model of the attitude loop. It interpolates the position loop's steps
// linearly and passes them through a first-order lag, which gives an acceleration with two derivatives.
type commandFilter struct {
	target    r3.Vec  // the newest command
	ramp      r3.Vec  // the interpolated command
	remaining float64 // until ramp reaches target, s

	acceleration, jerk, snap r3.Vec
}

func (f *commandFilter) reset(acceleration r3.Vec) {
	*f = commandFilter{target: acceleration, ramp: acceleration, acceleration: acceleration}
}

// setCommand starts a ramp of duration seconds towards a new command. A ramp that is longer than the
// interval between commands acts as a further lag.
func (f *commandFilter) setCommand(command r3.Vec, duration float64) {
	f.target, f.remaining = command, duration
}

// advance moves the filter on by dt seconds. The snap is the mean over that interval.
func (f *commandFilter) advance(dt, lag float64) {
	change := r3.Scale(dt/max(f.remaining, dt), r3.Sub(f.target, f.ramp))
	f.ramp, f.remaining = r3.Add(f.ramp, change), f.remaining-dt
	// Under a ramp, the jerk approaches the ramp's slope with the lag's time constant.
	jerkChange := r3.Scale(getFilterGain(dt, lag), r3.Sub(r3.Scale(1/dt, change), f.jerk))
	f.jerk, f.snap = r3.Add(f.jerk, jerkChange), r3.Scale(1/dt, jerkChange)
	f.acceleration = r3.Sub(f.ramp, r3.Scale(lag, f.jerk))
}

// getFilterGain returns the fraction of the way to its input that a first-order lag moves in dt.
func getFilterGain(dt, timeConstant float64) float64 { return -math.Expm1(-dt / timeConstant) }
