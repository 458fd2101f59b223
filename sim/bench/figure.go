package bench

import (
	"cmp"
	"slices"

	"github.com/prodr/prodr/internal/chart"
)

// Figure draws, for each group, every controller's measure relative to the best baseline's.
func (r Report) Figure() chart.Figure {
	figure := chart.Figure{Title: "Each controller relative to the best tuned baseline: lower is better", Columns: 2}
	for _, group := range Groups {
		rows := r.filterRows(group)
		if len(rows) == 0 {
			continue
		}
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Ratio, b.Ratio) })
		panel := chart.Panel{Title: group + ": " + measures[group], XLabel: "scenario, from ProDR's best to its worst", LogY: true}
		for i, name := range []string{ProDR, LQI, Observer, GPC, ModelObserver, Resonant} {
			series := chart.Series{Name: name, Color: chart.Palette[i%len(chart.Palette)], Bold: name == ProDR, Dashed: i > 3, Points: true}
			for index, row := range rows {
				if e, ok := row.Entries[name]; ok {
					series.X = append(series.X, float64(index+1))
					series.Y = append(series.Y, row.Measure(e.Score)/row.Measure(row.Entries[row.Best].Score))
				}
			}
			if series.X != nil {
				panel.Series = append(panel.Series, series)
			}
		}
		figure.Panels = append(figure.Panels, panel)
	}
	return figure
}
