package supervisor

import (
	"testing"

	"github.com/prodr/prodr/internal/testutil"
)

// observeFor gives b a constant excess and feedback for a duration.
func observeFor(b *CorrectionBound, duration, excess, feedback float64) {
	for time := 0.0; time < duration; time += stepInterval {
		b.Observe(excess, feedback, stepInterval)
	}
}

func TestCorrectionBoundedByFeedback(t *testing.T) {
	var b CorrectionBound
	observeFor(&b, 20, 0, 1)
	testutil.AssertNear(t, "the factor for 2.2 times the feedback", b.GetFactor(2.2*2.2, false), 1, 0)
	testutil.AssertNear(t, "the factor for 100 times the feedback", b.GetFactor(1e4, false), 0.024, 0.001)
	testutil.AssertNear(t, "the same for a narrow bound", b.GetFactor(1e4, true), 0.018, 0.001)
	b.Rescale(1e4)
	testutil.AssertNear(t, "the same under gains that need such a correction", b.GetFactor(1e4, true), 1, 0)
}

func TestCorrectionFadesOutWithExcessCost(t *testing.T) {
	var b CorrectionBound
	observeFor(&b, 20, 0, 1)
	observeFor(&b, 1, 1, 1)
	testutil.AssertNear(t, "the factor after a short excess", b.GetFactor(1, false), 1, 0)
	observeFor(&b, 20, 1, 1)
	testutil.AssertNear(t, "the factor after a long excess", b.GetFactor(1, false), 0, 1e-9)
	observeFor(&b, 15, 0, 1)
	testutil.AssertNear(t, "the factor while the debt is being repaid", b.GetFactor(1, false), 0, 0)
	observeFor(&b, 35, 0, 1)
	testutil.AssertNear(t, "the factor once it is repaid", b.GetFactor(1, false), 1, 0)
}

func TestOnlyInitialLoadIsTakenToLast(t *testing.T) {
	for onset, expected := range map[float64]bool{0.1: true, 0.6: false} {
		var b CorrectionBound
		observeFor(&b, onset, 0, 0)
		if b.MarkDisturbance(); b.LagsInitialLoad() != expected {
			t.Errorf("onset at %g: LagsInitialLoad is %v, expected %v", onset, !expected, expected)
		}
	}
}

func TestInitialLoadCannotGrowWithoutBound(t *testing.T) {
	var b CorrectionBound
	b.Widen(1)
	b.Widen(maxInitialGrowth)
	testutil.AssertNear(t, "the factor for a load that has grown", b.GetFactor(maxInitialGrowth, false), 1, 0)
	b.Widen(1e6)
	testutil.AssertAtMost(t, "the factor for a residual that diverges", b.GetFactor(1e6, false), 0.02)
}

func TestCorrectionBoundGrowsOnlyWithSteadyBenefit(t *testing.T) {
	var steady, noisy CorrectionBound
	for range 100 {
		observeFor(&steady, 2*stepInterval, -1, 1e-6)
		observeFor(&noisy, stepInterval, 1, 1e-6)
		observeFor(&noisy, stepInterval, -3, 1e-6)
	}
	testutil.AssertNear(t, "the factor under a steady benefit", steady.GetFactor(1, false), 1, 0)
	testutil.AssertAtMost(t, "the same for a narrow bound", steady.GetFactor(1, true), 0.01)
	testutil.AssertAtMost(t, "the factor under a benefit that changes sign", noisy.GetFactor(1, false), 0.5)
}
