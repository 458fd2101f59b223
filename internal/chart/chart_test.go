package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/plotter"
)

// edgeCaseFigure has what real data brings: gaps, zeros on a log axis, a constant, nothing at all, and markup in a name.
var edgeCaseFigure = Figure{Title: "a<b> & c.csv", Columns: 2, Panels: []Panel{
	{Series: []Series{{Name: "gaps", X: []float64{0, 1, 2, 3}, Y: []float64{1, math.NaN(), math.Inf(1), 2}, Bold: true}}},
	{LogX: true, LogY: true, Series: []Series{{X: []float64{0, 1, 100}, Y: []float64{1, 0, 5}, Points: true}}},
	{Series: []Series{{X: []float64{0, 1}, Y: []float64{0, 0}}}},
	{LogY: true},
	{},
}}

func saveFigure(t *testing.T, name string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := edgeCaseFigure.Save(path); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSavePNGDrawsSeries(t *testing.T) {
	decoded, err := png.Decode(bytes.NewReader(saveFigure(t, "a.PNG")))
	if err != nil {
		t.Fatal(err)
	}
	blue := 0
	for y := range decoded.Bounds().Dy() {
		for x := range decoded.Bounds().Dx() {
			if decoded.At(x, y) == Blue {
				blue++
			}
		}
	}
	if blue < 500 {
		t.Errorf("only %d pixels have the line's colour", blue)
	}
}

func TestSaveSVGEscapesText(t *testing.T) {
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(saveFigure(t, "a.svg"), &svg); err != nil || !slices.Contains(svg.Texts, edgeCaseFigure.Title) {
		t.Errorf("got %q, %v", svg.Texts, err)
	}
}

func TestCheckRejectsUnknownFormat(t *testing.T) {
	if err := Check("a.jpg"); err == nil || !strings.Contains(err.Error(), ".png or .svg") {
		t.Errorf("got %v", err)
	}
}

func TestDecimateKeepsExtremes(t *testing.T) {
	points := make(plotter.XYs, 100_000)
	points[12345].Y, points[54321].Y = 7, -3
	kept := decimate(points)
	if _, _, low, high := plotter.XYRange(kept); len(kept) > 4000 || low != -3 || high != 7 {
		t.Errorf("%d points, from %v to %v", len(kept), low, high)
	}
}

// BenchmarkSaveLongLog draws what prodr replay does for 20 minutes of noise at 50 Hz.
func BenchmarkSaveLongLog(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	figure := Figure{Panels: make([]Panel, 5)}
	for i := range 11 {
		var series Series
		for k := range 60_000 {
			series.X, series.Y = append(series.X, float64(k)/50), append(series.Y, random.NormFloat64())
		}
		figure.Panels[i%5].Series = append(figure.Panels[i%5].Series, series)
	}
	for b.Loop() {
		if err := figure.Save(filepath.Join(b.TempDir(), "log.png")); err != nil {
			b.Fatal(err)
		}
	}
}
