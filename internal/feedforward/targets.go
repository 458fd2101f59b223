package feedforward

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/prodr/prodr/internal/lqr"
	"github.com/prodr/prodr/prodr"
)

// Kernel is the taps G_i, transposed so that each entry that is not always zero has
// its h values in a row.
type Kernel []kernelEntry

type kernelEntry struct {
	input, state int
	taps         []float64
}

// NewKernel rearranges the result of [lqr.Design.Taps].
func NewKernel(taps []*mat.Dense) Kernel {
	var k Kernel
	inputs, states := taps[0].Dims()
	for input := range inputs {
		for state := range states {
			values := make([]float64, len(taps))
			for i, g := range taps {
				values[i] = g.At(input, state)
			}
			if floats.Norm(values, 1) > 0 {
				k = append(k, kernelEntry{input, state, values})
			}
		}
	}
	return k
}

// targets turns disturbances into the regression's delayed targets
//
//	y[t] = Σ_{i<h} G_i w[t+i]
//
// for every stride-th round. The sum for one round is spread over the steps
// until the next is due, so that every step costs the same.
type targets struct {
	kernel          Kernel
	horizon, stride int
	perStep         int // kernel entries

	past        []float64 // by state: a ring of w, stored twice so that any window is contiguous
	size        int
	cursor      int // where the next w goes
	first       int // the round of the first w
	knownRounds int // w[t] is known for the rounds before this one

	round int // whose target is being summed
	entry int
	sum   []float64
}

// newTargets leaves room for disturbances that are revised up to revisionSteps steps on.
func newTargets(k Kernel, d *lqr.Design, horizon, stride, revisionSteps int) *targets {
	t := &targets{
		kernel: k, horizon: horizon, stride: stride, perStep: (len(k) + stride - 1) / stride,
		size: horizon + 2*stride + revisionSteps + 1, sum: make([]float64, d.Inputs),
	}
	t.past = make([]float64, d.States*2*t.size)
	return t
}

// restart discards all earlier rounds. The next w pushed is that of round first.
func (t *targets) restart(first int) {
	t.first, t.knownRounds = first, first
	t.round = (first + t.stride - 1) / t.stride * t.stride
	t.entry = 0
	clear(t.sum)
}

func (t *targets) push(w []float64) {
	t.store(t.cursor, w)
	if t.cursor++; t.cursor == t.size {
		t.cursor = 0
	}
	t.knownRounds++
}

// recall copies out the w that was pushed age pushes ago, if there is one. The
// newest has age 1.
func (t *targets) recall(age int, w []float64) bool {
	index := (t.cursor - age + t.size) % t.size
	for i := range w {
		w[i] = t.past[i*2*t.size+index]
	}
	return t.knownRounds-age >= t.first
}

// revise replaces such a w.
func (t *targets) revise(age int, w []float64) {
	t.store((t.cursor-age+t.size)%t.size, w)
}

// store writes w at an index of both copies of the rings.
func (t *targets) store(index int, w []float64) {
	past, size := t.past, t.size
	for _, x := range w {
		past[index], past[index+size] = x, x
		index += 2 * size
	}
}

// deliver works on the oldest target whose disturbances are final: all but the
// newest revisableCount. Whenever it completes one, it feeds it back.
func (t *targets) deliver(to *prodr.ProDR, revisableCount int) {
	// Twice the nominal work, where there is any, catches up after a delayed estimate.
	budget := t.perStep
	if t.knownRounds-t.round > t.horizon+t.stride+revisableCount {
		budget *= 2
	}
	for budget > 0 && t.round+t.horizon <= t.knownRounds-revisableCount {
		start := t.cursor - (t.knownRounds - t.round)
		if start < 0 {
			start += t.size
		}
		for ; budget > 0 && t.entry < len(t.kernel); t.entry++ {
			e := &t.kernel[t.entry]
			t.sum[e.input] += floats.Dot(e.taps, t.past[e.state*2*t.size+start:][:t.horizon])
			budget--
		}
		if t.entry < len(t.kernel) {
			return
		}
		to.Feedback(t.round, t.sum)
		t.round, t.entry = t.round+t.stride, 0
		clear(t.sum)
	}
}
