// Package autotune chooses a multirotor's gains in flight, and estimates its drag.
//
// All gains follow from one number, the position loop's natural frequency. It starts low. Once the actuator
// has been identified it rises until it meets the first of three limits: the actuator's latency and
// authority, the roughness of the commands, and a ceiling that repeated instability lowers.
package autotune

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/linalg"
	"github.com/prodr/prodr/internal/lti"
)

// Axis is the design of the position loop along one direction.
type Axis struct {
	Stiffness float64 // weight on position against the command's rate
	Actuator  lti.Actuator
}

// Design is what the position loop's gains are computed from.
type Design struct {
	Lateral, Vertical Axis
	MaxJerk           float64 // of the horizontal command, m/s³; 0 for no bound
}

// ComputeStiffness returns the weight on position that gives a natural frequency, in rad/s, behind a lag.
func ComputeStiffness(frequency, lag float64) float64 {
	return math.Pow(frequency, 6) * (1 + frequency*frequency*lag*lag)
}

// ComputeFrequency is the inverse of [ComputeStiffness].
func ComputeFrequency(stiffness, lag float64) (frequency float64) {
	for range 20 { // The fixed-point iteration contracts by at least a third in each step.
		frequency = math.Pow(stiffness/(1+frequency*frequency*lag*lag), 1.0/6)
	}
	return frequency
}

// An Observation is one sample of the vehicle in free flight.
type Observation struct {
	Interval     float64 // since the previous sample, s
	MeanInterval float64 // s
	// The commands that were in force during the interval.
	Acceleration        r3.Vec    // m/s², world frame
	AngularAcceleration r3.Vec    // rad/s², body frame
	RotorSpeeds         []float64 // rad/s
	// The measurements at its end.
	BodyRate      r3.Vec  // rad/s
	ThrustAxis    r3.Vec  // the body's z, in the world frame
	PositionNoise float64 // standard deviation on each axis, m; must be positive
	// NearGround forbids higher gains, since there would be no room to recover from an instability.
	NearGround bool
}

// A Plant is what lies between the position loop and the vehicle: [Rotors] or an [Autopilot].
type Plant interface {
	// observe feeds the identification, and adds the command to roughness.
	observe(o Observation, roughness *roughnessMeter)
	// interrupt discards the signals before a gap.
	interrupt()
	// Response returns what has been identified.
	Response() Response
	// getMaxFrequency returns the limit that latency and authority put on the frequency, in rad/s.
	getMaxFrequency() float64
	// getRoughnessBudget returns the budget for what observe adds to roughness, and the factor by which a
	// large tracking error may raise it.
	getRoughnessBudget() (nominal, maxScale float64)
	// getRecoveryJerk returns the slew limit of a design that recovers from large errors, in m/s³.
	getRecoveryJerk() float64
	// design returns the position loop for a frequency, and a soft one for the same actuator. It needs a response.
	design(frequency, softFrequency float64) (tuned, soft Design)
}

const (
	// The powers of the frequency with which roughness grows at most, and with which a disturbance's error falls.
	// A smaller power would make each step overshoot the budget.
	roughnessExponent, errorExponent = 2.7, 3
	// The factors by which the frequency may change in one decision. Smaller changes than the least are skipped.
	maxRise, maxFall, minRise, minFall = 1.6, 0.7, 1.05, 0.91
	// The nominal roughness budget is spent at an RMS error of noiseRatio times the position's noise, and at
	// least the fraction minBudget of it at any error.
	noiseRatio, minBudget = 1.2, 0.3
	// The roughness windows that a decision waits for: after a rise by over fastRise, and otherwise.
	fastWindowCount, slowWindowCount, fastRise = 3, 7, 1.2

	// maxDemand is the acceleration that the tracking error may ask for at the tuned frequency, m/s².
	maxDemand = 25
	// recoveryTime is for how long the error must be small before the tuned design returns, s.
	recoveryTime = 1
	// The soft design may never reach that error, so the frequency to return to falls after each maxLargeErrorTime (s).
	maxLargeErrorTime = 1
	// A fallback within relapseTime (s) of the previous recovery multiplies the ceiling by relapseFactor.
	relapseTime, relapseFactor = 5, 0.75
	// So does a roughness of ringingRatio times the plant's largest budget.
	ringingRatio = 2
	// ceilingRecoveryTime is the time in which the ceiling rises again by a factor e, s.
	ceilingRecoveryTime = 60
)

