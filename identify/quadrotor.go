package identify

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/prodr/prodr/flightlog"
)

const (
	axisCount = 3
	gravity   = 9.81 // m/s²

	quadrotorStep    = 0.02 // s; faster logs are decimated to about this
	coarseStep       = 0.1  // s, of the second fit that every axis gets
	maxQuadrotorStep = 0.25 // s
)

// fitQuadrotor fits each axis separately.
func fitQuadrotor(logs []*flightlog.Log, options Options) (*Result, error) {
	logs = slices.Clone(logs)
	for i, log := range logs {
		logs[i] = markInvalidRows(log)
		if step := log.Step(); step > maxQuadrotorStep {
			return nil, fmt.Errorf("the log's states are %.3g s apart, expected at most %g s for a quadrotor (is its time in seconds?)", step, maxQuadrotorStep)
		}
		if err := checkQuadrotorSignals(logs[i]); err != nil && !errors.Is(err, ErrTooShort) {
			if len(logs) > 1 {
				err = fmt.Errorf("%s: %w", log.Path, err)
			}
			return nil, err
		}
	}
	measurements, err := listMeasurements(logs)
	if err != nil {
		return nil, err
	}
	result, isDriven := newResult(measurements[0].fine, true, getChannelNames(logs[0])), findDrivenStates(logs)
	result.Checks = make([]Check, axisCount)
	var group sync.WaitGroup
	var progressMutex sync.Mutex
	doneCount := 0
	for axis := range axisCount {
		group.Go(func() {
			fit := selectAxisFit(measurements, axisSettings{axis: axis, isDriven: isDriven[axis] || isDriven[axisCount+axis], names: result.names})
			result.Inputs[axis], result.Checks[axis] = fit.input, fit.check
			result.Checks[axis].State = axisCount + axis
			progressMutex.Lock()
			defer progressMutex.Unlock()
			doneCount++
			options.reportProgress(doneCount, axisCount)
		})
	}
	group.Wait()
	return result, nil
}

// selectAxisFit returns the fit to the first measurement that identifies the axis, or else the
// rejected fit to the first measurement.
func selectAxisFit(measurements []measurement, settings axisSettings) axisFit {
	var first axisFit
	for i, m := range measurements {
		if m.source == SourceAttitude && settings.axis == axisCount-1 { // The attitude does not show the thrust.
			continue
		}
		settings.source = m.source
		fit := fitAxis(m, settings)
		if fit.input.IsAccepted() {
			return fit
		} else if i == 0 {
			first = fit
		}
	}
	if first.input.IsAccepted() { // No measurement applied.
		first.input.RejectionReason = ErrTooShort.Error()
	}
	return first
}
