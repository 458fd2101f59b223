package estimation

import (
	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/internal/linalg"
)

// This file decides which samples are outliers, and what becomes of the estimate on those.

// After a reset, untestedSamples determine the unmeasured states. For settlingSamples from then or from the start, a second
// outlier of a plausible size is filtered, because the noise may still have to be fitted to it.
const untestedSamples, settlingSamples = 2, 16

// computeImpliedChange sets change to what the filters would add to the prediction, because a small spike in a position can
// imply a large velocity. It leaves State and outputInnovation as [Estimator.predictWithDisturbance] does.
func (e *Estimator) computeImpliedChange(change, prediction []float64, s *Sample) {
	e.predictWithDisturbance(prediction, s)
	if e.Rejected && e.settledCount < settlingSamples {
		e.pseudoInverse.Mul(change, e.outputInnovation)
	} else {
		clear(change)
		for _, f := range e.filters {
			f.computeCorrection(&f.steady, e.outputInnovation)
			for i, index := range f.states {
				change[index] = f.correction[i]
			}
		}
	}
	floats.Add(change, e.State)
	linalg.Subtract(change, change, prediction)
}

// testOutlier sets Rejected from RawResidual. It reports whether the outliers so far show a wrong unmeasured state.
func (e *Estimator) testOutlier(s *Sample, weights []float64) (isStateWrong bool) {
	isTested := !s.Gap && e.settledCount >= untestedSamples
	persists := e.settledCount >= settlingSamples && e.burst.persists(e.outputInnovation)
	e.WasRejected, e.Rejected = e.Rejected, s.Jumped || (isTested && (persists || !e.Gate.Accept(e.RawResidual, weights)))
	if !e.Rejected || s.Jumped || e.fullState {
		e.settledCount, e.burst.length = e.settledCount+1, 0
		return false
	}
	kind := e.burst.add(e.outputInnovation, s.Steps)
	switch kind {
	case burstUndecided:
		return false
	case burstWrongState:
		e.settledCount = 0
	case burstNoise:
		e.Rejected, e.settledCount = false, untestedSamples
		for _, f := range e.filters {
			f.raiseNoise(&e.burst)
		}
	}
	e.burst.length = 0
	return kind == burstWrongState
}

// handleOutlier sets the state to the prediction, or resets it to agree with the sample.
func (e *Estimator) handleOutlier(prediction []float64, s *Sample, isStateWrong bool) {
	switch {
	case e.fullState && !e.WasRejected && !s.Jumped && s.Coast:
		floats.AddScaledTo(e.State, prediction, s.Steps, e.meanResidual)
	case e.fullState:
		copy(e.State, s.Measurement)
	case isStateWrong:
		e.burst.slopeInverse.Mul(e.offset, e.burst.slope)
		floats.Add(e.State, e.offset)
		e.shiftToMeasurement(s.Measurement)
		e.restartOnFirstChange(s.Measurement)
		for _, f := range e.filters {
			f.inflateCovariance(&e.scales, e.burst.getSize())
		}
	case s.Jumped:
		e.shiftToMeasurement(s.Measurement)
	default:
		e.skippedSteps += s.Steps
	}
	for o := 0; !s.Jumped && e.burst.length <= 1 && o < len(e.sensors); o++ {
		e.sensors[o].observeOutlier(s.Measurement[o])
	}
	copy(e.Unfiltered, e.State)
}

// shiftToMeasurement moves State along the equilibria until its outputs are the measurement.
func (e *Estimator) shiftToMeasurement(measurement []float64) {
	e.computeOutputInnovation(e.State, measurement)
	e.restingInverse.Mul(e.offset, e.outputInnovation)
	floats.Add(e.State, e.offset)
	e.skippedSteps = 0
}
