package chart

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	textColor = color.Gray{Y: 0x30}
	gridColor = color.Gray{Y: 0xe4}
)

func newSansFont(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// newTextStyle is the style of text that hangs from its top left corner.
func newTextStyle(size vg.Length, bold bool) text.Style {
	style := text.Style{Color: textColor, Font: newSansFont(size), YAlign: text.YTop, Handler: plot.DefaultTextHandler}
	if bold {
		style.Font.Weight = xfont.WeightBold
	}
	return style
}

// buildPlot makes the panel's axes and lines.
func (p Panel) buildPlot() *plot.Plot {
	out := plot.New()
	out.BackgroundColor = nil
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	out.Add(grid)
	for _, bold := range []bool{false, true} {
		for i, s := range p.Series {
			points := p.selectPoints(s)
			if s.Bold != bold || len(points) == 0 {
				continue
			}
			style := p.getLineStyle(i)
			addLine(out, points, style)
			if s.Points {
				glyph := draw.GlyphStyle{Color: style.Color, Radius: 2.5, Shape: draw.CircleGlyph{}}
				out.Add(&plotter.Scatter{XYs: points, GlyphStyle: glyph})
			}
		}
	}
	if p.YMin != 0 || p.YMax != 0 {
		out.Y.Min, out.Y.Max = p.YMin, p.YMax
	}
	styleAxis(&out.X, p.XLabel, p.LogX)
	styleAxis(&out.Y, p.YLabel, p.LogY)
	return out
}

// addLine adds a line in short pieces, because the rasterizer's time is quadratic in the number
// of times that one path crosses a row of pixels. A dashed line stays whole, to keep its pattern.
func addLine(out *plot.Plot, points plotter.XYs, style draw.LineStyle) {
	segmentCount := 40
	if style.Dashes != nil {
		segmentCount = len(points)
	}
	for start := 0; start == 0 || start < len(points)-1; start += segmentCount {
		out.Add(&plotter.Line{XYs: points[start:min(start+segmentCount+1, len(points))], LineStyle: style})
	}
}

func styleAxis(axis *plot.Axis, label string, log bool) {
	axis.Label.Text = label
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = newSansFont(10), textColor
	axis.Tick.Label.Font, axis.Tick.Label.Color = newSansFont(9), textColor
	axis.Color, axis.Tick.Color = Grey, Grey
	axis.Tick.Length, axis.Padding = 4, 0
	axis.Tick.Marker = plot.TickerFunc(computeLinearTicks)
	if !log {
		return
	}
	axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(computeLogTicks)
	if axis.Min <= 0 || axis.Min > axis.Max { // no data
		axis.Min, axis.Max = 1, 10
	}
	axis.Min, axis.Max = axis.Min/1.1, axis.Max*1.1
}

// computeLinearTicks puts four to ten ticks at multiples of 1, 2 or 5 times a power of ten.
func computeLinearTicks(low, high float64) (ticks []plot.Tick) {
	power := math.Pow(10, math.Floor(math.Log10((high-low)/8)))
	step := 10 * power
	for _, m := range []float64{5, 2, 1} {
		if (high-low)/(m*power) <= 8 {
			step = m * power
		}
	}
	for i := range 10 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, newTick(v))
		}
	}
	return ticks
}

// computeLogTicks labels the powers of ten and, over a short range, their doubles and halves.
func computeLogTicks(low, high float64) (ticks []plot.Tick) {
	if high/low < 5 {
		return computeLinearTicks(low, high)
	}
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, m := range []float64{1, 2, 5} {
			if v := m * math.Pow(10, power); v >= low && v <= high && (m == 1 || high/low < 300) {
				ticks = append(ticks, newTick(v))
			}
		}
	}
	return ticks
}

func newTick(v float64) plot.Tick {
	return plot.Tick{Value: v, Label: strconv.FormatFloat(v+0, 'g', 6, 64)}
}

func (p Panel) getLineStyle(i int) draw.LineStyle {
	s := p.Series[i]
	style := draw.LineStyle{Color: s.Color, Width: 1}
	if s.Color == nil {
		style.Color = Palette[i%len(Palette)]
	}
	if s.Bold {
		style.Width = 1.7
	}
	if s.Dashed {
		style.Dashes = []vg.Length{4, 3}
	}
	return style
}

// selectPoints returns what can be drawn of a series.
func (p Panel) selectPoints(s Series) plotter.XYs {
	isDrawable := func(v float64, log bool) bool { return math.Abs(v) < 1e300 && (!log || v > 0) }
	var points plotter.XYs
	for i := range min(len(s.X), len(s.Y)) {
		if isDrawable(s.X[i], p.LogX) && isDrawable(s.Y[i], p.LogY) {
			points = append(points, plotter.XY{X: s.X[i], Y: s.Y[i]})
		}
	}
	return decimate(points)
}

// decimate keeps the lowest and the highest point of each bucket of a long line, which then looks the
// same and has a bounded size.
func decimate(points plotter.XYs) plotter.XYs {
	const bucketCount = 1000
	if len(points) <= 2*bucketCount {
		return points
	}
	kept := plotter.XYs{points[0]}
	for bucket := range slices.Chunk(points, (len(points)+bucketCount-1)/bucketCount) {
		low, high := 0, 0
		for i, point := range bucket {
			if point.Y < bucket[low].Y {
				low = i
			}
			if point.Y > bucket[high].Y {
				high = i
			}
		}
		kept = append(kept, bucket[min(low, high)], bucket[max(low, high)])
	}
	return append(kept, points[len(points)-1])
}

// drawHeading writes the title and the legend along the top of c, where they hide no data, wrapping as
// needed. It returns the height that they took.
func (p Panel) drawHeading(c draw.Canvas) vg.Length {
	const swatch, gap = 16, 14
	const widthFactor = 1.2 // A viewer of an SVG may substitute a wider font.
	title, label := newTextStyle(11, true), newTextStyle(10, false)
	cursor := vg.Point{X: c.Min.X, Y: c.Max.Y}
	if p.Title != "" {
		c.FillText(title, cursor, p.Title)
		cursor.X += widthFactor*title.Width(p.Title) + gap
	}
	for i, s := range p.Series {
		if s.Name == "" {
			continue
		}
		width := swatch + 4 + widthFactor*label.Width(s.Name)
		if cursor.X+width > c.Max.X && cursor.X > c.Min.X {
			cursor = vg.Point{X: c.Min.X, Y: cursor.Y - lineHeight}
		}
		style := p.getLineStyle(i)
		style.Width = 2
		c.StrokeLine2(style, cursor.X, cursor.Y-7, cursor.X+swatch, cursor.Y-7)
		c.FillText(label, vg.Point{X: cursor.X + swatch + 4, Y: cursor.Y - 1}, s.Name)
		cursor.X += width + gap
	}
	return c.Max.Y - cursor.Y + lineHeight + 2
}
