package supervisor

import "github.com/prodr/prodr/internal/linalg"

// RegretMonitor compares the learner's loss with that of plain LQR, which feeds nothing
// forward, on the same targets.
//
// Learning is harmful only if it loses both in sum and in most rounds. The sum alone would
// blame it for one unpredictable gust, and the count alone for negligible losses.
type RegretMonitor struct {
	age                       float64 // in time constants
	learnedLoss, baselineLoss float64 // running means
	recentBaselineLoss        float64 // from the first round on
	cusum                     float64 // Page's cumulative sum of the relative loss per round, from −1 to 1
}

// Times are in closed-loop time constants.
const (
	regretWarmup   = 5
	regretMemory   = 12
	regretRatio    = 1.15
	cusumDrift     = 0.08
	cusumThreshold = 3.5
)

// Observe takes the two losses of one round, and the time since the round before.
func (m *RegretMonitor) Observe(learned, baseline, interval float64) {
	m.age += interval
	m.recentBaselineLoss += (baseline - m.recentBaselineLoss) * interval / min(m.age+1, regretMemory)
	if m.age < regretWarmup {
		return
	}
	m.learnedLoss += (learned - m.learnedLoss) * interval / regretMemory
	m.baselineLoss += (baseline - m.baselineLoss) * interval / regretMemory
	relativeLoss := 0.0
	if scale := learned + baseline + 0.1*m.learnedLoss; scale > linalg.SubnormalGuard {
		relativeLoss = (learned - baseline) / scale
	} else {
		m.learnedLoss, m.baselineLoss, m.cusum = 0, 0, 0
	}
	m.cusum = linalg.Clamp(m.cusum+(relativeLoss-cusumDrift)*interval, 0, 2*cusumThreshold)
}

// GetBaselineLoss returns the running mean of plain LQR's loss, which measures the disturbance.
func (m *RegretMonitor) GetBaselineLoss() float64 { return m.recentBaselineLoss }

// GetBenefit returns the cost per step that the learner saves, if the model is right.
func (m *RegretMonitor) GetBenefit() float64 { return m.baselineLoss - m.learnedLoss }

// IsHarmful reports whether learning loses to plain LQR by more than negligibleLoss.
func (m *RegretMonitor) IsHarmful(negligibleLoss float64) bool {
	return m.cusum > cusumThreshold && m.learnedLoss > regretRatio*m.baselineLoss+negligibleLoss
}
