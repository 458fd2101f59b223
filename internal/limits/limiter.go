// Package limits keeps commands within the actuators' limits.
package limits

import (
	"cmp"
	"math"
	"slices"

	"github.com/prodr/prodr/internal/linalg"
)

// Limiter clips a command to a box, a slew rate and, for a multirotor, a thrust cone.
type Limiter struct {
	Low, High []float64
	HalfRange []float64 // (High − Low)/2: the scale of a large command
	MaxChange []float64 // per model step; nil without a rate limit
	Cone      Cone

	rates  []float64 // per second; zero is no limit
	period float64   // s
}

// Cone is a multirotor's limit on tilt. The command is then an acceleration along x, y
// and z, without gravity. The zero value is no cone.
type Cone struct {
	TiltTangent float64
	Gravity     float64 // m/s²
	// ReplacesBox frees x and y from Low and High, which give the tilt at the lift of a hover. Without it the
	// tilt is also bounded for a receiver that ignores the vertical command in its attitude, as autopilots do.
	ReplacesBox bool
}

// New returns a limiter for a step of period seconds. A rate, per second, of zero is no limit.
func New(low, high, rates []float64, period float64, cone Cone) *Limiter {
	l := &Limiter{Low: low, High: high, HalfRange: make([]float64, len(low)), Cone: cone, rates: rates, period: period}
	maxChange := make([]float64, len(low))
	for j, rate := range rates {
		l.HalfRange[j] = high[j]/2 - low[j]/2
		maxChange[j] = math.Inf(1)
		if rate > 0 {
			maxChange[j], l.MaxChange = rate*period, maxChange
		}
	}
	return l
}

// GetRate returns an input's slew limit per second, or 0 if it has none.
func (l *Limiter) GetRate(input int) float64 { return l.rates[input] }

// WithRate returns a limiter under which the given inputs also change by at most rate per second.
func (l *Limiter) WithRate(rate float64, inputs ...int) *Limiter {
	rates := slices.Clone(l.rates)
	for _, j := range inputs {
		rates[j] = min(cmp.Or(rates[j], rate), rate)
	}
	return New(l.Low, l.High, rates, l.period, l.Cone)
}

// Apply moves u within the limits and reports whether it changed u. previous is the
// command from the given number of steps ago; it also replaces a NaN.
func (l *Limiter) Apply(u, previous []float64, steps float64) (clipped bool) {
	for j, desired := range u {
		v := desired
		if math.IsNaN(v) {
			v = previous[j]
		}
		if l.MaxChange != nil {
			v = linalg.Clamp(v, previous[j]-steps*l.MaxChange[j], previous[j]+steps*l.MaxChange[j])
		}
		low, high := l.Low[j], l.High[j]
		if l.Cone.ReplacesBox && j < 2 {
			low, high = -linalg.MaxMagnitude, linalg.MaxMagnitude
		}
		v = linalg.Clamp(v, low, high)
		u[j], clipped = v, clipped || v != desired
	}
	if l.Cone.TiltTangent > 0 {
		clipped = l.applyCone(u) || clipped
	}
	return clipped
}

// horizontalReserve is the fraction of the largest thrust that the vertical command leaves for the horizontal
// one. It costs under 5% of the lift, and keeps the position under control at full thrust.
const horizontalReserve = 0.3

// applyCone limits the horizontal acceleration to what tilt and thrust allow after the
// vertical one.
func (l *Limiter) applyCone(a []float64) (clipped bool) {
	lift, maxThrust := a[2]+l.Cone.Gravity, l.High[2]+l.Cone.Gravity
	desired := math.Sqrt(a[0]*a[0] + a[1]*a[1])
	if reserve := min(desired, maxThrust*min(horizontalReserve, l.Cone.TiltTangent/2)); lift*lift+reserve*reserve > maxThrust*maxThrust {
		lift, clipped = math.Sqrt(maxThrust*maxThrust-reserve*reserve), true
		a[2] = lift - l.Cone.Gravity
	}
	allowed := min(lift*l.Cone.TiltTangent, math.Sqrt(max(0, maxThrust*maxThrust-lift*lift)))
	if desired <= allowed {
		return clipped
	}
	a[0], a[1] = a[0]*(allowed/desired), a[1]*(allowed/desired)
	return true
}
