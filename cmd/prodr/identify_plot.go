package main

import (
	"fmt"

	"github.com/prodr/prodr/identify"
	"github.com/prodr/prodr/internal/chart"
)

// fitFigure draws the held-out blocks end to end, up to a number of steps that stays readable.
func fitFigure(result *identify.Result) chart.Figure {
	const maxPointCount = 800
	figure := chart.Figure{Title: fmt.Sprintf("Change over %.2g s, on data held out of the fit", result.Horizon)}
	for _, c := range result.Checks {
		count := min(maxPointCount, len(c.Time))
		seconds := make([]float64, count)
		for k := range seconds {
			seconds[k] = float64(k) / result.Rate
		}
		label := "change of " + result.StateName(c.State)
		if result.Quadrotor {
			label += " (m/s)"
		}
		figure.Panels = append(figure.Panels, chart.Panel{
			Title: fmt.Sprintf("%s: fit %.0f%%", result.StateName(c.State), 100*c.Fit), XLabel: "held-out time (s)", YLabel: label,
			Series: []chart.Series{
				{Name: "measured", X: seconds, Y: c.Measured[:count], Color: chart.Orange},
				{Name: "predicted", X: seconds, Y: c.Predicted[:count], Color: chart.Blue},
			},
		})
	}
	if len(figure.Panels) > 4 {
		figure.Columns = 2
	}
	return figure
}
