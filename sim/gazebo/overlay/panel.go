package overlay

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/gonum/spatial/r3"
)

// The panel's layout, in pixels.
const (
	panelWidth, panelHeight = 400, 280
	margin, lineHeight      = 10, 18
	axisLabelWidth          = 62
	maxLegendRows           = 4
)

var (
	backgroundColor = color.RGBA{28, 30, 34, 255}
	plotColor       = color.RGBA{44, 47, 53, 255}
	textColor       = color.RGBA{225, 228, 232, 255}
)

// panel draws strip charts of the wind speed and the tracking errors. It writes pixels
// directly, since it is redrawn several times a second beside the simulation.
type panel struct {
	labels []string
	image  *image.RGBA
	face   font.Face
}

func newPanel(labels []string) (*panel, error) {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 14, DPI: 72, Hinting: font.HintingFull})
	return &panel{labels, image.NewRGBA(image.Rect(0, 0, panelWidth, panelHeight)), face}, err
}

// draw returns the panel for a history that is not empty. The next call reuses the image.
func (p *panel) draw(history []Sample, paused bool) *image.RGBA {
	newest := history[len(history)-1]
	p.fill(p.image.Rect, backgroundColor)
	y := margin + lineHeight/2
	p.drawText(margin, y, textColor, fmt.Sprintf("Wind %.1f m/s", r3.Norm(newest.Wind)))
	status := fmt.Sprintf("t = %.1f s", newest.Time)
	if paused {
		status = "paused, " + status
	}
	p.drawRightAligned(panelWidth-margin, y, textColor, status)
	windArea := image.Rect(margin+axisLabelWidth, y+margin, panelWidth-margin, y+margin+2*lineHeight)
	p.drawChart(windArea, history, "m/s", []series{{windColor, func(s Sample) float64 { return r3.Norm(s.Wind) }}})

	y = windArea.Max.Y + lineHeight + margin/2
	p.drawText(margin, y, textColor, fmt.Sprintf("Distance from the setpoint (green ring), last %g s", historyDuration))
	var errorSeries []series
	for i := range newest.Vehicles {
		errorSeries = append(errorSeries, series{VehicleColor(i), func(s Sample) float64 { return 1000 * s.Vehicles[i].computeTrackingError() }})
	}
	for i, s := range errorSeries[:min(len(errorSeries), maxLegendRows)] {
		y += lineHeight
		p.drawText(margin, y, s.color, p.labels[i])
		p.drawRightAligned(panelWidth-margin, y, s.color, fmt.Sprintf("%.1f mm RMS", s.computeRMS(history)))
	}
	p.drawChart(image.Rect(windArea.Min.X, y+margin, windArea.Max.X, panelHeight-margin), history, "mm", errorSeries)
	return p.image
}

// series is a non-negative quantity to plot.
type series struct {
	color color.RGBA
	value func(Sample) float64
}

func (s series) computeRMS(history []Sample) float64 {
	sum := 0.0
	for _, sample := range history {
		sum += s.value(sample) * s.value(sample)
	}
	return math.Sqrt(sum / float64(len(history)))
}

func (p *panel) drawChart(area image.Rectangle, history []Sample, unit string, allSeries []series) {
	peak := 0.0
	for _, s := range allSeries {
		for _, sample := range history {
			peak = max(peak, s.value(sample))
		}
	}
	axisMax, endTime := roundUpAxis(peak), history[len(history)-1].Time
	p.fill(area, plotColor)
	p.drawRightAligned(area.Min.X-margin/2, area.Min.Y+margin, textColor, fmt.Sprintf("%g %s", axisMax, unit))
	p.drawRightAligned(area.Min.X-margin/2, area.Max.Y, textColor, "0")
	for _, s := range allSeries {
		var previous image.Point
		for i, sample := range history {
			point := image.Pt(
				area.Max.X-2-int(float64(area.Dx()-2)*(endTime-sample.Time)/historyDuration),
				area.Max.Y-2-int(float64(area.Dy()-2)*s.value(sample)/axisMax),
			)
			if i > 0 { // Samples are about a pixel apart, so a segment's bounding box is the segment.
				box := image.Rectangle{previous, point}.Canon()
				box.Max = box.Max.Add(image.Pt(1, 2))
				p.fill(box.Intersect(area), s.color)
			}
			previous = point
		}
	}
}

// roundUpAxis returns the smallest of 10, 20, 50, 100, … that is at least value.
func roundUpAxis(value float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(max(value, 10))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*decade >= value {
			return factor * decade
		}
	}
	return 10 * decade
}

func (p *panel) fill(area image.Rectangle, c color.RGBA) {
	draw.Draw(p.image, area, image.NewUniform(c), image.Point{}, draw.Src)
}

func (p *panel) drawText(x, baseline int, c color.RGBA, text string) {
	(&font.Drawer{Dst: p.image, Src: image.NewUniform(c), Face: p.face, Dot: fixed.P(x, baseline)}).DrawString(text)
}

func (p *panel) drawRightAligned(right, baseline int, c color.RGBA, text string) {
	p.drawText(right-font.MeasureString(p.face, text).Ceil(), baseline, c, text)
}
