//go:build cgo

package stacktest

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/prodr/prodr/node/internal/fakeautopilot"
)

func TestPresetsTolerateDelayAndGainError(t *testing.T) {
	skipIfShort(t)
	for _, gainError := range []float64{-0.3, 0.3} {
		mismatch := fakeautopilot.ModelMismatch{ExtraDelay: 60 * time.Millisecond, GainError: gainError}
		t.Run(fmt.Sprint(gainError), func(t *testing.T) {
			forEachStack(t, fakeStacks[:5], func(t *testing.T, s stack) {
				f := newFakeFlight(t, s)
				f.ModelMismatch = mismatch
				position := f.handOver()
				f.Wind = newSteadyWind(5)
				transient, _ := f.measureError(15, position)
				final, _ := f.measureError(10, position)
				f.assertAtMost("error after a step of wind, m", transient, 0.8)
				f.assertAtMost("final error, m", final, 0.1)
			})
			t.Run("cart-pole", func(t *testing.T) {
				t.Parallel()
				r := newCartPoleFixture(t)
				r.ModelMismatch, r.Angle, r.Push = mismatch, 0.05, func(float64) float64 { return 0.5 }
				r.Run(20, 0)
				r.assertAtMost("final error, m", r.Run(5, 0), 0.1)
				r.assertAtMost("angle, rad", math.Abs(r.Angle), 0.05)
			})
		})
	}
}
