package regulator

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/limits"
	"github.com/prodr/prodr/internal/linalg"
)

const (
	// slewFraction is the part of the rate limit that the feedback plans with. The rest is for the load, the reference
	// and the lead against the actuator's latency.
	slewFraction = 0.35
	// minFullLoadScale is the scale below which the load's estimate slows down with the feedback.
	minFullLoadScale = 0.5
	// Below restSpeed (m/s) an obstacle may be holding the vehicle, and the load's estimate grows by only
	// restingLoadFactor of its rate.
	restSpeed, restingLoadFactor = 0.15, 0.1
)

// SlewSchedule lowers a multirotor's gains under a limit on the command's rate. Linear feedback has a limit cycle
// beyond the amplitude at which that limit starts to act, so the bandwidth is lowered until an oscillation of the
// error's size would stay within it. States are three positions and three velocities, and inputs three accelerations.
type SlewSchedule struct {
	// Gain is the vehicle's response to a command, relative to the model's. Below 1 it lowers the limits in effect.
	// Above 1 it makes the loop faster than scheduled, so the schedule then plans with less of them too.
	Gain float64

	scales [3]float64 // of each axis's bandwidth, from 0 to 1
}

// NewSlewSchedule returns a schedule that lowers nothing before its first update.
func NewSlewSchedule() *SlewSchedule { return &SlewSchedule{Gain: 1, scales: [3]float64{1, 1, 1}} }

// Update schedules the gains for the error of a state. stiffness is the steady-state feedback gain. Both
// horizontal axes have one scale, so that the command keeps its direction.
func (s *SlewSchedule) Update(state, reference []float64, stiffness *mat.Dense, limiter *limits.Limiter) {
	if limiter.MaxChange == nil {
		s.scales = [3]float64{1, 1, 1}
		return
	}
	for _, axes := range [...][]int{{0, 1}, {2}} {
		rate, position, velocity := math.Inf(1), 0.0, 0.0
		for _, j := range axes {
			rate = min(rate, cmp.Or(limiter.GetRate(j), rate))
			position, velocity = math.Hypot(position, state[j]-reference[j]), math.Hypot(velocity, state[3+j]-reference[3+j])
		}
		jerk := slewFraction * rate * min(s.Gain, 1/s.Gain)
		bandwidth := min(math.Cbrt(jerk/position), math.Sqrt(jerk/velocity))
		for _, j := range axes {
			s.scales[j] = min(bandwidth/math.Sqrt(stiffness.At(j, j)), 1)
		}
	}
}

func (s *SlewSchedule) scaleError(e []float64) {
	for j, scale := range s.scales {
		e[j] *= scale * scale
		e[3+j] *= scale
	}
}

// scaleFeedforward fades the learned part of q towards its steady value, or it would sustain the same limit cycle.
func (s *SlewSchedule) scaleFeedforward(q, learned, steady []float64) {
	for j, scale := range s.scales {
		q[j] -= (1 - scale*scale*scale) * (learned[j] - steady[j])
	}
}

// UpdateLoad moves load towards residual, by at most filterGain of their difference where the gains are lowered. An
// estimate that stayed much faster than the feedback would sustain an oscillation, and one that followed an obstacle's
// reaction would wind up. It is never slower than the mean of the residuals, of which sampleCount came before.
func (s *SlewSchedule) UpdateLoad(load, residual, state []float64, filterGain float64, sampleCount int) {
	for j, scale := range s.scales {
		v := 3 + j
		gain := filterGain * min(1, scale/minFullLoadScale)
		if scale < 1 && (residual[v]-load[v])*load[v] >= 0 {
			gain *= linalg.Clamp(state[v]*state[v]/(restSpeed*restSpeed), restingLoadFactor, 1)
		}
		gain = max(gain, 1/float64(sampleCount+1))
		load[j] += gain*(residual[j]-load[j]) + linalg.SubnormalGuard
		load[v] += gain*(residual[v]-load[v]) + linalg.SubnormalGuard
	}
}
