package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/internal/report"
	"github.com/prodr/prodr/replay"
)

// buildPage returns a section for each stage that has a result.
func (a *analysis) buildPage() *report.Page {
	title := filepath.Base(a.logs[0].Path)
	if len(a.logs) > 1 {
		title += fmt.Sprintf(" and %d more", len(a.logs)-1)
	}
	page := &report.Page{Title: "ProDR report: " + title, Footer: "Written by prodr " + buildVersion() + "."}
	switch {
	case a.prediction == nil:
		page.Verdict = report.NewRefusal(a.getRefusal())
	case a.replayed.References == 0 && !a.replayed.Quadrotor:
		page.Verdict = report.NewRefusal(errors.New("the log has no reference to measure the error from. The model does not need one; for a prediction, give --reference"))
		page.Sections = append(page.Sections, a.describeDisturbance())
	default:
		page.Verdict = a.computeVerdict()
		page.Sections = append(page.Sections, a.describePrediction(), a.describeDisturbance())
	}
	if a.fit != nil {
		page.Sections = append(page.Sections, a.describeFit())
	}
	if a.getRefusal() == nil {
		page.Sections = append(page.Sections, a.describeMargins(), report.Section{
			Title: "Parameters", Paragraphs: []string{"This is " + filepath.Base(a.parameterPath) + "."}, Code: string(a.parameterFile),
		})
	}
	page.Sections = append(page.Sections, a.describeLogs())
	return page
}

func (a *analysis) formatError(x float64) string {
	if a.fit.Quadrotor {
		return fmt.Sprintf("%.1f mm", 1000*x)
	}
	return fmt.Sprintf("%.3g", x)
}

func (a *analysis) computeVerdict() report.Verdict {
	p := a.prediction
	comparison := report.Comparison{
		Flown: p.Flown, LQR: a.withoutLearner.ProDR, ProDR: p.ProDR, Low: p.Range.Low, High: p.Range.High,
		IsReferenceAssumed: a.replayed.References == 0,
	}
	for j, input := range a.fit.Inputs {
		if a.fit.Quadrotor && !input.IsAccepted() {
			comparison.AssumedAxes = append(comparison.AssumedAxes, a.fit.InputName(j))
			comparison.AssumedFraction += a.axisSquares[j] / floats.Sum(a.axisSquares[:])
		}
	}
	verdict := comparison.ComputeVerdict(a.formatError)
	if isStepTest(a.replayed) {
		verdict.Reasons = append(verdict.Reasons, "Most of the error comes from the steps of the reference. To judge the rejection of wind, also give the log of a hover or a mission.")
	}
	return verdict
}

func (a *analysis) describePrediction() report.Section {
	p := a.prediction
	roughnessUnit := "command per second"
	if a.fit.Quadrotor {
		roughnessUnit = "m/s³"
	}
	table := [][]string{{"", "RMS error", "Worst error", "Roughness (" + roughnessUnit + ")"}}
	for i, score := range []replay.Score{p.Flown, a.withoutLearner.ProDR, p.ProDR} {
		name := []string{"As flown", "LQR without learning, predicted", "ProDR, predicted"}[i]
		table = append(table, []string{name, a.formatError(score.RMSError), a.formatError(score.MaxError), fmt.Sprintf("%.3g", score.Roughness)})
	}
	figure := a.trace.buildFigure()
	return report.Section{
		Title: "Predicted gain", Table: table, Notes: p.Notes, Figure: &figure,
		Paragraphs: []string{fmt.Sprintf("%.0f s of %s were replayed. %s", p.Duration, filepath.Base(a.replayed.Path), p.Caveat)},
	}
}

func (a *analysis) describeDisturbance() report.Section {
	// Between two samples the disturbance is interpolated, and so would look predictable.
	responseTime := max(2/a.prediction.SampleRate, 2/a.design.Config.Rate)
	for _, actuator := range a.design.Problem.Actuators {
		responseTime = max(responseTime, actuator.Lag+actuator.Delay)
	}
	unit, densityUnit := "per second", "(state/s)²/Hz"
	if a.fit.Quadrotor {
		unit, densityUnit = "m/s²", "(m/s²)²/Hz"
	}
	table := [][]string{{"", "Constant part (" + unit + ")", "Varying part, RMS (" + unit + ")", "Predictable part of its variance"}}
	panel := chart.Panel{XLabel: "frequency (Hz)", YLabel: densityUnit, LogX: true, LogY: true}
	for i, disturbance := range a.disturbances {
		p := disturbance.ComputePredictability(responseTime)
		fraction := fmt.Sprintf("%.0f%%", 100*p.Fraction)
		if math.IsNaN(p.Fraction) {
			fraction = "too little data"
		}
		table = append(table, []string{disturbance.Name, fmt.Sprintf("%.2g", p.Mean), fmt.Sprintf("%.2g", p.Deviation), fraction})
		frequencies, density := disturbance.ComputeSpectrum()
		count, _ := slices.BinarySearch(frequencies, a.prediction.SampleRate/2)
		panel.Series = append(panel.Series, chart.Series{
			Name: disturbance.Name, X: frequencies[:count], Y: density[:count], Color: chart.Palette[(i+2)%len(chart.Palette)],
		})
	}
	return report.Section{
		Title: "Disturbance", Table: table, Figure: &chart.Figure{Title: "Power spectral density of the disturbance", Panels: []chart.Panel{panel}},
		Paragraphs: []string{fmt.Sprintf("The disturbance is what the model leaves unexplained: wind, drag, load, model error and sensor noise. "+
			"An integrator cancels its constant part. ProDR also cancels what can be predicted one response time ahead, here %.2g s. "+
			"The table averages over that time, and scores a linear forecast on data that it was not fitted to.", responseTime)},
	}
}

func (a *analysis) describeFit() report.Section {
	section := report.Section{Title: "Fit", Code: a.fit.String()}
	if slices.ContainsFunc(a.fit.Checks, func(c identify.Check) bool { return len(c.Time) > 0 }) {
		section.Figure = new(fitFigure(a.fit))
	}
	if slices.ContainsFunc(a.fit.Inputs, func(input identify.Input) bool { return !input.IsAccepted() }) {
		section.Paragraphs = []string{"To identify what is missing, " + identify.Advice + "."}
	}
	return section
}

func (a *analysis) describeMargins() report.Section {
	low, high := a.design.GainMargins()
	section := report.Section{
		Title: "Margins", Table: [][]string{{"Gain, relative to the model's", "Delay margin"}},
		Paragraphs: []string{fmt.Sprintf("The feedback alone is stable for gains from %.2f to %.2f times the model's, on every input at once. "+
			"The delay margin is the further delay that it tolerates.", low, high)},
	}
	for _, gain := range []float64{0.7, 1, 1.3} {
		section.Table = append(section.Table, []string{fmt.Sprint(gain), fmt.Sprintf("%.0f ms", 1000*a.design.DelayMargin(gain))})
	}
	return section
}

func (a *analysis) describeLogs() report.Section {
	section := report.Section{Title: "Logs", Table: [][]string{{"File", "Time in operation", "State", "Command"}}}
	for _, log := range a.logs {
		name := filepath.Base(log.Path)
		section.Table = append(section.Table, []string{
			name, fmt.Sprintf("%.0f s", log.MeasureActiveTime()), strings.Join(log.StateNames, ", "), strings.Join(log.CommandNames, ", "),
		})
		for _, note := range log.Notes {
			if len(a.logs) > 1 {
				note = name + ": " + note
			}
			section.Notes = append(section.Notes, note)
		}
	}
	return section
}
