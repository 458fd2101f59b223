package lqr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/internal/linalg"
)

// TimeScale is a time constant of the closed loop, and the horizon that goes with it. Both are in steps.
type TimeScale struct {
	TimeConstant float64
	Horizon      int // h: the number of terms of q* that are kept
}

const (
	// horizonTimeConstants keeps the terms until they have decayed to 8%.
	horizonTimeConstants = 2.5

	// Bounds on a horizon. A slower pole still acts, through the folded tail.
	maxHorizonSeconds = 20 // for the slowest pole only
	maxHorizonSteps   = 20_000
	maxHorizonEntries = 4 << 20 // in all G_i together

	// minResponseSteps is the shortest response that a slow pole gives way to.
	minResponseSteps = 8
)

// chooseTimeScales sets the time scale of the slowest pole, and the dominant one.
func (d *Design) chooseTimeScales() {
	delay := 0
	for _, a := range d.Problem.Actuators {
		delay = max(delay, a.DelaySteps(d.Problem.Period()))
	}
	newTimeScale := func(timeConstant float64) TimeScale {
		return TimeScale{timeConstant, int(math.Ceil(horizonTimeConstants*timeConstant)) + delay}
	}
	longest := min(float64(maxHorizonEntries/(d.States*d.Inputs)), maxHorizonSteps)
	slowest := min(max(-1/math.Log(d.SpectralRadius()), 1), longest/horizonTimeConstants)
	d.TimeScale = newTimeScale(min(slowest, max(maxHorizonSeconds*d.Problem.Rate, 100)/horizonTimeConstants))
	d.Dominant = newTimeScale(min(slowest, max(minResponseSteps, stat.GeometricMean(d.computeResponseSteps(slowest), nil))))
}

// computeResponseSteps returns, for each input, the steps in which the cost-to-go after an impulse on that input falls by
// e². For a single pole that is its time constant. The search ends beyond twice limit.
func (d *Design) computeResponseSteps(limit float64) []float64 {
	powers := []*mat.Dense{d.Acl} // Acl^(2^k)
	for float64(int(1)<<len(powers)) <= 2*limit {
		last := powers[len(powers)-1]
		powers = append(powers, linalg.Product(last, last))
	}
	n, _ := d.Acl.Dims()
	steps := make([]float64, d.Inputs)
	for j := range steps {
		state, next := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
		state.CopyVec(d.Problem.Plant.B.ColView(j))
		threshold := math.Exp(-2) * mat.Inner(state, d.P, state)
		steps[j] = 1
		// The cost-to-go never rises, so a bisection finds the last step above threshold.
		for k, power := range slices.Backward(powers) {
			if next.MulVec(power, state); mat.Inner(next, d.P, next) > threshold {
				state, next, steps[j] = next, state, steps[j]+float64(int(1)<<k)
			}
		}
	}
	return steps
}
