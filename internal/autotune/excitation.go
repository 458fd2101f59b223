package autotune

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	// convergedBlockCount is the number of explained blocks after which the excitation ends.
	convergedBlockCount = 3
	// maxExcitedBlocks is the time, in blocks, after which it ends in any case.
	maxExcitedBlocks = 10
	// amplitudeGrowth multiplies its amplitude after each block that noise has dominated.
	amplitudeGrowth = 1.5
)

// A sinusoid has an amplitude and a frequency in Hz.
type sinusoid struct{ amplitude, frequency float64 }

// excitation is a sum of sinusoids on x and y, which is added to a command at the start of the first flight,
// and after a change of the actuator. Without it a closed loop in a quiet hover says little about its actuator.
type excitation struct {
	sinusoids     [3]sinusoid
	blockDuration float64 // s
	maxScale      float64 // of the amplitudes

	time            float64 // s for which it has been applied
	explainedBlocks int
}

// advance returns the signal for the next dt seconds, given what has been identified so far.
func (e *excitation) advance(dt, meanInterval float64, response Response) (signal r3.Vec) {
	explainedBlocks := response.BlockCount
	if explainedBlocks < e.explainedBlocks {
		e.time = 0 // The actuator has changed.
	}
	e.explainedBlocks = explainedBlocks
	blocks := e.time / e.blockDuration
	if explainedBlocks >= convergedBlockCount || blocks >= maxExcitedBlocks || response.Silent {
		return r3.Vec{}
	}
	e.time += dt
	scale := min(math.Pow(amplitudeGrowth, max(blocks-1-float64(explainedBlocks), 0)), e.maxScale) * min(4*blocks, 1)
	for i, s := range e.sinusoids {
		const minSamplesPerCycle = 4
		if s.frequency*meanInterval*minSamplesPerCycle <= 1 {
			sin, cos := math.Sincos(2*math.Pi*s.frequency*e.time + 2*float64(i))
			signal = r3.Add(signal, r3.Scale(scale*s.amplitude, r3.Vec{X: cos, Y: sin}))
		}
	}
	return signal
}
