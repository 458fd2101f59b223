package supervisor

import (
	"cmp"
	"math"
)

// CorrectionBound scales down the correction that learning adds to the feedback, by comparison with a
// simulation of the feedback alone. The correction is bounded by that feedback's own size, and by a credit:
// a fraction of that size so far, less the cost that the correction has added.
//
// A new disturbance is therefore met no faster than the credit allows. It may be a brief push or a sensor's
// spike, for which the correction of a lasting load would cost many times what plain LQR does.
//
// Sensor noise can dominate the residual and the measured cost, which then bound nothing. It enters both
// sides of this comparison alike. An actuator that ignores its command deceives it, which is left to
// [SlewReserve] and [Authority].
//
// Sizes are squared Σ-norms, and times are in closed-loop time constants. The zero value allows no correction.
type CorrectionBound struct {
	age             float64
	feedback, power float64 // the feedback's size: the latest, and its running mean
	leastBenefit    float64 // a running minimum of the cost that the correction saves
	credit          float64 // a size times a duration
	initialSize     float64 // see Widen
	hasInitialLoad  bool
}

const (
	// The correction is at most this many times the feedback's root mean square, or the second if the bound is narrow.
	correctionWidth, narrowCorrectionWidth = 2.2, 1.5
	powerMemory                            = 4 // of that root mean square
	// A load at the start may be corrected by onsetWidth times its best feed-forward. Growth of its size beyond
	// maxInitialGrowth is an unstable learner's.
	onsetWidth, maxInitialGrowth = 1.5, 100
	// The feedback can be blind to a load. So the bound grows by benefitRatio times a benefit that has
	// lasted for about benefitTime.
	benefitRatio, benefitTime = 2, 2
	// A disturbance that is evident within startTime is a lasting load. The simulation responds to it within responseTime.
	startTime, responseTime = 0.4, 1

	// The credit grows by creditRatio times the feedback's size, and decays over creditMemory. A correction must
	// not spend it within spendingTime. It applies from creditDelay on, since it starts at zero.
	creditRatio, creditMemory, spendingTime, creditDelay = 0.22, 100, 0.2, 4
)

// Observe takes the cost that the correction has added on a step, and the size of the simulated feedback.
func (b *CorrectionBound) Observe(excess, feedback, interval float64) {
	b.age, b.feedback = b.age+interval, feedback
	updateMean(&b.power, feedback, interval/min(b.age, powerMemory))
	updateMean(&b.credit, creditMemory*(creditRatio*feedback-excess), interval/creditMemory)
	if updateMean(&b.leastBenefit, -excess, interval/benefitTime); excess > 0 {
		b.leastBenefit = 0
	} else if b.leastBenefit > -excess {
		b.leastBenefit = -excess
	}
}

// MarkDisturbance says that the residual is certainly a disturbance.
func (b *CorrectionBound) MarkDisturbance() { b.hasInitialLoad = b.hasInitialLoad || b.age < startTime }

// LagsInitialLoad reports whether the simulated feedback has yet to respond to a load that was there at the start.
func (b *CorrectionBound) LagsInitialLoad() bool { return b.hasInitialLoad && b.age < responseTime }

// Widen allows a correction of the given size at once, up to maxInitialGrowth times the first such size.
func (b *CorrectionBound) Widen(size float64) {
	b.initialSize = cmp.Or(b.initialSize, size)
	b.power = max(b.power, square(onsetWidth/correctionWidth)*min(size, maxInitialGrowth*b.initialSize))
}

// Rescale converts the sizes so far for other gains, under which the same disturbance has ratio times the size.
// A debt was the old gains', and is cancelled.
func (b *CorrectionBound) Rescale(ratio float64) {
	*b = CorrectionBound{age: b.age, hasInitialLoad: b.hasInitialLoad, power: ratio * b.power, credit: ratio * max(b.credit, 0)}
}

// GetFactor returns the factor, from 0 to 1, for a correction of the given size. isNarrow is for a plant
// that may ignore its command, in which a learner that winds up would seem to have a benefit.
func (b *CorrectionBound) GetFactor(size float64, isNarrow bool) float64 {
	bound := square(correctionWidth)*b.power + benefitRatio*b.leastBenefit
	if isNarrow {
		bound = square(narrowCorrectionWidth) * b.power
	}
	if bound += b.feedback; b.age > creditDelay {
		bound = min(bound, max(b.credit, 0)/spendingTime)
	}
	if size <= bound {
		return 1
	}
	return math.Sqrt(bound / size)
}
