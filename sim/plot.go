package sim

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/prodr/prodr/internal/chart"
)

// A Result is one controller's flight.
type Result struct {
	Name string // one of ControllerNames, or any other name
	Score
	Trace []Sample // for Figure
}

// Figure draws flights through the same wind: the wind, each controller's error, and the first controller's
// feed-forward against the radius of its safe set.
func Figure(title string, results []Result) chart.Figure {
	figure := chart.Figure{Title: title}
	if len(results) == 0 {
		return figure
	}
	first := results[0].Trace
	errorPanel := chart.Panel{Title: "Position error", YLabel: "mm"}
	var peaks []float64
	for i, r := range results {
		label, colour := getStyle(r.Name)
		label = fmt.Sprintf("%s: %.1f mm RMS", label, 1000*r.RMSError)
		line := newSeries(label, colour, r.Trace, func(s Sample) float64 { return 1000 * s.TrackingError() })
		line.Bold = i == 0
		errorPanel.Series, peaks = append(errorPanel.Series, line), append(peaks, 1000*r.MaxError)
	}
	// Take-off, or one crash, must not flatten the rest.
	errorPanel.YMax = 1.1 * min(slices.Max(peaks), 30*slices.Min(peaks))

	radius := newSeries("radius of the safe set", chart.Red, first, func(s Sample) float64 { return s.Command.SafeRadius })
	length := newSeries("its length", chart.Blue, first, func(s Sample) float64 { return r3.Norm(s.Command.Feedforward) })
	radius.Dashed = true
	learned := chart.Panel{Title: "Feed-forward", XLabel: "time (s)", YLabel: "m/s³", LogY: true, Series: []chart.Series{length, radius}}
	if top := slices.Max(append(radius.Y, 0)); top > 0 {
		learned.YMin, learned.YMax = top/3000, 1.5*top
	}
	figure.Panels = []chart.Panel{
		{Title: "Wind", YLabel: "m/s", Series: []chart.Series{
			newSeries("x", color.Gray{Y: 0x30}, first, func(s Sample) float64 { return s.Wind.X }),
			newSeries("y", chart.Sky, first, func(s Sample) float64 { return s.Wind.Y }),
			newSeries("z", color.Gray{Y: 0xb0}, first, func(s Sample) float64 { return s.Wind.Z }),
		}},
		errorPanel,
		learned,
	}
	return figure
}

// Label is a controller's name as tables and legends show it.
func Label(flightController string) string {
	label, _ := getStyle(flightController)
	return label
}

func getStyle(flightController string) (label string, colour color.Color) {
	switch flightController {
	case ProDR:
		return "ProDR", chart.Blue
	case LQR:
		return "LQR", chart.Purple
	case PID:
		return "PID", chart.Orange
	case INDI:
		return "INDI", chart.Red
	case SmoothINDI:
		return "smooth INDI", chart.Grey
	case L1:
		return "L1", chart.Sky
	case Observer:
		return "PD + observer", chart.Green
	}
	return flightController, nil
}

func newSeries(name string, colour color.Color, trace []Sample, value func(Sample) float64) chart.Series {
	line := chart.Series{Name: name, Color: colour}
	for _, s := range trace {
		line.X, line.Y = append(line.X, s.Time), append(line.Y, value(s))
	}
	return line
}
