package main

import (
	"cmp"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/config"
	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/report"
	"github.com/prodr/prodr/internal/rosparam"
	"github.com/prodr/prodr/replay"
)

// analysis is what prodr report computes. A stage that fails leaves its results nil.
type analysis struct {
	progressOutput io.Writer
	parameterPath  string
	logs           []*flightlog.Log

	fit           *identify.Result
	parameterFile []byte
	fitErr        error

	design         *controller.Design
	replayed       *flightlog.Log
	trace          *replayTrace
	disturbances   []*report.Disturbance // per second, by state of the trace
	prediction     *replay.Prediction
	axisSquares    [3]float64 // a quadrotor's flown squared error, summed over the scored steps
	withoutLearner replay.Report
	replayErr      error
}

// run identifies, designs and replays. base is the values of --params, or nil. A quadrotor that is
// not identified, as in a hover, is replayed on the model of base or of the preset.
func (a *analysis) run(options identify.Options, base map[string]any) {
	progress := newProgress(a.progressOutput, "Fitting")
	options.Progress = progress.updateCount
	a.fit, a.fitErr = identify.FitLogs(a.logs, options)
	if progress.finish(); a.fitErr == nil {
		a.parameterFile, a.fitErr = a.fit.ParameterFile(poolRows(a.logs), base)
	}
	values := base
	switch {
	case a.fitErr == nil:
		values, a.replayErr = rosparam.Parse(a.parameterFile)
	case a.fit == nil || !a.fit.Quadrotor:
		return
	case base == nil:
		values, a.replayErr = rosparam.Parse(config.Quadrotor)
	}
	if a.replayErr == nil {
		a.replayErr = a.replayLog(values)
	}
}

// getRefusal returns why no parameter file is to be written, or nil.
func (a *analysis) getRefusal() error { return cmp.Or(a.fitErr, a.replayErr) }

func (a *analysis) replayLog(parameters map[string]any) error {
	cfg, err := controller.Parse(parameters)
	if err != nil {
		return err
	}
	if a.design, err = controller.NewDesign(cfg); err != nil {
		return err
	}
	a.replayed = selectLogToReplay(a.logs)
	a.trace = newReplayTrace(a.replayed, cfg)
	for _, name := range a.trace.stateNames {
		a.disturbances = append(a.disturbances, &report.Disturbance{Name: name, Rate: cfg.Rate})
	}
	progress := newProgress(a.progressOutput, "Replaying")
	defer progress.finish()
	prediction, err := replay.Predict(a.replayed, cfg, replay.Options{Fit: a.fit, Progress: progress.updateCount, Watch: func(step replay.Step) {
		a.trace.add(step)
		if step.Scored && a.fit.Quadrotor {
			for axis := range a.axisSquares {
				axisError := step.FlownState[axis] - step.Reference[axis]
				a.axisSquares[axis] += axisError * axisError
			}
		}
		for i, state := range a.trace.states {
			a.disturbances[i].Add(step.Time, step.Disturbance[state]*cfg.Rate)
		}
	}})
	if err != nil {
		return err
	}
	cfg.Learner = controller.None
	engine, err := replay.New(cfg)
	if err != nil {
		return err
	}
	if err := engine.AddLog(a.replayed); err != nil {
		return err
	}
	a.prediction, a.withoutLearner = prediction, engine.Report()
	return nil
}

// selectLogToReplay returns the longest log that is not a step test, or else the longest.
func selectLogToReplay(logs []*flightlog.Log) *flightlog.Log {
	const minActiveTime = 20 // s
	if others := slices.DeleteFunc(slices.Clone(logs), func(log *flightlog.Log) bool {
		return isStepTest(log) || log.MeasureActiveTime() < minActiveTime
	}); len(others) > 0 {
		logs = others
	}
	return slices.MaxFunc(logs, func(x, y *flightlog.Log) int { return cmp.Compare(x.MeasureActiveTime(), y.MeasureActiveTime()) })
}

// isStepTest reports whether a quadrotor's reference jumps so often that the jumps dominate any controller's error.
func isStepTest(log *flightlog.Log) bool {
	const minJump, maxMeanInterval = 0.2, 10 // m beyond the reference's own motion, and s
	var previous flightlog.Row
	jumpCount := 0
	for _, row := range log.Rows {
		if !log.Quadrotor || row.State == nil || row.Reference == nil || row.Grounded {
			continue
		}
		if r := previous.Reference; r != nil && floats.Distance(row.Reference[:3], r[:3], 2) > minJump+floats.Norm(r[3:], 2)*(row.Time-previous.Time) {
			jumpCount++
		}
		previous = row
	}
	return float64(jumpCount)*maxMeanInterval > log.MeasureActiveTime()
}