// A Tuner decides which design the position loop should have. It allocates only on its first samples.
type Tuner struct {
	plant         Plant
	softFrequency float64 // rad/s
	fixed         bool    // the user has set the stiffness

	frequency, ceiling float64  // rad/s
	response           Response // for which the current design was made
	roughness          roughnessMeter
	requiredWindows    int

	meanSquaredError, positionNoise float64 // m², m

	fallback           bool
	largeErrorTime     float64 // s for which the soft design has not made the error small, at this frequency
	calmTime, tunedFor float64 // s with a small error, and s of tuned flight since the last instability
}

// NewTuner returns a tuner that starts at softFrequency, in rad/s. If fixed, the frequency stays there.
func NewTuner(plant Plant, softFrequency float64, fixed bool) *Tuner {
	return &Tuner{
		plant: plant, softFrequency: softFrequency, fixed: fixed, frequency: softFrequency, ceiling: math.Inf(1),
		requiredWindows: fastWindowCount, tunedFor: relapseTime,
	}
}

// Frequency returns the natural frequency of the newest design, in rad/s.
func (t *Tuner) Frequency() float64 { return t.frequency }

// IsFixed reports whether the position loop stays as it was configured.
func (t *Tuner) IsFixed() bool { return t.fixed }

// Response returns what has been identified.
func (t *Tuner) Response() Response { return t.plant.Response() }

// GetRecoveryJerk returns the horizontal slew limit of the starting and the soft design, in m/s³.
func (t *Tuner) GetRecoveryJerk() float64 { return t.plant.getRecoveryJerk() }

// Design returns the design that [Tuner.Observe] has announced, and the soft one that replaces it while
// [Tuner.IsFallingBack].
func (t *Tuner) Design() (tuned, soft Design) {
	tuned, soft = t.plant.design(t.frequency, min(t.softFrequency, t.frequency))
	soft.MaxJerk = t.GetRecoveryJerk()
	if t.frequency <= t.softFrequency { // Nothing would be gained by the risk of an unlimited design.
		return soft, soft
	}
	return tuned, soft
}

// Interrupt reports that the vehicle is not in free flight, or that samples are missing. The flight
// resumes on the soft design.
func (t *Tuner) Interrupt() {
	t.fallback, t.calmTime = !t.fixed, 0
	t.DiscardSignals()
}

// DiscardSignals reports that the time since the last sample is unknown. The design in use stays.
func (t *Tuner) DiscardSignals() {
	t.plant.interrupt()
	t.roughness.reset()
}

// Observe takes a sample, and returns true if there is a new design.
func (t *Tuner) Observe(o Observation) (changed bool) {
	t.plant.observe(o, &t.roughness)
	t.positionNoise = o.PositionNoise
	response := t.plant.Response()
	if response.BlockCount == 0 {
		return false
	}
	frequency := t.frequency
	if !t.fixed {
		t.ceiling *= 1 + o.Interval/ceilingRecoveryTime
		if frequency = t.chooseFrequency(response); o.NearGround {
			frequency = min(frequency, t.frequency)
		}
	}
	if frequency == t.frequency && isSimilar(response.Actuator, t.response.Actuator) {
		return false
	}
	t.frequency, t.response = frequency, response
	t.roughness.reset()
	return true
}

