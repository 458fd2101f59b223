package main

import (
	"fmt"
	"math"

	"github.com/prodr/prodr/controller"
	"github.com/prodr/prodr/flightlog"
	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/replay"
)

// replayTrace records a replay for its figure, decimated to a bounded number of points.
type replayTrace struct {
	isQuadrotor              bool
	rate                     float64 // Hz
	startTime                float64 // s
	stride                   int
	states                   []int    // those whose disturbance is shown
	stateNames, commandNames []string // of those shown

	stepCount    int
	filtered     []float64 // the disturbance, by state shown
	time         []float64
	errors       [2][]float64   // flown, then ProDR
	commands     [2][][]float64 // the same, by input shown
	disturbances [][]float64    // by state shown
}

func newReplayTrace(log *flightlog.Log, cfg controller.Config) *replayTrace {
	const maxPointCount, maxStateCount, maxInputCount = 4000, 6, 3
	t := &replayTrace{isQuadrotor: log.Quadrotor, rate: cfg.Rate, startTime: log.Rows[0].Time}
	stateRowCount := 0
	for _, row := range log.Rows {
		if row.State != nil {
			stateRowCount++
		}
	}
	t.stride = max(1, int(min(float64(stateRowCount)*log.Step()*cfg.Rate/maxPointCount, math.MaxInt32)))
	getName := func(names []string, prefix string, i int) string {
		defaultName := fmt.Sprint(prefix, i)
		switch {
		case i < len(names) && names[i] != defaultName:
			return names[i]
		case log.Quadrotor:
			return string("xyz"[i%3])
		}
		return defaultName
	}
	for i := range min(log.States, maxStateCount) {
		if !log.Quadrotor || i >= log.Inputs {
			t.states, t.stateNames = append(t.states, i), append(t.stateNames, getName(log.StateNames, "x", i))
		}
	}
	for j := range min(log.Inputs, maxInputCount) {
		t.commandNames = append(t.commandNames, getName(log.CommandNames, "u", j))
	}
	t.filtered, t.disturbances = make([]float64, len(t.states)), make([][]float64, len(t.states))
	for side := range t.commands {
		t.commands[side] = make([][]float64, len(t.commandNames))
	}
	return t
}

func (t *replayTrace) add(s replay.Step) {
	const filterGain = 0.2 // One step's disturbance is mostly sensor noise.
	for i, state := range t.states {
		t.filtered[i] += filterGain * (s.Disturbance[state]*t.rate - t.filtered[i])
	}
	if t.stepCount++; t.stepCount%t.stride != 0 || !s.Scored {
		return
	}
	t.time = append(t.time, s.Time-t.startTime)
	for i, w := range t.filtered {
		t.disturbances[i] = append(t.disturbances[i], w)
	}
	for i, side := range []replay.Side{s.Flown, s.ProDR} {
		t.errors[i] = append(t.errors[i], side.Error)
		for j := range t.commands[i] {
			t.commands[i][j] = append(t.commands[i][j], side.Command[j])
		}
	}
}

func (t *replayTrace) buildFigure() chart.Figure {
	errorUnit, commandUnit, disturbanceUnit := "weighted state", "as logged", "state per second"
	if t.isQuadrotor {
		errorUnit, commandUnit, disturbanceUnit = "m", "m/s²", "m/s²"
	}
	newComparison := func(title, unit string, flown, predicted []float64) chart.Panel {
		return chart.Panel{Title: title, YLabel: unit, Series: []chart.Series{
			{Name: "as flown", X: t.time, Y: flown, Color: chart.Orange},
			{Name: "ProDR, predicted", X: t.time, Y: predicted, Color: chart.Blue},
		}}
	}
	disturbance := chart.Panel{Title: "Recovered disturbance, smoothed", YLabel: disturbanceUnit}
	for i, w := range t.disturbances {
		disturbance.Series = append(disturbance.Series, chart.Series{
			Name: t.stateNames[i], X: t.time, Y: w, Color: chart.Palette[(i+2)%len(chart.Palette)],
		})
	}
	panels := []chart.Panel{disturbance, newComparison("Error", errorUnit, t.errors[0], t.errors[1])}
	for j, flown := range t.commands[0] {
		panels = append(panels, newComparison("Command "+t.commandNames[j], commandUnit, flown, t.commands[1][j]))
	}
	panels[len(panels)-1].XLabel = "time (s)"
	return chart.Figure{Title: "Replay: a prediction on the model, not a flight", Panels: panels}
}
