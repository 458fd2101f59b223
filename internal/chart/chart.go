// Package chart draws the project's figures: panels of lines, in one style, as PNG or SVG.
package chart

import (
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/prodr/prodr/internal/outfile"
)

// A Figure is panels in rows, filled left to right and then downwards.
type Figure struct {
	Title   string
	Panels  []Panel
	Columns int // panels side by side; 0 means 1, a stack
}

// A Panel is one pair of axes. Its title and legend stand above it.
type Panel struct {
	Title          string
	XLabel, YLabel string
	LogX, LogY     bool    // values that are not positive are left out
	YMin, YMax     float64 // the range of y; when both are 0 it follows the data
	Series         []Series
}

// A Series is one line. Points that are not finite are left out.
type Series struct {
	Name   string // in the legend, unless empty
	X, Y   []float64
	Color  color.Color // nil takes the next colour of Palette
	Bold   bool        // thicker, and drawn over the others
	Dashed bool
	Points bool // mark each point
}

// Palette is Okabe and Ito's, which stays distinct for colour-blind readers. Blue is ProDR's colour.
var Palette = []color.Color{Blue, Orange, Green, Purple, Red, Sky, Grey}

// The colours of Palette.
var (
	Blue   = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	Orange = color.RGBA{0xe6, 0x9f, 0x00, 0xff}
	Green  = color.RGBA{0x00, 0x9e, 0x73, 0xff}
	Purple = color.RGBA{0xcc, 0x79, 0xa7, 0xff}
	Red    = color.RGBA{0xd5, 0x5e, 0x00, 0xff}
	Sky    = color.RGBA{0x56, 0xb4, 0xe9, 0xff}
	Grey   = color.RGBA{0x77, 0x77, 0x77, 0xff}
)

// Sizes, in points.
const (
	figureWidth = 760
	margin      = 12
	titleHeight = 26
	lineHeight  = 16 // of a line of a panel's title or legend
)

// Check reports, before the work that makes a figure, that it could not be saved at path.
func Check(path string, inputs ...string) error {
	if _, err := newCanvas(path, 1, 1); err != nil {
		return err
	}
	return outfile.Check(path, inputs...)
}

// Save writes the figure, atomically, as PNG or SVG by the extension of path.
func (f Figure) Save(path string) error {
	if err := Check(path); err != nil {
		return err
	}
	return outfile.Write(path, func(w io.Writer) error { return f.Encode(w, filepath.Ext(path)) })
}

// Encode writes the figure in the format of a file name's extension: ".png" or ".svg".
func (f Figure) Encode(w io.Writer, extension string) error {
	columns := max(f.Columns, 1)
	rows := max((len(f.Panels)+columns-1)/columns, 1)
	rowHeight := vg.Length(290)
	if columns == 1 && rows > 1 {
		rowHeight = 175
	}
	canvas, err := newCanvas(extension, figureWidth, vg.Length(rows)*rowHeight+titleHeight+2*margin)
	if err != nil {
		return err
	}
	f.draw(draw.New(canvas), rows, columns)
	_, err = canvas.WriteTo(w)
	return err
}

func newCanvas(path string, width, height vg.Length) (vg.CanvasWriterTo, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(120))}, nil
	case ".svg":
		return vgsvg.New(width, height), nil
	}
	return nil, fmt.Errorf("cannot draw %s: the name must end in .png or .svg", path)
}

func (f Figure) draw(page draw.Canvas, rows, columns int) {
	page.SetColor(color.White)
	page.Fill(page.Path())
	page = draw.Crop(page, margin, -margin, margin, -margin)
	if f.Title != "" {
		page.FillText(newTextStyle(14, true), vg.Point{X: page.Min.X, Y: page.Max.Y}, f.Title)
		page = draw.Crop(page, 0, 0, 0, -titleHeight)
	}
	plots := make([][]*plot.Plot, rows)
	for row := range plots {
		plots[row] = make([]*plot.Plot, columns)
	}
	for i, panel := range f.Panels {
		plots[i/columns][i%columns] = panel.buildPlot()
	}
	tiles := plot.Align(plots, draw.Tiles{Rows: rows, Cols: columns, PadX: 2 * margin, PadY: margin}, page)
	for i, panel := range f.Panels {
		p, tile := plots[i/columns][i%columns], tiles[i/columns][i%columns]
		p.Draw(draw.Crop(tile, 0, 0, 0, -panel.drawHeading(p.DataCanvas(tile))))
	}
}