// chooseFrequency returns the current frequency unless a limit requires, or all allow, a change beyond
// minFall or minRise.
func (t *Tuner) chooseFrequency(response Response) float64 {
	limit := min(t.plant.getMaxFrequency(), t.ceiling)
	if limit < minFall*t.frequency {
		return limit
	}
	if t.largeErrorTime > maxLargeErrorTime {
		t.largeErrorTime = 0
		return max(maxFall*t.frequency, min(t.softFrequency, t.frequency))
	}
	if t.fallback || response.BlockCount < 2 || t.roughness.windowCount < t.requiredWindows {
		return t.frequency
	}
	nominal, maxScale := t.plant.getRoughnessBudget()
	budget, exponent := t.getRoughnessBudget(), roughnessExponent
	if budget > nominal { // Such an error is the disturbance's, so a rise in frequency shrinks it, and the budget with it.
		exponent += errorExponent
	}
	factor := linalg.Clamp(math.Pow(budget/t.roughness.getMedian(), 1/exponent), maxFall, maxRise)
	if t.roughness.getMedian() > ringingRatio*nominal*maxScale {
		t.lowerCeiling() // Noise does not rise so steeply, so the loop is ringing.
	}
	target := min(max(t.frequency*factor, t.softFrequency), limit, t.ceiling)
	if target < minRise*t.frequency && target > minFall*t.frequency {
		t.requiredWindows = slowWindowCount
		return t.frequency
	}
	if t.requiredWindows = slowWindowCount; target > t.frequency*fastRise {
		t.requiredWindows = fastWindowCount
	}
	return target
}

// getRoughnessBudget scales the plant's budget with the tracking error. An error within the position's noise
// leaves little to gain.
func (t *Tuner) getRoughnessBudget() float64 {
	nominal, maxScale := t.plant.getRoughnessBudget()
	return nominal * linalg.Clamp(math.Sqrt(t.meanSquaredError)/(noiseRatio*t.positionNoise), minBudget, maxScale)
}

// isSimilar reports whether two actuators are too close to be worth a new design.
func isSimilar(a, b lti.Actuator) bool {
	const tolerance = 0.15
	return a.Lag == b.Lag && a.Delay == b.Delay && math.Abs(a.Gain-b.Gain) <= tolerance*b.Gain
}

// CheckError takes the tracking error once per position step, dt seconds apart. High gains are stable only
// while the actuators are linear. So a large error, or another stage's report of instability, selects the soft
// design until the error has been small for recoveryTime.
func (t *Tuner) CheckError(positionError, velocityError r3.Vec, unstable bool, dt float64) {
	const errorMemory = 1.5 // s
	// The cap keeps one large error from counting for long.
	_, maxScale := t.plant.getRoughnessBudget()
	maxError := 2 * maxScale * noiseRatio * t.positionNoise
	squaredError := min(r3.Norm2(positionError), maxError*maxError)
	t.meanSquaredError += min(dt/errorMemory, 1)*(squaredError-t.meanSquaredError) + linalg.SubnormalGuard
	demand := t.frequency * (t.frequency*r3.Norm(positionError) + 2*r3.Norm(velocityError))
	if t.largeErrorTime += dt; !t.fallback || t.calmTime > recoveryTime/2.0 {
		t.largeErrorTime = 0
	}
	switch {
	case unstable || demand > maxDemand:
		if !t.fallback && t.frequency > t.softFrequency {
			if t.tunedFor < relapseTime {
				t.lowerCeiling()
			}
			t.tunedFor = 0
		}
		t.fallback, t.calmTime = true, 0
	case !t.fallback:
		t.tunedFor += dt
	case demand > 0.7*maxDemand:
		t.calmTime = 0
	default:
		if t.calmTime += dt; t.calmTime >= recoveryTime {
			t.fallback = false
			t.roughness.reset()
		}
	}
}

func (t *Tuner) lowerCeiling() { t.ceiling = max(relapseFactor*t.frequency, t.softFrequency) }

// IsFallingBack reports whether the soft design should be in use.
func (t *Tuner) IsFallingBack() bool { return t.fallback }
