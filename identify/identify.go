package identify

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/prodr/prodr/flightlog"
)

// Limits on a linear model, and on the data that is fitted. Of longer logs, the parts whose
// commands vary most are used.
const (
	MaxStates = 12
	MaxInputs = 6
	MaxSteps  = 30_000
)

// Options are the optional settings of [FitLogs].
type Options struct {
	// Rate is a linear model's rate in Hz. The nearest whole fraction of the logs' rate is used;
	// 0 selects the logs' rate.
	Rate float64
	// Order is a linear model's number of states, including those that were not logged. 0 selects
	// it from the data.
	Order int
	// Progress, if set, is called after each stage of the work, by one goroutine at a time.
	Progress func(done, total int)
}

func (o Options) reportProgress(done, total int) {
	if o.Progress != nil {
		o.Progress(done, total)
	}
}

// Fit is [FitLogs] for one log, with a linear model's rate in Hz or 0.
func Fit(log *flightlog.Log, rate float64) (*Result, error) {
	return FitLogs([]*flightlog.Log{log}, Options{Rate: rate})
}

// FitLogs fits one model to one or more logs of the same plant: a quadrotor's gain, lag and delay
// on each axis, or else a linear model. It does not modify the logs.
//
// It returns an error if the logs cannot be fitted at all. [Result.Err] reports a fit that is too
// uncertain to use.
func FitLogs(logs []*flightlog.Log, options Options) (*Result, error) {
	if err := checkLayouts(logs); err != nil {
		return nil, err
	}
	fit := fitLinear
	if logs[0].Quadrotor {
		fit = fitQuadrotor
	}
	result, err := fit(logs, options)
	if errors.Is(err, errDegenerate) {
		return nil, fmt.Errorf("%w: %w", ErrExcitation, err)
	}
	return result, err
}

func checkLayouts(logs []*flightlog.Log) error {
	if len(logs) == 0 {
		return errors.New("no log was given")
	}
	first := logs[0].Layout
	if i := slices.IndexFunc(logs, func(log *flightlog.Log) bool { return log.Layout != first }); i >= 0 {
		return fmt.Errorf("log %d has %d states and %d inputs (quadrotor: %t), but log 1 has %d and %d (quadrotor: %t): pooled logs must be of one plant",
			i+1, logs[i].States, logs[i].Inputs, logs[i].Quadrotor, first.States, first.Inputs, first.Quadrotor)
	}
	if first.States > MaxStates || first.Inputs > MaxInputs {
		return fmt.Errorf("the log has %d states and %d inputs, and at most %d and %d can be identified",
			first.States, first.Inputs, MaxStates, MaxInputs)
	}
	return nil
}

// channelNames are the names of a log's states and commands in messages.
type channelNames struct{ states, commands []string }

func getChannelNames(log *flightlog.Log) channelNames {
	if log.Quadrotor { // Its inputs are named by axis, as in the parameter file.
		names := channelNames{log.StateNames, []string{"x", "y", "z"}}
		if len(log.StateNames) < max(log.States, 1) || log.StateNames[0] == "x0" {
			names.states = []string{"x", "y", "z", "vx", "vy", "vz"}
		}
		return names
	}
	complete := func(names []string, prefix string, count int) []string {
		for i := len(names); i < count; i++ {
			names = append(slices.Clip(names), prefix+strconv.Itoa(i))
		}
		return names
	}
	return channelNames{complete(log.StateNames, "x", log.States), complete(log.CommandNames, "u", log.Inputs)}
}

// listIndices returns 0, 1, … count − 1.
func listIndices(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}
