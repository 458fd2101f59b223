package autotune

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/multirotor"
)

const (
	// maxAutopilotPhase bounds the frequency times the autopilot's latency, in rad.
	maxAutopilotPhase = 1.0
	// maxCommandRoughness is the budget for the RMS change of the acceleration command in 20 ms, m/s².
	maxCommandRoughness = 0.35
	// maxSlewUsage is the budget for the command's RMS rate, as a fraction of its slew limit. One axis that stays at the
	// limit exceeds it by enough to lower the frequency.
	maxSlewUsage = 0.65
	// jerkPerFrequency is the slew limit that one rad/s of frequency needs while that usage is not measured, m/s².
	jerkPerFrequency = 1.6
	// recoveryJerk is the slew limit of the soft design, in m/s³. Gains fall under it as the error grows, which bounds
	// the oscillation behind an attitude loop that is slower than its model.
	recoveryJerk = 15
)

// ComputeSoftFrequency returns a frequency, in rad/s, that is safe for a first flight behind an attitude loop
// whose lag and delay add up to latency seconds, with a slew limit of maxJerk.
func ComputeSoftFrequency(latency, maxJerk float64) float64 {
	const phase, maxFrequency = 0.6, 5
	return min(phase/latency, maxFrequency, 0.8*maxJerk/jerkPerFrequency)
}

// Autopilot is the Plant of a vehicle that takes accelerations or attitudes. It identifies the response from
// the horizontal command to the measured tilt, which wind hardly affects at the excitation's frequencies.
type Autopilot struct {
	period  float64 // of the position loop, s
	maxJerk float64 // m/s³
	initial Design

	estimator  *responseEstimator
	excitation excitation
	signal     r3.Vec
	interval   float64 // the mean time between commands, s
}

// The estimator's resolution, in seconds, and its block length in such periods.
const autopilotPeriod, autopilotBlockLength = 0.02, 50

// NewAutopilot returns a plant of which nothing has been identified. positionPeriod is in seconds.
func NewAutopilot(positionPeriod float64) *Autopilot {
	// The band lies above the position loop that ArduPilot keeps around an acceleration, whose response to wind would bias the fit.
	return &Autopilot{period: positionPeriod, interval: positionPeriod, estimator: newResponseEstimator(responseOptions{
		period: autopilotPeriod, blockLength: autopilotBlockLength, minLag: 0.02, maxLag: 0.6, highPass: 9, crossover: 6,
	})}
}

// Configure sets the position loop's design at the start, the limit on the horizontal command's rate (m/s³,
// +Inf for none), and whether the command may be excited.
func (a *Autopilot) Configure(initial Design, maxJerk float64, excite bool) {
	a.initial, a.maxJerk, a.excitation = initial, maxJerk, excitation{blockDuration: autopilotPeriod * autopilotBlockLength}
	if !excite {
		return
	}
	// Each sinusoid has the same jerk. Together they move the vehicle by about a centimetre.
	jerk := min(1, maxJerk/10)
	a.excitation.maxScale = min(2.5, maxJerk/(5*jerk))
	for i, frequency := range []float64{0.9, 1.7, 2.9} {
		a.excitation.sinusoids[i] = sinusoid{jerk / (2 * math.Pi * frequency), frequency}
	}
}

func (a *Autopilot) observe(o Observation, roughness *roughnessMeter) {
	a.interval = max(o.MeanInterval, a.period)
	u, scale := o.Acceleration, multirotor.Gravity/max(o.ThrustAxis.Z, 0.5)
	a.estimator.update(channels{u.X, u.Y}, channels{scale * o.ThrustAxis.X, scale * o.ThrustAxis.Y}, o.Interval)
	a.signal = a.excitation.advance(o.Interval, a.interval, a.Response())
	roughness.add([]float64{u.X, u.Y, u.Z}, o.Interval)
}

func (a *Autopilot) interrupt() {
	a.estimator.interrupt()
	a.signal = r3.Vec{}
}

// Response implements Plant.
func (a *Autopilot) Response() Response { return a.estimator.response }

// Excitation returns the acceleration to add to the next command, in m/s².
func (a *Autopilot) Excitation() r3.Vec { return a.signal }

func (a *Autopilot) getRoughnessBudget() (nominal, maxScale float64) {
	return min(maxCommandRoughness, computeRampRoughness(maxSlewUsage*a.maxJerk, a.interval)), 1
}

func (a *Autopilot) getMaxFrequency() float64 {
	r := a.Response()
	// The position loop can lead a lag, but not a delay, nor what is uncertain.
	return maxAutopilotPhase / (0.4*r.Actuator.Lag + r.Actuator.Delay + r.Uncertainty + a.interval/2)
}

func (a *Autopilot) getRecoveryJerk() float64 { return recoveryJerk }

func (a *Autopilot) design(frequency, softFrequency float64) (tuned, soft Design) {
	tuned = a.initial
	response, lateral, vertical := a.Response().Actuator, &tuned.Lateral.Actuator, &tuned.Vertical.Actuator
	// A delay beyond the configured one is in the link, which the vertical command shares.
	vertical.Delay += max(0, response.Delay-lateral.Delay)
	// Only the ratio of gain to lag is well determined, so the gain stays as configured.
	lateral.Lag, lateral.Delay = response.Lag*lateral.Gain/response.Gain, response.Delay
	// The rest of the vertical response is not identified, so it keeps a wide margin.
	verticalLimit := 0.5 / (vertical.Lag + vertical.Delay + a.period)
	// A slow attitude loop does not slow the thrust, so it is no reason to hold the height less firmly than at the start.
	softVertical := max(softFrequency, min(verticalLimit, ComputeFrequency(a.initial.Vertical.Stiffness, vertical.Lag)))
	soft = withFrequencies(tuned, softFrequency, softVertical)
	return withFrequencies(tuned, frequency, max(softVertical, min(frequency, verticalLimit))), soft
}
