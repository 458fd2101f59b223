package supervisor

import (
	"math"

	"github.com/prodr/prodr/internal/linalg"
)

// OscillationDetector detects that the feedback on one input is unstable. It takes the
// command that the error demands, in half-ranges of the input, and looks for regular
// half-cycles near the loop's own frequency that either run from limit to limit
// or grow a hundredfold. An oscillating wind that the actuators can meet does neither.
type OscillationDetector struct {
	filtered                  float64
	extreme, lastExtreme      float64 // the farthest value in this half-cycle, and where the last one ended
	rising                    bool
	elapsed, elapsedAtExtreme float64 // steps from lastExtreme, now and at the extreme

	amplitude, duration float64 // of the last half-cycle
	wide, growing       int     // half-cycles in a row
	initialAmplitude    float64 // amplitude when the growth began
}

const (
	wideAmplitude = 1.5 // half-ranges from one extreme to the next; the whole range is 2
	growthRatio   = 100 // for limits that are set far too wide
	// A loop that follows its model is stable, so growth counts only if the residual varies with it,
	// by between this fraction of the amplitude and all of it.
	minResidualRatio = 0.01
	halfCycleCount   = 4 // half-cycles
)

// Update takes the demand after so many steps, and reports whether the feedback is unstable. The loop's
// time constants run from timeConstant to maxTimeConstant.
func (d *OscillationDetector) Update(demand, residualVariance, steps, timeConstant, maxTimeConstant float64) bool {
	d.filtered += (demand-d.filtered)*min(1, 10/timeConstant) + linalg.SubnormalGuard
	d.elapsed += steps
	retreat, amplitude := d.filtered-d.extreme, math.Abs(d.extreme-d.lastExtreme)
	if (retreat > 0) == d.rising {
		d.extreme, d.elapsedAtExtreme = d.filtered, d.elapsed
		return false
	}
	if math.Abs(retreat) <= 0.3*amplitude {
		if d.elapsed > 8*maxTimeConstant && math.Abs(d.filtered) < wideAmplitude { // An old half-cycle must not hide a smaller one.
			d.lastExtreme, d.extreme, d.elapsed, d.elapsedAtExtreme = d.filtered, d.filtered, 0, 0
			d.Interrupt()
		}
		return false
	}
	duration := d.elapsedAtExtreme
	// Far beyond the limits the command is bang-bang, so the period grows with the root of the amplitude.
	maxDuration := 4 * maxTimeConstant * math.Sqrt(max(1, amplitude/wideAmplitude))
	regular := duration >= max(3, timeConstant/5) && duration <= maxDuration && math.Abs(duration-d.duration) <= 1+0.35*duration
	if d.wide++; !regular || amplitude < wideAmplitude {
		d.wide = 0
	}
	if d.growing++; !regular || amplitude < 1.02*d.amplitude || amplitude > 4*d.amplitude {
		d.growing, d.initialAmplitude = 0, amplitude
	}
	d.amplitude, d.duration = amplitude, duration
	d.lastExtreme, d.extreme, d.rising = d.extreme, d.filtered, !d.rising
	d.elapsed -= duration
	d.elapsedAtExtreme = d.elapsed
	residualRatio := math.Sqrt(residualVariance) / amplitude
	return d.wide >= halfCycleCount || (d.growing >= halfCycleCount && amplitude > growthRatio*d.initialAmplitude && residualRatio > minResidualRatio && residualRatio < 1)
}

// Interrupt says that what follows has another cause, such as a new reference.
func (d *OscillationDetector) Interrupt() { d.wide, d.growing, d.amplitude, d.duration = 0, 0, 0, 0 }
