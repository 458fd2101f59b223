package report

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/prodr/prodr/internal/chart"
	"github.com/prodr/prodr/internal/metrics"
	"github.com/prodr/prodr/internal/testutil"
)

// newDisturbance returns 400 s at 50 Hz of a constant, a 0.5 Hz sinusoid and white noise, with one gap.
func newDisturbance(amplitude, noise float64) *Disturbance {
	random := rand.New(rand.NewPCG(1, 2))
	d := &Disturbance{Rate: 50}
	for k := range 20_000 {
		time := float64(k)/50 + 0.7*float64(k/12_000)
		d.Add(time, 3+amplitude*math.Sin(math.Pi*time)+noise*random.NormFloat64())
	}
	return d
}

func TestSpectrumScaleAndPeak(t *testing.T) {
	frequencies, density := newDisturbance(2, 1).ComputeSpectrum()
	testutil.AssertNear(t, "peak frequency", frequencies[floats.MaxIdx(density)], 0.5, frequencies[0])
	testutil.AssertNear(t, "total power", floats.Sum(density)*frequencies[0], 2+1, 0.1)
	testutil.AssertNear(t, "noise density", stat.Mean(density[len(density)/2:], nil), 1.0/25, 0.002)
}

func TestPredictability(t *testing.T) {
	// Averaged over 0.2 s, the sinusoid has a variance of 0.484 per squared amplitude, and the noise 0.1.
	for _, c := range []struct{ amplitude, noise, expected float64 }{{1, 0, 1}, {0, 1, 0}, {1, 1, 0.8}} {
		p := newDisturbance(c.amplitude, c.noise).ComputePredictability(0.2)
		testutil.AssertNear(t, fmt.Sprint("fraction for ", c), p.Fraction, c.expected, 0.03)
		testutil.AssertNear(t, "mean", p.Mean, 3, 0.02)
		testutil.AssertNear(t, "deviation", p.Deviation, math.Sqrt(0.484*c.amplitude+0.1*c.noise), 0.02)
	}
	if p := newDisturbance(1, 0).ComputePredictability(60); !math.IsNaN(p.Fraction) {
		t.Errorf("13 blocks give a fraction of %g, expected NaN", p.Fraction)
	}
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		lqr, prodr, high, roughness float64
		expected                    Outcome
		reason                      string
	}{
		{1, 0.5, 0.6, 1, Better, ""},
		{1, 0.5, 0.9, 1, Uncertain, ""},
		{2, 0.9, 0.9, 1, NoBetter, ""},
		{0.5, 0.5, 0.6, 1, Better, "retuning your controller"},
		{0.7, 0.5, 0.6, 1, Better, "needs no learning"},
		{0.5, 0.1, 0.2, 1, Better, ""},
		{1, 0.5, 0.6, 3, Better, "3.0 times as rough"},
	} {
		v := Comparison{
			Flown: metrics.Score{RMSError: 1, Roughness: 1}, LQR: metrics.Score{RMSError: c.lqr},
			ProDR: metrics.Score{RMSError: c.prodr, Roughness: c.roughness}, Low: c.prodr, High: c.high,
		}.ComputeVerdict(func(float64) string { return "" })
		if reasons := strings.Join(v.Reasons[1:], " "); v.Outcome != c.expected || !strings.Contains(reasons, c.reason) || (reasons == "") != (c.reason == "") {
			t.Errorf("%+v gives %+v", c, v)
		}
	}
}

func TestVerdictWithAssumptions(t *testing.T) {
	for _, c := range []Comparison{{AssumedAxes: []string{"x"}, AssumedFraction: 0.8}, {IsReferenceAssumed: true}} {
		c.Flown.RMSError, c.LQR.RMSError, c.ProDR.RMSError, c.High = 1, 1, 0.1, 0.1
		if v := c.ComputeVerdict(func(float64) string { return "" }); v.Outcome != Uncertain {
			t.Errorf("%+v gives %+v, expected an uncertain outcome", c, v)
		}
	}
}

func TestVerdictWhenAnAssumedAxisHasLittleOfTheError(t *testing.T) {
	c := Comparison{AssumedAxes: []string{"z"}, AssumedFraction: 0.1, High: 0.1}
	c.Flown.RMSError, c.LQR.RMSError, c.ProDR.RMSError = 1, 1, 0.1
	if v := c.ComputeVerdict(func(float64) string { return "" }); v.Outcome != Better || !strings.Contains(v.Reasons[1], "assumed") {
		t.Errorf("got %+v, expected a gain with the assumption named", v)
	}
}

func TestPageEscapesText(t *testing.T) {
	const text = `"></svg></pre><script>alert(1)</script>`
	figure := &chart.Figure{Title: text, Panels: []chart.Panel{{Title: text, XLabel: text, YLabel: text, Series: []chart.Series{{Name: text}}}}}
	page := Page{Title: text, Verdict: NewRefusal(errors.New(text)), Footer: text, Sections: []Section{
		{Title: text, Paragraphs: []string{text}, Table: [][]string{{text}, {text}}, Notes: []string{text}, Code: text, Figure: figure},
	}}
	var html strings.Builder
	if err := page.Render(&html); err != nil {
		t.Fatal(err)
	}
	if count := strings.Count(html.String(), "&lt;script&gt;"); count != 16 || strings.Contains(html.String(), "<script") {
		t.Errorf("the text appears escaped %d times, expected 16 and never as markup", count)
	}
}
